"""What speaks for each candidate. Arrays run by photo, then clue, then candidate."""

from dataclasses import dataclass

import numpy as np

from placer.core.arrays import (
    Features,
    closeness,
    log_chance,
    long_loops,
    padded,
    points_km,
    squared_km,
    taken,
)
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import AREAS
from placer.methods.best.candidates import Candidates, Case
from placer.methods.best.clues import CLUE_KM, country_traits, language_fit
from placer.methods.best.footprints import REGION, TrainingPhotos
from placer.methods.best.nearness import SCALES_KM
from placer.methods.best.whereabouts import Trail

_TRAIL_KM = (2, 15, 90, 600)
_TRUST_OF_SCALE = (0, 0, 0, 1, 1, 2, 3)  # For each of SCALES_KM, the nearest of CLUE_KM.


@dataclass(frozen=True)
class Assessment:
    features: Features
    support: dict[str, Array]  # By kind of clue: how much each one backs each candidate.


def assess(
    case: Case, candidates: Candidates, gazetteer: Gazetteer, training: TrainingPhotos
) -> Assessment:
    # Many photos share a candidate, so what depends on the position alone is worked out once.
    keys = candidates.lat + 1j * candidates.lon
    positions, number = np.unique(keys, return_inverse=True)
    town = gazetteer.nearest_towns(positions.real, positions.imag)
    points = points_km(positions.real, positions.imag)
    features = taken(_surroundings(town, points, gazetteer), number) | training.features
    town, query = town[number], np.arange(len(number))[:, None]
    features |= language_fit(
        case.mentions.languages, query, gazetteer.places["country"][town], gazetteer
    )
    features["terms"] = np.log1p(np.bincount(case.mentions.query, minlength=len(number)))[:, None]

    parts = {
        "towns": _towns(case, candidates, gazetteer),
        "areas": _areas(case, candidates, town, gazetteer),
        **{name: _trail(trail, candidates) for name, trail in case.trails.items()},
    }
    if training.features:
        parts["usages"] = _usages(
            case, candidates, training.usual_shares(positions.real, points)[:, number]
        )
    for kind, (part, _) in parts.items():
        features |= {f"{kind}_{name}": values for name, values in part.items()}
    for name, phase in case.day_phases.items():
        local = phase[:, None] * np.exp(1j * np.radians(candidates.lon))
        features |= {f"{name}_midnight": local.real, f"{name}_morning": local.imag}
    return Assessment(features, {kind: support for kind, (_, support) in parts.items()})


def _surroundings(town: Rows, points: Array, gazetteer: Gazetteer) -> Features:
    places, city = gazetteer.places, gazetteer.town_map["city"][town]
    return {
        "town_distance": np.log1p(squared_km(points, _points(town, gazetteer)) * 25),
        "city_distance": np.log1p(squared_km(points, _points(city, gazetteer))),
        "town_population": np.log1p(places["population"][town]),
        "town_fame": np.log(places["fame"][town].astype(np.float32)),
        "city_population": np.log1p(places["population"][city]),
        **{
            f"weight_{km}km": np.log(gazetteer.town_map[f"weight_{km}km"][town])
            for km in (10, 100, 1000)
        },
        **country_traits(places["country"][town], gazetteer),
    }


def _points(places: Rows, gazetteer: Gazetteer) -> Array:
    return points_km(gazetteer.places["lat"][places], gazetteer.places["lon"][places])


def _pooled(name: str, backing: Array) -> Features:
    """The strongest clue, on two scales, and all the others together."""
    most = backing.max(axis=1)
    return {
        name: most,
        f"{name}_log": log_chance(most),
        f"{name}_more": log_chance(backing.sum(axis=1) - most),
    }


def _towns(case: Case, candidates: Candidates, gazetteer: Gazetteer) -> tuple[Features, Array]:
    towns = case.towns
    squares = squared_km(candidates.points[:, :, None], _points(towns.target, gazetteer)[..., None])
    extent = gazetteer.places["extent_km"][towns.target][..., None]
    right = towns.right[..., None]
    features: Features = {}
    for km, chance in zip(CLUE_KM, towns.chances, strict=False):
        features |= _pooled(f"{km}km", chance[..., None] * closeness(squares, 0.7 * km))
    within = right * closeness(squares, 4 + 1.5 * extent)
    here = right * closeness(squares, 0.4)
    near = closeness(squares, 30 + 2 * extent)
    support, alone = right * near, towns.alone[..., None]
    features |= _pooled("within", within) | _pooled("here", here) | _pooled("alone", alone * near)
    features |= {
        "here_small": (here * (4 - np.log(extent))).max(axis=1),
        "within_small": (within * (4 - np.log(extent))).max(axis=1),
        "around": log_chance((support - here).max(axis=1)),
        "elsewhere": (right - support).max(axis=1),
        "alone_elsewhere": (alone - alone * near).max(axis=1),
    }
    return features, support


