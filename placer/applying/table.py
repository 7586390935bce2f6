"""A results or decisions table, read as typed rows. It may have been through a spreadsheet."""

import os
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import polars as pl

from placer.applying import summary
from placer.applying.accepting import accepted_radii
from placer.applying.decisions import SOURCE, estimates_evidence
from placer.applying.pin import ACCEPTED, MOVED, REJECTED
from placer.applying.store import now_ms
from placer.core.tally import Tally
from placer.core.unreviewed import WIDER_KM, held, is_written
from placer.errors import PlacerError
from placer.readers.tables.cells import read_cells, respelt
from placer.readers.values import dates, numbers
from placer.readers.values.rows import ROW, Origin, numbered
from placer.schemas import CHANCE_KM, HELD, NAMES, RESULTS

CLEARING = "cleared"  # In the column `decision`.

_NEEDED = ("path", "status", "lat", "lon")
_CHANCES = [f"p_{km}km" for km in CHANCE_KM]
_OPTIONAL = (
    *("radius_km", "place", "evidence", "fingerprint", "write", "held", *_CHANCES, *NAMES),
    *("decision", "decided", "in_group"),
)
_TRUE = ("true", "1", "wahr", "vrai", "verdadero", "vero", "waar")  # Spreadsheets translate it.
_HALF_ROUND_THE_EARTH_KM = 20_040
_HOUR_MS = 3_600_000
_LAT, _LON, _DECISION, _STATUS = map(pl.col, ("lat", "lon", "decision", "status"))
_IS_ON_EARTH = (_LAT.abs() <= 90) & (_LON.abs() <= 180)
_IS_POSITION = (_IS_ON_EARTH & ((_LAT != 0) | (_LON != 0))).fill_null(False)
_IS_RADIUS = pl.col("radius_km").is_between(0, _HALF_ROUND_THE_EARTH_KM).fill_null(False)


def read_rows(results: str | Path | pl.DataFrame, widest_km: float, tally: Tally) -> pl.DataFrame:
    """The table's columns, and what follows from each row alone.

    `reason` says why the row would not be written, and `where` names it. A row that states a
    sound decision has the span from `earliest_ms` to `time_ms` in which that was made. One that
    `is_witness` is sound, but known, unknown or held: it may give names, or show a pin to be stale.
    """
    if isinstance(results, pl.DataFrame):
        label, cells, saved_ms = "the table", numbered(results, 1), now_ms()
    else:
        names = _NEEDED + _OPTIONAL
        label, cells = str(results), respelt(read_cells(Path(results), names, tally), names)
        saved_ms = Path(results).stat().st_mtime_ns // 10**6
    for name in _NEEDED:
        if name not in cells:
            raise PlacerError(
                f"{label} has no column {name}: give the CSV from `placer place` or its review page"
            )
    tally.read["rows"] += cells.height
    if "decision" not in cells:  # A time with no decision would clear the stored one.
        cells = cells.drop("decided", strict=False)
    cells = cells.with_columns(
        pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in cells
    )
    rows = _typed(cells).hstack(_spans(cells, saved_ms))
    rows = rows.with_columns(
        held(widest_km), was_held="held", is_wider=is_written(max(WIDER_KM, widest_km))
    )
    reason = pl.coalesce(pl.when(which).then(pl.lit(why)) for why, which in _reasons(widest_km))
    states = pl.when(_DECISION == "").then("is_dated").otherwise(reason.is_null())
    is_held = (_STATUS == "placed") & _IS_POSITION & _IS_RADIUS & ~pl.col("is_unticked")
    is_known = (_STATUS == "known") & _IS_POSITION
    return rows.with_columns(
        *summary.deciding(rows["evidence"], rows["place"]),
        reason=reason,
        where=pl.format("{} row {}", pl.lit(label.encode(errors="replace").decode()), ROW),
        time_ms=pl.when(states).then("time_ms"),
        evidence=pl.when(decision=ACCEPTED).then(estimates_evidence()),
        is_chosen=pl.col("evidence").list.first().struct["source"].eq_missing(SOURCE),
        is_witness=((_STATUS == "unknown") | is_known | is_held) & pl.col("path").is_unique(),
    )


def local_path(cell: str | None) -> Path | None:
    """From a file: URI, or an absolute path."""
    cell = cell or ""
    if cell.lower().startswith("file://"):
        rest = cell[len("file://") :].removeprefix("localhost")
        if os.name == "nt":  # /C:/photo.jpg, or server/share/photo.jpg.
            cell = unquote(rest[1:] if rest.startswith("/") else f"//{rest}")
        else:
            cell = os.fsdecode(unquote_to_bytes(rest))
    return path if (path := Path(cell)).is_absolute() else None


