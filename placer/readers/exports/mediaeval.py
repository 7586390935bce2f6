"""MediaEval 2013 Placing: a metadata file, and the positions in a file of their own."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.files.opening import File
from placer.readers.options import Reading
from placer.readers.tables.delimited import split_rows
from placer.readers.values.cleaning import clean_photos
from placer.readers.values.rows import ROW, Origin

_LINE = re.compile(r"\d+,\d*,\d+@N\d+,http[^,]*,.*,-?\d*,\d*,\d*,\d*")
_ID = pl.col("0").cast(pl.Int64, strict=False)


def is_metadata(file: File) -> bool:
    return any(_LINE.fullmatch(line) for line in file.first_lines()[:3])


def is_positions(file: File) -> bool:
    return file.head(64).lower().startswith(b"photoid latitude longitude")


def positions_beside(file: File) -> list[File]:
    beside = (File.at(path) for path in sorted(file.path.parent.glob("*latlng*")) if path.is_file())
    return list(filter(is_positions, beside))


def read_positions(files: Sequence[File], tally: Tally) -> pl.DataFrame:
    """Sorted by id, so that each batch of metadata needs only a binary search."""
    numbers = {
        name: pl.col(at).cast(pl.Float64, strict=False) for name, at in [("lat", "1"), ("lon", "2")]
    }
    batches = [
        cells.select(id=_ID, **numbers).drop_nulls("id")
        for file in files
        for cells in split_rows(file, " ", 3, tally, skip=1, quoted=False)
    ]
    none = pl.Schema({"id": pl.Int64(), "lat": pl.Float64(), "lon": pl.Float64()}).to_frame()
    return pl.concat([none, *batches]).sort("id")


def read(
    file: File, positions: pl.DataFrame, tally: Tally, need: Sequence[str]
) -> Iterator[pl.DataFrame]:
    if positions.is_empty() and "lat" in need:
        raise PlacerError(
            f"{file.label} is MediaEval metadata, which has no positions: give its latlng file too"
        )
    for cells in split_rows(file, ",", 9, tally):
        cells = cells.filter(pl.col("0").str.to_lowercase() != "photoid")
        whole = cells.select(_ID.is_not_null() & pl.col("8").is_not_null()).to_series()
        Origin(file.label, cells[ROW], tally).skip("line without 9 columns", ~whole)
        cells = cells.filter(whole)
        raw = cells.select(
            ROW,
            key=_ID,
            id="0",
            accuracy="1",
            user="2",
            tags="4",
            # The camera's clock, written as if it were UTC.
            taken=pl.from_epoch(pl.col("5").cast(pl.Int64, strict=False).clip(-(10**11), 10**11)),
            uploaded="6",
        )
        if positions.height:
            at = positions["id"].search_sorted(raw["key"]).clip(0, positions.height - 1)
            nearest = positions[at].with_columns(raw["key"])
            is_same = pl.col("id") == pl.col("key")
            raw = raw.hstack(nearest.select(pl.when(is_same).then(pl.col("lat", "lon"))))
        yield clean_photos(raw, file.label, Reading(tag_separator=" "), tally)
