"""The steps of `best`, in order: score, refine, decide."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from placer.contract import Engine
from placer.core.parallel import ordered_map, slices
from placer.core.tally import Tally
from placer.evidence.contract import Evidence, Resources
from placer.evidence.footprints import NO_INDEX, IndexFootprints
from placer.methods.contract import Explanation, Library
from placer.ranking.decide import choose, decide
from placer.ranking.explaining import explanation
from placer.ranking.library.outcome import Outcome
from placer.ranking.library.survey import Survey
from placer.ranking.ranked import Ranked
from placer.ranking.scoring import Scorer
from placer.schemas import ANSWERS, spread

_PHOTOS_A_THREAD = 200, 4500  # The fewest that repay a thread. More cost memory, and gain little.
_BLIND_CHANCE = 0.04  # With less chance of being within 100 km, an index has told nothing.


class BestEstimator:
    """`best`, ready to answer."""

    def __init__(
        self,
        kinds: Iterable[type[Evidence]],
        resources: Resources,
        engine: Engine | None,
        min_chance: float,
    ) -> None:
        self._resources, self._min_chance = resources, min_chance
        self._scorer, self._index = Scorer(kinds, resources), IndexFootprints(engine)

    def place(self, photos: pl.DataFrame, top: int = 0) -> pl.DataFrame:
        """ANSWERS for PHOTOS, each by itself, with up to `top` alternatives."""
        if photos.is_empty():
            return ANSWERS.to_frame()
        distinct, number = self._scorer.distinct(photos)
        answers = ordered_map(lambda part: self._decide(self._score(part), top), _parts(distinct))
        found = pl.concat(answers)
        return found[number] if distinct.height < photos.height else found

    def place_library(
        self, library: Library, top: int = 0, tally: Tally | None = None
    ) -> pl.DataFrame:
        """Gives ANSWERS for a library's photos, row for row, letting them place each other.

        A photo that has a position gets a row of nulls. Notes on the library go into `tally`.
        """
        is_asked, gazetteer = library.photos["lat"].is_null(), self._resources.gazetteer
        if not is_asked.any():
            return ANSWERS.to_frame().clear(len(is_asked))
        survey, outcome = self._placed(library)
        if tally:
            tally.notes += survey.notes()
        return spread(outcome.amended(self._decide(outcome.ranked, top), gazetteer), is_asked)

    def explain(self, photo: pl.DataFrame) -> Explanation:
        """Titled tables that show how one photo is placed."""
        ranked = self._score(photo)
        return self._explanation(photo, ranked, self._decide(ranked, 0))

    def explain_in_library(self, library: Library, row: int) -> Explanation:
        """Gives titled tables that show how the photo in one `row`, with no position, is placed."""
        is_asked = library.photos["lat"].is_null()
        survey, outcome = self._placed(library)
        number = int(is_asked[:row].sum())
        answer = outcome.amended(self._decide(outcome.ranked, 0), self._resources.gazetteer)[number]
        ranked = outcome.ranked.take(np.array([number]))
        return self._explanation(survey.table[row], ranked, answer) | survey.explain(row)

    def score(self, photos: pl.DataFrame) -> Ranked:
        """The candidates of one or more photos, each scored by itself."""
        distinct, number = self._scorer.distinct(photos)
        return Ranked.joined(list(ordered_map(self._score, _parts(distinct)))).take(number)

    def _score(self, photos: pl.DataFrame) -> Ranked:
        """Scores the candidates of one batch of photos.

        A photo about which a narrow index tells nothing is scored again without the index.
        """
        ranked = self._scorer.score(photos, self._index)
        if not self._index.is_narrow:
            return ranked
        # A narrow index would put every photo that it knows nothing of in its own few places.
        choice = choose(ranked, self._min_chance)
        blind = np.flatnonzero(~choice.is_placed & (choice.chance(100) < _BLIND_CHANCE))
        if not len(blind):
            return ranked
        return ranked.with_rows(blind, self._scorer.score(photos[blind], NO_INDEX))

    def _placed(self, library: Library) -> tuple[Survey, Outcome]:
        """Places a library. One that has changed only in its decisions is not surveyed again."""
        resources, hashes = self._resources, library.photos.hash_rows().to_numpy().tobytes()
        key = self, hashes, id(library.fixes), library.stated, library.inputs
        if (kept := library.memo.get(key)) is None:
            survey = Survey.of(library, self.score, resources.gazetteer, resources.home)
            library.memo.clear()
            library.memo[key] = kept = survey, library.fixes  # Holding the fixes keeps their id.
        return kept[0], Outcome.of(kept[0], library.decided, resources.networks["library"])

    def _decide(self, ranked: Ranked, top: int) -> pl.DataFrame:
        """Gives ANSWERS for scored candidates, with up to `top` alternatives."""
        return decide(ranked, self._resources.gazetteer, self._min_chance, top)

    def _explanation(
        self, photo: pl.DataFrame, ranked: Ranked, answer: pl.DataFrame
    ) -> Explanation:
        """Gathers one photo's findings again, and gives the tables that explain its `answer`."""
        findings = self._scorer.gather(photo, self._index).findings
        return explanation(findings, ranked, answer, self._resources.gazetteer)


def last_survey(library: Library) -> Survey | None:
    """Gives what `best` last found out about this library, if it has placed any of its photos."""
    return next((survey for survey, _ in library.memo.values()), None)


def _parts(photos: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Cuts `photos` into batches of a size that suits one thread."""
    return slices(photos, *_PHOTOS_A_THREAD)
