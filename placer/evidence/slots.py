"""A mention's possible meanings: classified one by one, then the best of each photo in slots."""

from dataclasses import dataclass

import numpy as np

from placer.core.arrays import first_axis_innermost, log1p, log_chance, padded, sigmoid, top_rows
from placer.core.features import Features
from placer.core.network import Network
from placer.core.store import Array, Rows
from placer.evidence.contract import Assessment, Role, Support
from placer.evidence.mentions.finding import Mentions
from placer.text.phrases import Field

# A classifier gives the chance that the photo is within each of these of a meaning's position,
# and then the chance that the meaning is right.
WITHIN_KM = (1, 10, 100, 1000)

_SUREST = 0.995  # It keeps the log odds of a chance of 1 finite.


@dataclass(frozen=True)
class Meanings:
    """One row for each position that each mention may stand for."""

    mention: Rows
    target: Rows  # A row of the gazetteer's places, or of the footprints' spots.
    features: Features

    def chances(self, classifier: Network) -> Array:
        """By meaning: the chance of each of WITHIN_KM, then that of the meaning being right."""
        if not len(self.mention):
            return np.empty((0, len(WITHIN_KM) + 1), np.float32)
        return sigmoid(classifier.logits(self.features, (len(self.mention),)))


@dataclass(frozen=True)
class Slots:
    """Each photo's likeliest meanings, by photo and slot. An empty slot has mention -1."""

    mentions: Mentions
    mention: Rows
    target: Rows
    chances: Array  # The first axis is the last of `Meanings.chances`.
    alone: Array  # The chance of being right, or 0 where another meaning says the same.

    @property
    def right(self) -> Array:
        """The chance that each meaning is right."""
        return np.asarray(self.chances[-1])

    def assessment(
        self, features: Features, strength: Array, role: Role, place: Rows | int = -1
    ) -> Assessment:
        """Builds an `Assessment` from `features` and each slot's support for each candidate.

        `strength` runs by photo, slot and candidate. The strongest support from a tag or an album
        counts as `familiar`, which spares the candidate that much calibration.
        """
        mentions = self.mentions
        is_nested = padded(mentions.features["inside_name"], self.mention)
        is_label = (mentions.field == Field.TAG) | (mentions.field == Field.ALBUM)
        return Assessment(
            features,
            Support(strength, mentions.labels, self.mention, role, is_nested, place),
            familiar=(strength * padded(is_label, self.mention)[..., None]).max(axis=1),
        )


def strongest(
    mentions: Mentions,
    meanings: Meanings,
    chances: Array,
    among: Array,
    width: int,
    is_repeat: Array | bool = False,
) -> Slots:
    """Puts each photo's `width` likeliest meanings into slots, of those that `among` marks.

    The arrays have a row for each meaning. `is_repeat` marks those that only repeat another.
    """
    rows, alone = np.flatnonzero(among), np.where(is_repeat, 0, chances[:, -1])
    strength = chances[rows].sum(axis=1) + 3 * alone[rows]
    top = top_rows(mentions.photo[meanings.mention[rows]], strength, mentions.photo_count, width)
    top = first_axis_innermost(padded(rows, top, -1))
    return Slots(
        mentions,
        padded(meanings.mention, top, -1),
        padded(meanings.target, top),
        np.ascontiguousarray(padded(chances, top).T).swapaxes(1, 2),
        padded(alone, top),
    )


def pooled(name: str, backing: Array) -> Features:
    """Reduces `backing`, by photo, slot and candidate, to three features by photo and candidate.

    `name` is the maximum over the slots, `name_log` is that as log odds, and `name_more` is the
    sum of the other slots on a log scale.
    """
    most = backing.max(axis=1)
    return {
        name: most,
        f"{name}_log": log_chance(most) - log1p(-_SUREST * most.clip(0, 1)),
        f"{name}_more": log_chance(backing.sum(axis=1) - most),
    }
