"""Where a track, or a device's geotagged photos, put their owner at any instant."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from placer.core.clock import hours_of
from placer.core.geo.distance import EARTH_RADIUS_KM, unit_vectors
from placer.core.store import Array, Rows
from placer.ranking.library.anchors import FIX_KM
from placer.ranking.library.devices import OUTING_HOURS

Kind = Literal["track", "timeline", "device"]

# The parts of a rough radius. It weighs the evidence of company, and is the model's prior.
WANDER_KMH = 8  # For each hour from a fix.
_WANDER_ON_LINE_KMH = 2  # The same from the line between two fixes, beside the bends.
_BEND = 0.45  # A share of the line's length, at its middle.
_LINE_HOURS = 1  # No line is drawn across a longer gap.
_FASTEST_TRAIN_KMH = 320  # Nor at a higher speed, unless the fixes are
_IN_FLIGHT_HOURS = 0.1  # so close that the receiver was on in the aeroplane.
_WALKING_KMH = 9
_ROAD_KMH, _FLIGHT_KMH, _AIRPORT_HOURS = 80, 800, 3


class Whereabouts(NamedTuple):
    """The arrays have the shape of the instants, and `points` a last axis for x, y and z in km."""

    points: Array
    radius_km: Array
    fix: Rows  # The nearest in time.
    other_fix: Rows  # That on the other side in time.
    is_seen: Array  # On a line, or during a stay.
    is_driving: Array  # Between two fixes that are too far apart to walk.

    def km_from(self, points: Array) -> Array:
        return np.asarray(np.linalg.norm(self.points - points, axis=-1))


@dataclass
class Route:
    """One track's or device's fixes, in order of time."""

    kind: Kind
    name: str | None  # The track's, or the camera's.
    fixes: pl.DataFrame  # Hours, lat, lon, accuracy_km, segment, is_stay, and the id to cite.
    device: int = -1
    user: str | None = None
    filed_with: frozenset[str] = frozenset()  # The outings and folders that show company.
    folders: frozenset[str] = frozenset()  # Those of a device's fixes.
    is_in_library: bool = True

    def __post_init__(self) -> None:
        columns = "hours", pl.col("accuracy_km").fill_null(FIX_KM), "segment", "is_stay"
        self.hours, *self._arrays = (column.to_numpy() for column in self.fixes.select(columns))
        self.points = points_at(self.fixes["lat"].to_numpy(), self.fixes["lon"].to_numpy())
        kmh = np.linalg.norm(np.diff(self.points, axis=0), axis=1) / np.diff(self.hours).clip(0.01)
        self._kmh = np.r_[kmh, kmh[-1:], 0]  # Of each leg. Past the end, the last may go on.

    def at(self, instants: Array) -> Whereabouts:
        """On the geodesic between two fixes where a line may be drawn, else at the nearer fix."""
        hours, points, (accuracy, segment, is_stay) = self.hours, self.points, self._arrays
        after = hours.searchsorted(instants)
        before, after = (after - 1).clip(0), after.clip(max=len(hours) - 1)
        since, until = np.abs(instants - hours[before]), np.abs(hours[after] - instants)
        gap, near = np.maximum(since + until, 1e-9), np.minimum(since, until)
        start, step = points[before], points[after] - points[before]
        km = np.linalg.norm(step, axis=-1)

        is_inside = (before < after) & (segment[before] == segment[after])
        stays = is_inside & is_stay[before]
        is_slow = (km <= _FASTEST_TRAIN_KMH * gap) | (gap <= _IN_FLIGHT_HOURS)
        on_line = is_inside & (gap <= _LINE_HOURS) & is_slow
        share = np.where(on_line, since / gap, (until < since) & ~stays)
        found = start + step * share[..., None]
        found *= EARTH_RADIUS_KM / np.linalg.norm(found, axis=-1, keepdims=True)

        unseen = (WANDER_KMH + self._kmh[before]) * near * ~stays
        fix = np.where(until < since, after, before)
        radius = accuracy[fix] + np.where(on_line, line_radius_km(share, km, gap), unseen)
        is_driving = km > _WALKING_KMH * gap
        return Whereabouts(found, radius, fix, before + after - fix, on_line | stays, is_driving)


def points_at(lat: Array, lon: Array) -> Array:
    """Positions as `Whereabouts.points` has them."""
    return np.asarray(unit_vectors(lat, lon) * EARTH_RADIUS_KM)


def degrees(points: Array) -> tuple[Array, Array]:
    """The latitudes and longitudes of `points_at`."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def line_radius_km(share: Array, km: Array, hours: Array) -> Array:
    """A rough radius at this `share` of the line between two fixes, `km` and `hours` apart."""
    return np.asarray(4 * share * (1 - share) * (_BEND * km + _WANDER_ON_LINE_KMH * hours / 4))


def travel_hours(km: Array) -> Array:
    """How long an ordinary journey takes, by road or by air."""
    return np.asarray(np.minimum(km / _ROAD_KMH, _AIRPORT_HOURS + km / _FLIGHT_KMH))


def track_routes(fixes: pl.DataFrame, table: pl.DataFrame, inputs: Sequence[Path]) -> list[Route]:
    """One route for each track of FIXES. `table` is of `devices.described`, read from `inputs`."""
    fixes, reading = fixes.with_columns(hours=hours_of(pl.col("time"))), pl.col("reading")
    folders = table.group_by("folder", "outing").agg(first=reading.min(), last=reading.max())
    filed_with = cache(partial(_filed_with, folders))
    runs, routes = fixes["track"].rle().struct.unnest(), []
    for count, name, end in runs.with_columns(end=pl.col("len").cum_sum()).iter_rows():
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
    is_inside = pl.col("folder").str.starts_with(folder) & is_in_library
    inside = folders.filter(is_inside | (pl.col("folder") == folder))
    inside = inside.filter(pl.col("last").max() - pl.col("first").min() <= OUTING_HOURS)
    return frozenset([*around["outing"], *inside["folder"]])


def device_routes(table: pl.DataFrame) -> list[Route]:
    """One route for each device of `devices.described` that has timed, geotagged photos."""
    fixes = table.filter("is_fix", "has_hour", pl.col("hours").is_not_null())
    fixes = fixes.with_columns(accuracy_km="error_km", segment=0, is_stay=False)
    fixes = fixes.with_columns(pl.col("hours") - pl.col("fix_age_hours").fill_null(0))
    routes = []
    for own in fixes.sort("device", "hours", "id").partition_by("device"):
        outings, folders = (frozenset(each.drop_nulls()) for each in own["outing", "folder"])
        device, camera, user = own["device", "camera", "user"].row(0)
        routes.append(Route("device", camera, own, device, user, outings, folders))
    return routes
