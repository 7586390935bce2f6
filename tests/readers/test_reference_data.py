import polars as pl
import pytest
from polars.testing import assert_frame_equal

from placer.errors import PlacerError
from placer.readers.files.opening import File
from placer.readers.reference.geonames import read_geonames
from placer.readers.reference.ghcn import read_ghcn
from placer.readers.reference.place_table import read_place_table


def test_geonames(samples, packed, tally):
    dump = samples / "geonames/cities1000.txt"
    places = pl.concat(read_geonames(dump, tally))
    by_name = places.rows_by_key("name", named=True)
    assert places.height == 8
    (lisbon,) = by_name["Lisbon"]
    assert (lisbon["lat"], lisbon["lon"]) == (38.72, -9.14)
    assert {"Lisboa", "Лиссабон"} <= {*lisbon["alternatenames"]}
    assert [paris["country"] for paris in by_name["Paris"]] == ["FR", "US"]
    assert by_name["Windhoek"][0]["country"] == "NA"
    assert by_name["Nan"][0]["admin1"] == "04"
    assert by_name["Plymouth"][0]["population"] == 0
    zipped = packed("PT.zip", {"readme.txt": b"About this dump", "PT.txt": dump.read_bytes()})
    assert_frame_equal(pl.concat(read_geonames(zipped, tally)), places)
    assert not tally.skipped


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Barn,95,200,many", "position out of range"),
        ("Barn,north,2,", "position that is not a latitude and a longitude"),
        ("Barn,0°,0°,many", "place without a name or a position"),
        ("Barn,,,many", "place without a name or a position"),
        (",95,200,many", "place without a name or a position"),
        ("Barn, old,1,2,3", "row that is wider than the header; quote cells that hold ','"),
    ],
)
@pytest.mark.parametrize("others", [[], ["Hut"]])
def test_a_bad_row_of_places_is_counted_once(saved, tally, row, reason, others):
    table = saved("\n".join(["name,lat,lon,fame", row, *(f"{name},1,2,3" for name in others)]))
    assert pl.concat(read_place_table(File.at(table), tally))["name"].to_list() == others
    assert tally.skipped == {reason: 1}


def test_a_wide_line_of_a_dump_is_counted_once(samples, saved, tally):
    lines = (samples / "geonames/cities1000.txt").read_text("utf-8").splitlines()
    dump = saved("\n".join([*lines[:-1], f"{lines[-1]}\tmore"]))
    assert pl.concat(read_geonames(dump, tally)).height == 7
    assert tally.skipped.total() == 1


def test_ghcn_v4(samples, packed, tally):
    folder = samples / "ghcnm/v4"
    means = read_ghcn(folder, tally)
    celsius = {(station, month): value for station, _, _, month, value in means.rows()}
    assert len(celsius) == 12 + 11
    assert celsius["RSM00099902", 1] == -38.6
    assert ("RSM00099902", 12) not in celsius
    line_2018, line_2019 = next(folder.glob("*.dat")).read_text().splitlines()[:2]
    july_2018, march_2018 = int(line_2018[67:72]) / 100, int(line_2018[35:40]) / 100
    assert celsius["POM00099901", 1] == pytest.approx((11.5 + int(line_2019[19:24]) / 100) / 2)
    assert celsius["POM00099901", 3] == pytest.approx((march_2018 + 14.8) / 2)
    assert celsius["POM00099901", 7] == pytest.approx(july_2018)
    assert set(means.select("lat", "lon").rows()) == {(38.72, -9.15), (62.02, 129.72)}
    assert tally.skipped == {"temperature that failed a quality check": 1}
    for path in [*folder.iterdir(), packed("ghcnm.tavg.latest.qcu.tar.gz", folder)]:
        assert_frame_equal(read_ghcn(path, tally), means)


def test_ghcn_v3(samples, tally):
    means = read_ghcn(samples / "ghcnm/v3", tally)
    assert set(means.select("station", "lat", "lon").rows()) == {("63699901000", 38.72, -9.15)}
    assert means["month"].to_list() == [1, *range(3, 13)]


@pytest.mark.data
def test_published_ghcn_files(data, tally):
    means = read_ghcn(data / "climate", tally)
    assert means["celsius"].is_between(-60, 45).all()
    assert not [reason for reason in tally.skipped if "malformed" in reason]


def test_other_files_are_refused(saved, tally):
    path = saved("id,tags\n1,a\n", "other.dat")
    with pytest.raises(PlacerError, match="not a GeoNames dump"):
        list(read_geonames(path, tally))
    with pytest.raises(PlacerError, match=r"\.inv file beside it"):
        read_ghcn(path, tally)
