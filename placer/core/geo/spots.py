"""A footprint sums up many weighted positions as a short list of spots, packed as bytes."""

import numpy as np
import polars as pl

from placer.core.geo.distance import EARTH_RADIUS_KM
from placer.core.geo.quadtree import MAX_DEPTH, z_codes
from placer.core.store import Array, Rows

SPOT = np.dtype(
    [("lat", "<f4"), ("lon", "<f4"), ("weight", "<f4"), ("spread_km", "<f2"), ("points", "<u2")]
)
BACKGROUND = "*"  # The reserved term that every training photo holds.

_DEPTHS = (17, 15, 13, 11, 9, 7, 5, 2)  # Quadtree cells, from 150 m high to an eighth of the earth.
_KM_PER_DEGREE = np.radians(EARTH_RADIUS_KM)


def summarise(
    groups: Rows, lat: Array, lon: Array, weights: Array, least: Array
) -> tuple[Rows, Array]:
    """Each group's spots, the heaviest first, and the group of each.

    From small cells to large, a cell becomes a spot once it holds its group's `least` weight, and
    otherwise passes its points on. So a footprint is sharp where it is dense, and loses no weight.
    """
    if not len(groups):
        return groups, np.empty(0, SPOT)
    bits = 2 * _DEPTHS[0]
    cells = groups.astype(np.int64) << bits | z_codes(lat, lon) >> 2 * MAX_DEPTH - bits
    cells, sums = _sorted_moments(cells, lat, lon, weights)
    found = []
    for depth in _DEPTHS:
        cells >>= bits - 2 * depth
        bits = 2 * depth
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        cells, sums = cells[starts], [np.add.reduceat(column, starts) for column in sums]
        is_spot = (sums[0] >= least[cells >> bits]) | (depth == _DEPTHS[-1])
        done, rest = np.flatnonzero(is_spot), np.flatnonzero(~is_spot)
        found.append((cells[done] >> bits, _spots(*(column[done] for column in sums))))
        cells, sums = cells[rest], [column[rest] for column in sums]
    groups, spots = map(np.concatenate, zip(*found, strict=True))
    # The bits of a positive float sort as it does.
    order = np.argsort(groups << 32 | ~spots["weight"].view("<u4"), kind="stable")
    return groups[order], spots[order]


def _sorted_moments(
    cells: Rows, lat: Array, lon: Array, weights: Array
) -> tuple[Array, list[Array]]:
    order = np.argsort(cells)
    lat, lon, weights = lat[order], lon[order], weights[order]
    moments = weights * lat, weights * lon, weights * lat**2, weights * lon**2
    return cells[order], [weights, np.ones(len(cells)), *moments]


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
    """The offset at which each footprint starts, with one for the end, and all their spots."""
    sizes = footprints.bin.size().to_numpy().astype(np.int64) // SPOT.itemsize
    return np.append(0, np.cumsum(sizes)), np.frombuffer(b"".join(footprints.to_list()), SPOT)
