"""Names that do not fit the camera's days: they are more often a dish or a replica than a trip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.core.unreviewed import LEAST_CHANCE
from placer.ranking.library import stated
from placer.ranking.library.companions import Company
from placer.ranking.library.contradictions import out_of_reach
from placer.ranking.library.devices import NEAR_HOURS, occasions, on_one_axis
from placer.ranking.library.homes import DAY_TRIP_KM
from placer.ranking.library.pins import Pins
from placer.readers.library_file import Home

_FEW_MOMENTS = 5  # Of one device, in NEAR_HOURS. The photos of half an hour are one moment.
_ODDS = 0.25  # How much rarer so few are on a far trip than at home. It is chosen.


def with_strays_doubted(
    table: pl.DataFrame,
    pins: Pins,
    words: Pins,
    others: Company,
    homes: Pins,
    lived: Sequence[Home],
) -> Pins:
    """Lowers the odds of words that nothing else backs, far from home, among few other photos.

    `homes` has each photo's home. A photo with none must be far from all that were `lived` in.
    The odds fall as much again where one of the `others` was too far away to have come along.
    """
    nearest = np.full(table.height, np.nan)
    for home in lived:
        nearest = np.fmin(nearest, haversine_km(pins.lat, pins.lon, home.lat or 0, home.lon or 0))
    is_far = np.where(homes.is_placed, pins.km_from(homes), nearest) > DAY_TRIP_KM
    may_be = is_far & pins.is_placed & _are_few(table)
    is_stray = may_be & words.is_placed & ~words.is_label & (pins.source == words.source)
    is_stray &= words.source != stated.SOURCE
    is_stray = may_be & _rest_on(table, pins, words, is_stray)
    is_alone = out_of_reach(pins, others.pins, others.unseen_hours)
    odds, chance = np.where(is_alone, _ODDS**2, _ODDS), pins.chance(1000)
    doubted = pins.doubted(np.where(is_stray, odds / (1 - chance + odds * chance), 1))
    is_lost = is_stray & (doubted.chance(100) < LEAST_CHANCE)
    return replace(doubted, is_suggested=pins.is_suggested | is_lost)


def with_leaps_held(table: pl.DataFrame, pins: Pins, words: Pins, stops: Pins) -> Pins:
    """Only suggests two `stops` in a row, where the camera had no time to go from one to the other.

    An Eiffel Tower some hours after Las Vegas is the replica.
    """
    is_timed = pl.col("has_hour") & pl.col("hours").is_not_null() & pl.col("camera").is_not_null()
    timed = table.filter(is_timed, pl.Series(stops.is_placed)).sort("device", "hours", "row")
    rows, device, hours = (timed[name].to_numpy() for name in ("row", "device", "hours"))
    is_leap = out_of_reach(stops.take(rows[:-1]), stops.take(rows[1:]), np.diff(hours))
    is_leap &= np.diff(device) == 0
    is_end = np.isin(table["row"], [rows[:-1][is_leap], rows[1:][is_leap]])
    return replace(pins, is_suggested=pins.is_suggested | _rest_on(table, pins, words, is_end))


def _rest_on(table: pl.DataFrame, pins: Pins, words: Pins, is_doubted: Array) -> Array:
    """Marks the doubted photos, and those of their occasions whose pins cite the same words."""
    if not is_doubted.any():
        return is_doubted
    ordered = table.sort("device", "reading").with_columns(occasion=occasions()).sort("row")
    occasion = ordered["occasion"].to_list()
    doubted = {(occasion[row], words.term[row]) for row in np.flatnonzero(is_doubted)}
    cites = np.array([each in doubted for each in zip(occasion, pins.term, strict=True)])
    return np.asarray(is_doubted | (cites & pins.is_placed))


def _are_few(table: pl.DataFrame) -> Array:
    """Whether each picture is in no outing, and has few other moments near in time.

    A table may be a sample of a library, so only pictures on disk count.
    """
    axis = table.select(on_one_axis(pl.col("reading"))).to_series().to_numpy()
    ends = (np.unique((axis * 2).round()) / 2).searchsorted(
        [axis - NEAR_HOURS / 2, axis + NEAR_HOURS / 2]
    )
    is_everyday = table["path"].is_not_null() & table["outing"].is_null()
    return np.asarray(
        is_everyday.to_numpy() & ~np.isnan(axis) & (ends[1] - ends[0] <= _FEW_MOMENTS)
    )
