"""Clear words against a real position nearby in time. Both are shown, and neither is written."""

from dataclasses import replace

import numpy as np
import polars as pl

from placer.core.store import Array
from placer.ranking.chances import ERRORS_KM
from placer.ranking.library.pins import SAME_TOWN_KM, Pins
from placer.ranking.library.routes import travel_hours

SOURCE = "contradiction"
POSITION_HOLDS = 0.6  # The chance that it is the words that mislead. It is chosen.

_CLEAR = 0.8  # Words are clear with this chance of being within 1,000 km, and of their own spread.
_HASTE, _LEISURE = 1.25, 2  # A journey can be so many times as fast as an ordinary one, or as slow.
_STOP_HOURS = 3  # How long people stay where they have gone for a photo.
_ARRIVED = 0.5  # The chance that a photo so soon after another is from a place of its own.


def out_of_reach(words: Pins, fixes: Pins, gap_hours: Array) -> Array:
    """Whether the place that the words name is too far from the fix to get there in time."""
    km = words.km_from(fixes) - _reach_km(words)
    return np.asarray(travel_hours(km) > _HASTE * gap_hours)


def refutes(route: Pins, unseen_hours: Array, words: Pins) -> Array:
    """Whether the place of `words` is off the route, by more than an unseen journey explains."""
    return np.asarray(are_apart(words, route) & out_of_reach(words, route, unseen_hours))


def doubted_by(pins: Pins, is_loose: Array, fixes: Pins, gap_hours: Array) -> Pins:
    """Doubts the pins that are `is_loose`, where the camera was in another town a while before
    or after. A folder's town is also on the flight there, and on the day trip from there.
    """
    km = pins.km_from(fixes)
    is_soon = gap_hours < _LEISURE * travel_hours(km) + _STOP_HOURS
    is_doubted = (
        is_loose & is_soon & pins.is_placed & (km > np.maximum(SAME_TOWN_KM, pins.spread_km))
    )
    factors = np.where(is_doubted[:, None] & (km[:, None] > ERRORS_KM), _ARRIVED, 1)
    return replace(pins, curves=pins.curves * factors, is_suggested=pins.is_suggested | is_doubted)


def are_apart(words: Pins, other: Pins) -> Array:
    """Whether the two cannot both be right."""
    return np.asarray(words.km_from(other) > _reach_km(words) + np.minimum(other.spread_km, 300))


def are_clear(table: pl.DataFrame, words: Pins, positions: Pins) -> Array:
    """Whether a photo's words are worth a review if a position overrules them.

    An album's name is not, where the album has real `positions` that show how loosely it is meant:
    its own geotagged photos, or others that are at the named place.
    """
    agrees = positions.km_from(words) <= _reach_km(words)
    album = pl.coalesce("outing", pl.col("album").cast(pl.String))
    is_loose = (pl.col("is_fix") | pl.col("agrees")).any().over("user", album)
    table = table.with_columns(agrees=agrees)
    is_label = table.select(is_loose).to_series().to_numpy() & words.is_label
    is_sure = (words.chance(1000) >= _CLEAR) & (words.radius_km <= 3 * words.spread_km)
    return np.asarray(words.is_placed & is_sure & ~is_label)


def _reach_km(words: Pins) -> Array:
    return np.asarray(2 * SAME_TOWN_KM + words.reach_km)
