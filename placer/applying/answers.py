"""The rows of a results or decisions table that may change a picture."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from placer.applying import summary
from placer.applying.accepting import accepted_radii
from placer.applying.decisions import CLEARED, Decision, decisions_on, now_ms
from placer.applying.locating import Locator, local_path
from placer.applying.overruling import decision_table, estimates_evidence, overruled
from placer.applying.pin import ACCEPTED, MOVED, REJECTED
from placer.applying.rule import Answer
from placer.applying.settings import Applying
from placer.core.tally import Tally, counted
from placer.core.unreviewed import held
from placer.errors import PlacerError
from placer.readers.pictures.fingerprint import fingerprint
from placer.readers.pictures.metadata import MetadataError, Position
from placer.readers.tables.cells import read_cells
from placer.readers.values import numbers
from placer.readers.values.rows import ROW, Origin, numbered
from placer.schemas import HELD, RESULTS, with_rows

_NEEDED = ("path", "status", "lat", "lon")
_CHANCES = ("p_100km", "p_1000km")
_OPTIONAL = (
    *("radius_km", "place", "evidence", "fingerprint", "write", "held", *_CHANCES),
    *("decision", "decided", "in_group"),
)
_TRUE = ("", "true", "1", "wahr", "vrai", "verdadero", "vero", "waar")  # Spreadsheets translate it.
_CLEARING = "cleared"  # In the column `decision`.
_HALF_ROUND_THE_EARTH_KM = 20_040
_LAT, _LON = pl.col("lat"), pl.col("lon")
_IS_ON_EARTH = (_LAT.abs() <= 90) & (_LON.abs() <= 180)
_IS_POSITION = (_IS_ON_EARTH & ((_LAT != 0) | (_LON != 0))).fill_null(False)
_IS_RADIUS = pl.col("radius_km").is_between(0, _HALF_ROUND_THE_EARTH_KM).fill_null(False)
# As in a Decision.
_DECIDED = ("decision", "time_ms", "lat", "lon", "radius_km", "place", "in_group", "evidence")


@dataclass(frozen=True)
class Table:
    answers: dict[Path, Answer]
    others: list[Path]  # The pictures of the rows that are not to be written.
    unwritten: dict[Path, Answer]  # Of those, the unknown and held ones that may have a pin.
    missing: int  # Rows that were to be written, whose picture was not found.
    decisions: list[Decision]  # Those that are later than the stored ones.


def read_table(
    results: str | Path | pl.DataFrame,
    settings: Applying,
    tally: Tally,
    may_hold_estimate: Callable[[Path], bool],
) -> Table:
    """One answer a picture, under the latest decision on it. Every other row is counted."""
    if isinstance(results, pl.DataFrame):
        label, cells, saved_ms = "the table", numbered(results, 1), now_ms()
    else:
        label, cells = str(results), read_cells(Path(results), _NEEDED + _OPTIONAL, tally)
        saved_ms = Path(results).stat().st_mtime_ns // 10**6
    for name in _NEEDED:
        if name not in cells:
            raise PlacerError(
                f"{label} has no column {name}: give the CSV from `placer place` or its review page"
            )
    tally.read["rows"] += cells.height
    stated = _typed(cells, saved_ms)
    locator = Locator(stated["path"], settings.library)
    rows = _with_stored(stated, map(local_path, stated["path"]))
    if settings.library:  # The pictures there may be copies, with decisions of their own.
        rows = _with_stored(rows, map(locator.by_name, stated["path"]))
    _report_overruled(stated, rows, tally)
    every_row = rows = rows.with_columns(held(settings.max_radius_km))
    for reason, is_left_out in _reasons_to_skip(settings.max_radius_km).items():
        which = rows.select(is_left_out.fill_null(False)).to_series()
        Origin(label, rows[ROW], tally).skip(reason, which)
        rows = rows.filter(~which)
    found = _by_picture(rows, locator, Origin(label, rows[ROW], tally))
    answers = _one_for_each_picture(found, tally)
    skipped = every_row.join(rows, on="path", how="anti")
    paths = [path if path not in found else None for path in map(locator.by_name, skipped["path"])]
    may_hold = pl.Series(
        [bool(path and may_hold_estimate(path)) for path in paths], dtype=pl.Boolean
    )
    unwritten = _unwritten(skipped.filter(may_hold), locator, found)
    missing = rows.height - sum(map(len, found.values()))
    brought = pl.concat([rows, skipped.filter(decision=CLEARED)]).filter("is_new")
    disputed = found.keys() - answers.keys()
    others = sorted({path for path in paths if path})
    return Table(answers, others, unwritten, missing, _decisions(brought, locator, disputed))


def _typed(cells: pl.DataFrame, saved_ms: int) -> pl.DataFrame:
    """A decision that states no time counts as made when the table was saved."""
    cells = cells.with_columns(
        pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in cells
    )
    words = (
        pl.col("status", "decision", "fingerprint", "write", "held").cast(pl.String).fill_null("")
    )
    decided = pl.col("decided").cast(pl.String).str.to_datetime("%+", strict=False)
    typed = cells.select(
        ROW,
        pl.col("path", "place").cast(pl.String),
        words.str.strip_chars().str.to_lowercase(),
        evidence=_evidence(cells["evidence"]).cast(RESULTS["evidence"]),
        lat=numbers.to_degrees(cells["lat"]).round(6),
        lon=numbers.to_degrees(cells["lon"]).round(6),
        radius_km=numbers.to_amount(cells["radius_km"], cells["lat"], "km"),
        has_radius=numbers.is_given(cells["radius_km"]),
        in_group=pl.col("in_group").cast(pl.String).str.to_lowercase().eq_missing("true"),
        time_ms=decided.dt.epoch("ms"),
        **{name: numbers.to_number(cells[name]) for name in _CHANCES},
    )
    time_ms = pl.coalesce("time_ms", pl.when(pl.col("decision") != "").then(saved_ms))
    accepted = typed.with_columns(pl.when(decision=ACCEPTED).then("place"))
    return typed.with_columns(
        radius_km=accepted_radii(accepted),
        held=pl.col("held").cast(HELD, strict=False),
        is_unticked=~pl.col("write").is_in(_TRUE) & (pl.col("held") == ""),
        time_ms=time_ms.clip(upper_bound=now_ms()),
        is_new=time_ms.is_not_null(),
        is_clearing=pl.col("decision") == _CLEARING,
        decision=pl.col("decision").replace(_CLEARING, CLEARED),
    )


def _evidence(cells: pl.Series) -> pl.Series:
    """Lists of `term` and `source`, also from the text that a CSV has for them."""
    if isinstance(cells.dtype, pl.List) and isinstance(cells.dtype.inner, pl.Struct):
        return cells
    is_text = cells.dtype == pl.String
    texts = cells if is_text else pl.Series(dtype=pl.String).clear(len(cells))
    parts = pl.element().str.extract_groups(r"^(?<term>.+) \((?<source>[^()]+)\)$")
    return texts.str.split(" | ").list.eval(parts)


def _with_stored(rows: pl.DataFrame, pictures: Iterable[Path | None]) -> pl.DataFrame:
    """`rows`, with each picture's stored decision in place of an earlier one, or of none."""
    paths = [str(path) if path else None for path in pictures]
    times = rows["time_ms"].fill_null(0).to_list()
    stored = decisions_on(paths, rows["fingerprint"].to_list())
    later = decision_table(
        {row: each for row, each in stored.items() if each.time_ms >= times[row]}
    )
    if later.is_empty():
        return rows
    merged = overruled(rows, later).with_columns(
        later["time_ms"],
        decision=later["kind"],
        has_radius=pl.col("has_radius") & (later["kind"] == CLEARED),
        # Such a row holds the position that the user chose, and no estimate to fall back on.
        is_unticked=pl.col("is_unticked") | (pl.col("decision") == MOVED),
        is_new=False,
    )
    return with_rows(rows, later["row"], merged)


