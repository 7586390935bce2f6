from datetime import UTC, date, datetime

import polars as pl
import pytest

from placer.readers.options import Reading
from placer.readers.tables.frames import photos_from_frame

MOMENT = datetime(2019, 5, 23, 16, 40)
DAY = datetime(2019, 5, 23)


@pytest.fixture
def cleaned(tally):
    def clean(**cells):
        frame = pl.DataFrame({name: [value] for name, value in cells.items()})
        return photos_from_frame(frame, Reading(), tally).row(0, named=True)

    return clean


@pytest.mark.parametrize(
    ("written", "taken", "offset", "precision"),
    [
        *(
            (text, MOMENT, None, "second")
            for text in [
                "2019-05-23T16:40:00",
                " 2019/5/23 16:40 ",
                "2019:05:23 16:40:00",
                "20190523_164000",
                "23.05.2019 16:40",
                "23.5.2019 16.40",
                "5/23/19 4:40 PM",
                "23-May-2019 16:40",
                "Thursday, May 23rd, 2019 at 4:40 p.m.",
                "23. Mai 2019, 16:40 Uhr",
                "2019年5月23日 16:40",
                "43608,69444",
                43608.69444,
                MOMENT,
            ]
        ),
        *(
            (text, MOMENT, 0, "second")
            for text in [
                "2019-05-23T16:40:00Z",
                "20190523T164000.000Z",
                "Thu May 23 16:40:00 +0000 2019",
                "Thu, 23 May 2019 16:40:00 GMT",
                1558629600,
                "1558629600000",
                MOMENT.replace(tzinfo=UTC),
            ]
        ),
        ("2019-05-23T16:40:00-03:30", MOMENT, -210, "second"),
        ("2019-05-23T16:40:00.25+01", MOMENT.replace(microsecond=250_000), 60, "second"),
        ("5/23/2019 12:05 AM", DAY.replace(minute=5), None, "second"),
        *(
            (text, DAY, None, "day")
            for text in ["2019-05-23", 20190523, "23/05/2019", date(2019, 5, 23)]
        ),
        *(
            (text, datetime(1998, 7, 1), None, "month")
            for text in ["1998-07", "July 1998", "7/1998"]
        ),
        ("1998", datetime(1998, 1, 1), None, "year"),
    ],
)
def test_dates(written, taken, offset, precision, cleaned, tally):
    photo = cleaned(taken=written)
    assert (photo["taken"], photo["utc_offset_minutes"], photo["precision"]) == (
        taken,
        offset,
        precision,
    )
    assert not tally.skipped


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("0000:00:00 00:00:00", "placeholder date"),
        ("0001-01-01", "placeholder date"),
        ("1970-01-01T00:00:00Z", "placeholder date"),
        ("1980-01-01", "placeholder date"),
        ("2002:12:08 12:00:00", "placeholder date"),
        ("4501-01-01 10:00:00", "placeholder date"),
        ("2019-02-30", "unreadable date"),
        ("2019-05-23 25:61", "unreadable date"),
        ("last summer", "unreadable date"),
        ("9" * 400, "unreadable date"),
        ("null", None),
        ("", None),
    ],
)
def test_no_dates(written, reason, cleaned, tally):
    photo = cleaned(taken=written)
    assert (photo["taken"], photo["utc_offset_minutes"], photo["precision"]) == (None, None, None)
    assert [*tally.skipped] == ([reason] if reason else [])


@pytest.mark.parametrize(
    ("lat", "lon"),
    [
        ("38.6916", "-9.216"),
        ("38,6916", "−9,216"),
        (" +38.6916°", "'-9.216"),
        ("38.6916 N", "W 9,216"),
        ("38,41.496N", "9,12.96W"),
        ("38 deg 41' 29.76\" N", "9°12′57.6″W"),
        ("38°41'29,76\"N", "-9° 12,96'"),
        ("3.86916E1", "-９.２１６"),
    ],
)
def test_positions(lat, lon, cleaned):
    for photo in (cleaned(lat=lat, lon=lon), cleaned(position=f"{lat}; {lon}")):
        assert (photo["lat"], photo["lon"]) == pytest.approx((38.6916, -9.216))


@pytest.mark.parametrize("lon", ["(9.216)", "(9,216)", "9.216-"])
def test_negatives_in_accounting_formats(lon, cleaned):
    assert cleaned(lat="38.6916", lon=lon)["lon"] == -9.216


@pytest.mark.parametrize(
    "pair",
    ["38.5,-9.25", "(38.5, -9.25)", "38.5 -9.25", "38,5, -9,25", "38,5 -9,25", "38°30'N 9°15'W"],
)
def test_pairs(pair, cleaned):
    photo = cleaned(position=pair)
    assert (photo["lat"], photo["lon"]) == (38.5, -9.25)


@pytest.mark.parametrize(("lat", "lon"), [(90, 180), (-90, -180), (0, -78.5), (51.5, 0)])
def test_edges_are_positions(lat, lon, cleaned):
    photo = cleaned(lat=lat, lon=lon)
    assert (photo["lat"], photo["lon"]) == (lat, lon)


@pytest.mark.parametrize(
    ("cells", "refused"),
    [
        ({"lat": 0, "lon": 0}, 0),
        ({"lat": float("nan"), "lon": "n/a"}, 0),
        ({"lat": 95, "lon": 200}, 1),
        ({"lat": 386916000, "lon": -92160000}, 1),
        ({"lat": "50.941.278", "lon": "6.9"}, 1),
        ({"lat": "12", "lon": None}, 1),
        ({"lat": "9.2 W", "lon": "38.7 N"}, 1),
        ({"position": "38,5"}, 1),
    ],
)
def test_no_positions(cells, refused, cleaned, tally):
    photo = cleaned(**cells, accuracy=16)
    assert (photo["lat"], photo["lon"], photo["accuracy"]) == (None, None, None)
    assert tally.skipped.total() == refused


@pytest.mark.parametrize(
    "title", ["IMG_0520", "DSC00042.JPG", "OLYMPUS DIGITAL CAMERA ", "P1010001"]
)
def test_boilerplate_is_no_title(title, cleaned):
    assert cleaned(title=title)["title"] is None


@pytest.mark.parametrize("title", ["2016", "Sam 66", "IMG_0520 Lisbon", "São Tomé", "Nan", "'Tis"])
def test_other_titles_stay(title, cleaned):
    assert cleaned(title=title)["title"] == title


def test_a_list_of_tags_is_not_split_again(cleaned):
    assert cleaned(tags=["Washington, D.C.", " ", None, " b "])["tags"] == ["Washington, D.C.", "b"]
