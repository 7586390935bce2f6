"""Fits the library's network, on libraries that are staged from real movement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl

from placer.core.arrays import log_odds
from placer.core.clock import hours_of
from placer.core.geo.distance import haversine_km
from placer.errors import PlacerError
from placer.gazetteer import Gazetteer
from placer.methods.contract import DECIDED
from placer.ranking.chances import ERRORS_KM
from placer.ranking.library.candidates import Candidates
from placer.ranking.library.company.routes import travel_hours
from placer.ranking.library.features import Context
from placer.ranking.library.model import GAINS, factors
from placer.ranking.library.survey import Survey
from placer.ranking.ranked import Score
from placer.training.descent import Recipe, cross_entropy
from placer.training.examples import Examples
from placer.training.staging.libraries import staged
from placer.training.staging.positions import with_day_trips
from placer.training.staging.words import with_names

_STAGED = 10_000  # Libraries, at an effort of 1.
_PHOTOS_A_LIBRARY = 35  # More of one library would teach little else.
_FEWEST_PHOTOS = 8  # Of an owner, with a date and a position.
_ENOUGH_PHOTOS = 300  # An owner with more is drawn no more often.
_SHRINKAGE, _CHOICE_WEIGHT = 0.002, 1.2
_MOST_TOO_FAST = 0.04  # An owner with more steps at an impossible speed has no true times.
# A step is possible at this multiple of the usual speed, and this near.
_HASTE, _ROUNDING_KM = 1.5, 15
_MOST_STILL_DAYS = 0.3  # An owner with more days at a single point set those positions by hand.


def _correction_loss(outputs: jax.Array, labels: jax.Array, valid: jax.Array) -> jax.Array:
    """The labels go on with the two `factors` of the curves that the outputs are to correct."""
    hits, anchors, priors = jnp.split(labels, 3, axis=-1)
    chances = (jax.nn.sigmoid(anchors) * jax.nn.sigmoid(priors + outputs)).clip(1e-6, 1 - 1e-6)
    picks = jax.nn.softmax(jnp.where(valid, 3 * chances @ GAINS, -1e9))
    # The chances matter most for the candidate that will be chosen.
    care = jax.lax.stop_gradient(picks + 0.08) * valid
    # Where few examples speak, the prior is to stand.
    shrinkage = _SHRINKAGE * (outputs**2 * care[..., None]).sum((1, 2))
    # Chances that are each right on average may still put the wrong candidate first.
    accuracy = _CHOICE_WEIGHT * (picks * (hits @ GAINS)).sum(1)
    return cross_entropy(jnp.log(chances / (1 - chances)), hits, care) + shrinkage - accuracy


LIBRARY = Recipe(
    (64, 48),
    len(ERRORS_KM),
    steps=5000,
    batch=256,
    members=2,
    decay=0.3,
    dropout=0.15,
    noise=0.15,
    pools=True,
    loss=_correction_loss,
)


def library_examples(
    tables: Sequence[pl.DataFrame],
    score: Score,
    gazetteer: Gazetteer,
    rng: np.random.Generator,
    effort: float = 1,
    fold_of: Callable[[pl.Series], pl.Series] | None = None,
) -> Iterator[Examples]:
    """Examples from the owners of these PHOTOS. Each table counts half as much as the one before.

    `fold_of` gives the fold of each owner's name, or -1, for fits that leave some out.
    """
    for number, photos in enumerate(tables, 1):
        moving = with_day_trips(_movement(photos), rng)
        owners = with_names(moving, gazetteer, score).partition_by("user")
        sizes = np.minimum([each["lat"].count() for each in owners], _ENOUGH_PHOTOS) ** 0.7
        count = max(round(_STAGED * effort / 2**number), 20)
        for library in staged(owners, rng.choice(len(owners), count, p=sizes / sizes.sum()), rng):
            survey = Survey.of(library, score, gazetteer, None)
            examples, names = _examples(survey, rng)
            yield replace(examples, folds=fold_of(names).to_numpy()) if fold_of else examples


def _movement(photos: pl.DataFrame) -> pl.DataFrame:
    """The dated photos of the owners whose positions show how they moved, in order of time."""
    hours = pl.col("hours")
    photos = photos.drop_nulls(["user", "taken"]).sort("user", "taken", "id")
    known = photos.drop_nulls("lat").select("user", "lat", "lon", hours=hours_of(pl.col("taken")))
    steps_km = haversine_km(
        *known["lat", "lon"].to_numpy().T, *known["lat", "lon"].shift().to_numpy().T
    )
    day = "user", hours // 24
    is_long_day = ((hours.max() - hours.min() >= 2) & (pl.row_index() == 0)).over(day)
    is_still = pl.struct("lat", "lon").n_unique().over(day) == 1
    owners = (
        known.with_columns(
            is_still=pl.when(is_long_day).then(is_still),
            needed_hours=travel_hours(steps_km - _ROUNDING_KM) / _HASTE,
        )
        .group_by("user")
        .agg(pl.len(), pl.mean("is_still"), too_fast=(pl.col("needed_hours") > hours.diff()).mean())
    )
    owners = owners.filter(
        pl.col("len") >= _FEWEST_PHOTOS,
        pl.col("is_still").fill_null(0) <= _MOST_STILL_DAYS,
        pl.col("too_fast") <= _MOST_TOO_FAST,
    )
    if owners.is_empty():
        raise PlacerError(
            f"--libraries needs a user column, and owners with {_FEWEST_PHOTOS} or more photos "
            "that have a date and a position from GPS"
        )
    # A table may give a folder's whole path as one album.
    albums = pl.col("albums").list.join("/").str.split("/").list.filter(pl.element() != "")
    return photos.join(owners, "user", "semi", maintain_order="left").with_columns(albums)


def _examples(survey: Survey, rng: np.random.Generator) -> tuple[Examples, pl.Series]:
    """Examples for some of the survey's photos, drawn by their `weight`, and the owner of each."""
    found = Candidates.of(survey, DECIDED.to_frame())
    context, table = Context(found, survey.company), survey.table[found.rows]
    lat, lon, weights = table["true_lat", "true_lon", "weight"].to_numpy().T
    weights = weights * (np.isfinite(lat) & context.speaks(found))
    chances = weights / weights.sum() * _PHOTOS_A_LIBRARY * table["user"].n_unique()
    drawn = np.flatnonzero(rng.random(len(chances)) < chances)
    anchors, priors = factors(found := found.take(drawn))
    errors = haversine_km(found.priors.lat, found.priors.lon, lat[drawn, None], lon[drawn, None])
    labels = np.concatenate(
        [errors[..., None] <= ERRORS_KM, log_odds(anchors, 1 - 1e-6), priors], -1, dtype=np.float16
    )
    weights = weights[drawn] / chances[drawn].clip(max=1)
    examples = Examples.of(context.features(found, priors), labels, weights, found.priors.exists)
    return examples, table["owner"][drawn]