def _report_overruled(stated: pl.DataFrame, rows: pl.DataFrame, tally: Tally) -> None:
    """Note the `rows` whose stored decision asks for something else than the table has `stated`."""
    was, now = stated["decision"], rows["decision"]
    is_held = (was == CLEARED) & stated["held"].is_not_null()
    was_rejected = (was == REJECTED) | (is_held & stated["held"].eq_missing(REJECTED))
    is_elsewhere = stated["lat"].ne_missing(rows["lat"].round(6))
    is_elsewhere |= stated["lon"].ne_missing(rows["lon"].round(6))
    changed = rows.filter(
        (was_rejected != (now == REJECTED)) & (now != CLEARED) & stated["lat"].is_not_null()
        | now.is_in([ACCEPTED, MOVED]) & (is_elsewhere | is_held)
        | (now == CLEARED) & (was != CLEARED)
    )
    if changed.height:
        path, kind = changed["path", "decision"].row(0)
        tally.note(
            f"Your stored decisions overrule {counted(changed.height, 'row')} of the table, such "
            f"as {local_path(path)} ({kind or _CLEARING}). To drop one, apply a table that has "
            f"`{_CLEARING}` in its column `decision`."
        )


def _reasons_to_skip(max_radius_km: float) -> dict[str, pl.Expr]:
    """A rejected row is kept: it takes placer's pin out of a library that has it already."""
    status, decision, lat = map(pl.col, ("status", "decision", "lat"))
    is_undecided, is_rejected = decision == "", decision == REJECTED
    return {
        # Its position may be the one that was decided on, and no estimate.
        "decision was cleared; place it again": is_undecided & pl.col("is_clearing"),
        "came with a real position": is_undecided & (status == "known"),
        "decision is not accepted, rejected, moved, cleared or empty": ~decision.is_in(
            ["", ACCEPTED, REJECTED, MOVED]
        ),
        "not placed": is_undecided & (status != "placed"),
        "position is missing, unreadable or out of range": ~_IS_POSITION
        & ~(is_rejected & lat.is_null()),
        "radius is unreadable or out of range": pl.col("has_radius") & ~_IS_RADIUS,
        **{
            f"waits for review, {why}": is_undecided & waits
            for why, waits in summary.reasons_to_wait(max_radius_km).items()
        },
        "is rejected, and was not accepted": is_undecided & (pl.col("held") == REJECTED),
        "write was changed to false": is_undecided & pl.col("is_unticked"),
    }


