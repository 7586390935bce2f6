"""The changes of a run, summed up by place and deciding word."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from placer.applying.pin import ACCEPTED, MOVED
from placer.core.tally import counted
from placer.text import tokens

_MOST_REASONS = 3  # For one place. More would not fit a line.
_SOURCES = {"tag": "keyword"}  # As photo programs call it.
_OTHER_FILES = ["nearby photo", "companion", "track"]  # Each term is a path, too long to list.


def deciding(evidence: pl.Series, places: pl.Series) -> pl.DataFrame:
    """The `term` and `source` that decided each place. Its country did so only if nothing else."""
    country = pl.select(tokens.term(pl.lit(places).str.extract(", ([^,]+)$"))).to_series()
    first, second = (evidence.list.get(index, null_on_oob=True) for index in (0, 1))
    gives_way = tokens.term(pl.lit(first.struct.field("term"))) == country
    gives_way &= second.is_not_null()
    return pl.select(pl.when(gives_way).then(second).otherwise(first)).to_series().struct.unnest()


def reason(decision: pl.Expr, term: pl.Expr, source: pl.Expr) -> pl.Expr:
    """Why a photo is placed where it is: "from the keyword essen", or "moved by you"."""
    return (
        pl.when(decision.is_in([ACCEPTED, MOVED]))
        .then(pl.format("{} by you", decision))
        .when(source.is_in(_OTHER_FILES))
        .then(pl.format("from a {}", source))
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
        (name, ", ".join([counted(count, "photo"), *_reasons(given)]))
        for name, count, given in ranked.iter_rows()
    ]


def _reasons(given: list[str]) -> Iterator[str]:
    counts = Counter(filter(None, given)).most_common()
    for words, count in counts[:_MOST_REASONS]:
        yield words if count == len(given) else f"{count:,} {words}"
    if rest := sum(count for _, count in counts[_MOST_REASONS:]):
        yield f"{rest:,} for other reasons"
