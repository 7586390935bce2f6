"""The population and climate priors, as log probabilities of the regions."""

from pathlib import Path

import numpy as np
import polars as pl
import shapely
from scipy.spatial import KDTree
from scipy.special import log_softmax

from placer.contract import Floats
from placer.core.geo.distance import chord, unit_vectors
from placer.core.store import Array
from placer.core.tally import Tally
from placer.gazetteer import open_gazetteer
from placer.papers.hauff.parameters import HauffParameters
from placer.readers.reference.geonames import read_geonames
from placer.readers.reference.ghcn import read_ghcn

MIN_POPULATION = 1000
POPULATION_REACH_KM = 100
WEIBULL_SCALE, WEIBULL_SHAPE, CELSIUS_SHIFT = 68.0, 9.578, 50.0
_COLDEST = 0.1  # The density is zero from −50 °C down, and a log prior must be finite.


def log_priors(
    regions: pl.DataFrame, parameters: HauffParameters, tally: Tally
) -> dict[int, Floats]:
    """By month. Month 0 serves every month that has no entry, and photos with none."""
    base = np.zeros(regions.height)
    if "population" in parameters.prior:
        base = np.log(population_weights(regions, _towns(parameters.gazetteer, tally)))
    priors = {0: base}
    if "climate" in parameters.prior and parameters.climate:
        for (month,), stations in read_ghcn(parameters.climate, tally).group_by("month"):
            priors[month] = base + _log_weibull(mean_celsius(regions, stations) + CELSIUS_SHIFT)
    return {month: log_softmax(prior) for month, prior in priors.items()}


def population_weights(regions: pl.DataFrame, towns: pl.DataFrame) -> Floats:
    """1 + Σ √population, over the towns in a region or near its centre."""
    near = KDTree(_centres(regions)).sparse_distance_matrix(
        _tree(towns), chord(POPULATION_REACH_KM), output_type="ndarray"
    )
    region, town = np.hstack([_inside(regions, towns), [near["i"], near["j"]]])
    region, town = pl.DataFrame([region, town]).unique(maintain_order=True).to_numpy().T
    roots = np.sqrt(towns["population"].to_numpy())
    return np.asarray(1.0 + np.bincount(region, roots[town], regions.height), np.float64)


def mean_celsius(regions: pl.DataFrame, stations: pl.DataFrame) -> Floats:
    """The mean of the stations in each region, else the station nearest to its centre."""
    celsius = stations["celsius"].to_numpy()
    region, station = _inside(regions, stations)
    counts = np.bincount(region, minlength=regions.height)
    means = np.bincount(region, celsius[station], regions.height) / np.maximum(counts, 1)
    return np.where(counts > 0, means, celsius[_tree(stations).query(_centres(regions))[1]])


def _log_weibull(values: Floats) -> Floats:
    """The log density, less a constant."""
    scaled = np.maximum(values, _COLDEST) / WEIBULL_SCALE
    return np.asarray((WEIBULL_SHAPE - 1) * np.log(scaled) - scaled**WEIBULL_SHAPE)


def _towns(dumps: tuple[Path, ...] | None, tally: Tally) -> pl.DataFrame:
    is_large = pl.col("population") >= MIN_POPULATION
    if not dumps:
        return open_gazetteer(downloaded=False).towns().filter(is_large)
    return pl.concat(
        places.filter(is_large, feature_class="P").select("geonameid", "lat", "lon", "population")
        for dump in dumps
        for places in read_geonames(dump, tally)
    ).unique("geonameid", keep="first", maintain_order=True)


def _inside(regions: pl.DataFrame, points: pl.DataFrame) -> Array:
    """Two rows: regions, and the points in them."""
    polygons = shapely.box(*regions.select("west", "south", "east", "north").to_numpy().T)
    spots = shapely.points(points.select("lon", "lat").to_numpy())
    return np.asarray(shapely.STRtree(np.asarray(spots)).query(polygons, "intersects"))


def _tree(points: pl.DataFrame) -> KDTree:
    return KDTree(unit_vectors(points["lat"].to_numpy(), points["lon"].to_numpy()))


def _centres(regions: pl.DataFrame) -> Floats:
    south, west, north, east = regions.select("south", "west", "north", "east").to_numpy().T
    return unit_vectors((south + north) / 2, (west + east) / 2)