def _by_picture(rows: pl.DataFrame, locator: Locator, origin: Origin) -> dict[Path, list[Answer]]:
    found: defaultdict[Path, list[Answer]] = defaultdict(list)
    columns = rows.select(
        *("path", "fingerprint", "lat", "lon", "radius_km", "decision", "place"),
        *summary.deciding(rows["evidence"], rows["place"]),
        was_cleared=(pl.col("decision") == CLEARED) & pl.col("time_ms").is_not_null(),
    )
    for number, (cell, wanted, lat, lon, *rest) in enumerate(columns.iter_rows()):
        try:
            path = locator.find(cell, wanted)
        except MetadataError as error:
            origin.tally.skip(str(error), origin.where(number))
        else:
            found[path].append(Answer(None if lat is None else Position(lat, lon), *rest))
    return found


def _unwritten(rows: pl.DataFrame, locator: Locator, taken: Container[Path]) -> dict[Path, Answer]:
    """Of skipped `rows`, those that can show a pin to be stale. No faulty or repeated row can."""
    is_unknown = pl.col("status") == "unknown"
    is_held = (pl.col("status") == "placed") & _IS_POSITION & _IS_RADIUS & ~pl.col("is_unticked")
    sound = rows.filter(
        is_unknown | is_held, ~pl.col("is_new"), pl.col("path").is_unique(), decision=""
    )
    sound = sound.with_columns(pl.when(~is_unknown).then("lat"))  # It may be a mere guess.
    found = _by_picture(sound, locator, Origin("", sound[ROW], Tally()))
    return {
        path: given[0] for path, given in found.items() if len(given) == 1 and path not in taken
    }


def _one_for_each_picture(found: dict[Path, list[Answer]], tally: Tally) -> dict[Path, Answer]:
    answers = {}
    for path, given in found.items():
        if len(set(given)) > 1:
            tally.skip("rows for one picture disagree", str(path), len(given))
        else:
            tally.skip("repeated row", str(path), len(given) - 1)
            answers[path] = given[0]
    return answers


def _decisions(rows: pl.DataFrame, locator: Locator, disputed: set[Path]) -> list[Decision]:
    decisions = []
    rows = rows.with_columns(evidence=pl.when(decision=ACCEPTED).then(estimates_evidence()))
    for cell, wanted, *decided in rows.select("path", "fingerprint", *_DECIDED).iter_rows():
        with suppress(MetadataError):
            if (path := locator.find(cell, wanted)) not in disputed:
                decisions.append(Decision(str(path), wanted or fingerprint(path) or "", *decided))
    return decisions
