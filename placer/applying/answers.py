"""The rows of a results or decisions table that may change a picture."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from placer.applying.locating import Locator
from placer.applying.pin import ACCEPTED, MOVED, REJECTED
from placer.applying.settings import Applying
from placer.core.tally import Tally
from placer.core.unreviewed import held
from placer.errors import PlacerError
from placer.readers.pictures.metadata import MetadataError, Position
from placer.readers.tables.cells import read_cells
from placer.readers.values import numbers
from placer.readers.values.rows import ROW, Origin, numbered
from placer.schemas import HELD

_NEEDED = ("path", "status", "lat", "lon")
_CHANCES = ("p_100km", "p_1000km")
_OPTIONAL = ("radius_km", "place", "decision", "fingerprint", "write", "held", *_CHANCES)
_TRUE = ("", "true", "1", "wahr", "vrai", "verdadero", "vero", "waar")  # Spreadsheets translate it.
_HALF_ROUND_THE_EARTH_KM = 20_040
_WIDEST_OWN_POSITION_KM = 25  # A pin moved to "somewhere in Spain" is still an estimate.


@dataclass(frozen=True)
class Answer:
    picture: Path
    position: Position | None  # None for an unknown that was rejected.
    radius_km: float | None
    decision: str
    place: str | None

    def is_at(self, position: Position) -> bool:
        return self.position is not None and position.is_copy_of(self.position)


@dataclass(frozen=True)
class Table:
    answers: list[Answer]
    others: list[Path]  # The pictures of the rows that are not to be written.
    missing: int  # Rows that were to be written, whose picture was not found.


def read_table(results: str | Path | pl.DataFrame, settings: Applying, tally: Tally) -> Table:
    """One answer a picture. Every other row is counted, with its reason."""
    if isinstance(results, pl.DataFrame):
        label, cells = "the table", numbered(results, 1)
    else:
        label, cells = str(results), read_cells(Path(results), _NEEDED + _OPTIONAL, tally)
    for name in _NEEDED:
        if name not in cells:
            raise PlacerError(
                f"{label} has no column {name}: give the CSV from `placer place` or its review page"
            )
    tally.read["rows"] += cells.height
    rows = _typed(cells)
    locator, all_paths = Locator(rows["path"], settings.library), rows["path"]
    for reason, is_left_out in _reasons_to_skip(settings.max_radius_km).items():
        which = rows.select(is_left_out.fill_null(False)).to_series()
        Origin(label, rows[ROW], tally).skip(reason, which)
        rows = rows.filter(~which)
    is_vague = (pl.col("decision") == MOVED) & (pl.col("radius_km") > _WIDEST_OWN_POSITION_KM)
    rows = rows.with_columns(
        decision=pl.when(is_vague).then(pl.lit(ACCEPTED)).otherwise("decision")
    )
    found = _by_picture(rows, locator, Origin(label, rows[ROW], tally))
    skipped = all_paths.filter(~all_paths.is_in(rows["path"].implode()))
    others = {path for path in map(locator.by_name, skipped) if path and path not in found}
    missing = rows.height - sum(map(len, found.values()))
    return Table(_one_for_each_picture(found, tally), sorted(others), missing)


def _typed(cells: pl.DataFrame) -> pl.DataFrame:
    cells = cells.with_columns(
        pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in cells
    )
    words = (
        pl.col("status", "decision", "fingerprint", "write", "held").cast(pl.String).fill_null("")
    )
    typed = cells.select(
        ROW,
        pl.col("path", "place").cast(pl.String),
        words.str.strip_chars().str.to_lowercase(),
        lat=numbers.to_degrees(cells["lat"]).round(6),
        lon=numbers.to_degrees(cells["lon"]).round(6),
        radius_km=numbers.to_number(_ungrouped(cells["radius_km"], cells["lat"])),
        has_radius=numbers.is_given(cells["radius_km"]),
        **{name: numbers.to_number(cells[name]) for name in _CHANCES},
    )
    return typed.with_columns(
        held=pl.col("held").cast(HELD, strict=False),
        is_unticked=~pl.col("write").is_in(_TRUE) & (pl.col("held") == ""),
    )


def _ungrouped(radii: pl.Series, latitudes: pl.Series) -> pl.Series:
    """1,250 km must not pass for a tight 1.25. The latitudes show which mark is the decimal one."""
    if radii.dtype != pl.String:
        return radii
    grouping = "." if latitudes.cast(pl.String).str.contains(",").any() else ","
    return radii.str.replace(rf"^([1-9]\d?)[{grouping}\s'’](\d{{3}})\b", "${1}${2}")


def _reasons_to_skip(max_radius_km: float) -> dict[str, pl.Expr]:
    """A rejected row is kept: it takes its estimate out of a library that has it already."""
    status, decision, lat, lon, radius = map(
        pl.col, ("status", "decision", "lat", "lon", "radius_km")
    )
    is_undecided = decision == ""
    is_position = (lat.abs() <= 90) & (lon.abs() <= 180) & ((lat != 0) | (lon != 0))
    is_radius = radius.is_between(0, _HALF_ROUND_THE_EARTH_KM).fill_null(False)
    return {
        "came with a real position": status == "known",
        "decision is not accepted, rejected, moved or empty": ~decision.is_in(
            ["", ACCEPTED, REJECTED, MOVED]
        ),
        "not placed": is_undecided & (status != "placed"),
        "position is missing, unreadable or out of range": ~is_position.fill_null(False)
        & ~((decision == REJECTED) & (status == "unknown") & lat.is_null()),
        "radius is unreadable or out of range": pl.col("has_radius") & ~is_radius,
        "has no radius, and was not accepted": is_undecided & radius.is_null(),
        f"radius is over {max_radius_km:g} km, and was not accepted": is_undecided
        & (radius > max_radius_km),
        **{
            f"is {reason}, and was not accepted": is_undecided & (held(max_radius_km) == reason)
            for reason in HELD.categories
        },
        "write was changed to false": is_undecided & pl.col("is_unticked"),
    }


def _by_picture(rows: pl.DataFrame, locator: Locator, origin: Origin) -> dict[Path, list[Answer]]:
    found: defaultdict[Path, list[Answer]] = defaultdict(list)
    columns = rows.select("path", "fingerprint", "lat", "lon", "radius_km", "decision", "place")
    for number, (cell, fingerprint, lat, lon, *rest) in enumerate(columns.iter_rows()):
        try:
            path = locator.find(cell, fingerprint)
        except MetadataError as error:
            origin.tally.skip(str(error), origin.where(number))
        else:
            found[path].append(Answer(path, None if lat is None else Position(lat, lon), *rest))
    return found


def _one_for_each_picture(found: dict[Path, list[Answer]], tally: Tally) -> list[Answer]:
    answers = []
    for path, given in found.items():
        if len(set(given)) > 1:
            tally.skip("rows for one picture disagree", str(path), len(given))
        else:
            tally.skip("repeated row", str(path), len(given) - 1)
            answers.append(given[0])
    return answers
