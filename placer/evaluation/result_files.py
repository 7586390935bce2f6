"""Another system's answers, matched to the test photos by id."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from placer.core.tally import Tally, counted
from placer.errors import PlacerError, UnknownPlaceError
from placer.evaluation.measures import score
from placer.evaluation.result_columns import NAMES, ResultColumns
from placer.gazetteer import open_gazetteer
from placer.gazetteer.geocoding import geocode
from placer.readers.tables.cells import read_cells
from placer.readers.values import numbers
from placer.readers.values.rows import ROW, Origin, numbered
from placer.schemas import ANSWERS, CHANCE_KM, conform

# No system puts nearly all its answers this near, at several places. A rounded truth does.
_COPIED_KM, _COPIED_SHARE, _COPIED_PLACES = 0.01, 0.95, 5

_UPPER_BOUNDS = {
    "radius_km": float("inf"),
    "radius_m": float("inf"),
    **{f"p_{km}km": 1.0 for km in CHANCE_KM},
}


def read_answers(
    source: Path | pl.DataFrame, name: str, truth: pl.DataFrame, named: Sequence[str], tally: Tally
) -> tuple[pl.DataFrame, list[str]]:
    """ANSWERS for `truth`, row for row and null where there is none; and notes on what is amiss.

    `named` has entries of FIELD=HEADER. The answers also have any `confidence` that is given.
    """
    notes: list[str] = []
    columns, ids = ResultColumns(named), truth["id"]
    if isinstance(source, pl.DataFrame):
        label, cells = f"the results of {name}", numbered(source, 1)
    else:
        label, cells = str(source), read_cells(source, columns.known_keys, tally)
    headers = columns.match(cells.drop(ROW).columns, label, notes)
    fields = {field: pl.nth(cells.columns.index(header)) for field, header in headers.items()}
    given = _answers(cells.select(ROW, **fields), label, notes, tally)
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
    if (positions := columns.unconfirmed_positions(headers)) and _is_copy(answers, truth):
        raise PlacerError(
            f"the columns {_some(pl.Series(positions))} of {label} only repeat the true positions: "
            "name the answers with --result-column, as in lat=y_hat and lon=x_hat, or place=HEADER"
        )
    empty = answers.filter(pl.col("status").is_not_null(), pl.col("lat").is_null())["id"]
    notes += [
        f"{fault} for {len(found):,} of {len(ids):,} test photos ({_some(found)}); "
        "each counts as the largest possible error"
        for fault, found in {"no row": absent, "no position": empty}.items()
        if len(found)
    ]
    if extra := given.height - len(ids) + len(absent):
        notes.append(f"left out {counted(extra, 'answer')} for no tested photo")
    answers = conform(answers, ANSWERS).with_columns(answers.select("^confidence$"))
    return answers, [f"{name}: {note}" for note in notes]


def _is_copy(answers: pl.DataFrame, truth: pl.DataFrame) -> bool:
    answered = score(truth, answers).drop_nulls("lat")
    exact = answered.filter(pl.col("error_km") <= _COPIED_KM)
    places = exact.n_unique(["true_lat", "true_lon"])
    return places >= _COPIED_PLACES and exact.height >= _COPIED_SHARE * answered.height


def _answers(fields: pl.DataFrame, label: str, notes: list[str], tally: Tally) -> pl.DataFrame:
    origin = Origin(label, fields[ROW], tally)
    origin.skip("answer with no id", fields["id"].is_null())
    if "lat" in fields and "lon" in fields:
        lat, lon = numbers.positions(fields["lat"], fields["lon"], origin)
    elif "position" in fields:
        lat, lon = numbers.positions(*numbers.split_pairs(fields["position"]), origin)
    else:
        lat, lon = _geocoded(fields.select(name for name in NAMES if name in fields), notes, tally)
    status = pl.Series([None], dtype=pl.String)
    if "status" in fields:
        status = fields["status"].cast(pl.String).str.to_lowercase()
    if (status == "known").any():
        raise PlacerError(
            f"{label} has `known` rows, which only repeat the true position: "
            "place the photos without their lat and lon, or use --method"
        )
    is_placed = lat.is_not_null() & status.ne_missing("unknown")
    amounts = {name: _bounded(fields[name], origin) for name in _UPPER_BOUNDS if name in fields}
    if "radius_m" in amounts:
        amounts.setdefault("radius_km", amounts.pop("radius_m") / 1000)
    if "confidence" in fields:
        amounts["confidence"] = numbers.to_number(
            fields["confidence"].cast(pl.String).str.strip_suffix("%")
        )
        if odd := (numbers.is_given(fields["confidence"]) & amounts["confidence"].is_null()).sum():
            notes.append(
                f"no number in {counted(int(odd), 'confidence')}; each counts as the lowest"
            )
    return fields.select(
        **amounts,
        id=pl.col("id").cast(pl.String).str.replace(r"^'('*[-=+@])", "${1}"),
        lat=lat,
        lon=lon,
        status=pl.when(is_placed).then(pl.lit("placed")).otherwise(pl.lit("unknown")),
    ).drop_nulls("id")


def _geocoded(names: pl.DataFrame, notes: list[str], tally: Tally) -> tuple[pl.Series, pl.Series]:
    """The latitude and longitude of the geocoder's first match for each row of names, if any."""
    parts = (pl.when(numbers.is_given(part)).then(part.cast(pl.String)) for part in names)
    typed = pl.select(pl.concat_str(parts, separator=", ", ignore_nulls=True)).to_series()
    distinct = typed.filter(typed != "").unique(maintain_order=True)
    how_many = counted(len(distinct), "distinct place name")
    tally.on_progress(f"Looking up {how_many}")
    gazetteer, found = open_gazetteer(tally=tally), {}
    for text in distinct:
        with suppress(UnknownPlaceError):
            found[text] = geocode(text, gazetteer, limit=1)[0]
    notes.append(f"scored {how_many} at the geocoder's first match")
    doubts = {
        "ambiguous, misspelt or only partly known": [t for t in found if not found[t].is_sure],
        "unknown": [text for text in distinct if text not in found],
    }
    notes += [
        f"{counted(len(some), 'name')} {'is' if len(some) == 1 else 'are'} {doubt}"
        f" ({_some(pl.Series(some))})"
        for doubt, some in doubts.items()
        if some
    ]
    lat, lon = (
        typed.replace_strict(
            {text: getattr(match, axis) for text, match in found.items()},
            default=None,
            return_dtype=pl.Float64,
        )
        for axis in ("lat", "lon")
    )
    return lat, lon


def _bounded(cells: pl.Series, origin: Origin) -> pl.Series:
    values, high = numbers.to_number(cells), _UPPER_BOUNDS[cells.name]
    wrong = (numbers.is_given(cells) & ~values.is_between(0, high).fill_null(False)).arg_true()
    if len(wrong):
        wanted = "a number from 0 to 1" if high == 1 else "a number of 0 or more"
        raise PlacerError(
            f"{origin.where(wrong[0])}: {cells.name} cannot be {cells[wrong[0]]!r}: give {wanted}"
        )
    return values


def _refuse_repeats(ids: pl.Series, label: str, cure: str) -> None:
    repeated = ids.filter(~ids.is_first_distinct()).unique(maintain_order=True)
    if len(repeated):
        raise PlacerError(f"repeated ids in {label} ({_some(repeated)}): {cure}")


def _some(ids: pl.Series) -> str:
    return ", ".join(repr(each[:40]) for each in ids.head(3)) + (", …" if len(ids) > 3 else "")
