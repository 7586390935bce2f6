"""Fit the network that weighs library evidence, on tables of dated photos with positions.

python -m tools.fit_library fit $DATA/world/train.tsv.gz $DATA/posts/photos.tsv.gz
python -m tools.fit_library report $DATA/world/train.tsv.gz $DATA/posts/photos.tsv.gz --ranker FILE
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import typer

from placer import Best, IndexSettings, Reading, Tally
from placer.core.engine import Engine
from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.evaluation.measures import calibration, score
from placer.evaluation.own_library import copy_nearest, day_rounds, hidden
from placer.evaluation.trial import temporary_index, without_positions
from placer.gazetteer import open_gazetteer
from placer.methods.best.ranker import ERRORS_KM, Network
from placer.methods.library.features import Panel
from placer.methods.library.placing import SHIPPED, open_rows, revised
from placer.methods.library.witnesses import Library
from placer.readers.photos import read_photos
from placer.schemas import POSTS
from tools.fit_ranker.fitting import ranking_loss
from tools.fit_ranker.training import Examples, Recipe, train

RECIPE = Recipe(
    (48, 32), len(ERRORS_KM) + 1, steps=2000, batch=128, members=2, dropout=0.15, has_rivals=True
)
LIBRARY_PHOTOS = 10
REFITS = 5
WITHIN_KM = (1, 10, 100, 1000)

app = typer.Typer(pretty_exceptions_enable=False)


@app.command()
def fit(tables: list[Path], output: Path = SHIPPED, seed: int = 0) -> None:
    network = fitted(_read(tables), Best(), seed)
    text = json.dumps(network.to_json(), separators=(",", ":"))
    output.write_text(text.replace("],", "],\n") + "\n", "utf-8")


@app.command()
def owners(table: Path) -> None:
    """List the owners that `report` tests, for leaving out of the ranker."""
    print(*_library_owners(_read([table])), sep="\n")


@app.command()
def report(tables: list[Path], ranker: Path | None = None, seed: int = 0) -> None:
    """Test the first table's owners of 10 or more dated photos, with half of their days hidden.

    The index holds its other owners. Each fifth of the owners gets a network fitted without them.
    """
    first, everyone, method = _read(tables[:1]), _read(tables), Best(ranker=ranker)
    tested = _library_owners(first).shuffle(seed)
    others = first.filter(~pl.col("user").is_in(tested.implode()))
    parts: list[pl.DataFrame] = []
    with temporary_index([others], IndexSettings(), Tally()) as engine:
        for refit in range(REFITS):
            is_tested = pl.col("user").is_in(tested[refit::REFITS].implode())
            network = fitted(everyone.filter(~is_tested), method, seed)
            parts += scored(first.filter(is_tested), method, engine, network, seed)
    print_scores(pl.concat(parts))


def fitted(photos: pl.DataFrame, method: Best, seed: int) -> Network:
    random = np.random.default_rng(seed)
    photos = photos.filter(pl.len().over("user") > 1)
    return train(list(_examples(photos, method, random)), RECIPE, ranking_loss, random)


def scored(
    photos: pl.DataFrame, method: Best, engine: Engine | None, network: Network, seed: int
) -> Iterator[pl.DataFrame]:
    text, hide = _first_pass(photos, method, engine), day_rounds(photos, seed) == 0
    shown = hidden(photos, hide)
    runs = {
        "text": text,
        "copy": copy_nearest(shown, text),
        "library": revised(shown, text, open_gazetteer(), method.min_chance, network),
    }
    for name, answers in runs.items():
        yield score(photos, answers).with_columns(photos["user"], run=pl.lit(name)).filter(hide)


def print_scores(scores: pl.DataFrame) -> None:
    """Each owner weighs the same."""
    error, placed = pl.col("error_km"), pl.col("status") == "placed"
    shares = {f"{km} km": (error <= km).mean() for km in WITHIN_KM}
    shares |= {
        "placed": placed.mean(),
        "in radius": (error <= pl.col("radius_km")).filter(placed).mean(),
    }
    by_owner = scores.group_by("run", "user", maintain_order=True).agg(**shares)
    print(
        by_owner.drop("user")
        .group_by("run", maintain_order=True)
        .agg((pl.all().mean() * 100).round(1))
    )
    library = scores.filter(run="library")
    print(
        f"{library.height:,} photos of {library['user'].n_unique()} owners; by photo:",
        calibration(library),
    )


def _examples(
    photos: pl.DataFrame, method: Best, random: np.random.Generator
) -> Iterator[Examples]:
    """Libraries as people have them: with few positions or none, few words, or no dates."""
    wordless = photos.with_columns(tags=pl.col("tags").list.head(0), title=pl.lit(None, pl.String))
    answers = [_first_pass(table, method, None) for table in (photos, wordless)]
    weights = photos.select(pl.len().over("user") ** -0.7).to_series().to_numpy()

    def days(rounds: int) -> Array:
        return day_rounds(photos, int(random.integers(2**31)), rounds)

    everything, rows = np.ones(photos.height, bool), np.arange(photos.height)
    for hide, wordless_share, undated_share in [
        (days(2) == 0, 0, 0),
        (days(2) == 1, 0, 0),
        (days(4) == 0, 0.3, 0),
        (days(4) != 0, 0.6, 0),
        (random.random(photos.height) < 0.6, 0.5, 0),
        (everything, 0.2, 0),
        (everything, 0.7, 0),
        (days(3) != 0, 0.6, 1),
    ]:
        picked = rows + photos.height * (random.random(photos.height) < wordless_share)
        is_dated = pl.Series(random.random(photos.height) >= undated_share)
        shown = hidden(pl.concat([photos, wordless])[picked], hide).with_columns(
            pl.when(is_dated).then("taken")
        )
        library = Library.of(shown, pl.concat(answers)[picked])
        asked = open_rows(library)
        panel = Panel.of(library, asked)
        truth = (photos[axis].to_numpy()[asked, None] for axis in ("lat", "lon"))
        errors = haversine_km(library["lat"][panel.slots], library["lon"][panel.slots], *truth)
        yield Examples.of(
            panel.features, errors[..., None] <= ERRORS_KM, weights[asked], panel.valid
        )


def _first_pass(photos: pl.DataFrame, method: Best, engine: Engine | None) -> pl.DataFrame:
    return method.prepare(engine, POSTS.to_frame(), Tally()).place(without_positions(photos))


def _library_owners(photos: pl.DataFrame) -> pl.Series:
    return (
        photos.filter(pl.col("taken").count().over("user") >= LIBRARY_PHOTOS)["user"]
        .unique()
        .sort()
    )


def _read(tables: list[Path]) -> pl.DataFrame:
    return pl.concat(read_photos(tables, Reading(), Tally())).drop_nulls(["user", "lat"])


if __name__ == "__main__":
    app()
