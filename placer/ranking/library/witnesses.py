"""A camera's own route, through its GPS photos and those whose own words name a spot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from placer.core.store import Array
from placer.ranking.chances import ERRORS_KM
from placer.ranking.library import borrowing
from placer.ranking.library.companions import Company
from placer.ranking.library.homes import AWAY_KM
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, curves_of, real_pins
from placer.ranking.library.routes import WANDER_KMH, Route, device_routes

_BARE_DAY_HOURS = 12  # The doubt about the time of a photo that has only a day.
_LIKELY = 0.5  # Words show a stop on the route with this chance of being in their town.


def witnessed_routes(table: pl.DataFrame, stops: Pins) -> Company:
    """`own_routes` through the devices' GPS photos and the placed `stops`."""
    stops = real_pins(table).where(table["is_geotagged"].to_numpy(), stops)
    is_stop = pl.col("is_fix") | (~pl.col("is_geotagged") & pl.Series(stops.is_placed))
    routes = device_routes(table.with_columns(lat=stops.lat, lon=stops.lon, is_fix=is_stop))
    return own_routes(table, routes, stops)


def own_routes(table: pl.DataFrame, routes: Sequence[Route], stops: Pins) -> Company:
    """For each photo, the pin in `stops` of the nearest fix in time on its device's route.

    The curves allow for that one's error, and for the time between the two.
    """
    timed = table.drop_nulls("hours").group_by("device").agg("row", "hours")
    by_device = {device: columns for device, *columns in timed.iter_rows()}
    nearest = np.full(table.height, -1)
    gaps, radius, journeys = np.full((3, table.height), np.inf)
    for route in routes:
        rows, hours = map(np.array, by_device[route.device])
        there = route.at(hours)
        nearest[rows] = route.fixes["row"].to_numpy()[there.fix]
        gaps[rows] = np.abs(route.hours[there.fix] - hours)
        radius[rows] = there.radius_km + there.km_from(route.points[there.fix])
        journeys[rows] = route.journey_hours(there)
    slack = _BARE_DAY_HOURS * ~table["has_hour"].to_numpy()
    pins = stops.take(nearest).where(nearest >= 0)
    pins = replace(
        pins,
        curves=pins.curves * curves_of(radius + WANDER_KMH * slack),
        source=np.full(table.height, borrowing.SOURCE, object),
        slot=np.full(table.height, -1),
    )
    return Company(pins, np.ones(table.height), journeys, gaps + slack, [])


def named_stops(pins: Pins, words: Pins) -> Pins:
    """The `pins` at a town or spot that the photo's own `words` name, and not only its folder's."""
    is_named = words.is_placed & ~words.is_label & (pins.km_from(words) <= SAME_TOWN_KM)
    return replace(pins, term=words.term).where(is_named & (pins.chance(30) >= _LIKELY))


def with_witnesses(table: pl.DataFrame, pins: Pins, words: Pins, nearest: Pins) -> Pins:
    """`pins`, with the `nearest` witness's where that is better, for photos that name no spot.

    A camera does not get far in minutes, however little the rest of the library says.
    """
    km = nearest.km_from(pins)
    is_open = ~words.is_placed | words.is_label | (words.spread_km > SAME_TOWN_KM)
    is_open &= _has_clock(table) & (nearest.radius_km <= AWAY_KM)
    is_better = (nearest.worth > pins.worth) & ((km <= AWAY_KM) | (pins.radius_km > SAME_TOWN_KM))
    chosen = nearest.where(is_open & is_better, pins)
    # Two pins in one town are right or wrong together, so the surer speaks for both.
    is_shared = (is_open & (km <= SAME_TOWN_KM))[:, None] & (np.array(ERRORS_KM) >= AWAY_KM)
    surer = np.maximum(nearest.curves, pins.curves)
    return replace(chosen, curves=np.where(is_shared, surer, chosen.curves))


def _has_clock(table: pl.DataFrame) -> Array:
    """A time that pictures from no camera share to the second was set for all of them at once."""
    is_unique = pl.struct("device", "taken").is_unique()
    return table.select(pl.col("camera").is_not_null() | is_unique).to_series().to_numpy()
