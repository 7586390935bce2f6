"""A new sidecar hides the picture's own metadata from photo programs, so it must hold all of it."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from placer.applying import journal
from placer.applying.apply import apply
from placer.applying.settings import Applying
from placer.applying.undo import undo
from placer.core.tally import Tally
from tests.pictures.library import (
    CAMERA,
    IN_EXIF,
    IN_IPTC,
    IN_XMP,
    bag,
    edit,
    photo,
    read,
    results,
    tags_of,
    tree,
    xmp,
)

RELEASE = Path(__file__).parent / "release_0_1_0"


def sidecar_of(path, **settings):
    apply(results(path), write=True, settings=Applying(**settings))
    return tags_of(f"{path}.xmp")[0]


def xmp_of(path):
    return {name: value for name, value in tags_of(path)[0].items() if name.startswith("XMP")}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.dng", "a.heic"])
def test_it_holds_the_pictures_xmp_and_exif(tmp_path, samples, name):
    path = tmp_path / name
    shutil.copy(samples / "embedded/phone.heic", path) if "heic" in name else photo(path)
    zone = "-OffsetTimeOriginal=+09:00", "-SubSecTimeOriginal=050"
    edit(path, *CAMERA, *IN_XMP, *zone)
    rows = read(tmp_path)
    from_exif = {
        "XMP-exif:DateTimeOriginal": "2019:04:02 20:00:00.050+09:00",
        "XMP-exif:ExposureTime": 0.004,
        "XMP-exif:FNumber": 2.8,
        "XMP-exif:ISO": 400,
        "XMP-tiff:Model": "X1",
        "XMP-tiff:Orientation": 6,
    }
    assert (xmp_of(path) | from_exif).items() <= sidecar_of(path).items()
    assert read(tmp_path) == rows


@pytest.mark.slow
@pytest.mark.parametrize("tags", [IN_IPTC, IN_EXIF], ids=["iptc", "exif"])
def test_older_fields_take_their_xmp_form_without_exiftool(tmp_path, monkeypatch, tags):
    path = photo(tmp_path / "a.jpg", *CAMERA, *tags)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        apply(results(path), write=True)
    assert {
        "XMP-dc:Subject": ["Kyoto", "Japan"],
        "XMP-dc:Description": "An evening in Kyoto",
        "XMP-dc:Creator": "Ann Example",
        "XMP-dc:Rights": "CC BY",
        "XMP-exif:DateTimeOriginal": "2019:04:02 20:00:00",
    }.items() <= xmp_of(f"{path}.xmp").items()


def test_where_the_blocks_disagree(tmp_path):
    long = "a keyword " * 7 + "end"
    tags = [
        *("-m", "-XMP:Title=New", "-IPTC:ObjectName=Old", "-XMP-tiff:Orientation#=1"),
        *(f"-XMP:Subject={long}", f"-IPTC:Keywords={long[:64]}", "-IPTC:Keywords=Kyoto"),
        *("-XMP-photoshop:DateCreated=1985:03:02 09:00:00", "-EXIF:Artist=A\x01B"),
    ]
    path = photo(tmp_path / "a.jpg", *CAMERA, *tags)
    found = sidecar_of(path)
    assert (found["XMP-dc:Title"], found["XMP-dc:Subject"]) == ("New", [long, "Kyoto"])
    assert (found["XMP-tiff:Orientation"], found["XMP-dc:Creator"]) == (6, "AB")
    assert read(tmp_path)["a.jpg"]["taken"].year == 1985


def test_xmp_that_overflows_its_jpeg_segment(tmp_path):
    path = photo(tmp_path / "a.jpg", f"-XMP:Description={'word ' * 20_000}end", "-XMP:Rating=5")
    found = sidecar_of(path)
    assert (len(found["XMP-dc:Description"]), found["XMP-xmp:Rating"]) == (100_003, 5)
    assert "XMP-xmpNote:HasExtendedXMP" not in found


def test_an_exports_edits_are_not_handed_to_darktable_again(tmp_path):
    edits = 'xmlns:darktable="http://darktable.sf.net/" darktable:history_end="3" xmp:Rating="2"'
    Image.new("RGB", (8, 8)).save(path := tmp_path / "a.jpg", xmp=xmp(attributes=edits))
    assert [name for name in sidecar_of(path) if "Rating" in name or "istory" in name] == [
        "XMP-xmp:Rating"
    ]


def test_it_holds_what_the_sidecar_that_it_hides_says(tmp_path):
    path = photo(tmp_path / "a.nef", *IN_XMP)
    (tmp_path / "a.xmp").write_bytes(xmp(bag("dc:subject", "Edited")))
    found = sidecar_of(path, program="darktable")
    assert (found["XMP-dc:Subject"], found["XMP-dc:Title"]) == ("Edited", "Lanterns")


def described(path, town, day=1):
    """The town is in every field that holds words."""
    lists = "dc:subject", "dc:title", "dc:description"
    body = "".join(bag(name, town, "Summer") for name in lists)
    body += bag("lr:hierarchicalSubject", f"Places|{town}")
    fields = f'photoshop:City="{town}" photoshop:Headline="In {town}"'
    fields += f' exif:DateTimeOriginal="2019-06-0{day}T12:00:00"'
    Image.new("RGB", (8, 8)).save(path, xmp=xmp(body, fields))
    return path


def test_an_edit_to_the_picture_outdates_the_sidecars_copy(tmp_path):
    apply(results(path := described(tmp_path / "a.jpg", "Berlin")), write=True)
    described(path, "Hamburg", day=2)
    beside = read(tmp_path)["a.jpg"]
    (tmp_path / "a.jpg.xmp").unlink()
    assert beside | {"tags": sorted(beside["tags"])} == read(tmp_path)["a.jpg"]


def test_an_edit_to_the_sidecar_outdates_the_pictures_words_and_both_may_add(tmp_path):
    apply(results(path := described(tmp_path / "a.jpg", "Berlin")), write=True)
    sidecar = tmp_path / "a.jpg.xmp"
    sidecar.write_text(sidecar.read_text().replace("Berlin", "Hamburg"))
    assert read(tmp_path)["a.jpg"]["tags"] == ["Hamburg", "Summer"]
    path.write_bytes(path.read_bytes().replace(b"Summer", b"Winter"))
    assert read(tmp_path)["a.jpg"]["tags"] == ["Hamburg", "Winter"]


def test_nothing_is_written_beside_metadata_that_cannot_be_read(tmp_path, monkeypatch):
    path, tally = photo(tmp_path / "a.jpg", *CAMERA), Tally()
    path.write_bytes(path.read_bytes().replace(b"Exif\0\0MM", b"Exif\0\0XX"))
    monkeypatch.setenv("PATH", "")
    assert apply(results(path), write=True, tally=tally).run is None
    assert "damaged" in " ".join(tally.skipped)


@pytest.fixture
def old_library(tmp_path):
    """Never make this fixture again: it stands for what users have from release 0.1.0."""
    library = shutil.copytree(RELEASE / "library", tmp_path / "library")
    table = (RELEASE / "placed.csv").read_text("utf-8").replace("file:///library", library.as_uri())
    (tmp_path / "placed.csv").write_text(table, "utf-8")
    (run := journal.runs_folder() / "1").mkdir(parents=True)
    lines = (RELEASE / "journal.jsonl").read_text()
    (run / "journal.jsonl").write_text(lines.replace('"/library', json.dumps(str(library))[:-1]))
    return library


@pytest.mark.parametrize("radius_km", [25, 1], ids=["rows to write", "rows to skip"])
def test_bare_sidecars_are_completed_once_and_both_runs_undo(tmp_path, old_library, cli, radius_km):
    command = "apply", tmp_path / "placed.csv", "--write", "--max-radius-km", radius_km
    path = old_library / "Japan/kyoto.jpg"
    bare, pin = tree(old_library), xmp_of(f"{path}.xmp")
    code, shown, _ = cli(*command)
    assert (code, shown.split()[::2]) == (0, ["complete"] * 2)
    assert (pin | xmp_of(path)).items() <= xmp_of(f"{path}.xmp").items()
    assert [row["lat"] for row in read(old_library).values()] == [None] * 3
    assert cli(*command)[:2] == (0, "")
    undo()
    assert tree(old_library) == bare
    assert undo().left == {}
    assert list(old_library.rglob("*.xmp")) == []


def test_a_bare_sidecar_is_completed_as_it_gets_a_new_estimate(old_library):
    found = sidecar_of(old_library / "Japan/kyoto.jpg")
    assert (found["XMP-exif:GPSLatitude"], found["XMP-xmp:Rating"]) == (38.6916, 5)


def test_results_without_fingerprints_apply_even_to_a_moved_library(tmp_path, old_library):
    undo()
    assert len(apply(tmp_path / "placed.csv").changes) == 2
    moved = old_library.rename(tmp_path / "moved")
    apply(tmp_path / "placed.csv", write=True, settings=Applying(library=moved))
    assert xmp_of(moved / "Japan/iptc.jpg.xmp")["XMP-exif:GPSLatitude"] == pytest.approx(35.02107)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("comment", "description", "caption"),
    [
        ("Kyoto at night", "", "Kyoto at night"),
        ("Kyoto at night", "SONY DSC", "Kyoto at night"),
        ("Kyoto at night", "Lanterns", "Lanterns"),
        ("filter: 0; sceneMode: 12;", "", None),
    ],
)
def test_a_persons_comment_is_the_caption_where_there_is_none(
    tmp_path, comment, description, caption
):
    tags = f"-EXIF:UserComment={comment}", f"-EXIF:ImageDescription={description}"
    path = photo(tmp_path / "a.jpg", *tags)
    before = read(tmp_path)
    apply(results(path), write=True)
    assert tags_of(tmp_path / "a.jpg.xmp")[0].get("XMP-dc:Description") == caption
    assert read(tmp_path) == before
