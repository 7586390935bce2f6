"""The changes of a run, summed up by place and deciding word."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from placer.applying.pin import ACCEPTED, MOVED

_MOST_REASONS = 3  # For one place. More would not fit a line.
_SOURCES = {"tag": "keyword"}  # As photo programs call it.


def reason(decision: pl.Expr, term: pl.Expr, source: pl.Expr) -> pl.Expr:
    """Why a photo is placed where it is: "from the keyword essen", or "moved by you"."""
    return (
        pl.when(decision.is_in([ACCEPTED, MOVED]))
        .then(pl.format("{} by you", decision))
        .otherwise(pl.format("from the {} {}", source.replace(_SOURCES), term))
        .fill_null("")
    )


def by_place(changes: pl.DataFrame) -> list[tuple[str, str]]:
    """A heading and its photos in words, for each place of CHANGES. The largest comes first."""
    action = pl.col("action")
    heading = (
        pl.when(action == "withdraw")
        .then(pl.lit("Position removed"))
        .otherwise(pl.coalesce("place", pl.format("{}, {}", "lat", "lon")))
    )
    photos = changes.filter(action != "complete").unique("picture", maintain_order=True)
    reasons = pl.when(action != "withdraw").then("reason").otherwise(pl.lit(""))
    places = photos.group_by(heading=heading).agg(pl.len(), reasons=reasons)
    ranked = places.sort("len", "heading", descending=[True, False])
    return [
        (name, ", ".join([f"{count:,} photo{'s' * (count != 1)}", *_reasons(given)]))
        for name, count, given in ranked.iter_rows()
    ]


def _reasons(given: list[str]) -> Iterator[str]:
    counts = Counter(filter(None, given)).most_common()
    for words, count in counts[:_MOST_REASONS]:
        yield words if count == len(given) else f"{count:,} {words}"
    if rest := sum(count for _, count in counts[_MOST_REASONS:]):
        yield f"{rest:,} for other reasons"
