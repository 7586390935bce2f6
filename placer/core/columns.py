"""Tables as NumPy arrays by name, for steps that must be quick for one photo too.

A call into polars costs as much as dozens of NumPy's, however few the rows. Text is an array of
Python strings, with None for a missing one.
"""

from collections.abc import Callable, Collection, Iterable, Sized
from itertools import count

import numpy as np
import polars as pl

from placer.core.store import Array, Rows

Columns = dict[str, Array]


def text_array(texts: Collection[str | None]) -> Array:
    """The `texts` as an array of objects."""
    return np.fromiter(texts, object, len(texts))


def text_series(texts: Array, name: str = "") -> pl.Series:
    """An array of texts as a Series, which is one of strings even if all are missing."""
    return pl.Series(name, texts.tolist(), pl.String)


def is_given(texts: Array) -> Array:
    """Marks the texts that are not missing."""
    return np.asarray(texts != None)  # noqa: E711


def marked(test: Callable[[str], object], texts: Array) -> Array:
    """Marks the `texts` that pass the `test`."""
    return np.fromiter(map(test, texts), bool, len(texts))


def sizes(texts: Iterable[Sized]) -> Rows:
    """The length of each text."""
    return np.fromiter(map(len, texts), np.int64)


def list_sizes(lists: pl.Series) -> Rows:
    """The length of each list. Many Python lists would set off the garbage collector."""
    if len(lists) == 1:
        return sizes(each or () for each in lists.to_list())
    return lists.list.len().fill_null(0).to_numpy()


def distinct_texts(texts: Array) -> tuple[Array, Rows]:
    """The distinct `texts` in the order of their first use, and each text's place among them."""
    places: dict[str | None, int] = {}
    firsts = np.fromiter(map(places.setdefault, texts.tolist(), count()), np.int64, len(texts))
    is_first = firsts == np.arange(len(texts))
    return texts[is_first], (is_first.cumsum() - 1)[firsts]


def gathered(values: pl.Series, rows: Rows) -> pl.Series:
    """`values[rows]`, for rows that are not negative. polars starts far sooner on these."""
    return values[pl.Series(rows.astype(np.uint32))]


def as_series(columns: Columns) -> dict[str, pl.Series]:
    """The same columns in polars."""
    return {
        name: text_series(values, name) if values.dtype == object else pl.Series(name, values)
        for name, values in columns.items()
    }


def as_frame(columns: Columns) -> pl.DataFrame:
    """The same table in polars."""
    return pl.DataFrame(list(as_series(columns).values()))


def as_columns(frame: pl.DataFrame) -> Columns:
    """The same table as arrays. Only its texts may be null."""
    return {column.name: column.to_numpy() for column in frame.get_columns()}
