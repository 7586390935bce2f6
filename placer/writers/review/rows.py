"""What the page knows of each photo."""

import polars as pl

from placer.core.store import keys
from placer.writers.contract import rounded

MAX_TAGS = 20
MAX_TEXT_LENGTH = 500


def page_rows(results: pl.DataFrame, photos: pl.DataFrame) -> pl.DataFrame:
    """RESULTS, with the photo's words, its doubt, and the keys that decisions are saved under.

    An acceptance is of one estimate, so `estimate_key` changes with it. A move is of the picture,
    so `photo_key` does not; but an id from a table may mean another photo next time, so without
    a picture the two keys are the same.
    """
    words = photos.select(
        pl.col("title", "caption").str.slice(0, MAX_TEXT_LENGTH),
        pl.col("tags").list.head(MAX_TAGS),
        pl.col("precision").cast(pl.String),
        taken=pl.col("taken").dt.strftime("%Y-%m-%dT%H:%M:%S"),
        album=pl.col("albums").list.first(),
    )
    rows = rounded(results).hstack(words)
    photo = pl.coalesce("path", "id"), pl.col("taken")
    estimate_key = _key(rows, *photo, "title", "tags", "status", "lat", "lon", "radius_km")
    has_picture = pl.col("path").is_not_null()
    return rows.with_columns(
        doubt=_doubt(),
        estimate_key=estimate_key,
        photo_key=pl.when(has_picture).then(_key(rows, *photo)).otherwise(estimate_key),
    )


def _doubt() -> pl.Expr:
    """Estimates rank by radius. Below them come photos with no place, then those with their own."""
    status = pl.col("status")
    radius = pl.col("radius_km").fill_nan(None).fill_null(0)
    return pl.when(status == "placed").then(radius).when(status == "unknown").then(-1).otherwise(-2)


def _key(rows: pl.DataFrame, *columns: str | pl.Expr) -> pl.Series:
    """53 bits, which JavaScript holds exactly."""
    return keys(rows.select(pl.struct(columns).struct.json_encode()).to_series()) % 2**53
