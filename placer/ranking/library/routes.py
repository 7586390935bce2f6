"""Where a track, or a device's geotagged photos, put their owner at any instant."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from placer.core.clock import hours_of
from placer.core.geo.distance import EARTH_RADIUS_KM, unit_vectors
from placer.core.store import Array, Rows
from placer.ranking.library.devices import OUTING_HOURS
from placer.ranking.library.pins import SAME_TOWN_KM

Kind = Literal["track", "timeline", "device"]

# The parts of a radius. They are chosen, and docs/tracks.md has the share of photos that it holds.
WANDER_KMH = 8  # For each hour from a fix. Half as much between two fixes in one town,
_RETURN_HOURS = 24  # if they are no further apart than this.
_WANDER_ON_LINE_KMH = 2  # The same from the line between two fixes, beside the bends.
_BEND = 0.45  # A share of the line's length, at its middle.
_FIX_KM = 0.03  # For a fix that states no accuracy.
_STAY_KM = 0.1  # The size of a place that is visited.
_LINE_HOURS = 1  # No line is drawn across a longer gap.
_FASTEST_TRAIN_KMH = 320  # Nor at a higher speed, unless the fixes are
_IN_FLIGHT_HOURS = 0.1  # so close that the receiver was on in the aeroplane.
_RUNNING_KMH = 20
_ROAD_KMH, _FLIGHT_KMH, _AIRPORT_HOURS = 80, 800, 3
# After this share of the time in which a journey can have begun, the radius covers it. It is
# small, since that time includes nights, and a wrong pin costs far more than a missing one.
_LIKELY_GONE = 0.04


class Whereabouts(NamedTuple):
    """The arrays have the shape of the instants, and `points` a last axis for x, y and z in km."""

    points: Array
    radius_km: Array
    journey_km: Array  # The part of the radius that is for an unseen journey between two fixes.
    fix: Rows  # The nearest in time.
    unseen_hours: Array  # The time to that fix, or 0 on a line and during a stay.
    is_driving: Array  # On a line, faster than people walk or run.
    other_fix: Rows  # That on the other side in time.

    def degrees(self) -> tuple[Array, Array]:
        """Latitudes and longitudes."""
        x, y, z = np.moveaxis(self.points, -1, 0)
        return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))

    @property
    def is_travelling(self) -> Array:
        """Whether the route may be on an unseen journey to another town, such as a flight."""
        return self.journey_km > SAME_TOWN_KM

    def km_from(self, points: Array) -> Array:
        return _length(self.points - points)


@dataclass(frozen=True)
class Route:
    """One track's or device's fixes, in order of time."""

    kind: Kind
    name: str | None  # The track's, or the camera's.
    fixes: pl.DataFrame  # Hours, lat, lon, accuracy_km, segment, is_stay, and the id to cite.
    device: int = -1
    user: str | None = None
    filed_with: frozenset[str] = frozenset()  # The outings and folders that show company.
    is_in_library: bool = True

    @cached_property
    def hours(self) -> Array:
        return self.fixes["hours"].to_numpy()

    @cached_property
    def folders(self) -> frozenset[str]:
        """Those of a device's fixes."""
        return frozenset(self.fixes["folder"].drop_nulls())

    @cached_property
    def points(self) -> Array:
        return points_at(self.fixes["lat"].to_numpy(), self.fixes["lon"].to_numpy())

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array]:
        fixes = self.fixes
        accuracy = fixes["accuracy_km"].fill_null(_FIX_KM).to_numpy()
        return accuracy, fixes["segment"].to_numpy(), fixes["is_stay"].to_numpy()

    def at(self, instants: Array) -> Whereabouts:
        """On the geodesic between two fixes where a line may be drawn, else at the nearer fix."""
        hours, points, (accuracy, segment, is_stay) = self.hours, self.points, self._arrays
        after = hours.searchsorted(instants)
        before, after = (after - 1).clip(0), after.clip(max=len(hours) - 1)
        since, until = np.abs(instants - hours[before]), np.abs(hours[after] - instants)
        gap, near = np.maximum(since + until, 1e-9), np.minimum(since, until)
        start, step = points[before], points[after] - points[before]
        km = _length(step)

        is_inside = (before < after) & (segment[before] == segment[after])
        stays = is_inside & is_stay[before]
        is_slow = (km <= _FASTEST_TRAIN_KMH * gap) | (gap <= _IN_FLIGHT_HOURS)
        on_line = is_inside & (gap <= _LINE_HOURS) & is_slow
        share = np.where(on_line, since / gap, (until < since) & ~stays)
        found = start + step * share[..., None]
        found *= (EARTH_RADIUS_KM / _length(found))[..., None]

        # A journey is as likely to have begun at any time that let it end by the other fix.
        travel = np.maximum(travel_hours(km), 1e-9)
        may_be_gone = (near > _LIKELY_GONE * (gap - travel)) & ~on_line & ~stays
        journey = may_be_gone * km * np.minimum(near / np.minimum(travel, gap), 1)
        middle = 4 * share * (1 - share)
        from_line = middle * (_BEND * km + _WANDER_ON_LINE_KMH * gap / 4)
        returns = (before < after) & (km <= SAME_TOWN_KM) & (gap <= _RETURN_HOURS)
        wander = np.where(returns, WANDER_KMH / 2, WANDER_KMH)
        moved = np.where(on_line, from_line, np.where(stays, _STAY_KM, wander * near))
        fix = np.where(until < since, after, before)
        radius = accuracy[fix] + np.maximum(moved, journey)
        is_driving = on_line & (km > _RUNNING_KMH * gap)
        unseen = near * ~(on_line | stays)
        return Whereabouts(found, radius, journey, fix, unseen, is_driving, before + after - fix)

    def journey_hours(self, there: Whereabouts) -> Array:
        """The time between the two fixes where `there` is travelling, and elsewhere infinity."""
        hours = np.abs(self.hours[there.fix] - self.hours[there.other_fix])
        return np.where(there.is_travelling, hours, np.inf)


