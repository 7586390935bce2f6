"""The innermost loop of `best`: how much of a footprint lies near a point, at each scale."""

import numpy as np

from placer.core.arrays import closeness
from placer.core.loops import quickest
from placer.core.store import Array, Rows

SCALES_KM = (0.15, 0.5, 1.1, 4, 15, 120, 800)

# Distances fall into bands by the exponent of their square, which needs no logarithm.
NEAREST_SQUARED_KM = np.float32(2.0**-7)
_FIRST_BAND = int(NEAREST_SQUARED_KM.view(np.int32)) >> 23
_BANDS = 31  # Beyond these, some 4,000 km, a spot counts for nothing.
_KERNEL = closeness(2.0 ** (np.arange(_BANDS)[:, None] - 6.6), np.array(SCALES_KM))
_MOST_INTERPRETED = 100_000  # Pairs of a spot and a point. More repay the loading of numba.


def near_shares(spots: Array, starts: Rows, ends: Rows, points: Array) -> Array:
    """By scale, range of spots and point: the summed shares of the spots that are near the point.

    The rows of `spots` are x, y, z, squared blur and share. `points` runs by axis, range, point.
    """
    shares = np.zeros((len(SCALES_KM), *points.shape[1:]), np.float32)
    pairs = int((ends - starts + _BANDS).sum()) * points.shape[2]
    add = quickest(_add_shares, pairs, _MOST_INTERPRETED)
    add(shares, spots, np.array([starts, ends], np.int64), np.ascontiguousarray(points))
    return shares


def _add_shares(shares: Array, spots: Array, ranges: Rows, points: Array) -> None:
    """Fills `shares`. Each point's spots are summed by band, and the bands spread over scales."""
    bands, squares = np.zeros(_BANDS), np.empty(spots.shape[1], np.float32)
    bits = squares.view(np.uint32)
    for row in range(shares.shape[1]):
        start, end = ranges[0, row], ranges[1, row]
        xs, ys, zs = spots[0][start:end], spots[1][start:end], spots[2][start:end]
        blurs, weights = spots[3][start:end], spots[4][start:end]
        for at in range(shares.shape[2]):
            x, y, z = points[0, row, at], points[1, row, at], points[2, row, at]
            for spot in range(len(xs)):
                dx, dy, dz = xs[spot] - x, ys[spot] - y, zs[spot] - z
                squares[spot] = dx * dx + dy * dy + dz * dz + blurs[spot]
            for spot in range(len(xs)):
                reach = np.uint32((bits[spot] >> 23) - _FIRST_BAND)
                if reach < _BANDS:
                    bands[reach] += weights[spot]
            for band in range(_BANDS):
                if bands[band]:
                    for scale in range(len(SCALES_KM)):
                        shares[scale, row, at] += bands[band] * _KERNEL[band, scale]
                    bands[band] = 0
