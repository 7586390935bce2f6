"""The owner's homes with their years, and how often their photos are from there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.ranking.library.anchors import SAME_TOWN_KM, Anchors, observed_curves, stated_anchors
from placer.ranking.library.devices import during
from placer.readers.library_file import Home

SOURCE = "home"
AWAY_KM = 100  # Further from home, a photo is from a trip.

_FEWEST_MONTHS = 4  # With photos in one town, for it to be a home. No holiday lasts so long.
_WINDOW_DAYS = 183  # A home has the most weeks with photos within this time to either side.
_MARGIN = timedelta(days=45)  # By which a home's years reach past its first and last photo.
_TOWNS = 20  # Of an owner, the most visited, that are tried.
_HOME_KM = 5  # The radius of everyday life, where placer.toml states none.
# Chosen chances of being near home, and how many of the library's own days they count for.
_EVERYDAY, _EVENT, _PRIOR_DAYS = 0.85, 0.5, 10
_EVERYDAY_PHOTOS = 12  # With more on one day, it is an event.
_HOMES = {"lat": float, "lon": float, "error_km": float, "home_name": str, "is_home_written": bool}

IS_EVENT = pl.col("outing").is_not_null() | (pl.len().over("device", "day") > _EVERYDAY_PHOTOS)


@dataclass(frozen=True, kw_only=True)
class OwnersHome(Home):
    """A home that an owner's geotagged photos show."""

    user: str | None


def inferred_homes(table: pl.DataFrame, fixes: pl.DataFrame) -> list[Home]:
    """The homes that the geotagged photos of `devices.described` show, by owner and time.

    In one owner's library, the Timelines among the FIXES count too, with one fix for each day.
    """
    photos = table.filter("is_fix", pl.col("reading").is_not_null())
    seen = [photos.select("user", "lat", "lon", day=pl.col("taken").dt.date())]
    if table["user"].n_unique() == 1:
        dated = fixes.filter("is_timeline").select("lat", "lon", day=pl.col("time").dt.date())
        daily = dated.filter(pl.col("day").is_first_distinct())
        seen.append(table["user"][:1].to_frame().join(daily, how="cross"))
    is_first = pl.struct("user", "day", pl.col("lat", "lon").round(2)).is_first_distinct()
    is_long = pl.col("day").dt.month_start().n_unique().over("user") >= _FEWEST_MONTHS
    days = pl.concat(seen).filter(is_first, is_long).sort("day", "lat", "lon")
    return [home for own in days.partition_by("user") for home in _homes_of(own)]


def _homes_of(days: pl.DataFrame) -> Iterator[Home]:
    if not (towns := list(_towns(days))):
        return
    day = days["day"].to_physical().to_numpy()
    weeks = [np.unique(day[is_there] // 7) * 7 for _, _, is_there in towns]
    near = [w.searchsorted(day + _WINDOW_DAYS) - w.searchsorted(day - _WINDOW_DAYS) for w in weeks]
    leader = np.argmax(near, axis=0)
    is_home = np.array([is_there for _, _, is_there in towns])[leader, np.arange(len(day))]
    at_home = days.with_columns(town=leader).filter(is_home)
    for stay in at_home.with_columns(stay=pl.col("town").rle_id()).partition_by("stay"):
        if stay["day"].dt.month_start().n_unique() >= _FEWEST_MONTHS:
            lat, lon, _ = towns[stay["town"][0]]
            start, end = stay["day"][0] - _MARGIN, stay["day"][-1] + _MARGIN
            yield OwnersHome(user=days["user"][0], lat=lat, lon=lon, start=start, end=end)


def _towns(days: pl.DataFrame) -> Iterator[tuple[float, float, Array]]:
    """The most visited spots that are a town apart, each with whether each row is near it."""
    (lat, lon), is_left = days["lat", "lon"].to_numpy().T, np.ones(days.height, bool)
    weeks = pl.col("day").dt.truncate("1w").n_unique()
    town, spot = (weeks.over(pl.struct((pl.col("lat", "lon") * it).round())) for it in (5, 100))
    rows = np.lexsort(-days.select(spot=spot, town=town).to_numpy().T.astype(int))
    for _ in range(_TOWNS):
        if not len(rows := rows[is_left[rows]]):
            return
        is_there = is_left & (haversine_km(lat, lon, lat[rows[0]], lon[rows[0]]) <= SAME_TOWN_KM)
        is_left &= ~is_there
        if days["day"].filter(is_there).dt.month_start().n_unique() >= _FEWEST_MONTHS:
            yield lat[rows[0]], lon[rows[0]], is_there


def with_homes(table: pl.DataFrame, homes: Sequence[Home]) -> tuple[pl.DataFrame, Anchors]:
    """Gives every photo the first of `homes` that its date is in, as columns and as an anchor.

    The anchor's curve takes for granted that the photo is from there.
    """
    numbers = [pl.lit(None, pl.Int32)]
    for number, home in enumerate(homes):
        user = pl.lit(home.user, pl.String) if isinstance(home, OwnersHome) else pl.col("user")
        is_dated = during(home) & pl.col("taken").is_not_null()
        numbers.append(pl.when(is_dated, pl.col("user").eq_missing(user)).then(number))
    chosen = table.with_columns(number=pl.coalesce(numbers))["number"]
    rows = [(it.lat, it.lon, it.radius_km or _HOME_KM, it.place or "GPS", it.write) for it in homes]
    found = pl.DataFrame(rows, _HOMES, orient="row").select(pl.all().gather(chosen))
    anchors = stated_anchors(table.height, found.with_row_index("row").drop_nulls())
    columns = found.drop("error_km").rename({"lat": "home_lat", "lon": "home_lon"})
    return table.with_columns(columns), replace(anchors, row=np.full(table.height, -1))


def home_priors(table: pl.DataFrame, homes: Anchors) -> Anchors:
    """`homes`, with the curves of the owner's geotagged days of the same sort, event or everyday.

    A scan, a received picture and one with no day get none.
    """
    day = pl.struct("user", "is_fix", "is_event", "day")
    sorts = table.with_columns(is_event=IS_EVENT).select(
        "is_event",
        sort=pl.struct("user", "is_event").rank("dense"),
        is_example=(pl.col("id") == pl.col("id").min().over(day)) & pl.col("is_fix"),
        may_be=pl.col("reading").is_not_null() & ~pl.col("is_scan"),
    )
    km = haversine_km(homes.lat, homes.lon, *table["lat", "lon"].to_numpy().T)
    km[~sorts["is_example"].to_numpy()] = np.nan
    prior = homes.curves * np.where(sorts["is_event"], _EVENT, _EVERYDAY)[:, None]
    curves = observed_curves(sorts["sort"].to_numpy(), km, prior, _PRIOR_DAYS)
    return replace(homes, curves=curves).where(sorts["may_be"].to_numpy() & homes.exists)
