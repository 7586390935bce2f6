"""The training photos as arrays, and the regions that they fall in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.contract import REGIONS, Floats
from placer.core.geo.grid import Cells, Grid
from placer.core.geo.quadtree import Quadtree, z_codes
from placer.core.store import Array
from placer.indexing.settings import IndexSettings
from placer.schemas import conform

# A photo's values lie together, so that one read from memory gets them all. `length` is the number
# of its modelled terms.
PLACE = np.dtype([("lat", "f8"), ("lon", "f8"), ("owner", "u4"), ("length", "u4")])

_ROWS_AT_ONCE = 250_000  # Bounds the temporary arrays.


class Places:
    """One entry a photo. Owners are numbered from 0 by name; photos with none share the last."""

    def __init__(self, records: Array, owner_count: int) -> None:
        self._records, self.owner_count = records, owner_count
        self.lat, self.lon = records["lat"], records["lon"]
        self.owner, self.length = records["owner"], records["length"]

    def take(self, rows: Array) -> Self:
        """The photos in these `rows`."""
        return type(self)(self._records.take(rows), self.owner_count)


@dataclass(frozen=True)
class Partition:
    regions: pl.DataFrame
    of_photo: Array


def cut_quadtree(places: Places, settings: IndexSettings) -> Partition:
    codes = _cells(places, z_codes)
    tree = Quadtree.grow(np.sort(codes), settings.split, settings.min_cell_degrees)
    return _partition(places, codes, tree.starts, tree.bounds())


def cut_grid(places: Places, grid: Grid) -> Partition:
    cells = _cells(places, grid.cells)
    used = pl.Series(cells).unique().sort().to_numpy()
    return _partition(places, cells, used, grid.bounds(used))


def commonest_position(places: Places) -> tuple[float, float]:
    """Rounded to 0.1°. Of equals, the most southern, then western."""

    def tenths(lat: Floats, lon: Floats) -> Cells:
        return (np.round(lat * 10 + 900) * 3601 + np.round(lon * 10 + 1800)).astype(np.int64)

    cells, photos = np.unique(_cells(places, tenths), return_counts=True)
    row, column = divmod(int(cells[photos.argmax()]), 3601)
    return (row - 900) / 10, (column - 1800) / 10


def _cells(places: Places, cell_of: Callable[[Floats, Floats], Cells]) -> Cells:
    cells = np.empty(len(places.lat), np.int64)
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        cells[rows] = cell_of(places.lat[rows], places.lon[rows])
    return cells


def _partition(places: Places, cells: Cells, starts: Cells, bounds: pl.DataFrame) -> Partition:
    region = (starts.searchsorted(cells, "right") - 1).astype(np.uint32)
    regions = bounds.with_row_index("region").with_columns(
        cell=starts, photos=np.bincount(region), length=np.bincount(region, places.length)
    )
    return Partition(conform(regions, REGIONS), region)
