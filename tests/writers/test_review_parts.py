import base64
import io
import os
import subprocess

import numpy as np
import pillow_heif
import polars as pl
import pytest
import shapely
from PIL import Image

from placer.errors import PlacerError
from placer.writers.outlines import country_outlines
from placer.writers.review import thumbnails, writer
from placer.writers.review.basemap import CITY_POPULATION, towns_near

pillow_heif.register_heif_opener()


def thumbnails_of(paths):
    made = thumbnails.make_thumbnails(pl.DataFrame({"path": map(str, paths)}).with_row_index("row"))
    return {
        paths[int(row)].name: Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1])))
        for row, uri in made.items()
    }


def test_thumbnails_are_small_and_upright_and_bad_files_get_none(tmp_path):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    Image.new("RGB", (960, 480)).save(tmp_path / "turned.jpg", exif=sideways)
    Image.new("RGB", (480, 320)).save(tmp_path / "phone.heic")
    Image.fromarray(np.full((50, 60), 0x8000, np.uint16)).save(tmp_path / "scan.tif")
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff nonsense")
    (tmp_path / "broken.nef").touch()
    os.mkfifo(tmp_path / "pipe.jpg")
    made = thumbnails_of([*tmp_path.iterdir(), tmp_path / "gone.jpg", tmp_path / "gone.nef"])
    sizes = {name: picture.size for name, picture in made.items()}
    assert sizes == {"turned.jpg": (120, 240), "phone.heic": (240, 160), "scan.tif": (60, 50)}
    assert made["scan.tif"].getpixel((5, 5)) == pytest.approx((128, 128, 128), abs=4)


def test_a_raw_file_gives_its_preview_turned_as_the_camera_says(tmp_path):
    Image.new("RGB", (160, 120)).save(preview := tmp_path / "preview.jpg")
    Image.new("RGB", (10, 10)).save(raw := tmp_path / "-shot.jpg")
    subprocess.check_output(["exiftool", f"-ThumbnailImage<={preview}", "-Orientation#=6", raw])
    assert thumbnails_of([raw.rename(raw.with_suffix(".ARW"))])["-shot.ARW"].size == (120, 160)


def test_a_large_set_embeds_the_first_that_browsers_cannot_show(tmp_path, monkeypatch):
    paths = [tmp_path / name for name in ("a.tif", "b.tif", "c.JPG", "d.tif", "e.png")]
    for path in paths:
        Image.new("RGB", (8, 8)).save(path)
    monkeypatch.setattr(thumbnails, "SMALL_SET", 4)
    monkeypatch.setattr(thumbnails, "MAX_EMBEDDED", 2)
    assert list(thumbnails_of(paths)) == ["a.tif", "b.tif"]
    monkeypatch.setattr(thumbnails, "MAX_SECONDS", 0)
    assert thumbnails_of(paths) == {}


def test_too_many_photos_are_refused(write_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_PHOTOS", 2)
    with pytest.raises(PlacerError, match="at most 2 photos"):
        write_rows(tmp_path / "review.html", [{"id": "a", "status": "unknown"}] * 3)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_outlines_are_longitude_then_latitude_and_thin_on_request():
    full, coarse = country_outlines(), country_outlines(0.2)
    assert len(full) > 240
    for outlines in full, coarse:
        assert shapely.Polygon(outlines["Australia"][0]).contains(shapely.Point(133.9, -23.7))
    assert len(coarse["Australia"][0]) < len(full["Australia"][0]) / 10


def test_villages_come_only_from_around_the_photos_even_across_the_date_line():
    towns = towns_near({(-17, -180)})
    villages = towns.filter(pl.col("population") < CITY_POPULATION)
    assert villages["lon"].max() > 179
    assert villages["region"].str.ends_with("Fiji").all()
    assert "Sintra" in towns["name"]
