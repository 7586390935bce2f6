from datetime import datetime, timedelta

import polars as pl
import pytest
from PIL import ExifTags, Image

import placer
from placer.evaluation.own_library import day_rounds
from tests.corpora import photo_table
from tests.library.scenes import NOON, OSLO, PORTO, is_at, photo, sources
from tests.pictures.library import xmp


def asked(*photos, **options):
    """The result of the photo called "?"."""
    results = placer.place(photo_table(list(photos)), **{"library": True} | options)
    return results.row(by_predicate=pl.col("id") == "?", named=True)


def test_a_real_position_close_in_time_places_a_wordless_photo():
    result = asked(photo("gps", 0, **PORTO), photo("?", 0.2), photo("later", 200, **OSLO))
    assert is_at(result, PORTO)
    assert result["evidence"] == [{"term": "gps", "source": "nearby photo"}]
    assert result["radius_km"] <= 25


def test_telling_words_close_in_time_do_too():
    result = asked(photo("a", 0, tags=["Porto", "Portugal"]), photo("?", 0.2))
    assert is_at(result, PORTO)
    assert result["evidence"][0]["source"] == "nearby photo"


def test_the_radius_grows_with_the_gap():
    soon, late = (
        asked(photo("a", 0, **PORTO), photo("?", hours), always=True) for hours in (0.1, 60)
    )
    assert soon["radius_km"] < late["radius_km"]


def test_an_album_of_undated_scans_shares_its_place():
    scans = [photo(str(n), None, albums=["Box 3"], **PORTO) for n in range(4)]
    assert is_at(asked(*scans, photo("?", None, albums=["Box 3"])), PORTO)
    assert asked(*scans, photo("?", None, albums=["Box 4"]))["status"] == "unknown"


def test_a_folder_that_spans_years_is_no_outing():
    days = [photo(str(n), 2000 * n, albums=["All"], **PORTO) for n in range(6)]
    result = asked(*days, photo("?", 1000, albums=["All"]))
    assert (result["held"], sources(result)) == ("suggested", ["home"])


@pytest.mark.parametrize(
    ("witness", "other"),
    [
        ({"user": "ann"}, {"user": "bob"}),
        ({"user": "ann"}, {}),
        ({}, {"is_screenshot": True}),
        ({"is_screenshot": True}, {}),
        ({"accuracy": 3}, {}),
        ({"precision": "month"}, {"precision": "month", "albums": []}),
    ],
)
def test_nothing_crosses(witness, other):
    album = {"albums": ["Day 1"]}
    witnesses = [photo(str(n), n / 10, **album | PORTO | witness) for n in range(3)]
    assert asked(*witnesses, photo("?", 0.15, **album | other))["status"] == "unknown"


def test_photos_of_other_days_never_overrule_a_photos_words():
    at_home = [photo(str(n), 500 * n, **OSLO) for n in range(1, 12)]
    assert is_at(asked(*at_home, photo("?", 0, tags=["Porto", "Portugal"])), PORTO)


def test_a_person_is_no_place_for_the_neighbours_either():
    assert asked(photo("a", 0, people=["Florence"]), photo("?", 0.1))["status"] == "unknown"


def test_a_person_in_one_photo_is_no_place_in_the_owners_others():
    face = photo("a", 900, user="ann", people=["Paris"])
    for words in {"tags": ["paris"]}, {"albums": ["Paris"]}, {"title": "Paris"}:
        assert asked(face, photo("?", user="ann", **words))["status"] == "unknown"
    assert asked(face, photo("?", user="bob", tags=["paris"]))["status"] == "placed"


@pytest.mark.parametrize("person", ["Florence", "Florence Miller", "Miller, Florence"])
@pytest.mark.parametrize("folder", ["Florence birthday", "2019-05 Florence's party", "Florence 3"])
def test_a_known_person_is_no_place_in_a_folders_name(person, folder):
    face = photo("a", 900, people=[person])
    assert asked(face, photo("?", albums=[folder]))["status"] == "unknown"


def test_a_known_persons_surname_stays_a_place():
    face = photo("a", 900, people=["Jack Oslo"])
    assert is_at(asked(face, photo("?", albums=["Oslo 2019"])), OSLO)
    assert asked(face, photo("?", albums=["Jack Oslo birthday"]))["status"] == "unknown"


def test_a_day_at_home_is_placed_by_that_days_photo():
    at_home = [photo(f"gps{n}", 700 * n, **OSLO) for n in range(12)]
    for hours in 1, 3:
        result = asked(*at_home, photo("?", 700 * 5 + hours))
        assert is_at(result, OSLO)
        assert result["evidence"] == [{"term": "gps5", "source": "nearby photo"}]


def test_a_neighbour_is_no_surer_than_the_words_that_it_borrows():
    photos = photo("a", 0, tags=["Manchester United shirt", "England"]), photo("?", 0.05)
    lender, borrower = placer.place(photo_table(list(photos)), library=True, always=True).to_dicts()
    assert borrower["radius_km"] >= lender["radius_km"]
    assert borrower["p_100km"] <= lender["p_100km"]


def test_one_scan_in_a_box_does_not_pin_the_others():
    box = {"albums": ["Box 3"]}
    result = asked(photo("a", None, **box | PORTO), photo("?", None, **box), always=True)
    assert not result["write"]
    assert result["p_25km"] < 0.9


