"""The square grids of Serdyukov et al. A grid of n "km" has cells of n hundredths of a degree."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from placer.contract import Floats

Cells = npt.NDArray[np.int64]

SIZES_KM = (1, 5, 10, 50, 100)


@dataclass(frozen=True)
class Grid:
    """A cell's number is row × columns + column, counted from the south-west."""

    size_km: int

    @property
    def rows(self) -> int:
        return 18_000 // self.size_km

    @property
    def columns(self) -> int:
        return 36_000 // self.size_km

    def cells(self, lat: Floats, lon: Floats) -> Cells:
        """Latitude 90° and longitude 180° belong to the last cell."""
        row = np.minimum(_hundredths(lat + 90) // self.size_km, self.rows - 1)
        column = np.minimum(_hundredths(lon + 180) // self.size_km, self.columns - 1)
        return np.asarray(row * self.columns + column)

    def bounds(self, cells: Cells) -> pl.DataFrame:
        row, column = np.divmod(cells, self.columns)
        south, west = row * self.size_km - 9_000, column * self.size_km - 18_000
        edges = south, west, south + self.size_km, west + self.size_km
        return pl.DataFrame([edge / 100 for edge in edges], ["south", "west", "north", "east"])


def _hundredths(degrees: Floats) -> Cells:
    # The margin keeps a typed 0.29 out of the cell below, where binary rounding would put it.
    return (degrees * 100 + 1e-7).astype(np.int64)
