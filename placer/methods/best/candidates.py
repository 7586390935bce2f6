"""The positions that compete to be a photo's answer."""

from dataclasses import dataclass

import numpy as np

from placer.core.arrays import Features, best_first, padded, points_km, ranks, top_rows
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import LANGUAGES, Kind
from placer.methods.best.evidence import Slots
from placer.methods.best.footprints import TrainingPhotos
from placer.methods.best.mentions import Mentions
from placer.methods.best.whereabouts import Trail

CANDIDATES = 16

_HUB_SHARES = np.array([0.4, 0.15, 0.1, 0.3])
_SPOTS_PER_TERM = 10
_SAME_DEGREES = 0.003  # Proposals in one cell of this size are one candidate.

Proposals = tuple[Array, Array, Array]  # Lat, lon and a rough chance, by photo and slot.


@dataclass(frozen=True)
class Case:
    """All the evidence on some photos."""

    mentions: Mentions
    towns: Slots
    areas: Slots
    usages: Slots
    trails: dict[str, Trail]
    day_phases: Features


@dataclass(frozen=True)
class Candidates:
    """By photo and slot. Every photo has at least one."""

    lat: Array
    lon: Array
    valid: Array
    points: Array


class Proposer:
    def __init__(self, gazetteer: Gazetteer, training: TrainingPhotos) -> None:
        self._gazetteer, self._commonest = gazetteer, training.commonest
        areas = len(gazetteer.town_map) + np.arange(len(gazetteer.areas))
        countries = areas[gazetteer.places["kind"][areas] == Kind.COUNTRY]
        countries = countries[
            np.argsort(-gazetteer.places["fame"][countries].astype(int), kind="stable")
        ]
        speaks = (
            gazetteer.of_country("languages", countries) >> np.arange(len(LANGUAGES))[:, None] & 1
        )
        speakers = countries[np.argsort(-speaks, axis=1, kind="stable")[:, :3]]
        self._language_hubs = gazetteer.hubs(speakers)[..., [0, -1]].reshape(len(LANGUAGES), -1)
        # With nothing to go on: the countries that have the most towns.
        self._usual_hubs = gazetteer.hubs(countries[:4])[:, [0, -1]].ravel()

    def candidates(self, case: Case) -> Candidates:
        count, languages = case.mentions.query_count, case.mentions.languages
        hubs = self._gazetteer.hubs(
            np.where(case.areas.mention >= 0, case.areas.target, len(self._gazetteer.town_map))
        )
        background = self._commonest
        proposals = [
            self._places(case.towns.target, case.towns.chances[1:].mean(axis=0) + case.towns.alone),
            self._places(hubs, case.areas.right[..., None] * _HUB_SHARES),
            self._places(
                self._language_hubs[languages.argmax(axis=1)],
                np.minimum(languages.max(axis=1), 3)[:, None] / 100,
            ),
            self._places(self._usual_hubs[None], np.full((count, 1), 0.01)),
            (background["lat"], background["lon"], np.full((count, 1), 0.01)),
            *_used_spots(case),
            *map(_sighted, case.trails.values()),
        ]
        shaped = [
            [part.reshape(count, -1) for part in np.broadcast_arrays(*each)] for each in proposals
        ]
        return _chosen(*(np.concatenate(parts, axis=1) for parts in zip(*shaped, strict=True)))

    def _places(self, rows: Rows, chances: Array) -> Proposals:
        return self._gazetteer.places["lat"][rows], self._gazetteer.places["lon"][rows], chances


def _used_spots(case: Case) -> list[Proposals]:
    footprints, usages = case.mentions.footprints, case.usages
    if not len(footprints.spots):
        return []
    term = padded(case.mentions.footprint, usages.mention)[..., None]
    first, end = footprints.offsets[term], footprints.offsets[term + 1]
    spot = first + np.arange(_SPOTS_PER_TERM)
    spot, is_real = np.minimum(spot, end - 1), spot < end
    sharpness = 1 / (1 + np.log1p(footprints.spots["spread_km"][spot].astype(np.float32)))
    trust = usages.chances[:3].mean(axis=0)[..., None]
    chance = trust * sharpness * is_real * footprints.share[spot] / footprints.share[first]
    return [(footprints.spots["lat"][spot], footprints.spots["lon"][spot], chance / 2)]


def _sighted(trail: Trail) -> Proposals:
    weight = np.sum(list(trail.weights.values()), axis=0)
    return trail["lat"], trail["lon"], weight / (1 + weight.sum(axis=1, keepdims=True))


def _chosen(lat: Array, lon: Array, chance: Array) -> Candidates:
    """Merge proposals that agree, at the position of the strongest, and keep the best."""
    count = len(chance)
    query, slot = np.nonzero(chance > 5e-4)
    lat, lon, chance = lat[query, slot], lon[query, slot], chance[query, slot]
    row, column = ((degrees + 180) // _SAME_DEGREES for degrees in (lat, lon))
    _, cell = np.unique(
        query << 36 | row.astype(int) << 18 | column.astype(int), return_inverse=True
    )
    order = best_first(cell, chance)
    leaders = order[ranks(cell[order]) == 0]
    top = top_rows(query[leaders], np.bincount(cell, chance), count, CANDIDATES)
    rows = leaders[np.where(top >= 0, top, top[:, :1])]
    return Candidates(lat[rows], lon[rows], top >= 0, points_km(lat[rows], lon[rows]))