def _areas(
    case: Case, candidates: Candidates, town: Rows, gazetteer: Gazetteer
) -> tuple[Features, Array]:
    places, area, right = (
        gazetteer.places,
        case.areas.target[..., None],
        case.areas.right[..., None],
    )
    squares = squared_km(candidates.points[:, :, None], _points(area, gazetteer))
    extent = places["extent_km"][area]
    features: Features = {}
    support = np.zeros_like(squares)
    for level, kind in AREAS.items():
        is_inside = places[level][town][:, None] == area
        inside = right * is_inside
        features |= _pooled(level, inside)
        features[f"{level}_alone"] = (case.areas.alone[..., None] * is_inside).max(axis=1)
        features[f"other_{level}"] = (right * (places["kind"][area] == kind) - inside).max(axis=1)
        support += inside
    for km in CLUE_KM[1:]:
        share = gazetteer.town_map[f"weight_{km}km"][town][:, None] / places["weight"][area]
        features[f"share_{km}km"] = log_chance((support * np.minimum(share, 1)).max(axis=1))
    for km, chance in zip(CLUE_KM, case.areas.chances, strict=False):
        features[f"{km}km"] = (chance[..., None] * closeness(squares, 0.7 * km)).max(axis=1)
    features |= {
        "small": (support * (8 - np.log(extent))).max(axis=1),
        "central": (support * closeness(squares, extent / 2)).max(axis=1),
        "near": (right * closeness(squares, 30 + 1.5 * extent)).sum(axis=1),
    }
    return features, support


def _usages(case: Case, candidates: Candidates, usual_shares: Array) -> tuple[Features, Array]:
    footprints, usages = case.mentions.footprints, case.usages
    query, slot = np.nonzero(usages.mention >= 0)
    term = padded(case.mentions.footprint, usages.mention, -1)
    chief = footprints.points[:, usages.target[query, slot], None]
    points = np.concatenate([candidates.points[:, query], chief], axis=2)
    found = footprints.shares(term[query, slot], points)
    rows = np.full(term.shape, -1)
    rows[query, slot] = np.arange(len(query))
    shares = [long_loops(padded(each[:, :-1], rows)) for each in found]
    at_chief = [long_loops(padded(each[:, -1:], rows, 1)) for each in found]
    owners = long_loops(padded(footprints.owners, term).astype(np.float32)[..., None])
    chances = [long_loops(each[..., None]) for each in usages.chances]
    alone = long_loops(usages.alone[..., None])
    usual = [long_loops(each) for each in usual_shares]
    reliable, trust = owners / (owners + 2), chances[2]

    features: Features = {}
    for scale, km in enumerate(SCALES_KM):
        share, expected = shares[scale], usual[scale][:, None] + 1e-4 * km**0.5
        chance = chances[_TRUST_OF_SCALE[scale]]
        backing = chance * np.minimum(share / (at_chief[scale] + 0.01), 1.2)
        surprise = np.log(1 - reliable + reliable * share / expected)
        features |= _pooled(f"{km}km", backing)
        features |= {
            f"{km}km_usual": log_chance(usual[scale]),
            f"{km}km_surprise": np.arcsinh(surprise.sum(axis=1)),
            f"{km}km_trusted_surprise": np.arcsinh((surprise * trust).sum(axis=1)),
            f"{km}km_share": (share * reliable).max(axis=1),
            f"{km}km_owners": np.log1p((share * share * owners).sum(axis=1)),
        }
        if km > 1:
            features[f"{km}km_alone"] = np.arcsinh((surprise * alone).sum(axis=1))
        if km < 10:
            # "Waterfall" cannot say which park is meant, but it can say where in the park.
            ordinary = (usual[scale] + 1e-4 * km)[:, None] / (usual[REGION] + 1e-2)[:, None]
            inside = (share * owners + 2 * ordinary) / (shares[REGION] * owners + 2)
            lift = np.log(inside / ordinary)
            features |= {
                f"{km}km_lift": np.arcsinh(lift.sum(axis=1)),
                f"{km}km_most_lift": lift.max(axis=1),
                f"{km}km_inside": inside.max(axis=1),
                f"{km}km_votes": np.log1p((inside * inside).sum(axis=1) * 10),
            }
        if scale == REGION:
            support = backing * (surprise > 0)
            features["elsewhere"] = (trust - backing).max(axis=1)
            features |= _pooled("alone", backing * (alone > 0))
    return features, support


def _trail(trail: Trail, candidates: Candidates) -> tuple[Features, Array]:
    squares = squared_km(
        candidates.points[:, :, None], points_km(trail["lat"], trail["lon"])[..., None]
    )
    spread = trail["spread_km"][..., None]
    weights = np.stack(list(trail.weights.values()), axis=1)
    totals = weights.sum(axis=2, keepdims=True)
    features: Features = {}
    for km in _TRAIL_KM:
        # A sighting as wide as a country says little of any one town in it.
        reach = np.hypot(spread * 2, np.float32(km))
        near = weights @ (closeness(squares, reach) * (km / reach))
        for number, name in enumerate(trail.weights):
            features[f"{name}_{km}km"] = np.log1p(near[:, number] * 10)
            features[f"{name}_{km}km_share"] = near[:, number] / (totals[:, number] + 0.1)
    strength = weights.sum(axis=1)[..., None]
    return features, strength / (1 + strength.sum(axis=1, keepdims=True)) * closeness(
        squares, 30 + 2 * spread
    )