def _typed(cells: pl.DataFrame) -> pl.DataFrame:
    words = pl.col("status", "decision", "fingerprint", "write", "held", "in_group").cast(pl.String)
    names = pl.col(*NAMES).cast(pl.String).str.normalize("NFC")
    typed = cells.select(
        ROW,
        pl.col("path", "place").cast(pl.String),
        words.fill_null("").str.strip_chars().str.to_lowercase(),
        # XML holds no control characters, and a bar parts the names in their mark.
        names.str.replace_all(r"[\p{Cc}\p{Cn}|]", " ").str.strip_chars(),
        evidence=_evidence(cells["evidence"]).cast(RESULTS["evidence"]),
        lat=numbers.to_degrees(cells["lat"]).round(6),
        lon=numbers.to_degrees(cells["lon"]).round(6),
        radius_km=numbers.to_amount(cells["radius_km"], cells["lat"], "km"),
        has_radius=numbers.is_given(cells["radius_km"]),
        **{name: numbers.to_number(cells[name]) for name in _CHANCES},
    )
    return typed.with_columns(
        radius_km=accepted_radii(typed.with_columns(pl.when(decision=ACCEPTED).then("place"))),
        held=pl.col("held").cast(HELD, strict=False),
        in_group=pl.col("in_group").is_in(_TRUE),
        is_unticked=~pl.col("write").is_in(["", *_TRUE]) & (pl.col("held") == ""),
    )


def _spans(cells: pl.DataFrame, saved_ms: int) -> pl.DataFrame:
    """When each decision was made. One with no time counts as made when the table was saved.

    A spreadsheet may have dropped the zone or the hour, or left the day in doubt. A time that
    is unreadable or in the future tells nothing.
    """
    times = dates.read_times(cells["decided"], None, Origin("", cells[ROW], Tally()))
    at, is_dated = pl.lit(dates.in_utc(times).dt.epoch("ms")), pl.col("is_dated")
    hours = (
        pl.when(at > now_ms()).then(None)
        .when(pl.col("offset").is_not_null()).then(0)
        .when(precision="second").then(15)
        .when(precision="day").then(38)
    )  # fmt: skip
    slack = hours.cast(pl.Int64) * _HOUR_MS
    earliest = pl.when(is_dated).then((at - slack).fill_null(0)).otherwise(saved_ms)
    latest = pl.when(slack == 0).then(at).otherwise(pl.min_horizontal(at + slack, saved_ms))
    return times.with_columns(is_dated=numbers.is_given(cells["decided"].cast(pl.String))).select(
        is_dated,
        earliest_ms=earliest.clip(upper_bound=now_ms()),
        time_ms=latest.clip(upper_bound=now_ms()),
    )


def _evidence(cells: pl.Series) -> pl.Series:
    """Lists of `term` and `source`, also from the text that a CSV has for them."""
    if isinstance(cells.dtype, pl.List) and isinstance(cells.dtype.inner, pl.Struct):
        return cells
    is_text = cells.dtype == pl.String
    texts = cells if is_text else pl.Series(dtype=pl.String).clear(len(cells))
    parts = pl.element().str.extract_groups(r"^(?<term>.+) \((?<source>[^()]+)\)$")
    return texts.str.split(" | ").list.eval(parts)


def _reasons(widest_km: float) -> list[tuple[str, pl.Expr]]:
    """A rejected row has none: it takes placer's pin out of a library that has it already."""
    is_undecided, is_chosen = _DECISION == "", _DECISION.is_in([ACCEPTED, MOVED])
    is_known = _DECISION.is_in(["", ACCEPTED, REJECTED, MOVED, CLEARING])
    needs_position = is_undecided | is_chosen | (_DECISION == REJECTED) & _LAT.is_not_null()
    waits = summary.reasons_to_wait(widest_km).items()
    return [
        ("needs no pin: it came with a real position", is_undecided & (_STATUS == "known")),
        ("decision is not accepted, rejected, moved, cleared or empty", ~is_known),
        ("not placed", is_undecided & (_STATUS != "placed")),
        ("position is missing, unreadable or out of range", needs_position & ~_IS_POSITION),
        ("radius is unreadable or out of range", pl.col("has_radius") & ~_IS_RADIUS),
        *((f"waits for review, {why}", is_undecided & which) for why, which in waits),
        ("is rejected, and was not accepted", is_undecided & (pl.col("held") == REJECTED)),
        ("write was changed to false", is_undecided & pl.col("is_unticked")),
    ]
