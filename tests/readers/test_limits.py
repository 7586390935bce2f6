import bz2
import gzip
import io
import json
import tarfile
import tempfile
import zipfile

import pytest
import xlsxwriter

from placer.errors import PlacerError
from placer.readers import limits

TABLE = b"id,tags\n1,lisbon\n"
DEEP = "[" * 100_000 + "]" * 100_000


@pytest.fixture(scope="module")
def flood():
    return TABLE + (b"2," + b"a" * 1000 + b"\n") * (limits.EXPANSION_FREE_BYTES // 1000 + 10)


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Whatever happens, nothing stays behind."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


def test_a_zip_bomb(flood, packed, photos, posts):
    archive = packed("bomb.zip", {"table.csv": flood})
    for read in (photos, posts):
        with pytest.raises(PlacerError, match="as archive bombs do"):
            read(archive)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_a_compressed_bomb(compress, flood, saved, photos):
    content = compress(flood[: len(TABLE)]) + compress(flood[len(TABLE) :][: 1003 * 1000]) * 80
    with pytest.raises(PlacerError, match="as archive bombs do"):
        photos(saved(content))


def test_a_tar_that_states_a_huge_file(saved, photos):
    info = tarfile.TarInfo("table.csv")
    info.size = 8 << 40
    with pytest.raises(PlacerError, match="as archive bombs do"):
        photos(saved(gzip.compress(info.tobuf() + bytes(99_000))))


@pytest.mark.parametrize("name", ["escape.zip", "escape.tgz"])
def test_nothing_is_unpacked_outside(name, packed, photos, tally, tmp_path):
    outside = tmp_path / "outside.csv"
    archive = packed(name, {"../../../up.csv": TABLE, str(outside): TABLE, "in.csv": TABLE})
    assert photos(archive).height == 1
    assert tally.skipped == {"file whose name leads out of its archive": 2}
    assert not outside.exists()


def test_links_in_an_archive_are_not_followed(saved, photos, tmp_path):
    link = tarfile.TarInfo("link.csv")
    link.type, link.linkname = tarfile.SYMTYPE, str(saved(TABLE))
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(PlacerError, match="holds no pictures"):
        photos(tmp_path / "links.tar")


def test_archives_in_archives_stay_shut(packed, photos):
    inner = packed("inner.zip", {"table.csv": TABLE})
    with pytest.raises(PlacerError, match="inside an archive"):
        photos(packed("outer.zip", {"inner.zip": inner.read_bytes()}))


def test_deep_folders_in_an_archive(packed, photos):
    with pytest.raises(PlacerError, match="100 levels of folders"):
        photos(packed("deep.zip", {"a/" * 2000 + "table.csv": TABLE}))


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (TABLE + b"2,", "line over the limit of 4 MiB"),
        (b'{"tags": "a"}\n{"tags": "', "line over the limit of 4 MiB"),
        (b"tags,", "over the limit"),
    ],
)
def test_an_endless_line(start, message, saved, photos):
    with pytest.raises(PlacerError, match=message):
        photos(saved(start + b"a" * (limits.LINE_BYTES + 1)))


def test_an_endless_quote(saved, photos):
    with pytest.raises(PlacerError, match="quote that stays open"):
        photos(saved(TABLE + b'2,"' + b"some words\n" * (limits.LINE_BYTES // 10)))


def test_too_many_columns(saved, photos):
    names = ["tags", *map(str, range(limits.COLUMNS))]
    with pytest.raises(PlacerError, match="2,000 columns"):
        photos(saved(",".join(names)))
    with pytest.raises(PlacerError, match="2,000 different keys"):
        photos(saved("\n".join(json.dumps({name: "a"}) for name in names)))


def test_too_large_a_document(samples, posts, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    with pytest.raises(PlacerError, match="for one document"):
        posts(samples / "mastodon")


@pytest.mark.parametrize(
    "content",
    [DEEP, f"window.YTD.tweets.part0 = {DEEP}", f'{{"orderedItems": {DEEP}}}'],
    ids=["json", "twitter", "mastodon"],
)
def test_deep_nesting(content, saved, posts):
    with pytest.raises(PlacerError, match="nested hundreds of levels deep"):
        posts(saved(content))


def test_one_deeply_nested_line(saved, photos, tally):
    assert photos(saved(f'{{"tags": "a"}}\n{{"tags": {DEEP}}}\n')).height == 1
    assert tally.skipped.total() == 1


def test_deep_nesting_in_a_car_file(samples, saved, posts):
    car = (samples / "bluesky/repo.car").read_bytes()
    block = b"\x01q\x12 " + bytes(32) + b"\x81" * (2**14 - 37) + b"\x00"
    with pytest.raises(PlacerError, match="recursion"):
        posts(saved(car + b"\x80\x80\x01" + block))


def workbook(*last_cell):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "tags")
        sheet.write(*last_cell, "lisbon")
    return content


def test_a_workbook_with_one_far_cell(saved, photos):
    with pytest.raises(PlacerError, match="50,000,000 cells"):
        photos(saved(workbook(20_000, 16_383).getvalue()))


def test_xml_entities_in_a_workbook(packed, photos):
    with zipfile.ZipFile(workbook(1, 0)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    entity = b'<!DOCTYPE sst [<!ENTITY a "aaaa">]><sst'
    parts["xl/sharedStrings.xml"] = parts["xl/sharedStrings.xml"].replace(b"<sst", entity)
    with pytest.raises(PlacerError, match="XML entities"):
        photos(packed("book.zip", parts))
