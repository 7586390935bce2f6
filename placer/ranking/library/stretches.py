"""Cuts each device's photos into stretches of days, over which its clock keeps one setting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from placer.core.clock import local_offsets
from placer.core.geo.distance import haversine_km
from placer.ranking.library.devices import occasions
from placer.ranking.library.homes import AWAY_KM
from placer.ranking.library.pins import SAME_TOWN_KM, Pins
from placer.ranking.library.routes import Route

_SEARCHED_HOURS = 27  # From noon: half a day, and the largest error of a clock.
_LONGEST_DAYS = 21
_DAY = "device", "offset", "day"


class Days(NamedTuple):
    photos: pl.DataFrame  # In order of time.
    routes: list[int]  # Those that have a fix on one of the days, other than the device's own.
    local: list[float]  # The offsets of local time on those routes.
    home: float | None  # That at home.


def stretches(
    table: pl.DataFrame, routes: Sequence[Route], words: Pins, homes: Pins
) -> Iterator[Days]:
    """The stretches that have a photo to place and a route beside them, by device and time.

    A stretch ends at a long pause, where the time zone or the stated offset changes, and where
    a route leaves home or returns, since that is when a family parts.
    """
    photos = _claims(table, words, homes).drop_nulls("reading").remove("is_scan")
    photos = photos.with_columns(day=pl.col("reading") // 24).sort("device", "reading", "row")
    days = photos.group_by(_DAY).agg(pl.col("user", "hours", "home_lat", "home_lon").first())
    days = days.sort("hours", *_DAY).with_row_index("number")
    beside = [_beside(days, route).with_columns(route=n) for n, route in enumerate(routes)]
    if not beside or (found := pl.concat(beside)).is_empty():
        return
    local = local_offsets(*found["lat", "lon", "hours"].to_numpy().T)
    by_day = found.with_columns(local=local).group_by("number")
    traits = by_day.agg("route", pl.col("local").unique().sort(), pl.col("is_away").any())
    days = days.join(traits, on="number")
    lat, lon, hours = days["home_lat", "home_lon", "hours"].to_numpy().T
    home = local_offsets(np.nan_to_num(lat), np.nan_to_num(lon), hours) + 0 * lat
    run = pl.struct(occasions(pl.col("day") * 24), "offset", "local", "is_away").rle_id()
    days = (
        days.with_columns(home_offset=pl.Series(home).fill_nan(None))
        .sort("device", "offset", "day")
        .with_columns(run=run)
        .with_columns(part=pl.int_range(pl.len()).over("run") // _LONGEST_DAYS)
        .with_columns(stretch=pl.struct("run", "part").rle_id())
    )
    photos = photos.join(
        days.select(*_DAY, "stretch"), on=_DAY, nulls_equal=True, maintain_order="left"
    )
    groups = photos.remove(pl.col("is_geotagged").all().over("stretch"))
    parts = groups.partition_by("stretch", as_dict=True)
    for stretch, *setting in (
        days.group_by("stretch", maintain_order=True)
        .agg(pl.col("route").explode().unique().sort(), pl.col("local", "home_offset").first())
        .iter_rows()
    ):
        if (stretch,) in parts:
            yield Days(parts[stretch,], *setting)


def _claims(table: pl.DataFrame, words: Pins, homes: Pins) -> pl.DataFrame:
    """Adds where each photo says it is, by GPS or words, and the words' reach and chance."""
    reach = np.maximum(words.reach_km, 2 * SAME_TOWN_KM) * words.is_placed
    kept = "row", "user", "camera", "device", "folder", "outing", "lat", "lon", "taken", "reading"
    return table.select(
        *kept,
        *pl.selectors.expand_selector(table, pl.selectors.starts_with("is_")),
        pl.col("has_hour", "hours", "offset"),
        is_phone=pl.col("is_geotagged").mean().over("device") > 0.5,
        said_lat=pl.coalesce("lat", pl.Series(words.lat)),
        said_lon=pl.coalesce("lon", pl.Series(words.lon)),
        said_chance=words.chance(1000),
        reach_km=reach,
        by_album=words.is_label,
        home_lat=homes.lat,
        home_lon=homes.lon,
    )


def _beside(days: pl.DataFrame, route: Route) -> pl.DataFrame:
    """The days of other devices that the route has a fix near, each with the route's position."""
    span = [route.hours[0] - _SEARCHED_HOURS, route.hours[-1] + _SEARCHED_HOURS]
    days = days[slice(*days["hours"].to_numpy().searchsorted(span))]
    if route.kind == "device":
        is_owners = pl.col("user").eq_missing(pl.lit(route.user, pl.String))
        days = days.filter(is_owners, pl.col("device") != route.device)
    hours = days["hours"].to_numpy()
    there = route.at(hours)
    lat, lon = there.degrees()
    is_near = np.abs(route.hours[there.fix] - hours) <= _SEARCHED_HOURS
    is_away = haversine_km(lat, lon, *days["home_lat", "home_lon"].to_numpy().T) > AWAY_KM
    return days.select("number", "hours", lat=lat, lon=lon, is_away=is_away).filter(is_near)
