"""GeoNames dumps, such as cities1000.txt and allCountries.txt."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.files.opening import File
from placer.readers.files.sources import is_data, open_sources
from placer.readers.tables.delimited import split_rows
from placer.readers.values.rows import ROW, Origin

_WIDTH = 19
# An id, three cells of names, a position and a feature class. No table of one's own starts so.
_LINE = re.compile(r"\d+(?:\t[^\t]*){3}(?:\t-?[\d.]+){2}\t[A-Z]?(?:\t[^\t]*){12}")
_FIELDS = {
    "geonameid": pl.col("0").cast(pl.Int64, strict=False),
    "name": pl.col("1").str.normalize("NFC"),
    "asciiname": pl.col("2"),
    "alternatenames": pl.col("3").str.normalize("NFC").str.split(",").fill_null([]),
    "lat": pl.col("4").cast(pl.Float64, strict=False),
    "lon": pl.col("5").cast(pl.Float64, strict=False),
    "feature_class": pl.col("6"),
    "feature_code": pl.col("7"),
    "country": pl.col("8"),
    "admin1": pl.col("10"),
    "admin2": pl.col("11"),
    "population": pl.col("14").cast(pl.Int64, strict=False).fill_null(0).clip(0),
    "timezone": pl.col("17"),
}


def read_geonames(path: Path, tally: Tally) -> Iterator[pl.DataFrame]:
    """Batches of places, from a dump as it is downloaded (zipped) or unpacked."""
    with open_sources([path], is_data, tally) as (source,):
        dumps = [file for file in source.data_files() if is_geonames(file)]
        if not dumps:
            raise PlacerError(
                f"{path} is not a GeoNames dump of {_WIDTH} columns: give a file such as "
                "cities1000.zip from download.geonames.org/export/dump"
            )
        for dump in dumps:
            yield from read_dump(dump, tally)


def is_dump_line(line: str) -> bool:
    return bool(_LINE.fullmatch(line))


def is_geonames(file: File) -> bool:
    return any(map(is_dump_line, file.first_lines()[:5]))


def read_dump(file: File, tally: Tally) -> Iterator[pl.DataFrame]:
    """Read batches of places from one unpacked dump."""
    for cells in split_rows(file, "\t", _WIDTH, tally, quoted=False, drop_wide=True):
        cells = cells.filter(pl.col("0").is_not_null())
        places = cells.select(**_FIELDS)
        on_earth = (places["lat"].abs() <= 90) & (places["lon"].abs() <= 180)
        named = places["geonameid"].is_not_null() & places["name"].is_not_null()
        valid = (on_earth & named).fill_null(False)
        Origin(file.label, cells[ROW], tally).skip("malformed GeoNames line", ~valid)
        yield places.filter(valid)
