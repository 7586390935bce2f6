"""Evidence that a camera went along a route: GPS and words that agree, and times that coincide.

Each gives a likelihood ratio for "together" against "apart", by day and by offset of the clock.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from placer.core.store import Array, Rows
from placer.ranking.library.anchors import SAME_TOWN_KM
from placer.ranking.library.company.routes import Route, points_at

# All of these are chosen, since no public library says who was with whom.
_BURST_HOURS = 2 / 60  # Photos with shorter pauses are one burst.
_JOINED_IN = 0.5  # The share of days on which a companion joins in, and then of the bursts.
_LAGS_MINUTES = 1, 4  # Mean times between two companions' photos of one sight.
_COINCIDES_HOURS = 3 / 60
_LOGGING_HOURS = 0.5  # With a longer pause, a logger was off.
_WAKING_HOURS = 14
_SHORTEST_LOG = 0.01  # As a share of those.
_OFF_TRACK = 0.2  # The cost of each quarter of an hour with photos but no track.
_BEST_FIT = 1000  # The most that a day's photos can gain by falling within a track.
_WRONG_FIX = 0.02  # The share of geotags that are far off.
_PLACES_KM = 10, 50  # A radius under the first tells places apart, up to the second many.
_TRUST = {False: 0.9, True: 0.7}  # In a photo's words, and in its album's, which cover day trips.
_AT_HOME_ANYWAY = 0.7  # The chance that two who are apart are both near their home.
_WORLD_KM = 10_000  # Words with this reach would agree with any journey.
_BY_CHANCE = 0.03, 0.2  # The least and the most chance that they do so by accident.
_ON_THE_ROAD = 0.25  # The rate of photos there, beside that at a stop.
# More than these are thinned: they add time, and little else.
_BURSTS_A_DAY, _STOPS_A_DAY, _CHECKS_A_DAY = 40, 8, 3


@dataclass(frozen=True)
class Stretch:
    """One device's photos of some days, in order of time, and its clock's possible offsets."""

    photos: pl.DataFrame  # With the columns of `stretches.with_claims`.
    offsets: Array

    def __getitem__(self, column: str) -> Array:
        return self.photos[column].to_numpy()

    @cached_property
    def day(self) -> Rows:
        """Each photo's day, from 0."""
        return np.unique(self["day"], return_inverse=True)[1]

    @cached_property
    def bursts(self) -> Rows:
        """The row of each burst's first photo."""
        timed = np.flatnonzero(self["has_hour"])
        return timed[_starts_burst(self["reading"][timed])]

    def ratios(self, route: Route, is_shared: Array) -> Array:
        """By day and offset. `is_shared` marks the photos in one folder with the route."""
        ratios = self._fixes_agree(route) * self._words_agree(route, is_shared)
        if not len(self.bursts):
            return np.asarray(ratios)
        timing = self._coincide(route) if route.kind == "device" else self._at_rest(route)
        if route.kind == "track":
            # Friends go out at the same hours, so those prove little of a track filed elsewhere.
            timing = (timing * self._fall_within(route)).clip(max=np.inf if is_shared.any() else 5)
        return np.asarray(ratios * (1 - _JOINED_IN + _JOINED_IN * timing))

    def points(self, prefix: str, rows: Rows | slice = slice(None)) -> Array:
        """The `points_at` two columns, such as home_lat and home_lon."""
        return points_at(self[f"{prefix}lat"][rows], self[f"{prefix}lon"][rows])

    def _fixes_agree(self, route: Route) -> Array:
        """The camera's own geotagged photos lie on the route."""
        rows: Rows = np.flatnonzero(self["is_fix"] & self["has_hour"])
        rows = self._thinned(rows[_starts_burst(self["reading"][rows])], _CHECKS_A_DAY)
        there = route.at(self["reading"][rows, None] - self.offsets)
        km = there.km_from(self.points("", rows[:, None]))
        gain = np.clip(_PLACES_KM[0] / there.radius_km, 1, _PLACES_KM[1])
        return self._by_day(rows, _WRONG_FIX + gain / (1 + (km / there.radius_km / 3) ** 3))

    def _words_agree(self, route: Route, is_shared: Array) -> Array:
        """The route is where the photos' words say. A folder's name labels all that is in it."""
        is_label = self["by_album"] & is_shared & (route.kind == "device")
        rows: Rows = np.flatnonzero((self["reach_km"] > 0) & ~is_label)
        rows = self._thinned(rows[self["is_middle"][rows]], _CHECKS_A_DAY)
        quarters, quarter = np.unique((self.offsets * 4).round() / 4, return_inverse=True)
        there = route.at(self["reading"][column := rows[:, None]] - quarters)
        said, reach = self.points("said_", column), self["reach_km"][column]
        # Someone else's route agrees by chance at home, or where it is vague.
        is_home = there.km_from(self.points("home_", column)) <= 2 * SAME_TOWN_KM
        is_vague = there.radius_km > np.maximum(reach, 4 * SAME_TOWN_KM)
        by_size = np.clip(reach / _WORLD_KM, *_BY_CHANCE)
        agrees = there.km_from(said) <= reach + there.radius_km
        odds = agrees / np.where(is_home | is_vague, _AT_HOME_ANYWAY, by_size)
        # Photos on the way are named for where the journey goes.
        is_bound = np.linalg.norm(route.points[there.other_fix] - said, axis=-1) <= reach
        odds = np.where(is_bound & there.is_driving, np.maximum(odds, 1 / _BY_CHANCE[1]), odds)
        trust = self["said_chance"] * np.where(self["by_album"], _TRUST[True], _TRUST[False])
        return self._by_day(rows, 1 - trust[column] * (1 - odds))[:, quarter]

    def _coincide(self, route: Route) -> Array:
        """The two devices' bursts are closer in time than their rates would make them by chance."""
        rows, readings = self._thinned(self.bursts, _BURSTS_A_DAY), self["reading"]
        minutes, cells = self._minutes(rows)
        window = slice(*route.hours.searchsorted([minutes[0] - 1, minutes[-1] + 1]))
        theirs = route.hours[window][_starts_burst(route.hours[window])]
        lag = (_lag(route.hours, minutes) * 60).round()
        density = sum(np.exp(-lag / mean) * 30 / mean for mean in _LAGS_MINUTES) / 2
        their_rate = _rate(theirs, minutes).astype(np.float32)[cells]
        own_rate = _rate(readings[self.bursts], readings[rows]).astype(np.float32)[:, None]
        gain = np.asarray(density, np.float32)[cells] - their_rate
        return self._by_day(rows, 1 + _JOINED_IN * gain / np.maximum(their_rate, own_rate))

    def _fall_within(self, route: Route) -> Array:
        """A day's photos were all taken while the logger ran."""
        timed = np.flatnonzero(self["has_hour"])
        rows = timed[np.unique(self["reading"][timed] * 4 // 1, return_index=True)[1]]
        minutes, cells = self._minutes(rows)
        after, ends = route.hours.searchsorted(minutes), np.r_[-np.inf, route.hours, np.inf]
        is_on = ends[after + 1] - ends[after] <= _LOGGING_HOURS
        is_on |= _lag(route.hours, minutes) <= _COINCIDES_HOURS
        days = max(len(np.unique(minutes[is_on] // 24)), 1)
        share = np.clip(is_on.sum() / 60 / days / _WAKING_HOURS, _SHORTEST_LOG, 1)
        fit = np.minimum(self._by_day(rows, np.where(is_on[cells], 1 / share, 1)), _BEST_FIT)
        return np.asarray(fit * self._by_day(rows, np.where(is_on[cells], 1, _OFF_TRACK)))

    def _at_rest(self, route: Route) -> Array:
        """Photos are taken at the stops of a journey more than on the road."""
        rows = self._thinned(self.bursts, _STOPS_A_DAY)
        minutes, cells = self._minutes(rows)
        rates = np.where(route.at(minutes).is_driving, _ON_THE_ROAD, 1)[cells]
        return self._by_day(rows, rates / rates.mean(axis=1, keepdims=True))

    def _minutes(self, rows: Rows) -> tuple[Array, Rows]:
        """The instants that these photos may have, and by photo and offset which of them."""
        readings = (self["reading"][rows] * 60).round().astype(int)
        count = readings[-1] - readings[0] + len(self.offsets)
        minutes = (readings[0] + np.arange(count)) / 60 - self.offsets[-1]
        return minutes, (readings - readings[0])[:, None] + np.arange(len(self.offsets))[::-1]

    def _thinned(self, rows: Rows, most: int) -> Rows:
        """At most this many of each day's `rows`, evenly spread."""
        day = self.day[rows]
        rank, count = np.arange(len(rows)) - day.searchsorted(day), np.bincount(day)[day]
        return np.asarray(rows[rank * most % count < most])

    def _by_day(self, rows: Rows, ratios: Array) -> Array:
        """The product of each day's `ratios`, which has a line for each of `rows`."""
        products = np.ones((self.day[-1] + 1, ratios.shape[1]))
        days, firsts = np.unique(self.day[rows], return_index=True)
        products[days] = np.multiply.reduceat(ratios, firsts, dtype=float)
        return products


def _starts_burst(hours: Array) -> Array:
    return np.diff(hours, prepend=-np.inf) > _BURST_HOURS


def _lag(hours: Array, instants: Array) -> Array:
    """The time from each instant to the nearest of `hours`."""
    sides = hours.take(hours.searchsorted(instants) - np.c_[[1, 0]], mode="clip")
    return np.asarray(np.abs(instants - sides).min(axis=0))


def _rate(hours: Array, instants: Array) -> Array:
    """How many of `hours` there are in an hour, around each instant."""
    return np.asarray(hours.searchsorted(instants + 1) - hours.searchsorted(instants - 1)) / 2
