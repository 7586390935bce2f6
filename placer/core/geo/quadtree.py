"""The quadtree of Hauff and Houben, on Z-order codes: every cell is one range of codes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.contract import Floats
from placer.core.geo.grid import Cells

MAX_DEPTH = 24


def z_codes(lat: Floats, lon: Floats) -> Cells:
    """Latitude 90° and longitude 180° belong to the last cell."""
    side = 1 << MAX_DEPTH
    row = np.minimum(((lat + 90) / 180 * side).astype(np.int64), side - 1)
    column = np.minimum(((lon + 180) / 360 * side).astype(np.int64), side - 1)
    return _spread_bits(row) << 1 | _spread_bits(column)


def _spread_bits(values: Cells) -> Cells:
    for shift, mask in (
        (16, 0x0000FFFF0000FFFF),
        (8, 0x00FF00FF00FF00FF),
        (4, 0x0F0F0F0F0F0F0F0F),
        (2, 0x3333333333333333),
        (1, 0x5555555555555555),
    ):
        values = (values | values << shift) & mask
    return values


def _even_bits(codes: Cells) -> Cells:
    return np.asarray(sum((codes >> 2 * bit & 1) << bit for bit in range(MAX_DEPTH)))


@dataclass(frozen=True)
class Quadtree:
    """The leaves that hold a photo, in the order of their first codes."""

    starts: Cells
    depths: Cells

    @classmethod
    def grow(cls, sorted_codes: Cells, split: int, min_degrees: float) -> Self:
        """Split while a cell holds over `split` photos and its children are over `min_degrees`."""
        starts, depths = [], []
        cells = np.zeros(1, np.int64)
        for depth in range(MAX_DEPTH + 1):
            span = 4 ** (MAX_DEPTH - depth)
            photos = sorted_codes.searchsorted(cells + span) - sorted_codes.searchsorted(cells)
            may_split = depth < MAX_DEPTH and 180 / 2 ** (depth + 1) > min_degrees
            splits = (photos > split) & may_split
            starts.append(cells[(photos > 0) & ~splits])
            depths.append(np.full(len(starts[-1]), depth))
            cells = (cells[splits, None] + np.arange(4) * (span // 4)).ravel()
        order = np.argsort(np.concatenate(starts))
        return cls(np.concatenate(starts)[order], np.concatenate(depths)[order])

    def bounds(self) -> pl.DataFrame:
        south = _even_bits(self.starts >> 1) * (180 / 2**MAX_DEPTH) - 90
        west = _even_bits(self.starts) * (360 / 2**MAX_DEPTH) - 180
        height = 180 / 2.0**self.depths
        edges = {"south": south, "west": west, "north": south + height, "east": west + 2 * height}
        return pl.DataFrame(edges)
