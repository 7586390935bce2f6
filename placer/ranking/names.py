"""From a result's distribution to its country, state, city and location, each with its chance.

An error curve spreads a photo over rings around its position. For each level,

    chance = P(the position is in the place) * sum over rings of P(ring) * P(still inside | ring)

Both unknowns are logistic in a few features, with the WEIGHTS that `tools.fit_names` gives. Rings
say little of an area as wide as Canada, so a state or country is also at least as likely as the
words that name it are right. Nor do they say in which direction an error lies, so no place has
more than the chance that a rival candidate outside it leaves.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from placer.core.arrays import best_rows, padded, sigmoid
from placer.core.columns import Columns, text_array
from placer.core.geo.distance import haversine_km
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.gazetteer.borders import enclosing
from placer.gazetteer.kinds import Kind
from placer.ranking.chances import ERRORS_KM, chance_within

LEVELS = ("country", "state", "city", "location")
# Each level is named from this chance. Most countries and states lie far above their bar, and most
# cities and locations close to theirs.
SURE = np.array([0.9, 0.9, 0.96, 0.91])
# By level. For staying inside: a constant; the logs of the room and of the extent, each over the
# ring's radius; naming the place; naming a place in it. Last: either naming, at the position.
WEIGHTS = np.array(
    [
        [2.17, 1.37, 0.0, 0.13, 0.61, 0.08],  # country
        [1.1, 1.59, 0.27, 0.0, 0.86, 0.53],  # state
        [6.58, 0.0, 3.0, 0.65, 0.0, 5.5],  # city
        [3.08, 2.43, 1.92, 0.0, 0.66, 0.42],  # location
    ]
)

_EDGES_KM = np.array([0.02, *ERRORS_KM, 20_000])
_RINGS_KM = np.sqrt(_EDGES_KM[:-1] * _EDGES_KM[1:]).astype(np.float32)
_EXACT_CHANCE = 0.9  # Of lying within 1 km.
TOWN_MARGIN_KM = 3  # A town's extent is a guess from its population.
RIVAL_KM = 10
_CITY_POPULATION = 50_000  # A smaller town has no districts.


def reach_km(extent_km: Array) -> Array:
    """How far from a town or landmark a photo still bears its name, as a view of it would."""
    return 1.5 * extent_km + 1


class Rivals(NamedTuple):
    """For some results, the likeliest candidate that lies apart from the chosen one."""

    photo: Rows
    lat: Array
    lon: Array
    chance: Array  # That the photo is within RIVAL_KM of it.


@dataclass(frozen=True)
class Levels:
    """The places that may name some results. Arrays run by LEVELS, then by result."""

    rows: Rows  # In the gazetteer, or -1.
    log_odds: Array  # That the position itself is in the place, by the towns around it.
    room_km: Array  # From the position to the place's edge, or to the first town beyond it.
    extent_km: Array
    named: Array  # The support of the words that name the place.
    named_within: Array  # That of the words that name a smaller place in it.
    least: Array  # The least chance: the support of words for a state or country, or an area in it.
    most: Array  # The most chance: what the rival leaves, if it lies outside the place.
    rings: Array  # By ring and result: the chance that the photo is there.
    town: Rows  # By result: the town whose state and country these are.
    named_town: Rows  # By result: a town that the words name and that holds the position, or -1.

    @classmethod
    def of(
        cls,
        lat: Array,
        lon: Array,
        curves: Array,
        gazetteer: Gazetteer,
        reasons: Columns | None = None,
        rivals: Rivals | None = None,
    ) -> Self:
        """Finds the places for positions, their error curves, and the REASONS that back them."""
        places, count = gazetteer.places, len(lat)
        photo, place, support = np.zeros((3, 0), int) if reasons is None else _places_in(reasons)
        around = enclosing(gazetteer, lat, lon, chance_within(curves, 1) >= _EXACT_CHANCE)

        kind, extent = places["kind"][place], places["extent_km"][place]
        away_km = haversine_km(places["lat"][place], places["lon"][place], lat[photo], lon[photo])
        holds = away_km <= extent + TOWN_MARGIN_KM * (kind == Kind.TOWN)
        # A small, well-supported place comes before others.
        scores = support / np.log(np.e + extent)
        town, landmark = (
            padded(place, best_rows(rows, photo[rows], scores[rows], count), -1)
            for rows in (np.flatnonzero(holds & (kind == k)) for k in (Kind.TOWN, Kind.LANDMARK))
        )
        city = np.where(town >= 0, _cities(town, around.rows[2], gazetteer), around.rows[2])
        location = np.where((landmark < 0) & (town != city), town, landmark)
        # A named town says which side of a border is meant. No other city lies across one.
        areas = np.array([places[level][city] for level in LEVELS[:2]])
        city = np.where((town >= 0) | (areas == around.rows[:2]).all(axis=0), city, -1)
        rows = np.array([*np.where(town >= 0, areas, around.rows[:2]), city, location])

        extent_km = places["extent_km"][rows]
        from_centre = haversine_km(places["lat"][rows[2:]], places["lon"][rows[2:]], lat, lon)
        room_km = np.maximum(reach_km(extent_km[2:]) - from_centre, 1)
        # A town or a landmark that the words name holds the position, whatever else is near.
        at_position = np.where(rows[:3] == around.rows, around.log_odds, 0)
        at_position[2, town >= 0] = np.inf
        is_named = place == rows[:, photo]
        is_inside = [places[level][place] == rows[n, photo] for n, level in enumerate(LEVELS[:2])]
        is_within = ~is_named & np.array([*is_inside, *holds & (extent < extent_km[2:, photo])])
        is_area = (is_named | is_within) & (kind >= Kind.COUNTY) & (np.arange(4) < 2)[:, None]
        named, named_within, area = supports = np.zeros((3, *rows.shape))
        for most, counts in zip(supports, (is_named, is_within, is_area), strict=True):
            level, reason = np.nonzero(counts)
            np.maximum.at(most, (level, photo[reason]), support[reason])
        return cls(
            rows,
            np.array([*at_position, np.full(count, np.inf)]),
            np.concatenate([around.outside_km, room_km]),
            extent_km,
            named,
            named_within,
            area,
            _left_by(rivals, rows, gazetteer),
            np.diff(curves.T, axis=0, prepend=0, append=1).astype(np.float32),
            around.town,
            town,
        )

    def chances(self, weights: Array = WEIGHTS) -> Array:
        """The chance that each photo is in each of its places."""
        constant, room, width, named, within, at_position = weights.T[..., None]
        fixed = constant + named * self.named + within * self.named_within
        fixed += room * np.log(self.room_km) + width * np.log(self.extent_km)
        by_ring = (room + width)[..., None] * np.log(_RINGS_KM)[:, None]
        stays = sigmoid(fixed.astype(np.float32)[:, None] - by_ring.astype(np.float32))
        there = sigmoid(self.log_odds + at_position * np.maximum(self.named, self.named_within))
        by_curve = there * (stays * self.rings).sum(axis=1)
        return np.asarray(np.maximum(by_curve, self.least).clip(max=self.most) * (self.rows >= 0))

    def sure(self) -> Rows:
        """The rows, with -1 where a level is not sure.

        A state brings its country, and a location is no wider than its city. A city needs its
        country, and its state too unless the words name it.
        """
        is_sure = self.chances() >= SURE[:, None]
        is_sure[0] |= is_sure[1]
        is_sure[2] &= is_sure[0] & (is_sure[1] | (self.rows[1] < 0) | (self.named_town >= 0))
        is_sure[3] &= ~is_sure[2] | (self.extent_km[3] < reach_km(self.extent_km[2]))
        return np.where(is_sure, self.rows, -1)


def _left_by(rivals: Rivals | None, rows: Rows, gazetteer: Gazetteer) -> Array:
    """For the `rows` of LEVELS: the chance that the photo is not at a rival outside the place."""
    left, places = np.ones(rows.shape), gazetteer.places
    if rivals and len(rivals.photo):
        own, town = rows[:, rivals.photo], gazetteer.nearest_towns(rivals.lat, rivals.lon)
        away_km = haversine_km(places["lat"][own], places["lon"][own], rivals.lat, rivals.lon)
        is_outside = away_km > reach_km(places["extent_km"][own]) + RIVAL_KM
        is_outside[:2] = own[:2] != [places[level][town] for level in LEVELS[:2]]
        left[:, rivals.photo] -= is_outside * rivals.chance
    return left


def _places_in(reasons: Columns) -> list[Array]:
    """The photo, place and support of the reasons that name a place in the gazetteer."""
    photo, place, support = (reasons[name] for name in ("photo", "place", "support"))
    return [values[place >= 0] for values in (photo, place, np.minimum(support, 1))]


def _cities(towns: Rows, around: Rows, gazetteer: Gazetteer) -> Rows:
    """Each town itself, or the city whose district it is. `around` is the city at its position."""
    places, built_in = gazetteer.places, len(gazetteer.town_map)
    at, centre = ([places[axis][rows] for axis in ("lat", "lon")] for rows in (towns, around))
    is_district = (around >= 0) & (places["population"][around] >= _CITY_POPULATION)
    is_district &= haversine_km(*at, *centre) <= places["extent_km"][around]
    added = np.where(is_district, around, towns)
    return np.where(towns < built_in, gazetteer.cities(towns.clip(max=built_in - 1)), added)


def name_columns(rows: Rows, gazetteer: Gazetteer) -> Columns:
    """The columns of NAMES for the `rows` of LEVELS, in which -1 gives null."""
    names, ids = gazetteer.texts("name", rows), gazetteer.texts("id", rows[0])
    names[3, (names[:3] == names[3]).any(axis=0)] = None  # Tuscany is a state, and a region too.
    codes = text_array([each and each.removeprefix("area:") for each in ids])
    return {"country_code": codes, **dict(zip(LEVELS, names, strict=True))}
