"""The one clock: from what a clock shows to an instant, with real time zones and summer time.

Times are hours since 1970: an instant in UTC, a reading as its clock shows it. An offset is the
hours by which a clock is ahead of UTC.
"""

from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from placer.core.store import Array

_CELLS_PER_DEGREE = 100  # Positions within about a kilometre share a look-up.
_LAST_HOUR = 24 * 365 * 200  # Earlier than 1970 or later than this, Windows has no local time.


def hours_of(time: pl.Expr) -> pl.Expr:
    """A column of times as hours since 1970."""
    return time.dt.epoch("ms") / 3_600_000


def local_offsets(lat: Array, lon: Array, instants: Array) -> Array:
    """The offset of local time at each position and instant."""
    cells = np.round(lat * _CELLS_PER_DEGREE) + 1j * np.round(lon * _CELLS_PER_DEGREE)
    distinct, cell = np.unique(cells, return_inverse=True)
    names, zone = np.unique([_zone_name(each) for each in distinct.tolist()], return_inverse=True)
    offsets, zone = np.zeros(len(cells)), zone[cell]
    for number, name in enumerate(names.tolist()):
        offsets[zone == number] = zone_offsets(ZoneInfo(name), instants[zone == number])
    return offsets


def local_instants(lat: Array, lon: Array, readings: Array) -> Array:
    """The instants at which local time at each position was as in `readings`."""
    roughly = readings - local_offsets(lat, lon, readings)
    return np.asarray(readings - local_offsets(lat, lon, roughly))


def zone_offsets(zone: tzinfo, instants: Array) -> Array:
    """The offset of one zone at each instant."""
    # Summer time starts and ends on a full or half hour.
    distinct, number = np.unique(np.floor(instants.clip(24, _LAST_HOUR) * 2), return_inverse=True)
    times = (datetime.fromtimestamp(half * 1800, zone) for half in distinct.tolist())
    seconds = [(time.utcoffset() or timedelta()).total_seconds() for time in times]
    return np.asarray(np.array(seconds, float)[number] / 3600)


def zone_instants(zone: tzinfo, readings: Array) -> Array:
    """The instants at which a clock in `zone` showed `readings`."""
    return np.asarray(readings - zone_offsets(zone, readings - zone_offsets(zone, readings)))


@lru_cache(maxsize=1 << 16)
def _zone_name(cell: complex) -> str:
    from tzfpy import get_tz

    return get_tz(cell.imag / _CELLS_PER_DEGREE, cell.real / _CELLS_PER_DEGREE) or "UTC"
