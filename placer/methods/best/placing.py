"""The steps of `best`, in order."""

from copy import copy
from functools import cached_property, partial
from typing import Self

import polars as pl

from placer.core.engine import Engine
from placer.core.parallel import ordered_map, slices
from placer.gazetteer import Gazetteer
from placer.methods.best import evidence
from placer.methods.best.answers import Verdict, answers
from placer.methods.best.candidates import Case, Proposer
from placer.methods.best.caution import with_caution
from placer.methods.best.clues import find_namesakes, find_usages
from placer.methods.best.explaining import explanation
from placer.methods.best.features import assess
from placer.methods.best.footprints import TrainingPhotos
from placer.methods.best.mentions import Mentions, find_mentions
from placer.methods.best.method import Best
from placer.methods.best.phrases import photo_phrases
from placer.methods.best.ranker import Ranker
from placer.methods.best.whereabouts import Whereabouts, home_trail
from placer.methods.contract import Explanation
from placer.methods.homes import stated_homes
from placer.methods.library.people import with_known_people
from placer.methods.library.placing import revised
from placer.schemas import ANSWERS, spread, with_rows

PHOTOS_AT_ONCE = 2500
_FEWEST_A_THREAD = 200
_BLIND_CHANCE = 0.1


class BestPlacer:
    def __init__(
        self,
        gazetteer: Gazetteer,
        ranker: Ranker,
        engine: Engine | None,
        posts: pl.DataFrame,
        home: str | None = None,
        min_chance: float = Best.min_chance,
    ) -> None:
        self.gazetteer, self.ranker, self.training = gazetteer, ranker, TrainingPhotos(engine)
        self.proposer = Proposer(gazetteer, self.training)
        self._whereabouts = Whereabouts(posts, gazetteer, ranker) if posts.height else None
        self._posts, self._home, self._min_chance = posts, home, min_chance

    def place(self, photos: pl.DataFrame, top: int = 0) -> pl.DataFrame:
        batches = slices(self.with_homes(photos), _FEWEST_A_THREAD, PHOTOS_AT_ONCE)
        return pl.concat(
            [ANSWERS.to_frame(), *ordered_map(partial(self._answers, top=top), batches)]
        )

    def explain(self, photo: pl.DataFrame) -> Explanation:
        return explanation(self.verdict(self.with_homes(photo)), self.place(photo), self.gazetteer)

    def place_library(self, photos: pl.DataFrame, top: int = 0) -> pl.DataFrame:
        photos, is_asked = with_known_people(photos), photos["lat"].is_null()
        first = spread(self.place(photos.filter(is_asked), top), is_asked)
        return revised(photos, first, self.gazetteer, self._min_chance)

    def explain_in_library(self, photos: pl.DataFrame, row: int) -> Explanation:
        reason = pl.format("{} ({})", *(pl.element().struct.field(n) for n in ("term", "source")))
        evidence = pl.col("evidence").list.eval(reason).list.join(", ")
        answer = self.place_library(photos)[row]
        return self.explain(with_known_people(photos)[row]) | {
            "With library evidence": answer.select(
                "status", "lat", "lon", "place", "radius_km", evidence
            )
        }

    def _answers(self, photos: pl.DataFrame, top: int) -> pl.DataFrame:
        found = answers(self.verdict(photos), self.gazetteer, self._min_chance, top)
        is_blind = (found["status"] == "unknown") & (found["p_100km"] < _BLIND_CHANCE)
        if not (self.training.is_narrow and is_blind.any()):
            return found
        # A narrow index would put every photo that it knows nothing of in its own few places.
        rows = is_blind.arg_true()
        return with_rows(found, rows, self._without_index._answers(photos[rows], top))

    @cached_property
    def _without_index(self) -> Self:
        plain = copy(self)
        plain.training = TrainingPhotos(None)
        plain.proposer = Proposer(self.gazetteer, plain.training)
        return plain

    def with_homes(self, photos: pl.DataFrame) -> pl.DataFrame:
        homes = stated_homes(photos, self._posts, self._home)
        return photos.with_columns(home=pl.when(~pl.col("is_screenshot")).then(homes))

    def verdict(self, photos: pl.DataFrame) -> Verdict:
        case = self.case(photos)
        candidates = self.proposer.candidates(case)
        assessment = assess(case, candidates, self.gazetteer, self.training)
        logits = self.ranker.candidates.logits(
            assessment.features, candidates.valid.shape, candidates.valid
        )
        verdict = Verdict(case, candidates, assessment.support, logits)
        return with_caution(verdict, assessment.features, self.ranker.caution)

    def case(self, photos: pl.DataFrame) -> Case:
        gazetteer, ranker = self.gazetteer, self.ranker
        mentions = photo_mentions(photos, gazetteer, self.training)
        namesakes = find_namesakes(mentions, gazetteer, self.training)
        towns, areas = evidence.towns_and_areas(mentions, namesakes, ranker.namesakes, gazetteer)
        used = find_usages(mentions, gazetteer, self.training)
        usages = evidence.usages(mentions, used, ranker.usages)
        trails, day_phases = self._whereabouts.around(photos) if self._whereabouts else ({}, {})
        if photos["home"].is_not_null().any():
            trails["home"] = home_trail(photos["home"], gazetteer, ranker)
        return Case(mentions, towns, areas, usages, trails, day_phases)


def photo_mentions(
    photos: pl.DataFrame, gazetteer: Gazetteer, training: TrainingPhotos
) -> Mentions:
    return find_mentions(
        photo_phrases(photos), photos.height, gazetteer, training, photos["people"]
    )
