"""The radius of an estimate once the user has accepted it."""

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.unreviewed import WIDEST_KM
from placer.gazetteer import open_gazetteer
from placer.gazetteer.kinds import AREAS

_SMALLEST_KM = 5.0  # As for a town that the user types.
_DOUBTFUL_KM = 50.0  # Up to this radius, an estimate that bears a town's name means the region.


def accepted_radii(estimates: pl.DataFrame) -> pl.Series:
    """For rows of lat, lon, radius_km, place and held: the radius in km if the place is right.

    A wide radius also stands for the doubt that it is, which accepting ends. So it shrinks to the
    size of the town or area that `place` names. A narrow one, or one with no such name, stays.
    """
    radii = estimates["radius_km"].cast(pl.Float64).clone()
    is_named = pl.col("lat").is_finite() & pl.col("lon").is_finite() & pl.col("place").is_not_null()
    is_doubted = pl.col("held").is_in(["suggested", "contradicted"])
    is_wide = pl.col("radius_km") > pl.when(is_doubted).then(WIDEST_KM).otherwise(_DOUBTFUL_KM)
    rows = estimates.select(is_named & is_wide).to_series().arg_true()
    if rows.is_empty():
        return radii
    sizes = _sizes(estimates[rows]).round_sig_figs(3)
    return radii.scatter(rows, radii[rows].clip(upper_bound=sizes))


def _sizes(spots: pl.DataFrame) -> pl.Series:
    """How far each spot's smallest named place reaches from it, or infinity."""
    gazetteer, lat, lon = open_gazetteer(), spots["lat"].to_numpy(), spots["lon"].to_numpy()
    places, town = gazetteer.places, gazetteer.nearest_towns(lat, lon)
    towns = [(rows, WIDEST_KM) for rows in (town, gazetteer.town_map["city"][town])]
    areas = [(places[level][town], np.inf) for level in AREAS]
    sizes = np.full(spots.height, np.inf)
    for rows, widest_km in towns + areas:
        distinct, number = np.unique(rows.clip(0), return_inverse=True)
        names = places.take(distinct, ["name"])["name"][number]
        part = pl.lit(", " + names + ",")
        is_named = spots.select(pl.format(", {},", "place").str.contains(part, literal=True))
        off_centre = haversine_km(lat, lon, places["lat"][rows], places["lon"][rows])
        size = np.hypot(places["extent_km"][rows], off_centre).clip(_SMALLEST_KM, widest_km)
        sizes = np.where(is_named.to_numpy()[:, 0] & (rows >= 0), np.minimum(sizes, size), sizes)
    return pl.Series(sizes)
