"""The built-in places: towns first, then the areas that hold them, linked by row."""

import numpy as np
import polars as pl
from scipy.spatial import ConvexHull, KDTree

from placer.core.geo.distance import EARTH_RADIUS_KM, chord, unit_vectors
from placer.core.geo.quadtree import z_codes
from placer.gazetteer.fame import (
    AREA_DISCOUNT,
    country_prior,
    fame_of_weight,
    town_extent_km,
    weight_of,
)
from placer.gazetteer.kinds import AREAS, HUBS_PER_AREA, Category, Kind, Origin

_CHIEF_KM = 15  # From this distance, a town draws a quarter as many visitors.
# The nearest few of the largest towns are tried, in two tiers, since suburbs would hide their city.
_CHIEF_AMONG, _LARGE_SHARES = 8, (0.05, 0.002)

PLACES = pl.Schema(
    {
        "id": pl.String(),  # It stays the same from build to build: "geonames:2643743".
        "name": pl.String(),
        "kind": pl.UInt8(),
        "category": pl.UInt8(),
        "origin": pl.UInt8(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "sight_lat": pl.Float64(),  # Where a listed town's photos cluster. For others, lat and lon.
        "sight_lon": pl.Float64(),
        "population": pl.UInt32(),  # 0 where no source states it.
        "fame": pl.Float32(),
        "rank": pl.UInt8(),  # From the built-in list, or 0.
        "weight": pl.Float32(),
        "extent_km": pl.Float32(),
        **dict.fromkeys(AREAS, pl.Int32()),
    }
)
SURROUNDINGS_KM = (10, 100, 1000)

_AXES = ("x", "y", "z")
_FROM_GEONAMES = {
    "category": int(Category.NONE),
    "origin": int(Origin.GEONAMES),
    "rank": 0,
    "has_kind": True,
    "has_extent": True,
}


def measured(towns: pl.DataFrame) -> pl.DataFrame:
    """Give GeoNames' towns their id, fame, weight and extent."""
    population, fame = pl.col("population"), pl.col("aliases").list.len() + 1
    prior = country_prior(pl.col("country"))
    return towns.with_columns(
        id="geonames:" + pl.col("geonameid").cast(pl.String),
        kind=int(Kind.TOWN),
        fame=fame,
        prior=prior,
        weight=weight_of(population, fame, prior),
        extent_km=town_extent_km(population),
        **_FROM_GEONAMES,
    )


def linked(places: pl.DataFrame, areas: pl.DataFrame) -> pl.DataFrame:
    """Turn the codes of county, state and country into rows."""
    return places.with_columns(
        pl.col(*AREAS).replace_strict(areas["code"], areas["place"], default=-1).fill_null(-1)
    )


def located_areas(areas: pl.DataFrame, towns: pl.DataFrame) -> pl.DataFrame:
    """The areas that hold a town. An area lies where its towns do; `hubs` are the chief ones."""
    vectors = unit_vectors(towns["lat"].to_numpy(), towns["lon"].to_numpy())
    members = pl.concat(
        towns.with_row_index("town")
        .hstack(pl.DataFrame(vectors, _AXES))
        .select("town", "lat", "lon", "population", "weight", *_AXES, code=level)
        for level in AREAS
    )
    weight, town = pl.col("weight"), pl.col("town")
    squares = [
        (pl.col(axis) - ((pl.col(axis) * weight).sum() / weight.sum()).over("code")) ** 2
        for axis in _AXES
    ]
    off_centre = pl.col("off_centre_km")
    central = (off_centre + off_centre.mean() / 4 + 1) / weight.pow(0.25)
    summary = (
        members.with_columns(off_centre_km=pl.sum_horizontal(squares).sqrt() * EARTH_RADIUS_KM)
        .group_by("code")
        .agg(
            pl.col("lat", "lon").get(central.arg_min()),
            pl.col("population", "weight").sum(),
            towns=pl.len(),
            extent_km=off_centre.quantile(0.85) + 5,
            centre=town.get(central.arg_min()),
            hubs=town.sort_by(weight, descending=True, maintain_order=True).head(HUBS_PER_AREA - 1),
        )
    )
    code, centre = pl.col("code"), pl.col("centre")
    areas = areas.join(summary, on="code", maintain_order="left")
    return areas.with_row_index("place", offset=len(towns)).with_columns(
        id="area:" + code,
        fame=fame_of_weight(areas["weight"] * AREA_DISCOUNT),
        **_FROM_GEONAMES,
        hubs=pl.concat_list("hubs", *[centre] * HUBS_PER_AREA).list.head(HUBS_PER_AREA),
        county=pl.when(pl.col("kind") == int(Kind.COUNTY)).then(code),
        state=code.str.extract(r"^(\w+\.\w+)"),
        country=code.str.head(2),
    )


def town_map(towns: pl.DataFrame) -> pl.DataFrame:
    """For each town: its neighbours, the city that it is part of, and the weight around it.

    `country_km` and `state_km` are the distances to the nearest town outside those areas. `chief`
    is the town that a visitor to it is likeliest to spend another day in.
    """
    lat, lon = towns["lat"].to_numpy(), towns["lon"].to_numpy()
    vectors = unit_vectors(lat, lon)
    neighbours = _neighbours(vectors)
    return pl.DataFrame(vectors, _AXES).with_columns(
        cell=z_codes(lat, lon),
        neighbours=neighbours,
        country_km=_outside_km(towns["country"], neighbours, vectors),
        state_km=_outside_km(towns["state"], neighbours, vectors),
        city=_cities(towns, vectors),
        chief=_chief_towns(towns["weight"].to_numpy(), vectors),
        **{f"weight_{km}km": _weight_around(towns, vectors, km) for km in SURROUNDINGS_KM},
    )


def _neighbours(vectors: np.ndarray) -> pl.Series:
    """On a sphere, the convex hull is the Delaunay triangulation. A town neighbours itself."""
    corners = ConvexHull(vectors).simplices
    own = np.arange(len(vectors), dtype=np.int32)
    one, other = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    edges = pl.DataFrame({"from": np.r_[own, one, other], "to": np.r_[own, other, one]})
    return edges.group_by("from").agg(pl.col("to").unique().sort()).sort("from")["to"]


def _outside_km(areas: pl.Series, neighbours: pl.Series, vectors: np.ndarray) -> np.ndarray:
    """The nearest town outside an area is always the neighbour of a town inside it."""
    found, area = np.zeros(len(areas), np.float32), areas.to_numpy()
    members = pl.DataFrame({"area": areas, "beside": neighbours}).with_row_index("town")
    groups = members.group_by("area").agg("town", pl.col("beside").list.explode().unique())
    for own, inside, beside in groups.iter_rows():
        outside = np.array(beside)[area[beside] != own]
        found[inside] = KDTree(vectors[outside]).query(vectors[inside])[0] * EARTH_RADIUS_KM
    return found


def _cities(towns: pl.DataFrame, vectors: np.ndarray) -> np.ndarray:
    population, extent_km, state, county = (
        towns[name].to_numpy() for name in ("population", "extent_km", "state", "county")
    )
    tree, cities = KDTree(vectors), np.arange(len(towns), dtype=np.int32)
    large = np.flatnonzero(population >= 50_000)
    for city in large[np.argsort(population[large], kind="stable")]:
        near = np.array(tree.query_ball_point(vectors[city], chord(extent_km[city])))
        inside = (state[near] == state[city]) & (county[city] < 0) | (county[near] == county[city])
        cities[near[inside & (population[near] * 3 < population[city])]] = city
    return cities


def _chief_towns(weight: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For each town, itself or a large one nearby: whichever has most weight for its distance."""
    order, towns = np.argsort(-weight, kind="stable"), np.arange(len(weight), dtype=np.int32)
    chief, most = towns, weight
    for share in _LARGE_SHARES:
        large = order[: int(len(order) * share)]
        chords, found = KDTree(vectors[large]).query(vectors, _CHIEF_AMONG, workers=-1)
        near = large[np.asarray(found)]
        pull = weight[near] / (1 + (chords / chord(_CHIEF_KM)) ** 2) ** 2
        best = towns, pull.argmax(axis=1)
        chief = np.where(pull[best] > most, near[best], chief)
        most = np.maximum(pull[best], most)
    return chief.astype(np.int32)


def _weight_around(towns: pl.DataFrame, vectors: np.ndarray, km: float) -> np.ndarray:
    """Summed over cubes of a third of the distance, which is close enough and far quicker."""
    cubes = (vectors / chord(km / 3)).round().astype(np.int64) @ [1 << 32, 1 << 16, 1]
    _, first, cube = np.unique(cubes, return_index=True, return_inverse=True)
    weights = np.bincount(cube, towns["weight"].to_numpy())
    one, other = KDTree(vectors[first]).query_pairs(chord(km), output_type="ndarray").T
    around = np.bincount(np.r_[one, other], weights[np.r_[other, one]], len(weights))
    return np.asarray((weights + around)[cube], np.float32)
