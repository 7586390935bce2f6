"""Which cells with photos lie beside each other."""

from itertools import product

import numpy as np
from scipy.sparse import csr_array

from placer.core.geo.grid import Cells, Grid


def neighbour_links(cells: Cells, grid: Grid, steps: int) -> csr_array:
    """A square matrix over the ascending `cells`: 1 for a cell and those within `steps` of it.

    A diagonal is one step. Rows of cells wrap at 180°; nothing lies beyond a pole.
    """
    row, column = np.divmod(cells, grid.columns)
    sources, targets = [], []
    for north, east in product(range(-steps, steps + 1), repeat=2):
        wanted = (row + north) * grid.columns + (column + east) % grid.columns
        nearest = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        found = np.flatnonzero(cells[nearest] == wanted)
        sources.append(found.astype(np.int32))
        targets.append(nearest[found].astype(np.int32))
    pairs = np.concatenate(sources), np.concatenate(targets)
    return csr_array((np.ones(len(pairs[0]), np.int8), pairs), shape=(len(cells), len(cells)))
