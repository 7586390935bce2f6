"""Each photo's strongest clues, judged, as arrays by photo and slot."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.methods.best.arrays import padded, sigmoid, top_rows
from placer.methods.best.clues import CLUE_KM, Clues, find_namesakes
from placer.methods.best.footprints import TrainingPhotos
from placer.methods.best.mentions import Mentions, find_mentions
from placer.methods.best.phrases import Source, plain_phrases
from placer.methods.best.ranker import Network
from placer.store import Array, Rows

TOWNS, AREAS, USAGES = 10, 8, 16  # Slots for each photo.


@dataclass(frozen=True)
class Slots:
    """An empty slot has mention -1 and no chance."""

    mention: Rows
    target: Rows
    chances: Array  # By CLUE_KM and then "right", photo and slot.

    @property
    def right(self) -> Array:
        return np.asarray(self.chances[-1])


def judge(clues: Clues, network: Network) -> Array:
    """For each clue, its chances."""
    if not len(clues.mention):
        return np.empty((0, len(CLUE_KM) + 1), np.float32)
    return sigmoid(network.logits(clues.features, (len(clues.mention),)))


def strongest(mentions: Mentions, clues: Clues, chances: Array, among: Array, width: int) -> Slots:
    rows = np.flatnonzero(among)
    top = top_rows(
        mentions.query[clues.mention[rows]], chances[rows].sum(axis=1), mentions.query_count, width
    )
    top = padded(rows, top, -1)
    return Slots(
        padded(clues.mention, top, -1),
        padded(clues.target, top),
        np.ascontiguousarray(np.moveaxis(padded(chances, top), -1, 0)),
    )


def towns_and_areas(
    mentions: Mentions, clues: Clues, network: Network, gazetteer: Gazetteer
) -> tuple[Slots, Slots]:
    chances = judge(clues, network)
    is_town = gazetteer.places["kind"][clues.target] <= Kind.LANDMARK
    return (
        strongest(mentions, clues, chances, is_town, TOWNS),
        strongest(mentions, clues, chances, ~is_town, AREAS),
    )


def named_in(texts: pl.Series, source: Source, gazetteer: Gazetteer) -> tuple[Mentions, Clues]:
    """The namesakes in each text, by the gazetteer alone."""
    no_index = TrainingPhotos(None)
    mentions = find_mentions(plain_phrases(texts, source), len(texts), gazetteer, no_index)
    return mentions, find_namesakes(mentions, gazetteer, no_index)
