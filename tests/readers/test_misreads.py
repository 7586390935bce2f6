"""Ordinary exports and tables that are easily read wrong."""

import bz2
import gzip
import io
import json
import lzma
from pathlib import Path
from unicodedata import normalize

import pytest
from PIL import Image

from placer.core.tally import Tally
from placer.errors import PlacerError, UsageError
from placer.readers import limits
from placer.readers.options import Reading
from placer.readers.photos import read_photos


@pytest.fixture
def folder(saved, tmp_path):
    """Makes a folder of pictures, by name, and of JSON files, by name and content."""
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "JPEG")

    def make(pictures, documents=None):
        for name in pictures:
            saved(picture.getvalue(), f"in/{name}")
        for name, document in (documents or {}).items():
            saved(json.dumps(document), f"in/{name}")
        return tmp_path / "in"

    return make


def takeout(title="a.jpg"):
    place = {"latitude": 38.5, "longitude": -9.5}
    return {"title": title, "photoTakenTime": {"timestamp": "1620986400"}, "geoData": place}


def names(table):
    return [Path(path).name for path in table["path"]]


@pytest.mark.parametrize(
    "name", ["@Recycle", "#recycle", "#snapshot", "@Recently-Snapshot", "$RECYCLE.BIN", "~snapshot"]
)
def test_bins_and_snapshots_are_passed_over(folder, photos, tally, name):
    assert names(photos(folder(["Snapshots/a.jpg", f"{name}/old.jpg"]))) == ["a.jpg"]
    assert tally.skipped == {"recycle bin or snapshot folder": 1}


@pytest.mark.parametrize(
    ("pictures", "sidecar"),
    [
        (["IMG_1(1).jpg"], "IMG_1.JPG(1).json"),
        (["IMG_1.JPG", "IMG_1-edited.jpg"], "IMG_1.JPG.supplemental-metadata.json"),
        ([f"🎉🎉{'x' * 43}.jpg"], f"🎉🎉{'x' * 42}.json"),
        ([f"{'x' * 43}.jpg", f"{'x' * 43}-edi.jpg"], f"{'x' * 43}.jp.json"),
        ([f"{'x' * 40}.jpg", f"{'x' * 40}-bearbe.jpg"], f"{'x' * 40}.jpg.s.json"),
        (["été.jpg", normalize("NFD", "été-modifié.jpg")], "été.jpg.json"),
    ],
)
def test_takeout_pictures_find_their_json(folder, photos, tally, pictures, sidecar):
    table = photos(folder(pictures, {sidecar: takeout()}))
    assert (names(table), table["lat"].to_list(), tally.notes) == (pictures[:1], [38.5], [])


def test_takeout_files_with_no_partner_are_counted_and_listed(folder, photos, tally):
    lone = ["a-e.jpg", *(f"lone{number:02}.jpg" for number in range(30))]
    documents = {"a.jpg.json": takeout(), "x/b.jpg.json": takeout("b.jpg")}
    top = folder(["a.jpg", *lone, "x/c.jpg"], documents)
    assert photos(top).height == 34
    assert tally.notes == [
        f"Takeout pictures with no JSON file in {top}: {', '.join(lone)}",
        f"Takeout pictures with no JSON file in {top / 'x'}: c.jpg",
        "Takeout pictures with no JSON file: 32 in all. Is a part of the export missing?",
        f"Takeout JSON files with no picture in {top / 'x'}: b.jpg.json",
        "Takeout JSON files with no picture: 1 in all. Is a part of the export missing?",
    ]


def located(*places):
    found = [{"locationEnrichment": {"location": [{"name": name}]}} for name in places]
    return {"title": "Weekend", "enrichments": found}


