"""What speaks for each slot's position being the photo's. Arrays run by photo, then slot."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from placer.core.arrays import Features, closeness, squared_km
from placer.core.store import Array, Rows
from placer.methods.library.witnesses import (
    ALBUM,
    ALBUM_HOURS,
    EACH_WAY,
    OWN,
    REAL,
    WORDED,
    Library,
)
from placer.schemas import CHANCE_KM

NEAR_HOURS = 72

_DECAY_HOURS = (1, 12, 100)
_NO_TIME_HOURS = 1e6


@dataclass(frozen=True)
class Panel:
    """Some photos, each with its slots."""

    slots: Rows
    points: Array
    valid: Array  # Whether the slot may be the answer.
    gap_hours: Array
    in_album: Array  # Whether it shares an album of one outing.
    features: Features

    @classmethod
    def of(cls, library: Library, rows: Rows) -> Self:
        slots = library.slots[rows]
        present, points = slots >= 0, library.points[:, slots]
        squares = squared_km(points[..., None], points[:, :, None])
        gap = np.abs(library["hours"][slots] - library["hours"][rows, None])
        gap = np.maximum(gap, 8 * ~(library["has_hour"][slots] & library["has_hour"][rows, None]))
        gap = np.where(present & ~np.isnan(gap), gap, _NO_TIME_HOURS)
        is_outing = library["has_album"][rows] & ~(library["album_hours"][rows] > ALBUM_HOURS)
        in_album = (library["album"][slots] == library["album"][rows, None]) & is_outing[:, None]
        # Far-off photos may sharpen what a photo's own words say, but never overrule it. Their
        # words cannot: the same word twice may be the same mistake twice.
        agrees = squares[:, 0] <= library["radius_km"][rows, None] ** 2
        sharpens = agrees & (library["is_real"][slots] | in_album)
        valid = present & ((gap <= NEAR_HOURS) | sharpens | ~library["is_placed"][rows, None])
        valid[:, OWN] = True
        return cls(slots, points, valid, gap, in_album, _features(library, rows, squares, gap))


def _features(library: Library, rows: Rows, squares: Array, gap: Array) -> Features:
    slots = library.slots[rows]
    chances = library.chances[slots] * (slots >= 0)[..., None]
    sketches = library.sketches[slots]
    likeness = ((sketches == sketches[:, OWN]) & (sketches > 0)).mean(axis=2) * (slots >= 0)
    is_other = np.arange(slots.shape[1]) >= OWN.stop
    weights = library.album_weights[rows]
    features = {
        "is_own": ~is_other,
        "is_real": library["is_real"][slots],
        "gap": np.log(gap + 0.05) * is_other,
        "likeness": likeness * is_other,
        "has_words": sketches[:, OWN, 0] > 0,
        "from_own": np.log1p(squares[:, 0]),
        "album_days": np.log1p(weights.sum(axis=1, keepdims=True)),
        "album_located": library["album_located"][rows, None],
        "album_span": np.log1p(
            np.nan_to_num(library["album_hours"][rows, None], nan=_NO_TIME_HOURS)
        ),
    }
    for side, slot in (("before", REAL.start + EACH_WAY - 1), ("after", REAL.start + EACH_WAY)):
        features[f"gap_{side}"] = np.log(gap[:, slot, None] + 0.05)
        features[f"from_{side}"] = np.log1p(squares[:, slot]) * (slots[:, slot, None] >= 0)
    decays = {f"{hours}h": 1 / (1 + gap / hours) for hours in _DECAY_HOURS} | {"alike": likeness}
    for scale, km in enumerate(CHANCE_KM):
        near = closeness(squares, km)
        backing = near * chances[:, :, scale, None]  # By photo, witness, then candidate.
        share = (near[:, ALBUM] * weights[:, :-1, None]).sum(axis=1)
        features |= {
            f"chance_{km}km": chances[..., scale],
            f"own_chance_{km}km": chances[:, OWN, scale],
            f"own_{km}km": backing[:, 0],
            f"album_{km}km": share / (weights.sum(axis=1, keepdims=True) + 1),
        }
        for kind, part in (("real", REAL), ("worded", WORDED)):
            for name, decay in decays.items():
                heard = decay[:, part, None]
                features[f"{kind}_{name}_{km}km"] = (backing[:, part] * heard).max(axis=1)
                if km in (10, 1000):
                    against = chances[:, part, scale, None] - backing[:, part]
                    features[f"{kind}_{name}_not_{km}km"] = (against * heard).max(axis=1)
    return features
