"""Whether there was time to travel: Bayes' rule for a photo's words, given anchors near in time."""

from dataclasses import replace

import numpy as np

from placer.core.arrays import padded
from placer.ranking.chances import ERRORS_KM, radius_km
from placer.ranking.library.anchors import SAME_TOWN_KM, Anchors
from placer.ranking.library.company.routes import WANDER_KMH, travel_hours

_RINGS_KM = np.array([*ERRORS_KM, 20_000]) * 0.6  # Where the mass up to each distance lies.
_LEAST_MASSES = np.where(_RINGS_KM > 300, 0.002, 0.0002)
NIGHT_HOURS, _WRONG_TIME = 8, 0.0005
DAY_TRIPS, DAY_TRIP_KM = 0.12, (SAME_TOWN_KM, 150)  # Of a stay's days. Real tables give 10 to 15%.
_SCALES = np.array([0.2, 1])[:, None, None]  # Of the drift, for a stay and for a tour.
_JOURNEY_HOURS, _LAND_KM2 = 100, 3e7  # After this time, half of all people may be anywhere.


def updated(own: Anchors, witnesses: list[Anchors], lenders: Anchors) -> Anchors:
    """`own`, whose curves are priors over rings around it, given that the `witnesses` were seen.

    A ring's likelihood is the mean density on it of Student's t distributions around a witness.
    """
    masses = np.diff(own.curves, prepend=0, append=1).clip(_LEAST_MASSES)
    for seen in witnesses:
        rows = np.flatnonzero(seen.exists & own.exists)
        km, hours = own.km_from(seen)[rows, None], np.abs(seen.lag)[rows, None]
        curves = seen.curves[rows] * padded(lenders.curves, seen.row[rows], 1)
        drift = 1 + WANDER_KMH * hours + radius_km(curves)[:, None] / 4
        scale = (_SCALES * drift) ** 2 + _RINGS_KM**2 / 4
        total = scale + _RINGS_KM**2 + km**2
        density = (scale * total / np.pi / (total**2 - (2 * _RINGS_KM * km) ** 2) ** 1.5).mean(0)
        # People come back at night, so another day's witness says nothing against a day trip.
        is_trip = (hours > NIGHT_HOURS) & (max(DAY_TRIP_KM) > _RINGS_KM)
        density = np.where(is_trip, np.maximum.accumulate(density, axis=1), density)
        has_left = hours / (hours + _JOURNEY_HOURS) * (travel_hours(km - 2 * _RINGS_KM) <= hours)
        is_true = (1 - _WRONG_TIME) * curves[:, -1:]
        masses[rows] *= 1 - is_true + is_true * (has_left + density * _LAND_KM2)
    curves = (masses.cumsum(axis=1) / masses.sum(axis=1, keepdims=True))[:, :-1].astype(np.float32)
    is_seen = own.exists & np.any([seen.exists for seen in witnesses], axis=0)
    return replace(own, curves=curves).where(is_seen, own)