@pytest.mark.parametrize(
    ("name", "about", "albums"),
    [
        ("2019 Lisbon photos", {"title": "2019 Lisbon photos"}, ["2019 Lisbon photos"]),
        ("Photos from Lisbon 2019", None, ["Photos from Lisbon 2019"]),
        ("Lisbon 2019", None, ["Lisbon 2019"]),
        ("Weekend", located("Sintra"), ["Sintra", "Weekend"]),
        ("Weekend", located("Sintra", "Porto"), ["Weekend"]),
        ("Photos from 2019", {"title": "Photos from 2019"}, []),
        ("Fotos von 2019", None, []),
        ("Archive", None, []),
    ],
)
def test_takeout_albums(folder, photos, name, about, albums):
    files = {f"{name}/a.jpg.json": takeout()} | ({f"{name}/metadata.json": about} if about else {})
    assert photos(folder([f"{name}/a.jpg"], files))["albums"].to_list() == [albums]


def test_a_number_in_a_flickr_title_is_no_id(folder, photos):
    pictures = {
        "20160304": "0-boat_20160304_o.jpg",
        "50123456789": "20160304_1100_50123456789_o.jpg",
        "777777": "777777_a1b2c34567_o.jpg",
    }
    about = {f"photo_{n}.json": {"id": n, "photopage": "/photos/ann/"} for n in pictures}
    table = photos(folder(pictures.values(), about))
    assert dict(zip(table["id"], names(table), strict=True)) == pictures


def test_instagram_before_2021(folder, photos, posts):
    time = {"taken_at": "2019-05-14T18:00:00+00:00"}
    own = time | {"caption": "at #dusk", "location": "Lisbon", "path": "photos/1/a.jpg"}
    media = {"photos": [own], "direct": [time | {"path": "direct/1/b.jpg"}]}
    top = folder(["photos/1/a.jpg", "direct/1/b.jpg"], {"media.json": media})
    table = photos(top)
    assert names(table) == ["a.jpg"]
    assert table.select("caption", "tags").row(0) == ("at #dusk", ["dusk", "Lisbon"])
    assert posts(top)["text"].to_list() == ["at #dusk"]


@pytest.mark.parametrize("header", ["GPSProcessingMethod", "EXIF:GPSProcessingMethod", "Estimates"])
def test_marked_estimates_in_a_table_of_exiftool_are_no_positions(saved, photos, tally, header):
    mark = '"placer estimate 38.716670,-9.133330"'
    rows = [
        f'"38 deg 43\' 0.01"" N","9 deg 7\' 59.99"" W",{mark}',
        f"38.717,-9.133,{mark}",
        f"41.15,-8.61,{mark}",  # The user has corrected this one.
        "38.71667,-9.13333,GPS",
    ]
    table = photos(saved("\n".join([f"GPSLatitude,GPSLongitude,{header}", *rows])))
    assert table["lat"].to_list() == [None, None, 41.15, 38.71667]
    assert (tally.skipped, tally.notes) == ({"position that placer estimated": 2}, [])


def test_void_fixes_in_a_table_are_no_positions(saved, photos):
    table = "lat,lon,GPSStatus\n1,2,V\n1,2,Measurement Void\n1,2,Measurement Active\n1,2,\n"
    assert photos(saved(table))["lat"].to_list() == [None, None, 1, 1]


@pytest.mark.parametrize(
    ("header", "values", "levels"),
    [
        ("accuracy (m)", [4, 1500, 50_000, 0], [16, 13, 8, None]),
        ("Accuracy_metres", [4, 12], [16, 16]),
        ("accuracy (m)", ["±4 m", "1 500"], [16, 13]),
        ("accuracy [km]", [0.004, 1.5], [16, 13]),
        ("accuracy (1-16)", [4, 16, 0], [4, 16, None]),
        ("accuracy", [4, 12, 1500], [None, None, None]),
    ],
)
def test_accuracy_in_metres_is_not_flickrs_scale(saved, photos, tally, header, values, levels):
    table = photos(saved(f"lat,lon,{header}\n" + "".join(f"1,2,{value}\n" for value in values)))
    assert table["accuracy"].to_list() == levels
    assert bool(tally.notes) == (header == "accuracy")


