"""Photos from any input, recognised by content."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from placer.readers.files import File
from placer.readers.options import Reading
from placer.readers.owners import claim_photos
from placer.readers.rows import with_ids
from placer.readers.table import read_photo_table
from placer.tally import Tally


def read_photos(
    paths: Sequence[Path], reading: Reading, tally: Tally, *, need: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """PHOTOS batches, in input order. A table must have a column for each field in `need`."""
    count = 0
    for path in paths:
        for photos in read_photo_table(File.at(path), reading, tally, need):
            tally.count("photos", photos["taken"])
            if photos.height:
                yield claim_photos(with_ids(photos, count + 1), reading)
            count += photos.height


def is_library(path: Path) -> bool:
    """Whether `path` is one person's folder or export, and not a table."""
    return path.is_dir()
