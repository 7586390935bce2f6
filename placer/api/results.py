"""From a method's answers to what the user gets."""

from pathlib import Path

import numpy as np
import polars as pl

from placer.gazetteer import open_gazetteer
from placer.readers.pictures.fingerprint import fingerprints
from placer.schemas import CHANCE_KM, RESULTS, conform
from placer.text.bags import items

_NAME_RADIUS_KM = 5.0  # For naming a position that has no radius.
_GUESS = ["lat", "lon", "place", "radius_km", *(f"p_{km}km" for km in CHANCE_KM)]


def results_of(photos: pl.DataFrame, answers: pl.DataFrame, always: bool) -> pl.DataFrame:
    """A photo's own position is kept. An unknown loses its guess, unless `always`."""
    if not always:
        is_placed = pl.col("status") == "placed"
        answers = answers.with_columns(pl.when(is_placed).then(pl.col(*_GUESS, "alternatives")))
    kept = (pl.coalesce(photos[axis], axis) for axis in ("lat", "lon"))
    status = pl.col("status").fill_null("known")
    results = conform(answers.with_columns(*photos.select("id", "path"), *kept, status), RESULTS)
    uris = [path and Path(path).as_uri() for path in results["path"]]
    return results.with_columns(
        path=pl.Series(uris, dtype=pl.String),
        fingerprint=_fingerprints(results),
        place=_names(results),
        alternatives=_named_alternatives(results["alternatives"]),
    )


def _fingerprints(results: pl.DataFrame) -> pl.Series:
    """A photo that came with a position needs none, since `apply` never gives it a pin."""
    paths = results["path"].set(results["status"] == "known", None)
    return pl.Series(fingerprints(Path(path) if path else None for path in paths), dtype=pl.String)


def _names(positions: pl.DataFrame) -> pl.Series:
    """`place`, filled in where the method gave a position without one."""
    names = positions["place"].clone()
    rows = (names.is_null() & positions["lat"].is_not_null()).arg_true()
    if rows.is_empty():
        return names
    lat, lon = positions["lat"][rows].to_numpy(), positions["lon"][rows].to_numpy()
    described = open_gazetteer().describe(lat, lon, np.full(len(rows), _NAME_RADIUS_KM))
    return names.scatter(rows, described)


def _named_alternatives(alternatives: pl.Series) -> pl.Series:
    flat = items(alternatives, "alternative").unnest("alternative")
    if not flat["place"].has_nulls():
        return alternatives
    named = flat.with_columns(place=_names(flat)).group_by("row").agg(found=pl.struct(pl.all()))
    rows = pl.select(row=pl.int_range(len(alternatives), dtype=pl.UInt32))
    return rows.join(named, on="row", how="left", maintain_order="left")["found"].fill_null([])
