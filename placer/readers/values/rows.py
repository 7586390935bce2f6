"""Batches of raw rows, and how messages point at them."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from placer.core.tally import EXAMPLES_PER_REASON, Tally

ROW = "#row"  # Where a row came from: its number in the file, or a description.


@dataclass(frozen=True)
class Origin:
    """The source of one batch. `rows` is its ROW column."""

    label: str
    rows: pl.Series
    tally: Tally

    def skip(self, reason: str, which: pl.Series) -> None:
        """Count the rows, or values in them, that are left out for `reason`."""
        indices = which.arg_true()
        examples = indices.head(EXAMPLES_PER_REASON)
        for index in examples:
            self.tally.skip(reason, self.where(index))
        self.tally.skip(reason, count=len(indices) - len(examples))

    def where(self, index: int) -> str:
        row = self.rows[index]
        return row if isinstance(row, str) else f"{self.label} row {row}"


def numbered(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    return frame.with_columns(pl.int_range(first, first + frame.height).alias(ROW))


def mend(
    values: pl.Series, which: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly `change` only to the values that need it."""
    indices = which.arg_true()
    if indices.is_empty():
        return values
    return values.clone().scatter(indices, change(values.gather(indices)))


def only(keep: pl.Series, values: pl.Series) -> pl.Series:
    """`values`, null except where `keep` is true."""
    return pl.select(pl.when(keep).then(values)).to_series()


def each_distinct(change: Callable[[str], str]) -> Callable[[pl.Series], pl.Series]:
    """Turn a function of one text into one of a column, which calls it once per value."""

    def mapped(texts: pl.Series) -> pl.Series:
        distinct = texts.drop_nulls().unique()
        return texts.replace(distinct, [change(text) for text in distinct])

    return mapped


def with_ids(photos: pl.DataFrame, first: int) -> pl.DataFrame:
    """Give each photo without an id its number in the input."""
    if not photos["id"].has_nulls():
        return photos
    numbers = pl.int_range(first, first + photos.height).cast(pl.String)
    return photos.with_columns(pl.col("id").fill_null(numbers))
