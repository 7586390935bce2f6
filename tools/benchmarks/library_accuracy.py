"""The accuracy table of docs/library-evidence.md, which also gives the commands."""

from pathlib import Path

import numpy as np
import polars as pl
import typer

from placer import Best, IndexSettings, Library, Reading, Tally
from placer.evaluation.measures import calibration, score
from placer.evaluation.own_library import copy_nearest, day_rounds, hidden
from placer.evaluation.trial import temporary_index, without_positions
from placer.evidence.contract import Resources
from placer.gazetteer import open_gazetteer
from placer.ranking.estimator import BestEstimator
from placer.ranking.model import load_model
from placer.readers.photos import read_photos
from placer.schemas import CHANCE_KM, POSTS
from placer.training.library import fit_library

LIBRARY_PHOTOS = 10
REFITS = 5

app = typer.Typer(pretty_exceptions_enable=False)


@app.command()
def owners(table: Path) -> None:
    """List the owners that `report` tests, for leaving out of the model."""
    print(*_library_owners(_read([table])), sep="\n")


@app.command()
def report(tables: list[Path], ranker: Path | None = None, seed: int = 0) -> None:
    """Test the first table's owners of 10 or more dated photos, with half of their days hidden.

    The index holds its other owners. Each fifth of the owners gets a network fitted without them.
    """
    first, everyone = _read(tables[:1]), _read(tables)
    tested, model = _library_owners(first).shuffle(seed), dict(load_model(ranker, Best.evidence))
    resources = Resources(open_gazetteer(), model, POSTS.to_frame())
    others, parts = first.filter(~pl.col("user").is_in(tested.implode())), []
    with temporary_index([others], IndexSettings(), Tally()) as engine:
        plain, indexed = (
            BestEstimator(Best.evidence, resources, each, Best.min_chance)
            for each in (None, engine)
        )
        for refit in range(REFITS):
            is_tested = pl.col("user").is_in(tested[refit::REFITS].implode())
            network = fit_library(everyone.filter(~is_tested), plain, np.random.default_rng(seed))
            assert network
            model["library"] = network
            parts += _scored(first.filter(is_tested), indexed, seed)
    _print_scores(pl.concat(parts))


def _scored(photos: pl.DataFrame, estimator: BestEstimator, seed: int) -> list[pl.DataFrame]:
    text, hide = estimator.place(without_positions(photos)), day_rounds(photos, seed) == 0
    shown = hidden(photos, hide)
    runs = {
        "text": text,
        "copy": copy_nearest(shown, text),
        "library": estimator.place_library(Library(shown)),
    }
    truth = photos.filter(hide)
    return [
        score(truth, answers.filter(hide)).with_columns(truth["user"], run=pl.lit(name))
        for name, answers in runs.items()
    ]


def _print_scores(scores: pl.DataFrame) -> None:
    """Each owner weighs the same."""
    error, placed = pl.col("error_km"), pl.col("status") == "placed"
    shares = {f"{km} km": (error <= km).mean() for km in CHANCE_KM} | {
        "placed": placed.mean(),
        "in radius": (error <= pl.col("radius_km")).filter(placed).mean(),
    }
    by_owner = scores.group_by("run", "user", maintain_order=True).agg(**shares).drop("user")
    print(by_owner.group_by("run", maintain_order=True).agg((pl.all().mean() * 100).round(1)))
    library = scores.filter(run="library")
    counts = f"{library.height:,} photos of {library['user'].n_unique()} owners"
    print(f"{counts}; by photo:", calibration(library))


def _library_owners(photos: pl.DataFrame) -> pl.Series:
    is_library = pl.col("taken").count().over("user") >= LIBRARY_PHOTOS
    return photos.filter(is_library)["user"].unique().sort()


def _read(tables: list[Path]) -> pl.DataFrame:
    return pl.concat(read_photos(tables, Reading(), Tally())).drop_nulls(["user", "lat"])


if __name__ == "__main__":
    app()
