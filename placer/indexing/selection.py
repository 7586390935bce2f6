"""Which photos an index learns from."""

import polars as pl

from placer.core.tally import Tally
from placer.indexing.settings import IndexSettings
from placer.text import tokens as text


def usable(photos: pl.DataFrame, settings: IndexSettings, tally: Tally) -> pl.DataFrame:
    positioned = photos.drop_nulls(["lat", "lon"])
    tally.skip("no position to learn from", count=photos.height - positioned.height)
    exact = positioned.filter((pl.col("accuracy") >= settings.min_accuracy).fill_null(True))
    tally.skip(f"accuracy below {settings.min_accuracy}", count=positioned.height - exact.height)
    return exact


def identity_keys(photos: pl.DataFrame) -> pl.Series:
    """Equal for one photo that was read twice. An id alone may be another file's row number."""
    return photos.select("id", "user", "lat", "lon").hash_rows()


def batch_keys(photos: pl.DataFrame) -> pl.Series:
    """Equal for photos with the same owner, tags, date, hour and position."""
    terms = pl.col("tags").list.eval(text.term(pl.element())).list.drop_nulls()
    bag = terms.list.unique().list.sort().list.join(" ")
    return photos.select("user", bag, pl.col("taken").dt.truncate("1h"), "lat", "lon").hash_rows()
