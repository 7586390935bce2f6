"""Fits the four networks in turn: each takes what the earlier ones give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.parallel import ordered_map
from placer.core.store import Array
from placer.errors import PlacerError
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import AREAS, Kind
from placer.methods.best.clues import CLUE_KM, find_namesakes, find_usages
from placer.methods.best.features import assess
from placer.methods.best.footprints import TrainingPhotos
from placer.methods.best.placing import BestPlacer, photo_mentions
from placer.methods.best.posts import post_clues
from placer.methods.best.ranker import ERRORS_KM, Layer, Network, Ranker
from tools.fit_ranker.calibration import Check, fit_caution
from tools.fit_ranker.situations import Situation
from tools.fit_ranker.training import Examples, Recipe, cross_entropy, train

NAMESAKES = Recipe(
    (48, 24), len(CLUE_KM) + 1, 6000, 768, members=2, decay=0.08, dropout=0.1, noise=0.15
)
USAGES = Recipe((32, 16), len(CLUE_KM) + 1, steps=4000, batch=768, decay=0.05, noise=0.1)
PRESENCE = Recipe((12,), 1, steps=1200, batch=512, decay=1.0, dropout=0.2)
CANDIDATES = Recipe(
    (64, 48, 32), len(ERRORS_KM) + 1, 5000, 256, members=2, dropout=0.1, noise=0.1, has_rivals=True
)

_AT_ONCE = 1000
# What an error below each distance is worth, when candidates are compared.
_WORTH = {0.1: 0.2, 0.3: 0.3, 1: 2.2, 10: 1.2, 100: 1.4, 1000: 1.2}
_GAINS = np.array([_WORTH.get(km, 0.3) for km in ERRORS_KM], np.float32)
_PRESENCE_HOURS = 24
# Without posts to learn from, a post is taken for a title, and doubted.
_PLAIN_PRESENCE = Network(
    {"as_title": (-9, 9, 1)}, [[Layer(np.array([[0.5]], "f4"), np.array([-2], "f4"))]]
)
_UNFITTED = Network({}, [])
# The quarters of the authors of posts that each member never meets. The first two members make the
# ranker. The others are there so that every author is a stranger to a pair like it.
_HIDDEN = (0, 2), (1, 3), (0, 1), (2, 3)


class Fit:
    """All that needs no posts is fitted or worked out once, and serves every refit."""

    def __init__(
        self,
        situations: Sequence[Situation],
        gazetteer: Gazetteer,
        rng: np.random.Generator,
        effort: float,
    ) -> None:
        self._gazetteer, self._rng, self._effort = gazetteer, rng, effort
        found = ordered_map(lambda each: list(clue_examples(each, gazetteer)), situations)
        jobs = zip(
            zip(*chain.from_iterable(found), strict=True),
            (NAMESAKES, USAGES),
            rng.spawn(2),
            strict=True,
        )
        namesakes, usages = ordered_map(
            lambda job: train(job[0], job[1].scaled(effort), cross_entropy, job[2]), jobs
        )
        self._judges = Ranker(namesakes, usages, _PLAIN_PRESENCE, _UNFITTED, _UNFITTED)
        self._examples = self._candidate_examples(
            [s for s in situations if s.posts.is_empty()], self._judges
        )
        self._with_posts = [each for each in situations if each.posts.height]

    def ranker(self, of_authors: Sequence[Situation]) -> Ranker:
        """`of_authors` are the situations with real posts, the fullest first."""
        ranker = self._judges
        if of_authors:
            ranker = fit_presence(ranker, of_authors[0], self._gazetteer, self._rng)
        with_posts = self._candidate_examples([*of_authors, *self._with_posts], ranker)
        recipe = CANDIDATES.scaled(self._effort)
        hidden = _HIDDEN if of_authors else ()
        network = train(self._examples + with_posts, recipe, ranking_loss, self._rng, hidden)
        if of_authors:
            checks = self._checks(ranker, network, of_authors[0])
            ranker = replace(ranker, caution=fit_caution(list(checks)))
        return replace(ranker, candidates=replace(network, members=network.members[:2]))

    def _checks(self, ranker: Ranker, network: Network, situation: Situation) -> Iterator[Check]:
        """Each quarter of the authors, placed by networks that never met them."""
        for quarter in situation.photos["quarter"].unique().sort():
            is_held = pl.col("quarter") == quarter
            unaware = fit_presence(ranker, situation.where(~is_held), self._gazetteer, self._rng)
            pair = list(compress(network.members, (quarter in each for each in _HIDDEN)))
            for examples in self._candidate_examples([situation.where(is_held)], unaware):
                yield Check.of(replace(network, members=pair), examples)

    def _candidate_examples(
        self, situations: Sequence[Situation], ranker: Ranker
    ) -> list[Examples]:
        found = ordered_map(
            lambda each: list(candidate_examples(each, ranker, self._gazetteer)), situations
        )
        return list(chain.from_iterable(found))


def fit_presence(
    ranker: Ranker, situation: Situation, gazetteer: Gazetteer, rng: np.random.Generator
) -> Ranker:
    """A post was made at a place if its author's photo nearest in time was taken there."""
    offset = pl.duration(minutes=pl.col("utc_offset_minutes").fill_null(0))
    truth = situation.photos.select(
        "user", seen=pl.col("taken") - offset, true_lat="lat", true_lon="lon"
    ).drop_nulls()
    posts = (
        situation.posts.drop_nulls("time")
        .sort("time", maintain_order=True)
        .join_asof(
            truth.sort("seen", maintain_order=True),
            left_on="time",
            right_on="seen",
            by="user",
            strategy="nearest",
            check_sortedness=False,
        )
    )
    hours = (pl.col("time") - pl.col("seen")).abs().dt.total_minutes() / 60
    posts = posts.with_columns(weight=(-hours / _PRESENCE_HOURS).exp()).filter(
        pl.col("weight") > 0.01
    )
    posts = posts.with_columns(pl.col("weight") / pl.col("weight").sum().over("user").sqrt())
    parts = []
    for found, features in post_clues(posts["text"], gazetteer, ranker.namesakes):
        of = posts[found["post"]]
        errors = haversine_km(found["lat"], found["lon"], of["true_lat"], of["true_lon"])
        is_there = errors < 60 + 2 * found["spread_km"].to_numpy()
        parts.append(Examples.of(features, is_there[:, None], of["weight"].to_numpy()))
    if not any(len(part.weights) for part in parts):
        raise PlacerError("too few posts name a place within days of a photo: leave out --posts")
    return replace(ranker, presence=train(parts, PRESENCE, cross_entropy, rng))


