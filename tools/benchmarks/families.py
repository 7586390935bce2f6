"""Scores library evidence on invented families, by the kind of photo.

python -m tools.benchmarks.families
"""

import polars as pl
import typer

from placer import Placer, Tally
from placer.core.geo.distance import haversine_km
from placer.core.unreviewed import WIDEST_KM
from tools.make_family import Family


def scored(placer: Placer, seed: int, stated: bool, tally: Tally | None = None) -> pl.DataFrame:
    """The results for one family's photos with no position, with each `kind` and `error_km`."""
    library, truth = Family(seed).library(stated=stated)
    results = placer.place(library, tally=tally).hstack(truth).remove(status="known")
    errors = haversine_km(*results["lat", "lon", "true_lat", "true_lon"].to_numpy().T)
    return results.with_columns(error_km=pl.Series(errors).fill_nan(None))


def counted(results: pl.DataFrame) -> pl.DataFrame:
    """By kind: pins written within WIDEST_KM and beyond, those held likewise, and the unknown."""
    is_near, write = pl.col("error_km") <= WIDEST_KM, pl.col("write")
    counts = results.group_by("kind").agg(
        right=(write & is_near).sum(),
        wrong=(write & ~is_near).sum(),
        held_near=(~write & is_near).sum(),
        held_off=(~write & ~is_near).sum(),
        unknown=(pl.col("status") == "unknown").sum(),
        in_radius=(pl.col("error_km") <= pl.col("radius_km")).mean().round(2),
    )
    return counts.sort("kind")


def main(families: int = 10, first_seed: int = 100, stated: bool = False) -> None:
    """With --stated, placer.toml names the homes, with write = true."""
    with Placer() as placer, pl.Config(tbl_rows=-1, tbl_formatting="ASCII_MARKDOWN"):
        seeds = range(first_seed, first_seed + families)
        print(counted(pl.concat(scored(placer, seed, stated) for seed in seeds)))


if __name__ == "__main__":
    typer.run(main)
