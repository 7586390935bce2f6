"""Dumps and tables given with --gazetteer. One build serves all the tests."""

import json

import pytest

import placer
from placer.gazetteer import open_gazetteer
from placer.gazetteer.kinds import Category, Kind, Origin
from tests.gazetteer.support import dump_line, named, zipped_dump

pytestmark = pytest.mark.slow

DUMP = zipped_dump(
    "CH",
    dump_line(90_000_001, "Quillrock Falls", 46.59, 7.91, aliases="Quillfälle,Chutes de Quill"),
    dump_line(90_000_002, "Wrenmoor", 46.80, 8.20, "P.PPL"),
    dump_line(90_000_003, "Wrenmoor", 47.40, 9.10, "P.PPL"),
    dump_line(90_000_004, "Eiffel Tower", 48.8583, 2.2946, "S.TOWR", "FR", "Dame de Quill"),
    dump_line(90_000_005, "Quill Ocean", 0, -30, "H.OCN", ""),
    dump_line(2_643_743, "London", 51.5085, -0.1257, "P.PPLC", "GB"),
)
# As a spreadsheet saves it in Germany.
OWN = """\ufeffName;Latitude;Longitude;Aliases\r
Omas Schrebergarten;52,4711;13,3210;Datsche Quill|Laube Neun\r
River Quill Cottage;50,7300;-2,9700;\r
Nowhere;;;\r
"""
WITH_FAME = """name\tlat\tlon\tkind\textent_km\tfame\tother_names
Quillrock Falls\t46.591\t7.912\twaterfall\t\t40000\tCascate di Quill
Lake Wrenwater\t61.2\t28.1\tlake\t35\t3000\t
Boston\t10.0\t10.0\t\t\t300000\t
Battle of Wrenmoor\t46.8\t8.2\t\t\t90000\t
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    contents = {"CH.zip": DUMP, "own.csv": OWN.encode(), "famous.tsv": WITH_FAME.encode()}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLACER_CACHE", str(folder / "cache"))
        yield [folder / name for name in contents]


@pytest.fixture(scope="module")
def tally():
    return placer.Tally()


@pytest.fixture(scope="module")
def gazetteer(files, tally):
    return open_gazetteer(files, tally)


def test_two_sources_of_one_place_make_one_row_with_the_names_of_both(gazetteer):
    (falls,) = named(gazetteer, "Quillrock Falls")
    assert named(gazetteer, "Quillfälle") == named(gazetteer, "Cascate di Quill") == [falls]
    assert (falls["id"], falls["lat"], falls["lon"]) == ("geonames:90000001", 46.59, 7.91)
    assert falls["category"] == Category.WATER
    assert falls["fame"] == pytest.approx(14, abs=1)  # That of its article, not of its 3 names.


def test_places_of_one_name_that_lie_apart_stay_apart(gazetteer):
    assert sorted(place["lat"] for place in named(gazetteer, "Wrenmoor")) == [46.8, 47.4]


def test_a_built_in_place_gains_names_and_keeps_the_rest(gazetteer):
    (tower,) = named(gazetteer, "Dame de Quill")
    assert (tower["id"], tower["lat"]) == ("placer:FR:eiffeltower:paris", 48.8584)
    assert [place["id"] for place in named(gazetteer, "London")].count("geonames:2643743") == 1


def test_a_row_with_a_wrong_position_does_not_overrule_a_town(gazetteer):
    first, *others = named(gazetteer, "Boston")
    (wrong,) = (place for place in others if place["origin"] == Origin.TABLE_WITH_FAME)
    assert first["id"] == "geonames:4930956"
    assert wrong["weight"] < first["weight"] / 100


def test_a_stated_extent_holds_and_an_own_place_is_a_spot(gazetteer):
    assert named(gazetteer, "Lake Wrenwater")[0]["extent_km"] == 35
    (cottage,) = named(gazetteer, "River Quill Cottage")
    assert (cottage["kind"], cottage["extent_km"]) == (Kind.LANDMARK, 1)
    assert cottage["id"] == "table:50.73,-2.97:River Quill Cottage"


def test_every_row_left_out_is_counted(gazetteer, tally):
    assert not named(gazetteer, "Quill Ocean") + named(gazetteer, "Battle of Wrenmoor")
    assert tally.skipped == {
        "GeoNames row that is no photo's place": 1,
        "place without a name or a position": 1,
        "row that is no photo's place, such as an event or a list": 1,
    }


def test_a_build_of_own_places_is_private(gazetteer, files):
    (build,) = files[0].parent.glob("cache/places-*")
    assert build.stat().st_mode & 0o077 == 0


def options(files):
    return [part for file in files for part in ("--gazetteer", file)]


def test_the_option_repeats(cli, gazetteer, files):
    words = "Quillrock Falls", "Laube Neun", "oslo"
    code, out, _ = cli("place", *words, *options(files), "--format", "jsonl")
    falls, garden, oslo = map(json.loads, out.splitlines())
    assert code == 0
    assert (falls["status"], falls["lat"], falls["lon"]) == ("placed", 46.59, 7.91)
    assert (garden["status"], garden["lat"], garden["lon"]) == ("placed", 52.4711, 13.321)
    assert oslo["place"] == "Oslo, Norway"


def test_a_report_records_each_file(gazetteer, files, tmp_path):
    test = tmp_path / "test.csv"
    test.write_text("id,user,tags,lat,lon\n1,ann,Quillrock Falls,46.59,7.91\n")
    report = placer.evaluate(test, runs={"best": placer.Best(gazetteer=files)}).to_dict()
    names = [file.name for file in files]
    assert report["runs"]["best"]["settings"]["gazetteer"] == names
    assert report["inputs"].keys() >= {*names}


@pytest.mark.parametrize("method", [placer.Best, placer.Hauff, placer.Serdyukov])
def test_one_path_needs_no_list(method, files):
    assert method(gazetteer=str(files[0])).gazetteer == (files[0],)
