"""The statistics by which query terms are filtered and smoothed."""

import math

import numpy as np
import polars as pl
from numba import njit

from placer.contract import Floats
from placer.core.store import Array
from placer.indexing.places import Places

_ROWS, _COLUMNS = 180, 360  # The 1° grid of the geo-spread.


def term_statistics(offsets: Array, places: Places) -> pl.DataFrame:
    """A row for each term. Term i is held by the `places` from `offsets[i]` to the next."""
    lat, lon = places.lat, places.lon
    return pl.DataFrame(
        {
            "count": np.diff(offsets).astype(np.uint32),
            "owners": _distinct(offsets, places.owner, places.owner_count),
            "geo_spread": _geo_spreads(offsets, lat, lon),
            "deviation_degrees": _deviations(offsets, lat, lon),
        }
    )


@njit(cache=True, nogil=True)
def _distinct(offsets: Array, owners: Array, owner_count: int) -> Array:
    distinct = np.zeros(len(offsets) - 1, np.uint32)
    last_term = np.full(owner_count, -1, np.int32)
    for term in range(len(distinct)):
        for owner in owners[offsets[term] : offsets[term + 1]]:
            distinct[term] += last_term[owner] != term
            last_term[owner] = term
    return distinct


@njit(cache=True, nogil=True)
def _geo_spreads(offsets: Array, lat: Floats, lon: Floats) -> Floats:
    """Groups of adjoining cells ÷ the largest count in one cell."""
    spreads = np.zeros(len(offsets) - 1)
    photos = np.zeros(_ROWS * _COLUMNS, np.int32)
    used = np.empty(_ROWS * _COLUMNS, np.int32)
    stack = np.empty(_ROWS * _COLUMNS, np.int32)
    for term in range(len(spreads)):
        used_count = largest = groups = 0
        for at in range(offsets[term], offsets[term + 1]):
            row, column = min(int(lat[at] + 90), _ROWS - 1), min(int(lon[at] + 180), _COLUMNS - 1)
            cell = row * _COLUMNS + column
            if not photos[cell]:
                used[used_count] = cell
                used_count += 1
            photos[cell] += 1
            largest = max(largest, photos[cell])
        for cell in used[:used_count]:
            if photos[cell]:
                groups += 1
                _clear_group(photos, cell, stack)
        spreads[term] = groups / max(largest, 1)
    return spreads


@njit(cache=True, nogil=True)
def _clear_group(photos: Array, cell: int, stack: Array) -> None:
    photos[cell], stack[0], height = 0, cell, 1
    while height:
        height -= 1
        here = np.int64(stack[height])
        row_start = here - here % _COLUMNS
        west, east = row_start + (here - 1) % _COLUMNS, row_start + (here + 1) % _COLUMNS
        for neighbour in (here - _COLUMNS, here + _COLUMNS, west, east):
            if 0 <= neighbour < len(photos) and photos[neighbour]:
                photos[neighbour], stack[height] = 0, neighbour
                height += 1


@njit(cache=True, nogil=True)
def _deviations(offsets: Array, lat: Floats, lon: Floats) -> Floats:
    """Of latitude about its mean, plus of longitude about its circular mean."""
    deviations = np.zeros(len(offsets) - 1)
    for term in range(len(deviations)):
        start, end = offsets[term], offsets[term + 1]
        if end - start < 2:
            continue
        sines = cosines = squares = 0.0
        for degrees in lon[start:end]:
            sines += math.sin(math.radians(degrees))
            cosines += math.cos(math.radians(degrees))
        mean = math.degrees(math.atan2(sines, cosines))
        for degrees in lon[start:end]:
            squares += min(abs(degrees - mean), 360 - abs(degrees - mean)) ** 2
        deviations[term] = lat[start:end].std() + math.sqrt(squares / (end - start))
    return deviations
