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

# Forms of a photo: as it is, with no words, or with one name. A country's is as in a folder named
# for a trip, its town's may have namesakes, and another town's is as a child's name or a brand.
_AS_IT_IS, _WORDLESS, _IN_COUNTRY, _IN_TOWN, _MISNAMED = range(5)
_TOWN_KM = 10  # The radius for which a gazetteer names a town, and no district.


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
    countries, towns = (
        open_gazetteer().describe(photos["lat"], photos["lon"], km).str.split(", ").list.head(1)
        for km in (ERRORS_KM[-1], _TOWN_KM)
    )
    names = countries, towns, towns[rng.permutation(photos.height)]
    forms = pl.concat(
        [photos, wordless, *(wordless.with_columns(tags=n.fill_null([])) for n in names)]
    )
    ranked = estimator.score(without_positions(forms))
    weights = photos.select(pl.len().over("user") ** -0.7).to_series().to_numpy()

    def days(rounds: int) -> Array:
        return day_rounds(photos, int(rng.integers(2**31)), rounds)

    everything, rows = np.ones(photos.height, bool), np.arange(photos.height)
    named = {_IN_TOWN: 0.4, _MISNAMED: 0.04, _WORDLESS: 0.2}
    # Which positions are hidden, the shares of photos that get other forms, and dates.
    for hide, shares, is_dated in [
        (days(2) == 0, {}, True),
        (days(2) == 1, {}, True),
        (days(2) == 0, {}, True),
        (days(4) == 0, {_WORDLESS: 0.3}, True),
        (days(4) != 0, {_WORDLESS: 0.6}, True),
        (rng.random(photos.height) < 0.6, {_WORDLESS: 0.5}, True),
        (rng.random(photos.height) < 0.6, named, True),
        (days(2) == 0, named, True),
        (everything, named, True),
        (everything, {_WORDLESS: 0.2}, True),
        (everything, {_WORDLESS: 0.7}, True),
        (everything, {_IN_COUNTRY: 0.6}, True),
        (days(3) != 0, {_IN_COUNTRY: 0.6}, True),
        (days(3) != 0, {_WORDLESS: 0.6}, False),
    ]:
        form = rng.choice(
            [*shares, _AS_IT_IS], len(rows), p=[*shares.values(), 1 - sum(shares.values())]
        )
        picked = rows + photos.height * form
        shown = hidden(forms[picked], hide).with_columns(pl.when(is_dated).then("taken"))
        asked = ranked.take(picked[hide])
        best, words = chosen_pins(shown, choose(asked, Best.min_chance))
        table = described(shown, words, LibraryFile())
        library = Neighbours.of(table, asked, best, words, Pins.none(shown.height))
        near = Neighbourhood.of(library, library.open_rows())
        truth = (photos[axis].to_numpy()[near.rows, None] for axis in ("lat", "lon"))
        labels = haversine_km(near.lat, near.lon, *truth)[..., None] <= ERRORS_KM
        yield Examples.of(near.features(), labels, weights[near.rows], near.valid)
