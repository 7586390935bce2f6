"""The WEIGHTS of placer/ranking/names.py: python -m tools.fit_names $DATA/world/train.tsv.gz

Each photo is placed by all its words, by its tags, by its title and by one tag, as a folder
might name it. Words seldom put a photo beside a border, so each is also given a position with a
stated error, as a neighbour or its owner might. The weights make the levels' chances as likely as
can be, with every owner counting the same.
"""

from pathlib import Path

import numpy as np
import polars as pl
import typer
from scipy.optimize import minimize

import placer
from placer.core.geo.distance import haversine_km
from placer.core.store import Array, Rows
from placer.evaluation.trial import without_positions
from placer.gazetteer import Gazetteer, open_gazetteer
from placer.gazetteer.borders import enclosing
from placer.ranking.decide import choose, levels_of
from placer.ranking.library.anchors import curves_of
from placer.ranking.names import LEVELS, TOWN_MARGIN_KM, WEIGHTS, Levels, reach_km
from placer.readers.photos import read_photos
from placer.schemas import PHOTOS, POSTS, conform
from placer.training.staging.positions import moved, stated_errors

_DECAY = 2e-5  # It keeps small the weights that the photos say little about.


def is_right(rows: Rows, photos: pl.DataFrame, gazetteer: Gazetteer) -> Array:
    """Whether each of the `rows` of LEVELS holds its photo's true position.

    A city or a location also holds what is within its reach.
    """
    lat, lon, places = photos["lat"].to_numpy(), photos["lon"].to_numpy(), gazetteer.places
    true = enclosing(gazetteer, lat, lon, np.ones(len(lat), bool))
    away_km = haversine_km(places["lat"][rows], places["lon"][rows], lat, lon)
    right = away_km <= reach_km(places["extent_km"][rows])
    right[:2] = False
    right[2] = away_km[2] <= reach_km(places["extent_km"][rows[2]]) + TOWN_MARGIN_KM
    right[:3] |= rows[:3] == true.rows
    return np.asarray(right)


def placed_levels(photos: pl.DataFrame, asked: pl.DataFrame) -> tuple[Levels, pl.DataFrame]:
    """The levels of those of `asked` that `best` places, and the same rows of `photos`."""
    estimator = placer.Best().prepare(None, POSTS.to_frame(), placer.Tally())
    ranked = estimator.score(without_positions(asked))
    rows = np.flatnonzero(choose(ranked).is_placed)
    ranked = ranked.take(rows)
    return levels_of(ranked, choose(ranked), open_gazetteer()), photos[rows]


def displaced_levels(photos: pl.DataFrame) -> Levels:
    """The levels of positions that are as far off as their random radii say."""
    rng, count = np.random.default_rng(0), photos.height
    radius, turn = rng.permutation(np.geomspace(0.3, 200, count)), rng.uniform(0, 2 * np.pi, count)
    km = stated_errors(rng.random(count), radius)
    lat, lon = moved(photos, km * np.cos(turn), km * np.sin(turn))["lat", "lon"].to_numpy().T
    return Levels.of(lat, lon, curves_of(radius, slope=2), open_gazetteer())


def main(training: Path) -> None:
    photos = pl.concat(read_photos([training], placer.Reading(), placer.Tally()))
    ways = [conform(photos.drop(withheld), PHOTOS) for withheld in ([], ["title"], ["tags"])]
    one_tag = pl.col("tags").list.eval(pl.element().shuffle(seed=0).head(1))
    ways.append(ways[1].with_columns(one_tag))
    levels, placed = placed_levels(pl.concat([photos] * len(ways)), pl.concat(ways))
    fields = zip(vars(levels).values(), vars(displaced_levels(photos)).values(), strict=True)
    levels, placed = Levels(*(np.concatenate(each, -1) for each in fields)), placed.vstack(photos)
    right = is_right(levels.rows, placed, open_gazetteer())
    share = (levels.rows >= 0) / placed.select(pl.len().over("user"))["len"].to_numpy()
    share /= share.sum(axis=1, keepdims=True)

    def losses(weights: Array) -> Array:
        chances = levels.chances(weights).clip(1e-4, 1 - 1e-4)
        surprise = -np.log(np.where(right, chances, 1 - chances))
        return np.asarray((surprise * share).sum(axis=1) + _DECAY * np.square(weights).sum(axis=1))

    def loss_and_slopes(flat: Array) -> tuple[float, Array]:
        weights, steps = flat.reshape(WEIGHTS.shape), 0.01 * np.eye(WEIGHTS.shape[1])
        slopes = [(losses(weights + step) - losses(weights - step)) / 0.02 for step in steps]
        return losses(weights).sum(), np.transpose(slopes).ravel()

    start, bounds = np.ones(WEIGHTS.size), [(0, None)] * WEIGHTS.size
    found = minimize(loss_and_slopes, start, jac=True, bounds=bounds, tol=1e-7)
    weights = found.x.reshape(WEIGHTS.shape).round(2)
    for level, own, chances, hits, shares in zip(
        LEVELS, weights, levels.chances(weights), right, share, strict=True
    ):
        print(f"{own.tolist()},  # {level}")
        for low, high in (0.5, 0.8), (0.8, 0.9), (0.9, 0.95), (0.95, 1):
            if (some := shares * (chances > low) * (chances <= high)).any():
                said, true = (np.average(each, weights=some) for each in (chances, hits))
                print(f"  {some.sum():.1%} of them are given {said:.1%}, and {true:.1%} are right")


if __name__ == "__main__":
    typer.run(main)
