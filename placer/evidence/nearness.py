"""The innermost loop of `best`: how much of a footprint lies near a point, at each scale."""

import numpy as np

from placer.core.arrays import closeness
from placer.core.loops import quickest
from placer.core.store import Array, Rows

SCALES_KM = (0.15, 0.5, 1.1, 4, 15, 120, 800)

# Distances fall into bands by the exponent of their square, which needs no logarithm.
NEAREST_SQUARED_KM = np.float32(2.0**-7)
_BANDS = 31  # Beyond these, some 4,000 km, a spot counts for nothing.
_KERNEL = np.zeros((512, len(SCALES_KM)), np.float32)  # By the sign and exponent of a square.
_KERNEL[NEAREST_SQUARED_KM.view(np.int32) >> 23 :][:_BANDS] = closeness(
    2.0 ** (np.arange(_BANDS)[:, None] - 6.6), np.array(SCALES_KM)
)
_KERNEL[_KERNEL < 1e-15] = 0  # Their squares would be subnormal numbers, which are slow.
_MOST_INTERPRETED = 50_000  # Pairs of a spot and a point. More repay the loading of numba.


def near_shares(spots: Array, starts: Rows, ends: Rows, points: Array) -> Array:
    """By scale, range of spots and point: the summed shares of the spots that are near the point.

    The rows of `spots` are x, y, z, squared blur and share. The ranges may have several axes, and
    one that ends before it starts is empty. `points` broadcasts to axis, range and point.
    """
    count, ranges = points.shape[-1], np.array([starts.T, ends.T], np.int64)
    shares = np.zeros((len(SCALES_KM), count, *starts.T.shape), np.float32)
    turned = np.empty((3, *shares.shape[1:]), np.float32)
    turn = 0, *range(turned.ndim - 1, 0, -1)  # The loop wants the long first axis last.
    turned.transpose(turn)[...] = points
    add = quickest(_add_shares, int(np.maximum(ends - starts, 0).sum()) * count, _MOST_INTERPRETED)
    flat = count, starts.size
    add(shares.reshape(len(shares), *flat), spots, ranges.reshape(2, -1), turned.reshape(3, *flat))
    return shares.transpose(turn)


def _add_shares(shares: Array, spots: Array, ranges: Rows, points: Array) -> None:
    """Fills `shares`. In it and in `points`, the ranges run along the last axis."""
    squares = np.empty(spots.shape[1], np.float32)
    bits = squares.view(np.uint32)
    for row in np.flatnonzero(ranges[1] > ranges[0]):
        start, end = ranges[0, row], ranges[1, row]
        xs, ys, zs = spots[0][start:end], spots[1][start:end], spots[2][start:end]
        blurs, weights = spots[3][start:end], spots[4][start:end]
        for at in range(points.shape[1]):
            x, y, z = points[0, at, row], points[1, at, row], points[2, at, row]
            for spot in range(len(xs)):
                dx, dy, dz = xs[spot] - x, ys[spot] - y, zs[spot] - z
                squares[spot] = dx * dx + dy * dy + dz * dz + blurs[spot]
            # A sum for each scale stays in a register, which an array of them would not.
            a = b = c = d = e = f = g = np.float32(0)
            for spot in range(len(xs)):
                weight, near = weights[spot], _KERNEL[bits[spot] >> 23]
                a, b, c = a + weight * near[0], b + weight * near[1], c + weight * near[2]
                d, e, f = d + weight * near[3], e + weight * near[4], f + weight * near[5]
                g += weight * near[6]
            for scale, total in enumerate((a, b, c, d, e, f, g)):
                shares[scale, at, row] = total