@pytest.mark.parametrize(
    ("row", "level"), [("1.5;2.5;1,500", 13), ("1,5;2,5;1.500", 13), ("1,5;2,5;1,500", 16)]
)
def test_the_positions_show_whether_an_accuracy_has_thousands(saved, photos, row, level):
    assert photos(saved(f"lat;lon;accuracy (m)\n{row}\n"))["accuracy"].to_list() == [level]


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        *(("cp1252", [title]) for title in ("Zürich", "São Paulo", "café", "38° N", "£5 in Århus")),
        ("cp1251", ["Москва", "Казанский кремль"]),
        ("cp932", ["東京タワー", "京都の紅葉"]),
        ("utf_16", ["Zürich"]),
    ],
)
def test_other_encodings_are_read_and_named(saved, photos, tally, encoding, titles):
    path = saved("\n".join(["title", *titles]).encode(encoding))
    assert photos(path)["title"].to_list() == titles
    assert tally.notes == [f"Read {path} as {encoding}; --encoding names another"]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le", "utf-8"])
def test_a_named_encoding_overrules_the_guess(saved, photos, encoding):
    path = saved("tytuł\nŁódź\n".encode(encoding))
    assert photos(path, encoding=encoding, column="title=tytuł")["title"].to_list() == ["Łódź"]


def test_utf8_stays_utf8_beside_a_named_encoding(saved, photos, tally):
    assert photos(saved("title\nŁódź\n"), encoding="cp1251")["title"].to_list() == ["Łódź"]
    assert not tally.notes


@pytest.mark.parametrize("stray", [b"caf\xe9", b"\xe9t\xe9s", b"Z\xfcrich"])
def test_one_stray_row_does_not_garble_a_table_in_utf8(saved, photos, stray):
    titles = ["Zürich", "São Paulo", "Málaga"]
    assert (
        photos(saved("\n".join(["title", *titles, ""]).encode() + stray))["title"][:3].to_list()
        == titles
    )


@pytest.mark.parametrize("name", ["klingon", "rot13", ""])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(UsageError, match="encoding cannot be"):
        Reading(encoding=name)


def test_garbled_text_is_mended_though_decomposed(saved, photos):
    assert photos(saved(normalize("NFD", "title\nZÃ¼rich\n")))["title"][0] == "Zürich"


@pytest.mark.slow
@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_a_compressed_bomb_is_refused_before_its_first_row(saved, tally, monkeypatch, packer):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 2 * limits.MIB)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 100_000)
    path = saved(packer.compress(b"tags\n" + b"a\n" * 1_500_000), "table.csv.gz")
    with pytest.raises(PlacerError, match="bombs"):
        next(read_photos([path], Reading(), tally))


def test_a_row_of_units_may_name_metres(saved, photos):
    assert photos(saved("id,lat,lon,accuracy (m)\n,deg,deg,m\na,1,2,4\n"))["id"].to_list() == ["a"]


def test_an_index_of_estimates_alone_fails_and_says_why(cli, saved, tmp_path):
    table = saved('lat,lon,tags,GPSProcessingMethod\n1,2,a,"placer estimate 1.000000,2.000000"\n')
    code, _, message = cli("index", table, "--index", tmp_path / "index")
    assert code == 1
    assert "Skipped 1: position that placer estimated" in message


@pytest.mark.parametrize(("encoding", "is_said"), [("utf-8", True), ("cp1250", False)])
@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "id,title\n1,Łódź\n"), ("a.jsonl", '{"title": "Łódź"}\n')]
)
def test_bytes_that_do_not_fit_the_encoding_are_reported(tmp_path, name, text, encoding, is_said):
    (tmp_path / name).write_text(text, encoding="cp1250")
    list(read_photos([tmp_path / name], Reading(encoding=encoding), tally := Tally()))
    assert ("has bytes that are not" in " ".join(tally.notes)) == is_said
