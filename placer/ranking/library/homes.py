"""The owner's homes with their years, and the suggestion that an everyday photo is from there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.ranking.chances import ERRORS_KM
from placer.ranking.library.devices import NEAR_HOURS, during
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, curves_of
from placer.readers.library_file import Home

SOURCE = "home"
AWAY_KM = 100  # Further from home, a photo is from a trip.
DAY_TRIP_KM = 500  # Few go further for a single day.

_FEWEST_MONTHS = 4  # With photos in one town, for it to be a home. No holiday lasts so long.
_WINDOW_DAYS = 183  # A home has the most weeks with photos within this time to either side.
_MARGIN = timedelta(days=45)  # By which a home's years reach past its first and last photo.
_TOWNS = 20  # Of an owner, the most visited, that are tried.
_HOME_KM = 5  # The radius of everyday life, where placer.toml states none.
# Chosen chances of being near home, and how many of the library's own days they count for.
_EVERYDAY, _EVENT, _PRIOR_DAYS = 0.85, 0.5, 10
_OUT_TOGETHER = 0.5  # With this chance of being on another device's outing, home is not written.
_EVERYDAY_PHOTOS = 12  # With more on one occasion, it is an event.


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
    days = (
        pl.concat(seen)
        .filter(pl.struct("user", "day", pl.col("lat", "lon").round(2)).is_first_distinct())
        .filter(pl.col("day").dt.month_start().n_unique().over("user") >= _FEWEST_MONTHS)
        .sort("day", "lat", "lon")
    )
    return [home for own in days.partition_by("user") for home in _homes_of(own)]


def _homes_of(days: pl.DataFrame) -> Iterator[Home]:
    towns = list(_towns(days))
    if not towns:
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
    lat, lon = days["lat"].to_numpy(), days["lon"].to_numpy()
    is_left = np.ones(days.height, bool)
    weeks = pl.col("day").dt.truncate("1w").n_unique()
    ranked = days.with_columns(
        town=weeks.over(pl.struct((pl.col("lat", "lon") * 5).round())),
        spot=weeks.over(pl.struct(pl.col("lat", "lon").round(2))),
    )
    order = ranked.select(pl.arg_sort_by("town", "spot", descending=True, maintain_order=True))
    rows = order.to_series().to_numpy()
    for _ in range(_TOWNS):
        if not len(rows := rows[is_left[rows]]):
            return
        is_there = is_left & (haversine_km(lat, lon, lat[rows[0]], lon[rows[0]]) <= SAME_TOWN_KM)
        is_left &= ~is_there
        if days["day"].filter(is_there).dt.month_start().n_unique() >= _FEWEST_MONTHS:
            yield lat[rows[0]], lon[rows[0]], is_there


def home_pins(table: pl.DataFrame, homes: Sequence[Home]) -> Pins:
    """For every photo, the first of `homes` that its date is in. The curves take it for granted."""
    pins = Pins.none(table.height)
    for home in reversed(homes):
        is_meant = during(home) & pl.col("taken").is_not_null()
        if isinstance(home, OwnersHome):
            is_meant &= pl.col("user").eq_missing(pl.lit(home.user, pl.String))
        rows = table.select(is_meant).to_series().to_numpy()
        pins.lat[rows], pins.lon[rows] = home.lat, home.lon
        pins.curves[rows] = curves_of(home.radius_km or _HOME_KM)
        pins.term[rows], pins.source[rows] = home.place or "GPS", SOURCE
        pins.is_placed[rows], pins.is_suggested[rows] = True, not home.write
    return pins


def suggested_homes(table: pl.DataFrame, homes: Pins, placed: Pins, others: Pins) -> Pins:
    """`homes` for the photos that may be from there, with the chance that they are.

    No photo of a trip gets one: an occasion or outing with a photo that is geotagged or `placed`
    far away. An event, or a day on which `others` were away, is never more than a suggestion.
    """
    lat, lon = (table[axis].to_numpy() for axis in ("lat", "lon"))
    from_home = haversine_km(lat, lon, homes.lat, homes.lon)
    is_away = (from_home > AWAY_KM) | (placed.is_placed & (placed.km_from(homes) > AWAY_KM))
    reading, away = pl.col("reading"), pl.when("is_away").then("reading")
    gaps = (
        (reading - away.forward_fill()).over("device"),
        (away.backward_fill() - reading).over("device"),
    )
    traits = (
        table.with_columns(is_away=is_away & table["is_own"].to_numpy())
        .sort("device", "reading", "row")
        .with_columns(day=reading // 24)
        .with_columns(
            is_trip=(pl.min_horizontal(gaps) <= NEAR_HOURS / 2).fill_null(False)
            | (pl.col("outing").is_not_null() & pl.col("is_away").any().over("user", "outing")),
            is_event=pl.col("outing").is_not_null()
            | (pl.len().over("device", "day") > _EVERYDAY_PHOTOS),
        )
        .sort("row")
    )
    is_event, others_away = traits["is_event"].to_numpy(), others.km_from(homes) > AWAY_KM
    curves = homes.curves * np.where(is_event, _EVENT, _EVERYDAY)[:, None]
    curves = _learnt(traits, from_home, curves)
    is_out = (others.km_from(homes) > homes.radius_km) & (others.chance(3) >= _OUT_TOGETHER)
    is_written = ~homes.is_suggested & ~is_event & ~others_away & ~is_out
    pins = replace(
        homes, curves=np.where(is_written[:, None], homes.curves, curves), is_suggested=~is_written
    )
    may_be = traits.select("is_own", ~pl.col("is_scan", "is_trip"), pl.col("taken").is_not_null())
    has_clock = (table["precision"] != "year").fill_null(True) & table["reading"].is_not_null()
    pins = pins.doubted(1 - others_away * others.chance(ERRORS_KM[-1]))
    return pins.where(may_be.to_numpy().all(axis=1) & has_clock.to_numpy())


def _learnt(traits: pl.DataFrame, from_home: Array, prior: Array) -> Array:
    """Mends the curves by the library's geotagged days of the same sort, event or everyday."""
    is_first = pl.struct("user", "day", "is_event", "is_fix").is_first_distinct() & pl.col("is_fix")
    is_example = traits.select(is_first).to_series().to_numpy() & ~np.isnan(from_home)
    sort = traits.select(pl.struct("user", "is_event").rank("dense")).to_series().to_numpy()
    hits = np.zeros((sort.max() + 1, len(ERRORS_KM)))
    np.add.at(hits, sort[is_example], from_home[is_example, None] <= ERRORS_KM)
    days = np.bincount(sort, is_example)[sort, None]
    return np.asarray((hits[sort] + _PRIOR_DAYS * prior) / (days + _PRIOR_DAYS))