def points_at(lat: Array, lon: Array) -> Array:
    """Positions as `Whereabouts.points` has them."""
    return np.asarray(unit_vectors(lat, lon) * EARTH_RADIUS_KM)


def travel_hours(km: Array) -> Array:
    """How long an ordinary journey takes, by road or by air."""
    return np.asarray(np.minimum(km / _ROAD_KMH, _AIRPORT_HOURS + km / _FLIGHT_KMH))


def track_routes(fixes: pl.DataFrame, table: pl.DataFrame, inputs: Sequence[Path]) -> list[Route]:
    """One route for each track of FIXES. `table` is of `devices.described`, read from `inputs`."""
    if fixes.is_empty():
        return []
    fixes, reading = fixes.with_columns(hours=hours_of(pl.col("time"))), pl.col("reading")
    folders = table.group_by("folder", "outing").agg(first=reading.min(), last=reading.max())
    filed_with = cache(partial(_filed_with, folders))
    runs = fixes["track"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
    routes = []
    for count, name, end in runs.iter_rows():
        own = fixes[end - count : end].rename({"track": "id"})
        path = Path(name).absolute().parent
        is_inside = any(path.is_relative_to(each.absolute()) for each in inputs)
        kind: Kind = "timeline" if own["is_timeline"][0] else "track"
        filed = filed_with(path.as_posix().rstrip("/") + "/", is_inside)
        routes.append(Route(kind, name, own, filed_with=filed, is_in_library=is_inside))
    return routes


def _filed_with(folders: pl.DataFrame, folder: str, is_in_library: bool) -> frozenset[str]:
    """The outings that hold a track's folder, and the folders in it if it is one outing itself.

    A folder for a whole year, or one above the library, also gathers the tracks of friends.
    """
    around = folders.filter(pl.lit(folder).str.starts_with(pl.col("outing")))
    if is_in_library:
        inside = folders.filter(pl.col("folder").str.starts_with(folder))
    else:
        inside = folders.filter(folder=folder)
    inside = inside.filter(pl.col("last").max() - pl.col("first").min() <= OUTING_HOURS)
    return frozenset([*around["outing"], *inside["folder"]])


def device_routes(table: pl.DataFrame) -> list[Route]:
    """One route for each device of `devices.described` that has timed, geotagged photos."""
    fixes = (
        table.filter("is_fix", "has_hour", pl.col("hours").is_not_null())
        .sort("device", "hours", "row")
        .select("row", "device", "camera", "user", "outing", "folder", "id", "hours", "lat", "lon")
        .with_columns(accuracy_km=_FIX_KM, segment=0, is_stay=False)
    )
    return [
        Route("device", camera, own, device, user, frozenset(own["outing"].drop_nulls()))
        for own in fixes.partition_by("device")
        for _, device, camera, user, *_ in [own.row(0)]
    ]


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))
