"""Fits the network that weighs a photo's neighbours in its library."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.network import Network
from placer.core.store import Array
from placer.evaluation.own_library import day_rounds, hidden
from placer.evaluation.trial import without_positions
from placer.gazetteer import open_gazetteer
from placer.ranking.chances import ERRORS_KM
from placer.ranking.decide import choose
from placer.ranking.estimator import BestEstimator
from placer.ranking.library.devices import described
from placer.ranking.library.features import LIBRARY_FEATURES, Neighbourhood
from placer.ranking.library.neighbours import Neighbours
from placer.ranking.library.pins import Pins, chosen_pins
from placer.ranking.method import Best
from placer.readers.library_file import LibraryFile
from placer.training.descent import Recipe, ranking_loss, train
from placer.training.examples import Examples

LIBRARY = Recipe(
    (48, 32), len(ERRORS_KM) + 1, 2000, 128, members=2, dropout=0.15, pools=True, loss=ranking_loss
)

_WORDLESS, _IN_COUNTRY = 1, 2  # Forms of a photo. The second is as in a folder named for a trip.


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
    countries = open_gazetteer().describe(photos["lat"], photos["lon"], ERRORS_KM[-1])
    in_country = wordless.with_columns(tags=pl.concat_list(countries).list.drop_nulls())
    forms = pl.concat([photos, wordless, in_country])
    ranked = estimator.score(without_positions(forms))
    weights = photos.select(pl.len().over("user") ** -0.7).to_series().to_numpy()

    def days(rounds: int) -> Array:
        return day_rounds(photos, int(rng.integers(2**31)), rounds)

    everything, rows = np.ones(photos.height, bool), np.arange(photos.height)
    # Which positions are hidden, the share of photos that get another form, that form, and dates.
    for hide, share, form, is_dated in [
        (days(2) == 0, 0, _WORDLESS, True),
        (days(2) == 1, 0, _WORDLESS, True),
        (days(2) == 0, 0, _WORDLESS, True),
        (days(4) == 0, 0.3, _WORDLESS, True),
        (days(4) != 0, 0.6, _WORDLESS, True),
        (rng.random(photos.height) < 0.6, 0.5, _WORDLESS, True),
        (everything, 0.2, _WORDLESS, True),
        (everything, 0.7, _WORDLESS, True),
        (everything, 0.6, _IN_COUNTRY, True),
        (days(3) != 0, 0.6, _IN_COUNTRY, True),
        (days(3) != 0, 0.6, _WORDLESS, False),
    ]:
        picked = rows + photos.height * form * (rng.random(photos.height) < share)
        shown = hidden(forms[picked], hide).with_columns(pl.when(is_dated).then("taken"))
        asked = ranked.take(picked[hide])
        best, words = chosen_pins(shown, choose(asked, Best.min_chance))
        table = described(shown, words, LibraryFile())
        library = Neighbours.of(table, asked, best, words, Pins.none(shown.height))
        near = Neighbourhood.of(library, library.open_rows())
        truth = (photos[axis].to_numpy()[near.rows, None] for axis in ("lat", "lon"))
        labels = haversine_km(near.lat, near.lon, *truth)[..., None] <= ERRORS_KM
        yield Examples.of(near.features(), labels, weights[near.rows], near.valid)
