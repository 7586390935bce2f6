"""Small pictures to embed in the page. For all others, the page shows the file on disk."""

import base64
import io
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import orjson
import polars as pl
from PIL import Image, ImageOps

from placer.core.parallel import ordered_map
from placer.readers.files.kinds import RAW
from placer.readers.pictures import exiftool

SMALL_SET = 300  # Up to here every picture is embedded, and the page can travel without them.
MAX_EMBEDDED = 2000
MAX_SECONDS = 20
SIZE = (240, 240)

_BROWSERS_SHOW = r"(?i)\.(jpe?g?|png|webp|gif|avif)$"
_FILES_PER_TASK = 16  # One start of ExifTool serves them all.
_PREVIEW_TAGS = ("PreviewImage", "JpgFromRaw", "ThumbnailImage")
_ORIENTATION = 0x0112


def make_thumbnails(pictures: pl.DataFrame) -> dict[str, str]:
    """Data URIs by row number, for `pictures` (row, path, doubt), the most doubtful first."""
    pictures = pictures.sort("doubt", descending=True, maintain_order=True)
    if len(pictures) > SMALL_SET:
        pictures = pictures.filter(~pl.col("path").str.contains(_BROWSERS_SHOW))
    pictures = pictures.head(MAX_EMBEDDED)
    with suppress(ImportError):  # The `heic` extra.
        from pillow_heif import register_heif_opener

        register_heif_opener()
    deadline = time.monotonic() + MAX_SECONDS
    tasks = takewhile(lambda _: time.monotonic() < deadline, pictures.iter_slices(_FILES_PER_TASK))
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of each odd tag.
        return {row: uri for made in ordered_map(_thumbnails, tasks) for row, uri in made.items()}


def _thumbnails(pictures: pl.DataFrame) -> dict[str, str]:
    paths = {str(row): Path(path) for row, path, _ in pictures.iter_rows()}
    previews = _raw_previews([path for path in paths.values() if path.suffix.lower() in RAW])
    made = {}
    for row, path in paths.items():
        with suppress(Exception):  # Pillow raises many kinds. The page then shows a placeholder.
            if path.is_file():
                made[row] = _shrink(*previews.get(path, (path, None)))
    return made


def _raw_previews(paths: Sequence[Path]) -> dict[Path, tuple[io.BytesIO, int | None]]:
    """The JPEG that the camera put in each file, and the way up, which only the RAW records."""
    if not paths or not exiftool.is_installed():
        return {}
    options = ["-json", "-binary", "-n", "-Orientation", *(f"-{tag}" for tag in _PREVIEW_TAGS)]
    files = [str(path.absolute()) for path in paths if path.is_file()]
    previews = {}
    with suppress(ValueError):  # No output, where no file could be read.
        for tags in orjson.loads(exiftool.run([*options, *files]).stdout):
            if found := [tags[tag] for tag in _PREVIEW_TAGS if tag in tags]:
                jpeg = io.BytesIO(base64.b64decode(str(found[0]).removeprefix("base64:")))
                previews[Path(tags["SourceFile"])] = jpeg, tags.get("Orientation")
    return previews


def _shrink(source: Path | io.BytesIO, orientation: int | None) -> str:
    with Image.open(source) as picture:
        picture.draft("RGB", SIZE)
        if orientation:
            picture.getexif()[_ORIENTATION] = orientation
        upright = ImageOps.exif_transpose(picture)
    if upright.mode.startswith("I;16"):  # Converting would clip a 16-bit scan to white.
        upright = upright.convert("I").point(lambda value: value * (1 / 256))
    small = upright.convert("RGB")
    small.thumbnail(SIZE)
    small.save(webp := io.BytesIO(), "WEBP", quality=60, method=2)
    return f"data:image/webp;base64,{base64.b64encode(webp.getvalue()).decode()}"
