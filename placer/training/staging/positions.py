"""Which positions and times a library shows, and how roughly."""

import numpy as np
import polars as pl

from placer.core.clock import hours_of
from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.ranking.library.anchors import SAME_TOWN_KM
from placer.ranking.library.company.routes import degrees, points_at, travel_hours
from placer.ranking.library.journeys import DAY_TRIP_KM, DAY_TRIPS
from placer.training.staging.stage import DAY, NO_ALBUMS, NO_WORDS, Stage

KM_A_DEGREE = 111.2

STAY_DAYS = 2  # A day is amid a stay if photos from so near on both sides are from one town.

_STALE_HOURS = 0.5, 24
_DAY_TRIP_HOURS = 8, 18


def with_day_trips(photos: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS, sorted by owner and time, with as many day trips as people make.

    A table that was collected in a few places lacks them, and would teach that nobody leaves town.
    Days that are moved lose their words.
    """
    day, position = pl.struct("user", DAY), pl.col("lat", "lon")
    days = photos.drop_nulls("lat").filter(day.is_first_distinct())
    before, during, after = (
        days.select(position.shift(by).over("user")).to_numpy().T for by in (1, 0, -1)
    )
    is_stay = haversine_km(*before, *after) <= SAME_TOWN_KM / 2
    is_trip = is_stay & (haversine_km(*before, *during) > SAME_TOWN_KM)
    number = photos.select(day.rle_id()).to_series().to_numpy()
    draw, far, turn = rng.random((3, photos.height))[:, number]
    is_moved = draw < DAY_TRIPS - is_trip.sum() / max(is_stay.sum(), 1)
    is_out = pl.col("taken").dt.hour().is_between(*_DAY_TRIP_HOURS) | (pl.col("precision") == "day")
    is_moved &= photos.select(is_out.fill_null(False)).to_series().to_numpy()
    km = np.exp(np.interp(far, (0, 1), np.log(DAY_TRIP_KM))) * is_moved
    return moved(photos, km * np.cos(2 * np.pi * turn), km * np.sin(2 * np.pi * turn)).with_columns(
        pl.when(pl.Series(is_moved)).then(none).otherwise(name).alias(name)
        for name, none in (NO_WORDS | {"albums": NO_ALBUMS}).items()
    )


def days_amid_stays(photos: pl.DataFrame) -> pl.Series:
    """One owner's days whose neighbours were spent in one town, wherever they themselves were."""
    known = photos.drop_nulls("lat")
    days = known.group_by(day=DAY, maintain_order=True).agg(pl.col("lat", "lon").median())
    (before, *start), (after, *end) = (
        days.with_columns(pl.col("day").to_physical()).shift(by).to_numpy().T for by in (1, -1)
    )
    day = days["day"].to_physical().to_numpy()
    is_close = np.maximum(day - before, after - day) <= STAY_DAYS
    return days["day"].filter(is_close & (haversine_km(*start, *end) <= SAME_TOWN_KM / 2))


def some_shown(stage: Stage, photos: pl.DataFrame) -> Array:
    """Which photos keep their positions: none, or some days, hours, runs or single photos."""
    taken, share = pl.col("taken"), stage.between(0.05, 0.7)
    match stage.rng.choice(6, p=[0.3, 0.2, 0.15, 0.13, 0.1, 0.12]):
        case 0:
            return np.zeros(photos.height, bool)
        case 1:
            return stage.each(photos, DAY) < stage.rng.uniform(0.2, 0.8)
        case 2:
            return stage.each(photos, taken.dt.truncate("1h")) < share
        case 3:
            place = stage.each(photos, DAY) if stage.draws(0.5) else np.full(photos.height, 0.5)
            is_chosen = pl.int_range(pl.len()) == (pl.len() * pl.col("place")).floor()
            chosen = photos.with_columns(place=place).select(is_chosen.over(DAY))
            return chosen.to_series().to_numpy()
        case 4:
            return np.asarray(np.cumsum(stage.each(photos) < share / 4) % 2 == 0)
    return stage.each(photos) < share


def coarse(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Gives some libraries positions with a stated error, as a phone or an owner does."""
    if not stage.draws(0.15):
        return photos
    hour = pl.col("taken").dt.truncate("2h")
    radius = 0.2 * 300 ** stage.each(photos, hour)
    km, turn = stated_errors(stage.each(photos, hour), radius), 2 * np.pi * stage.each(photos, hour)
    return moved(photos, km * np.cos(turn), km * np.sin(turn)).with_columns(error_km=radius)


def stale(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Gives some photos after a pause the fix from before it, as a slow receiver does."""
    age, lat, lon = hours_of(pl.col("taken")).diff(), pl.col("lat"), pl.col("lon")
    is_drawn = pl.Series(stage.each(photos) < 0.7 * stage.draws(0.15))
    is_stale = is_drawn & age.is_between(*_STALE_HOURS) & (lat + lat.shift()).is_not_null()
    return photos.with_columns(
        *(pl.when(is_stale).then(axis.shift()).otherwise(axis) for axis in (lat, lon)),
        fix_age_hours=pl.when(is_stale).then(age),
    )


def roughly_dated(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Leaves some libraries only days, or no dates, and gives others received pictures."""
    if stage.draws(0.04):
        precision = pl.lit("day", photos["precision"].dtype)
        return photos.with_columns(pl.col("taken").dt.truncate("1d"), precision=precision)
    if stage.draws(0.08):
        # A box of prints may hold anything.
        albums = pl.lit(["Box"]) if stage.draws(0.6) else pl.col("albums")
        return photos.with_columns(taken=pl.lit(None, photos["taken"].dtype), albums=albums)
    is_received = pl.Series(stage.each(photos) < 0.2 * stage.draws(0.1))
    is_elsewhere = is_received & pl.Series(stage.each(photos) < 0.5)
    rows = stage.rng.permutation(photos.height)
    return photos.with_columns(
        *(
            pl.when(is_elsewhere).then(photos[axis][rows]).otherwise(axis).alias(axis)
            for axis in ("true_lat", "true_lon")
        ),
        is_received=is_received,
    )


def with_flight(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Follows the last few photos with a flight to someone else's town, and photos on the way.

    Few real photos show one, since a receiver seldom has a fix in the air.
    """
    other = stage.owners[stage.rng.integers(len(stage.owners))].drop_nulls("lat")
    start = photos.drop_nulls("lat").tail(1).with_columns(albums=NO_ALBUMS, **NO_WORDS)
    if start.is_empty():
        return photos
    ends = points_at(*pl.concat([start["lat", "lon"], other["lat", "lon"][0]]).to_numpy().T)
    shares = np.r_[np.sort(stage.rng.random(3)), 1, 1]
    lat, lon = degrees(ends[0] + shares[:, None] * (ends[1] - ends[0]))
    hours = shares * travel_hours(np.linalg.norm(np.diff(ends, axis=0), axis=1)) + [
        0,
        0,
        0,
        0.3,
        1,
    ]
    return pl.concat([
        photos.tail(4),
        start[[0] * len(shares)].with_columns(
            pl.col("taken") + pl.Series(hours * 3.6e9).cast(pl.Duration("us")),
            id=pl.format("{} {}", "id", pl.row_index()),
            **dict.fromkeys(("lat", "true_lat"), lat),
            **dict.fromkeys(("lon", "true_lon"), lon),
        ),
    ])  # fmt: skip


def shown(photos: pl.DataFrame, is_shown: Array) -> pl.DataFrame:
    """The photos, with positions only where `is_shown` holds."""
    position = pl.col("lat", "lon", "fix_age_hours")
    return photos.with_columns(pl.when(pl.Series(is_shown)).then(position).name.keep())


def stated_errors(quantiles: Array, radius: Array | float) -> Array:
    """Errors in km that follow the curve of a stated `radius`."""
    return np.asarray(radius * np.sqrt(quantiles / (1 - quantiles) / 4))


def moved(positions: pl.DataFrame, north_km: Array, east_km: Array) -> pl.DataFrame:
    """The rows, with their lat and lon moved so far."""
    lat = pl.col("lat")
    east = pl.Series(east_km) / KM_A_DEGREE / lat.radians().cos()
    return positions.with_columns(
        (lat + pl.Series(north_km) / KM_A_DEGREE).clip(-89, 89),
        (pl.col("lon") + east + 180) % 360 - 180,
    )
