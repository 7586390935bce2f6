"""A far place's name on a stray everyday photo is more often a dish or a name than a trip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.core.unreviewed import LEAST_CHANCE
from placer.ranking.library import borrowing, stated
from placer.ranking.library.devices import NEAR_HOURS, on_one_axis
from placer.ranking.library.homes import DAY_TRIP_KM
from placer.ranking.library.pins import Pins
from placer.readers.library_file import Home

_FEW_PHOTOS = 5  # Of one device, in NEAR_HOURS.
_ODDS = 0.25  # How much rarer so few are on a far trip than at home. It is chosen.


def with_strays_doubted(
    table: pl.DataFrame, pins: Pins, words: Pins, homes: Pins, lived: Sequence[Home]
) -> Pins:
    """Lowers the odds of words that nothing else backs, far from home, among few other photos.

    `homes` has each photo's home. A photo with none must be far from all that were `lived` in.
    """
    nearest = np.full(table.height, np.nan)
    for home in lived:
        nearest = np.fmin(nearest, haversine_km(pins.lat, pins.lon, home.lat or 0, home.lon or 0))
    is_far = np.where(homes.is_placed, pins.km_from(homes), nearest) > DAY_TRIP_KM
    may_be = is_far & pins.is_placed & _are_few(table)
    is_stray = may_be & words.is_placed & ~words.is_label & (pins.source == words.source)
    is_stray &= words.source != stated.SOURCE
    is_lent = (pins.source == borrowing.SOURCE) & (pins.slot < 0)
    terms = set(words.term[is_stray])
    is_stray |= may_be & is_lent & np.array([term in terms for term in pins.term])
    chance = pins.chance(1000)
    doubted = pins.doubted(np.where(is_stray, _ODDS / (1 - chance + _ODDS * chance), 1))
    is_lost = is_stray & (doubted.chance(100) < LEAST_CHANCE)
    return replace(doubted, is_suggested=pins.is_suggested | is_lost)


def _are_few(table: pl.DataFrame) -> Array:
    """Whether each picture is in no outing, and has few others near in time.

    A table may be a sample of a library, so only pictures on disk count.
    """
    axis = table.select(on_one_axis(pl.col("reading"))).to_series().to_numpy()
    ends = np.sort(axis).searchsorted([axis - NEAR_HOURS / 2, axis + NEAR_HOURS / 2])
    is_everyday = table["path"].is_not_null() & table["outing"].is_null()
    return np.asarray(is_everyday.to_numpy() & ~np.isnan(axis) & (ends[1] - ends[0] <= _FEW_PHOTOS))
