"""The one rule for which estimates `apply` writes without a review: the narrow and sure ones."""

import polars as pl

from placer.schemas import HELD

WIDEST_KM = 25.0  # About a large city. A wider pin misleads on a map.
LEAST_CHANCE = 0.95  # Of lying within 100 km. docs/best.md has the precision that it gives.


def held(widest_km: float = WIDEST_KM) -> pl.Expr:
    """Why each placed row waits for review, as one of HELD. Null where nothing holds it back.

    A method's or the user's reason, in the column `held`, comes first. A pin that is allowed a
    radius over WIDEST_KM need only be sure to 1,000 km.
    """
    radius = pl.col("radius_km")
    chance = pl.when(radius <= WIDEST_KM).then("p_100km").otherwise("p_1000km")
    reason = (
        pl.when(pl.col("held").is_in(["suggested", "contradicted", "rejected"])).then("held")
        .when(radius.is_null() | (radius > widest_km)).then(pl.lit("wide", HELD))
        .when(chance < LEAST_CHANCE).then(pl.lit("unsure", HELD))
    )  # fmt: skip
    return pl.when(status="placed").then(reason).alias("held")


def is_written(widest_km: float = WIDEST_KM) -> pl.Expr:
    """Whether `apply` writes each row unless the user rejects it."""
    return (pl.col("status").eq_missing("placed") & held(widest_km).is_null()).alias("write")
