"""Another system's answers, matched to the test photos by id."""

from pathlib import Path

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.options import Reading
from placer.readers.tables.cells import read_cells
from placer.readers.tables.columns import PHOTO_HEADERS, Columns
from placer.readers.values import numbers
from placer.readers.values.rows import ROW, Origin, numbered
from placer.schemas import ANSWERS, CHANCE_KM, conform

_UPPER_BOUNDS = {"radius_km": float("inf"), **{f"p_{km}km": 1.0 for km in CHANCE_KM}}
_HEADERS = {name: PHOTO_HEADERS[name] for name in ("id", "lat", "lon", "position", "status")}
_HEADERS |= dict.fromkeys(_UPPER_BOUNDS, "")


def read_answers(
    source: Path | pl.DataFrame, name: str, ids: pl.Series, tally: Tally
) -> tuple[pl.DataFrame, list[str]]:
    """ANSWERS for `ids`, row for row and null where there is none; and notes on what is amiss."""
    label = f"the results of {name}" if isinstance(source, pl.DataFrame) else str(source)
    given = _answers(_fields(source, label, tally), label, tally)
    if given.is_empty():
        raise PlacerError(f"{label} has no row with an id: give id, lat and lon for each photo")
    _refuse_repeats(ids, "the test set", "results are matched by id, so give each photo its own")
    _refuse_repeats(given["id"], label, "keep one answer for each photo")
    answers = ids.to_frame("id").join(given, on="id", how="left", maintain_order="left")
    absent = answers.filter(pl.col("status").is_null())["id"]
    if len(absent) == len(ids):
        raise PlacerError(
            f"no id in {label} is in the test set, whose ids look like {_some(ids)}: "
            "give the results for this test set"
        )
    empty = answers.filter(pl.col("status").is_not_null(), pl.col("lat").is_null())["id"]
    notes = [
        f"{name}: {fault} for {len(found):,} of {len(ids):,} test photos ({_some(found)}); "
        "each counts as the largest possible error"
        for fault, found in {"no row": absent, "no position": empty}.items()
        if len(found)
    ]
    if extra := given.height - len(ids) + len(absent):
        notes.append(f"{name}: {extra:,} answers are for no tested photo, and were left out")
    return conform(answers, ANSWERS), notes


def _fields(source: Path | pl.DataFrame, label: str, tally: Tally) -> pl.DataFrame:
    columns = Columns(_HEADERS, Reading())
    if isinstance(source, pl.DataFrame):
        cells = numbered(source, 1)
    else:
        cells = read_cells(source, columns.known_keys, tally)
    headers = columns.match(cells.columns)
    for name in ("id",) if "position" in headers else ("id", "lat", "lon"):
        if name not in headers:
            raise PlacerError(f"{label} has no {name} column: give it the header id, lat, lon")
    return cells.select(
        ROW, **{name: pl.nth(cells.columns.index(h)) for name, h in headers.items()}
    )


def _answers(fields: pl.DataFrame, label: str, tally: Tally) -> pl.DataFrame:
    origin = Origin(label, fields[ROW], tally)
    origin.skip("answer with no id", fields["id"].is_null())
    if "lat" in fields and "lon" in fields:
        lat, lon = numbers.positions(fields["lat"], fields["lon"], origin)
    else:
        lat, lon = numbers.positions(*numbers.split_pairs(fields["position"]), origin)
    status = pl.Series([None], dtype=pl.String)
    if "status" in fields:
        status = fields["status"].cast(pl.String).str.to_lowercase()
    if (status == "known").any():
        raise PlacerError(
            f"{label} has `known` rows, which only repeat the true position: "
            "place the photos without their lat and lon, or use --method"
        )
    is_placed = lat.is_not_null() & status.ne_missing("unknown")
    return fields.select(
        *(_bounded(fields[name], origin) for name in _UPPER_BOUNDS if name in fields),
        id=pl.col("id").cast(pl.String).str.replace(r"^'('*[-=+@])", "${1}"),
        lat=lat,
        lon=lon,
        status=pl.when(is_placed).then(pl.lit("placed")).otherwise(pl.lit("unknown")),
    ).drop_nulls("id")


def _bounded(cells: pl.Series, origin: Origin) -> pl.Series:
    values, high = numbers.to_number(cells), _UPPER_BOUNDS[cells.name]
    wrong = (numbers.is_given(cells) & ~values.is_between(0, high).fill_null(False)).arg_true()
    if len(wrong):
        wanted = "a number from 0 to 1" if high == 1 else "a number of 0 or more"
        raise PlacerError(
            f"{origin.where(wrong[0])}: {cells.name} cannot be {cells[wrong[0]]!r}: give {wanted}"
        )
    return values.alias(cells.name)


def _refuse_repeats(ids: pl.Series, label: str, cure: str) -> None:
    repeated = ids.filter(~ids.is_first_distinct()).unique(maintain_order=True)
    if len(repeated):
        raise PlacerError(f"repeated ids in {label} ({_some(repeated)}): {cure}")


def _some(ids: pl.Series) -> str:
    return ", ".join(repr(each[:40]) for each in ids.head(3)) + (", …" if len(ids) > 3 else "")