def clue_examples(
    situation: Situation, gazetteer: Gazetteer
) -> Iterator[tuple[Examples, Examples]]:
    training, places = TrainingPhotos(situation.engine), gazetteer.places
    for photos, weights in _batches(situation, situation.photos):
        lat, lon = photos["lat"].to_numpy(), photos["lon"].to_numpy()
        mentions = photo_mentions(photos, gazetteer, training)

        named = find_namesakes(mentions, gazetteer, training)
        query, place = mentions.query[named.mention], named.target
        errors = haversine_km(lat[query], lon[query], places["lat"][place], places["lon"][place])
        town = gazetteer.nearest_towns(lat, lon)[query]
        is_right = np.any([places[level][town] == place for level in AREAS], axis=0)
        is_right |= (places["kind"][place] <= Kind.LANDMARK) & (
            errors < 20 + 2 * places["extent_km"][place]
        )
        namesakes = Examples.of(
            named.features | named.of_index | {"is_curated": _is_curated(photos)[query]},
            _clue_labels(errors, is_right),
            weights[query],
        )

        used = find_usages(mentions, gazetteer, training)
        query, spots = mentions.query[used.mention], mentions.footprints.spots[used.target]
        errors = haversine_km(lat[query], lon[query], spots["lat"], spots["lon"])
        if len(query):
            yield (
                namesakes,
                Examples.of(
                    used.features | {"is_curated": _is_curated(photos)[query]},
                    _clue_labels(errors, errors < 30),
                    weights[query],
                ),
            )
        else:
            yield namesakes, replace(namesakes, weights=weights[:0])


def candidate_examples(
    situation: Situation, ranker: Ranker, gazetteer: Gazetteer
) -> Iterator[Examples]:
    placer = BestPlacer(gazetteer, ranker, situation.engine, situation.posts)
    for photos, weights in _batches(situation, placer.with_homes(situation.photos)):
        case = placer.case(photos)
        candidates = placer.proposer.candidates(case)
        features = assess(case, candidates, gazetteer, placer.training).features
        features["is_curated"] = _is_curated(photos)[:, None]
        truth = (photos[axis].to_numpy()[:, None] for axis in ("lat", "lon"))
        errors = haversine_km(candidates.lat, candidates.lon, *truth)
        examples = Examples.of(features, errors[..., None] <= ERRORS_KM, weights, candidates.valid)
        if "quarter" in photos:
            examples = replace(examples, groups=photos["quarter"].to_numpy().astype(int))
        yield examples


def ranking_loss(logits: Array, labels: Array, valid: Array) -> Array:
    """The score is to put the nearest candidate first, and its chances are to be true."""
    scores = np.where(valid, logits[..., -1], -np.inf)
    picks = np.exp(scores - scores.max(axis=1, keepdims=True))
    picks /= picks.sum(axis=1, keepdims=True)
    gains = labels @ _GAINS * valid
    targets = (
        gains**2
        / np.maximum((gains**2).sum(axis=1, keepdims=True), 1e-6)
        * gains.max(axis=1, keepdims=True)
        / 3.5
    )
    listwise = picks * targets.sum(axis=1, keepdims=True) - targets
    regret = picks * ((picks * gains).sum(axis=1, keepdims=True) - gains)
    # The chances matter most for the candidate that will be chosen.
    chances = cross_entropy(logits[..., :-1], labels, valid) * (picks + 0.05)[..., None]
    return np.concatenate([chances, (listwise + regret)[..., None]], axis=-1)


def _is_curated(photos: pl.DataFrame) -> Array:
    flags = photos.get_column("is_curated", default=pl.repeat(False, photos.height, eager=True))
    return flags.fill_null(False).to_numpy()


def _clue_labels(errors_km: Array, is_right: Array) -> Array:
    return np.column_stack([errors_km[:, None] <= CLUE_KM, is_right])


def _batches(situation: Situation, photos: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, Array]]:
    weights = situation.weights
    for first in range(0, photos.height, _AT_ONCE):
        yield photos.slice(first, _AT_ONCE), weights[first : first + _AT_ONCE]
