"""GHCN-Monthly v3 and v4: each station's mean temperature by month."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.files.opening import File
from placer.readers.files.sources import open_sources
from placer.readers.tables.delimited import read_lines
from placer.readers.values.rows import ROW, Origin

_MISSING = -9999
_LINE = pl.col("line")
_STATION = _LINE.str.head(11)


def read_ghcn(path: Path, tally: Tally) -> pl.DataFrame:
    """Columns station, lat, lon, month and celsius, the mean over the years on record."""
    with open_sources(_with_partner(path), lambda _: True, tally) as sources:
        pairs = _pairs([member for source in sources for member in source.members])
        if not pairs:
            raise PlacerError(
                f"{path} is no GHCN-Monthly data set: give a .dat file with its .inv file beside "
                "it, their folder, or the archive as downloaded"
            )
        sums = pl.concat(
            pl.concat(_sums(data, tally)).join(_stations(inventory, tally), "station", "left")
            for data, inventory in pairs
        )
    unplaced = sums.filter(pl.col("lat").is_null())["station"].n_unique()
    tally.skip("weather station that the .inv file lacks", count=unplaced)
    means = (
        sums.drop_nulls("lat")
        .group_by("station", "month")
        .agg(pl.first("lat", "lon"), celsius=pl.sum("hundredths") / pl.sum("years") / 100)
    )
    if means.is_empty():
        raise PlacerError(f"{path} holds no mean temperatures: give GHCN-Monthly's tavg files")
    tally.read["weather stations"] += means["station"].n_unique()
    return means.select("station", "lat", "lon", "month", "celsius").sort("station", "month")


def _with_partner(path: Path) -> list[Path]:
    """The .dat and the .inv, given either."""
    if not path.is_file():
        return [path]
    return sorted(other for other in path.parent.iterdir() if _stem(other.name) == _stem(path.name))


def _stem(name: str) -> str:
    return name.lower().removesuffix(".gz").removesuffix(".dat").removesuffix(".inv")


def _pairs(files: Sequence[File]) -> list[tuple[File, File]]:
    by_name = {file.label.lower().removesuffix(".gz"): file for file in files}
    return [
        (file, by_name[_stem(name) + ".inv"])
        for name, file in by_name.items()
        if name.endswith(".dat") and _stem(name) + ".inv" in by_name
    ]


def _number(start: int, length: int) -> pl.Expr:
    return _LINE.str.slice(start, length).str.strip_chars().cast(pl.Float64, strict=False)


def _stations(file: File, tally: Tally) -> pl.DataFrame:
    lines = pl.concat(read_lines(file))
    stations = lines.select(station=_STATION, lat=_number(12, 8), lon=_number(21, 9))
    valid = ((stations["lat"].abs() <= 90) & (stations["lon"].abs() <= 180)).fill_null(False)
    Origin(file.label, lines[ROW], tally).skip("malformed weather station line", ~valid)
    return stations.filter(valid).unique("station", keep="first")


def _sums(file: File, tally: Tally) -> Iterator[pl.DataFrame]:
    for lines in read_lines(file):
        valid = lines["line"].str.contains(r"^\S{11}\d{4}T(?:AVG|MAX|MIN)")
        Origin(file.label, lines[ROW], tally).skip("malformed temperature line", ~valid)
        means = lines.filter(_LINE.str.slice(15, 4) == "TAVG")
        values = pl.concat(
            means.select(
                station=_STATION,
                month=pl.lit(month, pl.Int8),
                hundredths=_number(11 + 8 * month, 5),
                flag=_LINE.str.slice(17 + 8 * month, 1),
            )
            for month in range(1, 13)
        ).filter(pl.col("hundredths") != _MISSING)
        passed = values.filter(pl.col("flag").is_in(["", " ", "A"]))  # A: adjusted another way.
        tally.skip("temperature that failed a quality check", count=len(values) - len(passed))
        yield passed.group_by("station", "month").agg(pl.sum("hundredths"), years=pl.len())
