"""Fits the network that weighs a photo's neighbours in its library."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.network import Network
from placer.core.store import Array
from placer.evaluation.own_library import day_rounds, hidden
from placer.evaluation.trial import without_positions
from placer.ranking.chances import ERRORS_KM
from placer.ranking.decide import choose
from placer.ranking.estimator import BestEstimator
from placer.ranking.library.features import LIBRARY_FEATURES, Neighbourhood
from placer.ranking.library.neighbours import Library
from placer.ranking.method import Best
from placer.training.descent import Recipe, ranking_loss, train
from placer.training.examples import Examples

LIBRARY = Recipe(
    (48, 32), len(ERRORS_KM) + 1, 2000, 128, members=2, dropout=0.15, pools=True, loss=ranking_loss
)


def fit_library(
    photos: pl.DataFrame, estimator: BestEstimator, rng: np.random.Generator, effort: float = 1
) -> Network | None:
    """The network, from geotagged PHOTOS. None if no owner has two of them."""
    photos = photos.drop_nulls("user").filter(pl.len().over("user") > 1)
    if photos.is_empty():
        return None
    examples = list(_examples(photos, estimator, rng))
    return train(examples, LIBRARY_FEATURES, LIBRARY.scaled(effort), rng)


def _examples(
    photos: pl.DataFrame, estimator: BestEstimator, rng: np.random.Generator
) -> Iterator[Examples]:
    """Libraries as people have them: with few positions or none, few words, or no dates."""
    wordless = photos.with_columns(tags=pl.col("tags").list.head(0), title=pl.lit(None, pl.String))
    both = pl.concat([photos, wordless])
    ranked = estimator.score(without_positions(both))
    weights = photos.select(pl.len().over("user") ** -0.7).to_series().to_numpy()

    def days(rounds: int) -> Array:
        return day_rounds(photos, int(rng.integers(2**31)), rounds)

    everything, rows = np.ones(photos.height, bool), np.arange(photos.height)
    for hide, wordless_share, undated_share in [
        (days(2) == 0, 0, 0),
        (days(2) == 1, 0, 0),
        (days(4) == 0, 0.3, 0),
        (days(4) != 0, 0.6, 0),
        (rng.random(photos.height) < 0.6, 0.5, 0),
        (everything, 0.2, 0),
        (everything, 0.7, 0),
        (days(3) != 0, 0.6, 1),
    ]:
        picked = rows + photos.height * (rng.random(photos.height) < wordless_share)
        is_dated = pl.Series(rng.random(photos.height) >= undated_share)
        shown = hidden(both[picked], hide).with_columns(pl.when(is_dated).then("taken"))
        library = Library.of(shown, choose(ranked.take(picked[hide]), Best.min_chance))
        near = Neighbourhood.of(library, library.open_rows())
        truth = (photos[axis].to_numpy()[near.rows, None] for axis in ("lat", "lon"))
        errors = haversine_km(library["lat"][near.slots], library["lon"][near.slots], *truth)
        labels = errors[..., None] <= ERRORS_KM
        yield Examples.of(near.features(), labels, weights[near.rows], near.valid)
