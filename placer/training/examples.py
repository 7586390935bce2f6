"""Training examples: the features that placing computes, beside labels from the true positions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from placer.core.features import Features, Names
from placer.core.geo.distance import haversine_km
from placer.core.network import Network
from placer.core.store import Array
from placer.evidence.contract import Evidence, Resources
from placer.evidence.footprints import IndexFootprints
from placer.evidence.posts.sighted import places_in_posts
from placer.evidence.slots import WITHIN_KM
from placer.evidence.toponyms.lookup import find_toponyms
from placer.evidence.usage import chief_spots
from placer.gazetteer.kinds import AREAS, Kind
from placer.ranking.chances import ERRORS_KM
from placer.ranking.model import Model
from placer.ranking.scoring import Gathered, Scorer, photo_mentions
from placer.text.senses import load_senses
from placer.training.scenarios import Scenario

_PHOTOS_AT_ONCE = 1000
_TOWN_KM = 20  # A town is rightly named up to this far beyond twice its extent.
_SPOT_KM = 30  # The same for a term's chief spot.
_PRESENCE_KM, _PRESENCE_HOURS = 60, 24  # The same for a post, by its author's nearest photo.


@dataclass(frozen=True)
class Examples:
    """Cases that have the same inputs. Arrays run by case, then candidate."""

    names: Names
    inputs: Array
    labels: Array
    valid: Array
    weights: Array  # How often each case is drawn.
    folds: Array  # For hiding cases from a member of the network. -1 is never hidden.

    @classmethod
    def of(
        cls,
        features: Features,
        labels: Array,
        weights: Array,
        valid: Array | None = None,
        folds: Array | int = -1,
    ) -> Self:
        """Without `valid`, each case is one row of `labels`, and its only candidate."""
        shape, names = labels.shape[:-1], tuple(sorted(features))
        columns = np.array([np.broadcast_to(features[name], shape) for name in names], np.float16)
        inputs = np.ascontiguousarray(np.moveaxis(columns, 0, -1))
        if valid is None:
            inputs, labels, valid = inputs[:, None], labels[:, None], np.ones((*shape, 1), bool)
        return cls(names, inputs, labels, valid, *np.broadcast_arrays(weights, folds))


def joined_by_inputs(parts: Sequence[Examples]) -> list[Examples]:
    """The same cases, with the parts that have the same inputs joined."""
    by_names: dict[Names, list[Examples]] = {}
    for part in parts:
        if len(part.weights):
            by_names.setdefault(part.names, []).append(part)
    arrays = "inputs", "labels", "valid", "weights", "folds"
    return [
        Examples(names, *(np.concatenate([vars(part)[name] for part in same]) for name in arrays))
        for names, same in by_names.items()
    ]


def meaning_examples(scenario: Scenario) -> Iterator[tuple[str, Examples]]:
    """Examples for the classifiers "toponyms" and "usage", each under that name."""
    gazetteer, index = scenario.gazetteer, IndexFootprints(scenario.engine)
    places = gazetteer.places
    # They do not see a home, which tips a photo towards the namesake near it.
    for photos in scenario.weighted().filter(pl.col("home").is_null()).iter_slices(_PHOTOS_AT_ONCE):
        mentions = photo_mentions(photos, gazetteer, index, load_senses(held_out=False))
        named = find_toponyms(mentions, gazetteer)
        truth, place = photos[mentions.photo[named.mention]], named.target
        errors = _errors(truth, places["sight_lat"][place], places["sight_lon"][place])
        town = gazetteer.nearest_towns(truth["lat"].to_numpy(), truth["lon"].to_numpy())
        is_inside = np.any([places[level][town] == place for level in AREAS], axis=0)
        is_near = errors < _TOWN_KM + 2 * places["extent_km"][place]
        is_right = np.where(places["kind"][place] <= Kind.LANDMARK, is_near, is_inside)
        yield "toponyms", _labelled(named.features, truth, errors, is_right)

        used = chief_spots(mentions, gazetteer)
        truth, spots = photos[mentions.photo[used.mention]], mentions.footprints.spots[used.target]
        errors = _errors(truth, spots["lat"], spots["lon"])
        yield "usage", _labelled(used.features, truth, errors, errors < _SPOT_KM)


def candidate_examples(
    scenario: Scenario, kinds: Iterable[type[Evidence]], model: Model
) -> Iterator[Examples]:
    """Examples for the ranking network. `model` needs only the kinds' classifiers.

    A classifier learns the few misleading names of its own photos by heart, and would seem more
    reliable than it is. So each half of the owners is judged by the member that never met it.
    """
    senses, index = load_senses(held_out=False), IndexFootprints(scenario.engine)
    folds = scenario.weighted().partition_by("classifier_fold", as_dict=True)
    for (fold,), of_fold in folds.items():
        toponyms = model["toponyms"]
        unaware = toponyms if fold < 0 else replace(toponyms, members=[toponyms.members[fold]])
        networks, posts = {**model, "toponyms": unaware}, scenario.posts
        scorer = Scorer(kinds, Resources(scenario.gazetteer, networks, posts, senses=senses))
        for photos in of_fold.iter_slices(_PHOTOS_AT_ONCE):
            yield _ranked(photos, scorer.gather(photos, index))


def _ranked(photos: pl.DataFrame, gathered: Gathered) -> Examples:
    candidates = gathered.candidates
    errors = _errors(photos, candidates.lat.T, candidates.lon.T).T
    return Examples.of(
        gathered.features | {"is_curated": photos["is_curated"].to_numpy()[:, None]},
        errors[..., None] <= ERRORS_KM,
        photos["weight"].to_numpy(),
        candidates.valid,
        photos["fold"].to_numpy(),
    )


def presence_examples(scenario: Scenario, toponyms: Network) -> Iterator[Examples]:
    """A post was made at a place if its author's photo nearest in time was taken there."""
    offset = pl.duration(minutes=pl.col("utc_offset_minutes").fill_null(0))
    truth = scenario.photos.select("user", "lat", "lon", seen=pl.col("taken") - offset).drop_nulls()
    hours = (pl.col("time") - pl.col("seen")).dt.total_seconds().abs() / 3600
    posts = (
        scenario.posts.select("user", "time", "text")
        .drop_nulls("time")
        .sort("time", maintain_order=True)
        .join_asof(
            truth.sort("seen", maintain_order=True),
            left_on="time",
            right_on="seen",
            by="user",
            strategy="nearest",
            check_sortedness=False,
        )
        .with_columns(weight=(-hours / _PRESENCE_HOURS).exp())
        .filter(pl.col("weight") > 0.01)
        .with_columns(pl.col("weight") / pl.col("weight").sum().over("user").sqrt())
    )
    for found, features in places_in_posts(posts["text"], scenario.gazetteer, toponyms):
        of = posts[found["text"]]
        errors = _errors(of, found["lat"].to_numpy(), found["lon"].to_numpy())
        is_there = errors < _PRESENCE_KM + 2 * found["spread_km"].to_numpy()
        yield Examples.of(features, is_there[:, None], of["weight"].to_numpy())


def _errors(truth: pl.DataFrame, lat: Array, lon: Array) -> Array:
    return haversine_km(truth["lat"].to_numpy(), truth["lon"].to_numpy(), lat, lon)


def _labelled(features: Features, truth: pl.DataFrame, errors: Array, is_right: Array) -> Examples:
    labels = np.column_stack([errors[:, None] <= WITHIN_KM, is_right])
    features = features | {"is_curated": truth["is_curated"].to_numpy()}
    return Examples.of(
        features, labels, truth["weight"].to_numpy(), folds=truth["classifier_fold"].to_numpy()
    )
