"""Results under stored decisions, the same for `place` and `apply`."""

from collections.abc import Mapping

import polars as pl

from placer.applying.decisions import CLEARED, Decision
from placer.schemas import RESULTS

SOURCE = "your review"  # In the evidence of an accepted or moved photo.

_SPOT = ["lat", "lon", "radius_km", "place"]
_DECISIONS = pl.Schema(
    {
        "row": pl.Int64(),
        **dict.fromkeys(("path", "fingerprint", "kind"), pl.String()),
        "time_ms": pl.Int64(),
        **{name: RESULTS[name] for name in _SPOT},
        "in_group": pl.Boolean(),
        "evidence": RESULTS["evidence"],
    }
)


def decision_table(decisions: Mapping[int, Decision]) -> pl.DataFrame:
    """A row for each decision: the `row` that it is about, in order, and its fields."""
    rows = [
        {"row": row, **each._asdict(), "in_group": bool(each.in_group)}
        for row, each in sorted(decisions.items())
    ]
    return pl.DataFrame(rows, _DECISIONS)


def overruled(results: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    """The rows of `results` that a `decision_table` is about, each at the place decided on.

    What spoke for an estimate says nothing of that place, so the evidence is the decision's. A
    cleared decision leaves its row as it is.
    """
    review = pl.struct(term="kind", source=pl.lit(SOURCE))
    new = decided.select(*_SPOT, evidence=pl.concat_list(review, pl.col("evidence").fill_null([])))
    stands = decided["kind"] != CLEARED
    return results[decided["row"]].with_columns(
        pl.when(stands).then(column).otherwise(column.name).alias(column.name) for column in new
    )


def estimates_evidence() -> pl.Expr:
    """The column `evidence`, without the entry for the user's review."""
    return pl.col("evidence").list.filter(pl.element().struct["source"] != SOURCE)
