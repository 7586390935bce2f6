"""One real place is one row: a later record of a known place only adds to that place.

`traits` has the columns TRAITS for every record, in the order of `place`. Names come a bucket of
keys at a time, so that millions of them never need to be in memory together.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

from placer.gazetteer.fame import HIGH_INCOME_PRIOR, typical_population, weight_of
from placer.gazetteer.kinds import Kind, Origin
from placer.gazetteer.matching import (
    IS_AREA,
    IS_GEONAMES,
    IS_LISTED,
    IS_TOWN,
    fame_limits,
    matches,
    shared_names,
)

TRAITS = (
    "source", "kind", "category", "origin", "lat", "lon", "population", "fame", "rank", "prior",
    "weight", "extent_km", "has_kind", "has_extent",
)  # fmt: skip


def merged(traits: pl.DataFrame, buckets: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Add each record's `row` in the gazetteer (or null), and whether it `is_kept` as that row.

    The kept ones get their final fame, rank, category, extent, weight, sight_lat and sight_lon.
    """
    found = [
        (matches(names), fame_limits(names)) for names in (shared_names(b, traits) for b in buckets)
    ]
    pairs, limits = (pl.concat(parts) for parts in zip(*found, strict=True))
    pairs = pairs.sort("is_inexact", "known_source", -pl.col("known_fame"), "known_place")
    pairs = pairs.unique("place", keep="first")
    limits = limits.group_by("place").agg(pl.col("limit").min())
    fame = traits["fame"].to_numpy().copy()
    np.minimum.at(fame, limits["place"].to_numpy(), limits["limit"].to_numpy())

    own = np.arange(traits.height, dtype=np.int32)
    target = own.copy()
    target[pairs["place"]] = pairs["known_place"]
    while (target != (further := target[target])).any():
        target = further
    # Areas are built in, with their towns. A later source can only add names to them.
    is_kept = (target == own) & traits.select(IS_GEONAMES | ~IS_AREA).to_series().to_numpy()
    rows = pl.Series(np.cumsum(is_kept, dtype=np.int32)[target] - 1)
    traits = traits.with_columns(
        fame=fame, is_kept=is_kept, row=pl.when(pl.Series(is_kept[target])).then(rows)
    )
    return _weighed(_enriched(traits, target, np.flatnonzero(target != own)))


def _enriched(traits: pl.DataFrame, target: np.ndarray, repeats: np.ndarray) -> pl.DataFrame:
    """Give each place what its `repeats` know better. Only the list may add to built-in places."""
    known = traits[target[repeats]].select(pl.all().name.prefix("known_"))
    is_open = pl.col("known_origin") > int(Origin.BUILT_IN)
    is_landmark = pl.col("known_kind") == int(Kind.LANDMARK)
    is_sight = IS_LISTED & (pl.col("known_kind") == int(Kind.TOWN))
    gains = (
        traits[repeats]
        .hstack(known)
        .with_columns(target=target[repeats])
        .filter(IS_LISTED | is_open)
        .group_by("target")
        .agg(
            fame=pl.max_horizontal("fame", "known_fame").max(),
            rank=pl.max_horizontal("rank", "known_rank").max(),
            category=pl.col("category")
            .filter(is_landmark, "has_kind", ~pl.col("known_has_kind"))
            .first(),
            extent_km=pl.col("extent_km")
            .filter(is_landmark, "has_extent", ~pl.col("known_has_extent"))
            .first(),
            sight_lat=pl.col("lat").filter(is_sight).first(),
            sight_lon=pl.col("lon").filter(is_sight).first(),
        )
    )
    traits = traits.with_columns(sight_lat="lat", sight_lon="lon")
    for name in gains.drop("target").columns:
        gain = gains.drop_nulls(name)
        traits = traits.with_columns(traits[name].clone().scatter(gain["target"], gain[name]))
    return traits


def _weighed(traits: pl.DataFrame) -> pl.DataFrame:
    """Weigh a landmark or a listed town like a typical town of its fame. Others keep theirs."""
    is_ranked, population = pl.col("rank") > 0, pl.col("population")
    typical = pl.lit(typical_population(traits["fame"]))
    size = (
        pl.when(~IS_TOWN)
        .then(typical)
        .when(is_ranked | (population == 0))
        .then(pl.max_horizontal(population, typical))
        .otherwise(population)
    )
    # Visitors photograph the listed places, however poor the country.
    prior = pl.when(is_ranked).then(pl.col("prior").clip(HIGH_INCOME_PRIOR)).otherwise("prior")
    weight = weight_of(size, pl.col("fame"), prior).cast(pl.Float32)
    return traits.with_columns(
        weight=pl.when(IS_AREA | IS_GEONAMES & ~is_ranked).then("weight").otherwise(weight)
    )
