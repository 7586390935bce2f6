"""Each photo's strongest clues, judged, as arrays by photo and slot."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from placer.core.arrays import best_first, padded, ranks, sigmoid, top_rows
from placer.core.store import Array, Rows, spans
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.methods.best.clues import CLUE_KM, Clues, find_namesakes
from placer.methods.best.footprints import TrainingPhotos
from placer.methods.best.mentions import Mentions, find_mentions
from placer.methods.best.phrases import Source, plain_phrases
from placer.methods.best.ranker import Network

TOWNS, AREAS, USAGES = 8, 6, 10  # Slots for each photo.


@dataclass(frozen=True)
class Slots:
    """An empty slot has mention -1 and no chance."""

    mention: Rows
    target: Rows
    chances: Array  # By CLUE_KM and then "right", photo and slot.
    alone: Array  # "Right" again: a namesake's without the index, a usage's unless it is an echo.

    @property
    def right(self) -> Array:
        return np.asarray(self.chances[-1])


def judge(clues: Clues, network: Network) -> Array:
    """For each clue, its chances."""
    if not len(clues.mention):
        return np.empty((0, len(CLUE_KM) + 1), np.float32)
    return sigmoid(network.logits(clues.features | clues.of_index, (len(clues.mention),)))


def towns_and_areas(
    mentions: Mentions, clues: Clues, network: Network, gazetteer: Gazetteer
) -> tuple[Slots, Slots]:
    """A narrow index can talk the judge out of a plain name, so it also judges without one."""
    chances = judge(clues, network)
    plain = judge(replace(clues, of_index={}), network) if clues.of_index else chances
    is_town = gazetteer.places["kind"][clues.target] <= Kind.LANDMARK
    as_town = np.bincount(clues.mention, chances[:, -1] * is_town, len(mentions.query))
    kept = _not_outdone(mentions, as_town.clip(max=1))[clues.mention]
    chances, alone = chances * kept[:, None], plain[:, -1] * kept
    return (
        _strongest(mentions, clues, chances, alone, is_town, TOWNS),
        _strongest(mentions, clues, chances, alone, ~is_town, AREAS),
    )


def _not_outdone(mentions: Mentions, as_town: Array) -> Array:
    """For each mention, what is left of it. An album's town gives way to one in an earlier text.

    So "Tokyo 2018/Kyoto" is in Kyoto: a photo's texts come in order, the most specific first.
    """
    # With twice the query added, one running maximum serves all queries.
    lift, as_town = 2 * mentions.query, as_town.round(4)
    most = np.append(0, np.maximum.accumulate(lift + as_town))
    earlier = (most[mentions.phrase.searchsorted(mentions.phrase)] - lift).clip(0).round(4)
    outdone = np.sqrt(earlier * as_town) * (earlier > 0.6) * (mentions.source == Source.ALBUM)
    return np.asarray(1 - outdone, np.float32)


def usages(mentions: Mentions, clues: Clues, network: Network) -> Slots:
    """The runs in "place de la" are one clue, so only a token's best usage counts by itself."""
    chances = judge(clues, network)
    starts, ends = mentions.start[clues.mention], mentions.end[clues.mention]
    tokens, clue = spans(starts, ends), np.arange(len(starts)).repeat(ends - starts)
    order = best_first(tokens, chances.sum(axis=1)[clue])
    leads = clue[order[ranks(tokens[order]) == 0]]
    alone = np.zeros(len(starts), np.float32)
    alone[leads] = chances[leads, -1]
    return _strongest(mentions, clues, chances, alone, np.ones(len(starts)), USAGES)


def _strongest(
    mentions: Mentions, clues: Clues, chances: Array, alone: Array, among: Array, width: int
) -> Slots:
    rows = np.flatnonzero(among)
    strength = chances[rows].sum(axis=1) + 3 * alone[rows]
    top = top_rows(mentions.query[clues.mention[rows]], strength, mentions.query_count, width)
    top = padded(rows, top, -1)
    return Slots(
        padded(clues.mention, top, -1),
        padded(clues.target, top),
        np.ascontiguousarray(np.moveaxis(padded(chances, top), -1, 0)),
        padded(alone, top),
    )


def named_in(texts: pl.Series, source: Source, gazetteer: Gazetteer) -> tuple[Mentions, Clues]:
    """The namesakes in each text, by the gazetteer alone."""
    no_index = TrainingPhotos(None)
    mentions = find_mentions(plain_phrases(texts, source), len(texts), gazetteer, no_index)
    return mentions, find_namesakes(mentions, gazetteer, no_index)
