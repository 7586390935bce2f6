import io
import tarfile
import zipfile

import polars as pl
import pytest

from placer.core.tally import Tally
from placer.readers.options import Reading
from placer.readers.photos import read_photos
from placer.readers.posts import read_posts
from placer.schemas import PHOTOS, POSTS


@pytest.fixture
def tally():
    return Tally()


@pytest.fixture
def photos(tally):
    def read(*paths, need=(), **options):
        batches = read_photos(paths, Reading(**options), tally, need=need)
        return pl.concat([PHOTOS.to_frame(), *batches])

    return read


@pytest.fixture
def posts(tally):
    def read(*paths, **options):
        table = read_posts(paths, Reading(**options), tally)
        assert table.schema == POSTS
        return table.sort("time")

    return read


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def packed(tmp_path):
    """Makes a zip or tar.gz of a folder, or of a mapping from names to contents."""

    def pack(name, files, keep=lambda name: True):
        if not isinstance(files, dict):
            found = sorted(path for path in files.rglob("*") if path.is_file())
            files = {path.relative_to(files).as_posix(): path.read_bytes() for path in found}
        files = {inner: content for inner, content in files.items() if keep(inner)}
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if name.endswith("zip"):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for inner, content in files.items():
                    archive.writestr(inner, content)
        else:
            with tarfile.open(path, "w:gz", compresslevel=1) as archive:
                for inner, content in files.items():
                    info = tarfile.TarInfo(inner)
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
        return path

    return pack
