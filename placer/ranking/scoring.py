"""The first step of `best`: gather evidence, choose candidates, and score them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import distinct_rows
from placer.core.features import Features
from placer.core.store import Rows
from placer.evidence.contract import Assessment, Candidates, Evidence, Findings, Resources
from placer.evidence.footprints import IndexFootprints
from placer.evidence.mentions.finding import Mentions, find_mentions
from placer.gazetteer import Gazetteer
from placer.ranking.calibration import calibrated
from placer.ranking.candidates import choose_candidates
from placer.ranking.ranked import Ranked, reasons_of
from placer.text.phrases import TEXT_COLUMNS, photo_phrases
from placer.text.senses import Senses


@dataclass(frozen=True)
class Gathered:
    """All the evidence on a batch of photos, and what it says about their candidates."""

    mentions: Mentions
    findings: list[Findings]
    candidates: Candidates
    assessments: list[Assessment]

    @property
    def features(self) -> Features:
        """The inputs of the ranking network."""
        return {name: values for each in self.assessments for name, values in each.features.items()}


class Scorer:
    """Opens the kinds of evidence once, and scores any batch of photos."""

    def __init__(self, kinds: Iterable[type[Evidence]], resources: Resources) -> None:
        self._resources, self._evidence = resources, [kind(resources) for kind in kinds]
        read = (name for kind in self._evidence for name in kind.columns)
        self._columns = list(dict.fromkeys([*TEXT_COLUMNS, "people", *read]))

    def distinct(self, photos: pl.DataFrame) -> tuple[pl.DataFrame, Rows]:
        """Drops the photos that repeat another in all the columns that evidence reads.

        It gives the remaining photos in order, and for each of `photos` its row among them.
        """
        if photos.height < 2:
            return photos, np.arange(photos.height)
        photos = photos[self._columns]
        hashes = photos.hash_rows().to_numpy()
        firsts, number = distinct_rows(hashes)
        is_first = np.bincount(firsts, minlength=photos.height) > 0
        return photos.filter(is_first), (is_first.cumsum() - 1)[firsts[number]]

    def gather(self, photos: pl.DataFrame, index: IndexFootprints, silent: bool = True) -> Gathered:
        """Asks every kind of evidence for its findings, their proposals and their assessments.

        Fitting keeps the `silent` findings too, so that its batches have the same features.
        """
        gazetteer = self._resources.gazetteer
        mentions = photo_mentions(photos, gazetteer, index, self._resources.senses)
        findings = [each for kind in self._evidence for each in kind.find(photos, mentions)]
        findings = [each for each in findings if silent or not each.is_silent()]
        proposals = [each for found in findings for each in found.proposals()]
        candidates = choose_candidates(proposals, photos.height, gazetteer)
        assessments = [found.assess(candidates) for found in findings]
        return Gathered(mentions, findings, candidates, assessments)

    def score(self, photos: pl.DataFrame, index: IndexFootprints) -> Ranked:
        """Each photo's candidates, with their scores, chances and reasons."""
        gathered, networks = self.gather(photos, index, silent=False), self._resources.networks
        candidates, features = gathered.candidates, gathered.features
        outputs = networks["candidates"].logits(features, candidates.valid.shape, candidates.valid)
        return Ranked(
            candidates.lat,
            candidates.lon,
            np.where(candidates.valid, outputs[..., -1], -np.inf),
            calibrated(outputs[..., :-1], features, gathered.assessments, networks["calibration"]),
            np.bincount(gathered.mentions.photo, minlength=photos.height),
            reasons_of([each.support for each in gathered.assessments if each.support]),
        )


def photo_mentions(
    photos: pl.DataFrame, gazetteer: Gazetteer, index: IndexFootprints, senses: Senses
) -> Mentions:
    """The mentions in all the text of these PHOTOS."""
    phrases = photo_phrases(photos)
    return find_mentions(phrases, photos.height, gazetteer, index, senses, photos["people"])
