"""The measures of Serdyukov et al., for methods that answer with a grid cell."""

import numpy as np
import polars as pl

from placer.core.geo.grid import SIZES_KM, Cells, Grid
from placer.text import bags

RANKED_CELLS = 100  # A true cell further down adds 0 to the mean reciprocal rank.
WITHIN_CELLS = (1, 2, 3, 5, 10, 20, 30, 40, 50)


def with_cell_outcomes(scored: pl.DataFrame, size_km: int) -> pl.DataFrame:
    """Add `cell_steps`, `reciprocal_rank` and, below the largest grid, `same_parent`."""
    grid = Grid(size_km)
    true_cells, answered = _cells(scored, grid, "true_"), _cells(scored, grid)
    north = np.abs(true_cells // grid.columns - answered // grid.columns)
    east = (true_cells - answered) % grid.columns
    steps = np.maximum(north, np.minimum(east, grid.columns - east))

    others = bags.items(scored["alternatives"], "other").unnest("other")
    others = others.with_columns(rank=pl.int_range(pl.len()).over("row") + 2)
    hits = others.filter(_cells(others, grid) == true_cells[others["row"].to_numpy()])
    reciprocal_rank = (steps == 0).astype(np.float64)
    reciprocal_rank[hits["row"].to_numpy()] = 1 / hits["rank"].to_numpy()

    scored = scored.with_columns(cell_steps=steps, reciprocal_rank=reciprocal_rank)
    if size_km == SIZES_KM[-1]:
        return scored
    parents = Grid(SIZES_KM[SIZES_KM.index(size_km) + 1])
    same_parent = _cells(scored, parents, "true_") == _cells(scored, parents)
    return scored.with_columns(same_parent=same_parent)


def cell_outcomes(columns: list[str]) -> list[pl.Expr]:
    """Each photo's part in the grid measures, for a table that has `columns`."""
    if "cell_steps" not in columns:
        return []
    steps = pl.col("cell_steps")
    return [
        (steps == 0).alias("accuracy"),
        pl.col("reciprocal_rank").alias("mrr"),
        *((steps <= k).alias(f"within_{k}_cells") for k in WITHIN_CELLS),
        *([pl.col("same_parent").alias("parent_accuracy")] if "same_parent" in columns else []),
    ]


def _cells(table: pl.DataFrame, grid: Grid, prefix: str = "") -> Cells:
    return grid.cells(table[f"{prefix}lat"].to_numpy(), table[f"{prefix}lon"].to_numpy())
