"""A footprint sums up many weighted positions as a short list of spots, packed as bytes."""

import numpy as np
import polars as pl

from placer.core.geo.distance import EARTH_RADIUS_KM
from placer.core.geo.quadtree import MAX_DEPTH, z_codes
from placer.core.loops import quickest
from placer.core.store import Array, Rows

SPOT = np.dtype(
    [("lat", "<f4"), ("lon", "<f4"), ("weight", "<f4"), ("spread_km", "<f2"), ("points", "<u2")]
)
BACKGROUND = "*"  # The reserved term that every training photo holds.

_DEPTHS = (17, 15, 13, 11, 9, 7, 5, 2)  # Quadtree cells, from 150 m high to an eighth of the earth.
_CELL_BITS = 2 * _DEPTHS[0]
_SUMS = 6  # Weight, points, and two moments each of latitude and longitude.
_MOST_INTERPRETED = 20_000  # Points.
_KM_PER_DEGREE = np.radians(EARTH_RADIUS_KM)


def summarise(
    groups: Rows, lat: Array, lon: Array, weights: Array, least: Array
) -> tuple[Rows, Array]:
    """Each group's spots, the heaviest first, and the group of each.

    From small cells to large, a cell becomes a spot once it holds its group's `least` weight, and
    otherwise passes its points on. So a footprint is sharp where it is dense, and loses no weight.
    """
    cells = groups.astype(np.int64) << _CELL_BITS | z_codes(lat, lon) >> 2 * MAX_DEPTH - _CELL_BITS
    order = np.argsort(cells)
    loop = quickest(_heavy_cells, len(cells), _MOST_INTERPRETED)
    points = lat[order], lon[order], weights[order]
    groups, levels, sums = loop(np.append(cells[order], -1), *points, least)
    spots = _spots(*sums.T)
    # The bits of a positive float sort as it does. Of equals, the smaller cell comes first.
    order = np.argsort((groups << 32 | ~spots["weight"].view("<u4")) << 3 | levels, kind="stable")
    return groups[order], spots.take(order)


def _heavy_cells(
    cells: Rows, lat: Array, lon: Array, weights: Array, least: Array
) -> tuple[Rows, Rows, Array]:
    """The group, level and summed points of each spot. `cells` ascends, and then ends in -1."""
    # The first rows are the open cell of each level, and the rest are spots.
    first = found = len(_DEPTHS)
    sums = np.zeros((first + len(weights), _SUMS))
    groups, levels = np.empty(len(sums), np.int64), np.empty(len(sums), np.int64)
    for at in range(len(weights)):
        group, changed = cells[at] >> _CELL_BITS, cells[at] ^ cells[at + 1]
        weight, y, x = weights[at], lat[at], lon[at]
        moments = weight, 1.0, weight * y, weight * x, weight * (y * y), weight * (x * x)
        for column, moment in enumerate(moments):
            sums[0, column] += moment
        for level, depth in enumerate(_DEPTHS):
            if not changed >> _CELL_BITS - 2 * depth:
                break
            if not sums[level, 1]:
                continue
            heir = level + 1
            if sums[level, 0] >= least[group] or heir == first:
                groups[found], levels[found] = group, level
                heir, found = found, found + 1
            for column in range(_SUMS):
                sums[heir, column] += sums[level, column]
                sums[level, column] = 0
    return groups[first:found], levels[first:found], sums[first:found]


def _spots(weight: Array, points: Array, *moments: Array) -> Array:
    lat, lon, lat_squared, lon_squared = (moment / weight for moment in moments)
    variance = lat_squared - lat**2 + (lon_squared - lon**2) * np.cos(np.radians(lat)) ** 2
    spots = np.empty(len(weight), SPOT)
    spots["lat"], spots["lon"], spots["weight"] = lat, lon, weight
    spots["spread_km"] = np.sqrt(np.maximum(variance, 0)) * _KM_PER_DEGREE
    spots["points"] = np.minimum(points, np.iinfo(np.uint16).max)
    return spots


def pack(groups: Rows, spots: Array, group_count: int) -> pl.Series:
    """One footprint for each group. `groups` ascends."""
    sizes = np.bincount(groups, minlength=group_count) * SPOT.itemsize
    bounds = pl.DataFrame({"start": np.cumsum(sizes) - sizes, "size": sizes})
    whole = pl.lit(spots.tobytes(), pl.Binary)
    return bounds.select(footprint=whole.bin.slice("start", "size")).to_series()


def unpack(footprints: pl.Series) -> tuple[Rows, Array]:
    """How many spots each footprint has, and all their spots."""
    sizes = footprints.bin.size().to_numpy().astype(np.int64) // SPOT.itemsize
    return sizes, np.frombuffer(b"".join(footprints.to_list()), SPOT)
