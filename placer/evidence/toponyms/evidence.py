"""Place names as evidence. Towns and landmarks point to a position; areas hold it."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from placer.core.arrays import closeness, log_chance, padded, squared_km
from placer.core.columns import as_frame
from placer.core.features import Features, feature_group, prefixed, prefixed_names, taken
from placer.core.store import Array, Rows
from placer.evidence.contract import Assessment, Candidates, Evidence, Findings, Proposals, Role
from placer.evidence.mentions.finding import Mentions
from placer.evidence.mentions.wording import tone
from placer.evidence.places import place_points, proposed_places
from placer.evidence.slots import WITHIN_KM, Slots, pooled, strongest
from placer.evidence.toponyms.lookup import TOPONYM_FEATURES, find_toponyms
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import AREAS, Kind
from placer.methods.contract import Explanation

_TOWNS_PER_PHOTO, _AREAS_PER_PHOTO = 7, 5
_HUB_SHARES = np.array([0.4, 0.15, 0.1, 0.3])  # Of an area's photos, at each of its hubs.
_WORDING = ("away", "text_words", "in_album", "is_pair", "pair_has_name", *tone.names)


@feature_group(
    "{1km,10km,100km,1000km,within,here,near}{,_log,_more}",
    "here_small within_small around elsewhere",
)
def named_towns(towns: Slots, squares: Array, extent: Array, near: Array) -> Features:
    """Scores each candidate by the chances of the named towns it is at, in, near or far from.

    `squares` has squared distances in km, and `near` a soft nearness from 0 to 1, by photo, slot
    and candidate. `extent` is each town's radius in km. The features run by photo and candidate.
    """
    right = towns.right[..., None]
    features: Features = {}
    for km, chance in zip(WITHIN_KM, towns.chances, strict=False):
        features |= pooled(f"{km}km", chance[..., None] * closeness(squares, 0.7 * km))
    within, here = right * closeness(squares, 4 + 1.5 * extent), right * closeness(squares, 0.4)
    nearby = right * near
    features |= pooled("within", within) | pooled("here", here) | pooled("near", nearby)
    return features | {
        "here_small": (here * (4 - np.log(extent))).max(axis=1),
        "within_small": (within * (4 - np.log(extent))).max(axis=1),
        "around": log_chance((nearby - here).max(axis=1)),
        "elsewhere": (right - nearby).max(axis=1),
    }


@feature_group("at_{landmark,ranked} {sure,compound,replica}_near")
def kinds_named(towns: Slots, squares: Array, near: Array, gazetteer: Gazetteer) -> Features:
    """Measures whether each candidate is at a named landmark, or a place with a built-in rank.

    It also measures whether the names near the candidate are used in their sense as places, in
    compounds, or for a landmark's replica. `squares` and `near` are as in `named_towns`.
    """
    places, target, right = gazetteer.places, towns.target[..., None], towns.right[..., None]
    at = right * closeness(squares, 0.3 + places["extent_km"][target] / 4)
    is_landmark = places["kind"][target] == Kind.LANDMARK
    sense, in_compound, replica_words = (
        padded(towns.mentions.features[name], towns.mention)[..., None]
        for name in ("sense", "in_compound", "replica_words")
    )
    return {
        "at_landmark": (at * is_landmark).max(axis=1),
        "at_ranked": (at * places["rank"][target]).max(axis=1),
        "sure_near": (right * near * np.maximum(sense, 0)).max(axis=1),
        "compound_near": (near * in_compound).max(axis=1),
        "replica_near": (near * is_landmark * replica_words).max(axis=1),
    }


@feature_group("labelled", *_WORDING)
def wording(towns: Slots, support: Array) -> Features:
    """Describes the phrase that backs each candidate most, scaled by its `support`.

    A name may mean its place in a sentence that was written elsewhere. `labelled` is the most
    support from a tag. `support` runs by photo, slot and candidate.
    """
    written, most = towns.mentions.features, support.max(axis=1)
    chief = np.take_along_axis(towns.mention, support.argmax(axis=1), axis=1)
    features = {name: most * padded(written[name], chief) for name in _WORDING}
    is_tag = padded(written["whole_tag"], towns.mention)[..., None]
    return features | {"labelled": (support * is_tag).max(axis=1)}


@feature_group("{county,state,country}{,_log,_more} other_{county,state,country}")
def enclosing_areas(areas: Slots, is_inside: dict[str, Array], gazetteer: Gazetteer) -> Features:
    """Gives the chances of the named areas that hold each candidate, and of those that do not.

    `is_inside` has an array by photo, slot and candidate for each level: county, state and country.
    """
    right, kind = areas.right[..., None], gazetteer.places["kind"][areas.target[..., None]]
    features: Features = {}
    for level, holds in is_inside.items():
        features |= pooled(level, right * holds)
        features[f"other_{level}"] = (right * (kind == AREAS[level]) - right * holds).max(axis=1)
    return features


@feature_group("share_{10,100,1000}km {1,10,100,1000}km small central near")
def position_in_areas(
    areas: Slots, support: Array, town: Rows, points: Array, gazetteer: Gazetteer
) -> Features:
    """How central a candidate is in the named areas, and how much of each lies around it."""
    area = areas.target[..., None]
    squares = squared_km(points[:, :, None], place_points(area, gazetteer))
    extent = gazetteer.places["extent_km"][area]
    features = {
        "small": (support * (8 - np.log(extent))).max(axis=1),
        "central": (support * closeness(squares, extent / 2)).max(axis=1),
        "near": (areas.right[..., None] * closeness(squares, 30 + 1.5 * extent)).sum(axis=1),
    }
    for km in WITHIN_KM[1:]:
        around = gazetteer.town_map[f"weight_{km}km"][town][:, None]
        share = np.minimum(around / gazetteer.places["weight"][area], 1)
        features[f"share_{km}km"] = log_chance((support * share).max(axis=1))
    for km, chance in zip(WITHIN_KM, areas.chances, strict=False):
        features[f"{km}km"] = (chance[..., None] * closeness(squares, 0.7 * km)).max(axis=1)
    return features


@dataclass(frozen=True)
class _Named(Findings):
    """The likeliest toponym candidates of each photo."""

    slots: Slots
    gazetteer: Gazetteer

    def explain(self) -> Explanation:
        slots = self.slots
        used = slots.mention[0] >= 0
        places = self.gazetteer.places.take(slots.target[0, used])
        table = as_frame(taken(slots.mentions.labels, slots.mention[0, used])).with_columns(
            name=places["name"],
            kind=pl.Series([Kind(kind).name.lower() for kind in places["kind"]], dtype=pl.String),
            within=self.gazetteer.describe(
                places["lat"], places["lon"], places["extent_km"] * 3 + 50
            ),
            chance=slots.right[0, used].astype(np.float64),
        )
        ordered = table.sort("chance", descending=True, maintain_order=True)
        return {"Places that the words may name": ordered}


class NamedTowns(_Named):
    """The towns and landmarks that each photo may name."""

    def proposals(self) -> list[Proposals]:
        chance = self.slots.chances[1:].mean(axis=0) + self.slots.right
        return [proposed_places(self.slots.target, chance, self.gazetteer)]

    def assess(self, candidates: Candidates) -> Assessment:
        towns, points = self.slots, place_points(self.slots.target, self.gazetteer)
        squares = squared_km(candidates.points[:, :, None], points[..., None])
        extent = self.gazetteer.places["extent_km"][towns.target][..., None]
        near = closeness(squares, 30 + 2 * extent)
        features = named_towns(towns, squares, extent, near)
        features |= kinds_named(towns, squares, near, self.gazetteer)
        support = towns.right[..., None] * near
        features |= wording(towns, support)
        return towns.assessment(prefixed("towns", features), support, Role.WORDS, towns.target)


class NamedAreas(_Named):
    """The counties, states and countries that each photo may name."""

    def proposals(self) -> list[Proposals]:
        areas, gazetteer = self.slots, self.gazetteer
        hubs = gazetteer.hubs(np.where(areas.mention >= 0, areas.target, len(gazetteer.town_map)))
        return [proposed_places(hubs, areas.right[..., None] * _HUB_SHARES, gazetteer)]

    def assess(self, candidates: Candidates) -> Assessment:
        areas, gazetteer = self.slots, self.gazetteer
        town = candidates.distinct_towns[candidates.distinct]
        is_inside = {
            level: gazetteer.places[level][town][:, None] == areas.target[..., None]
            for level in AREAS
        }
        support = areas.right[..., None] * reduce(np.logical_or, is_inside.values())
        features = enclosing_areas(areas, is_inside, gazetteer)
        features |= position_in_areas(areas, support, town, candidates.points, gazetteer)
        return areas.assessment(prefixed("areas", features), support, Role.AREA, areas.target)


class Toponyms(Evidence):
    """Looks up each mention in the gazetteer, and classifies the places that it may name."""

    features = (
        *prefixed_names(("towns",), named_towns.names + kinds_named.names + wording.names),
        *prefixed_names(("areas",), enclosing_areas.names + position_in_areas.names),
    )
    classifiers = {"toponyms": TOPONYM_FEATURES}
    columns = ()

    def find(self, photos: pl.DataFrame, mentions: Mentions) -> list[Findings]:
        gazetteer, classifier = self.resources.gazetteer, self.resources.networks["toponyms"]
        toponyms = find_toponyms(mentions, gazetteer)
        is_town = gazetteer.places["kind"][toponyms.target] <= Kind.LANDMARK
        judged = mentions, toponyms, toponyms.chances(classifier)
        return [
            NamedTowns(strongest(*judged, is_town, _TOWNS_PER_PHOTO), gazetteer),
            NamedAreas(strongest(*judged, ~is_town, _AREAS_PER_PHOTO), gazetteer),
        ]