def test_new_years_day_is_no_time_since_reset_clocks_start_there():
    reset = {"taken": datetime(2000, 1, 1, 0, 5)}
    assert asked(photo("a", **PORTO) | reset, photo("?") | reset)["status"] == "unknown"
    last_year = photo("b", None) | {"taken": datetime(1999, 12, 24, 18)}
    assert is_at(asked(last_year, photo("a", **PORTO) | reset, photo("?") | reset), PORTO)


@pytest.fixture
def filed(tmp_path):
    def in_folder(folder, name, hours, **fields):
        save_picture(path := tmp_path / folder / f"{hours}.jpg", NOON)
        return photo(name, hours, path=str(path), albums=[folder], **fields)

    return in_folder


def test_pictures_with_no_camera_speak_only_within_their_folder(filed):
    witness = filed("Received", "a", 0, **PORTO)
    assert is_at(asked(witness, filed("Received", "?", 0.1)), PORTO)
    assert not asked(witness, filed("Other", "?", 0.1))["write"]


def test_two_phones_of_one_model_are_told_apart_by_their_folders(filed):
    phone = {"camera": "Phone A"}
    sams = [filed("Sam", f"s{n}", 900 * n, **PORTO | phone) for n in range(3)]
    mine = filed("Mine", "?", 900.1, **phone)
    assert is_at(asked(*sams, mine), PORTO)
    assert not asked(*sams, mine, filed("Mine", "m", 3000, **phone))["write"]


def test_it_is_off_for_tables_and_only_for_best():
    photos = photo("a", 0, **PORTO), photo("?", 0.1)
    assert asked(*photos, library=None)["status"] == "unknown"
    with pytest.raises(placer.PlacerError, match="a part of best"):
        asked(*photos, method="hauff")


def test_an_empty_library_gives_no_results():
    assert placer.place(photo_table([photo("a")]).clear(), library=True).is_empty()


def save_picture(path, taken, spot=None):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if spot:
        east_or_west = "EW"[spot["lon"] < 0]
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {1: "N", 2: (spot["lat"], 0, 0), 3: east_or_west, 4: (abs(spot["lon"]), 0, 0)}
        )
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", (8, 8)).save(path, exif=exif)


def test_a_folder_uses_it_and_never_learns_from_applied_estimates(cli, tmp_path):
    folder, results = tmp_path / "DCIM", tmp_path / "placed.csv"
    save_picture(folder / "1.jpg", NOON, PORTO)
    save_picture(folder / "2.jpg", NOON + timedelta(minutes=5))
    assert cli("place", "--input", folder, "--output", results)[0] == 0
    assert pl.read_csv(results)["status"].to_list() == ["known", "placed"]
    assert "nearby photo" in cli("explain", "--input", folder, "--id", folder / "2.jpg")[1]
    assert cli("apply", results, "--write")[0] == 0
    assert len(list(folder.glob("2*.xmp"))) == 1
    (folder / "1.jpg").unlink()
    save_picture(folder / "3.jpg", NOON + timedelta(minutes=6))
    assert placer.place(folder)["status"].to_list() == ["unknown", "unknown"]


def test_evaluating_a_folder_hides_whole_days(tmp_path):
    for trip, spot in enumerate([PORTO, OSLO]):
        for shot in range(3):
            taken = NOON + timedelta(days=100 * trip, minutes=shot)
            save_picture(tmp_path / f"{trip}{shot}.jpg", taken, spot)
    report = placer.evaluate(tmp_path)
    assert report.record["photos"] == 6
    assert [run["within_100km"] for run in report.measures.values()] == [0, 0, 0]


def test_evaluating_hides_the_city_that_a_program_filled_in_from_gps(tmp_path):
    save_picture(tmp_path / "a.jpg", NOON, OSLO)
    (tmp_path / "a.xmp").write_bytes(xmp(attributes='photoshop:City="Oslo"'))
    report = placer.evaluate(tmp_path)
    assert report.measures["library"]["coverage"] == 0
    assert "would write pins for 0 of your 1 photo, and" in report.headline
    save_picture(tmp_path / "a.jpg", NOON)
    assert placer.place(tmp_path)["place"][0] == "Oslo, Norway"


def test_a_folder_under_people_names_a_person(tmp_path):
    for parent, name in ("People", "Paris"), ("Trips", "Berlin"):
        (tmp_path / parent).mkdir()
        save_picture(tmp_path / parent / name / "a.jpg", NOON)
    assert placer.place(tmp_path)["status"].to_list() == ["unknown", "placed"]


def test_evaluating_a_library_shows_what_neighbouring_days_add():
    photos = photo_table([photo(str(day), 24 * day, **PORTO) for day in range(2)])
    measures = placer.evaluate(photos, library=True).measures
    assert (measures["text alone"]["within_1km"], measures["library"]["within_1km"]) == (0, 1)


def test_half_of_each_owners_days_are_dealt_to_each_round():
    rows = [
        photo("", 24 * day + hour, user=user, **PORTO)
        for user in "uv"
        for day in range(6)
        for hour in (0, 1)
    ]
    photos = photo_table(rows)
    dealt = photos.select("user", pl.col("taken").dt.date(), round=day_rounds(photos, 0)).unique()
    assert dealt.group_by("user", "round").len()["len"].to_list() == [3] * 4


def test_a_day_with_no_gps_amid_a_weeks_stay_may_be_a_day_trip():
    stay = [photo(f"day {day}", 24 * day, **PORTO) for day in range(-3, 4) if day]
    result = asked(*stay, photo("?", 0))
    assert is_at(result, PORTO)
    assert not result["write"]
