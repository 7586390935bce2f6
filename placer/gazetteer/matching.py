"""Which records are the same place: they share a name, lie near each other, and are alike.

`traits` describes every record, in the order of `place`. `names` is one bucket of their names.
"""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from placer.core.geo.distance import haversine_km, unit_vectors
from placer.gazetteer.kinds import NATURAL, Category, Form, Kind, Origin

_COMPARED = ("source", "kind", "category", "origin", "lat", "lon", "fame", "extent_km", "has_kind")
_NEIGHBOURS = 4  # Each record is compared with so many of its name: the nearest, and the widest.
# Sources disagree by this much on where a place is, beyond its extent.
_TOWN_SLACK_KM, _LANDMARK_SLACK_KM = 5, 1.5
# An island is not its chief town: it is several times as wide, and wider than any village.
_WIDTH_RATIO, _VILLAGE_KM = 4, 6
_RIVAL_FAME_SHARE = 0.1  # The most that a table's row keeps of the fame of a town of its name.

_kind, _origin, _form = pl.col("kind"), pl.col("origin"), pl.col("form")
IS_GEONAMES, IS_LISTED = _origin == int(Origin.GEONAMES), _origin == int(Origin.BUILT_IN)
IS_TOWN, IS_AREA = _kind == int(Kind.TOWN), _kind > int(Kind.LANDMARK)
_is_full_name = _form.is_in([Form.MAIN, Form.COMMON, Form.ALTERNATE])


def without_borrowed_names(names: pl.DataFrame, traits: pl.DataFrame) -> pl.DataFrame:
    """Take the names of listed islands and the like from their towns: Chaniá is not "Kreta"."""
    shared = shared_names(names, traits)
    wide = shared.filter(IS_LISTED, _is_full_name, pl.col("category").is_in(NATURAL))
    towns = shared.filter(~IS_AREA, ~pl.col("is_title"), _form == int(Form.ALTERNATE))
    pairs = _with_distance(wide.join(_as_known(towns), on="key"))
    borrowed = pairs.filter(_is_near(), _is_far_wider()).select("key", place="known_place")
    return names.join(borrowed, on=["key", "place"], how="anti")


def shared_names(names: pl.DataFrame, traits: pl.DataFrame) -> pl.DataFrame:
    """Keep the names that several records have, with the traits of those records."""
    shared = names.filter(pl.len().over("key") > 1)
    return shared.hstack(traits.select(_COMPARED)[shared["place"]])


def matches(names: pl.DataFrame) -> pl.DataFrame:
    """Pair each `place` with every earlier or more famous `known_place` that it may repeat."""
    # A palace may also go by the name of its town, so a landmark is matched by its title alone.
    by_any_name = _is_full_name & (IS_AREA | IS_LISTED & IS_TOWN)
    later = names.filter(~IS_GEONAMES, pl.col("is_title") | by_any_name)
    known = names.filter(
        pl.when(IS_AREA)
        .then(IS_GEONAMES & (_form != int(Form.CODE)))
        .otherwise(_is_full_name | pl.col("is_title"))
    ).join(later, on="key", how="semi")
    pairs = _with_distance(_likely_pairs(later, known))
    order = [
        (pl.col("source"), pl.col("known_source")),
        (-pl.col("fame"), -pl.col("known_fame")),
        (pl.col("place"), pl.col("known_place")),
    ]
    is_later = pl.lit(False)
    for own, theirs in reversed(order):
        is_later = (own > theirs) | (own == theirs) & is_later
    return pairs.filter(is_later, _is_near(), _is_alike()).select(
        "place",
        "known_place",
        "known_source",
        "known_fame",
        is_inexact=~(pl.col("is_title") & pl.col("known_is_title")),
    )


def _likely_pairs(later: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Pair names by key. Thousands of churches share a name, so only a few pairs are made."""
    later = later.join(known, on="key", how="semi")
    keys = known["key"].unique().sort()

    def points(names: pl.DataFrame) -> np.ndarray:
        # A fourth axis puts the places of different names further apart than any two on earth.
        vectors = unit_vectors(names["lat"].to_numpy(), names["lon"].to_numpy())
        return np.column_stack([vectors, keys.search_sorted(names["key"]).to_numpy() * 4.0])

    tree = KDTree(points(known))
    nearest = np.asarray(tree.query(points(later), _NEIGHBOURS, distance_upper_bound=2)[1])
    own, neighbour = np.nonzero(nearest < known.height)
    widest = known.sort("extent_km", "place", descending=True).group_by("key").head(_NEIGHBOURS)
    return pl.concat(
        [
            later[own].hstack(_as_known(known).drop("key")[nearest[own, neighbour]]),
            later.join(_as_known(widest), on="key"),
        ],
        how="diagonal",
    )


def _as_known(names: pl.DataFrame) -> pl.DataFrame:
    return names.select("key", pl.exclude("key").name.prefix("known_"))


def _with_distance(pairs: pl.DataFrame) -> pl.DataFrame:
    ends = (pairs[name].to_numpy() for name in ("lat", "lon", "known_lat", "known_lon"))
    return pairs.with_columns(distance_km=haversine_km(*ends))


def _is_near() -> pl.Expr:
    is_town = pl.col("known_kind") == int(Kind.TOWN)
    slack_km = pl.when(is_town).then(_TOWN_SLACK_KM).otherwise(_LANDMARK_SLACK_KM)
    return (
        pl.col("distance_km") <= 1.5 * pl.max_horizontal("extent_km", "known_extent_km") + slack_km
    )


def _is_far_wider(one: str = "extent_km", other: str = "known_extent_km") -> pl.Expr:
    return pl.col(one) > (_WIDTH_RATIO * pl.col(other)).clip(_VILLAGE_KM)


def _is_alike() -> pl.Expr:
    """Say whether a record and a known place of its name nearby can be the same sort of thing."""
    known_kind = pl.col("known_kind")
    # The mountain Denali is not Denali Borough, nor is Java West Java.
    may_be_area = (pl.col("known_form") != int(Form.SHORTENED)) & ~_is_far_wider(
        "known_extent_km", "extent_km"
    )
    is_vague = ~pl.col("has_kind") & (pl.col("category") == int(Category.NONE))
    # GeoNames gives towns the names of their sights. Such a sight is still a place of its own.
    may_be_town = IS_TOWN | is_vague | pl.col("known_is_title")
    return (
        pl.when(IS_AREA)
        .then(_kind == known_kind)
        .when(known_kind == int(Kind.TOWN))
        .then(may_be_town & (IS_TOWN | ~_is_far_wider()))
        .when(known_kind > int(Kind.LANDMARK))
        .then(~IS_TOWN & (~pl.col("has_kind") | may_be_area))
        # The built-in list repeats nothing, and a village is not the island around it.
        .otherwise(~IS_LISTED & ~(IS_TOWN & _is_far_wider("known_extent_km", "extent_km")))
    )


def fame_limits(names: pl.DataFrame) -> pl.DataFrame:
    """Limit the fame of a table's row that bears a town's name: its position may be wrong."""
    is_named = _form.is_in([Form.MAIN, Form.COMMON])
    towns = names.filter(IS_GEONAMES | IS_LISTED & IS_TOWN, is_named)
    limits = towns.group_by("key").agg(limit=(pl.col("fame").max() * _RIVAL_FAME_SHARE).clip(1))
    is_nature = pl.col("has_kind") & pl.col("category").is_in(NATURAL)
    rivals = names.filter(_origin > int(Origin.DUMP), _form == int(Form.MAIN), ~is_nature)
    return rivals.join(limits, on="key").select("place", "limit")
