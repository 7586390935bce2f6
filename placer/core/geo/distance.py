"""Distances on the earth, in kilometres. Arguments are degrees, and broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from placer.contract import Floats

EARTH_RADIUS_KM = 6371.0088


def haversine_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    phi1, phi2 = np.radians(lat1), np.radians(lat2)
    across = np.sin(np.radians(np.subtract(lon2, lon1)) / 2) ** 2
    half_chord_squared = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * across
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(half_chord_squared, 1))))


def geodesic_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Along the WGS84 ellipsoid."""
    from pyproj import Geod

    lon1, lat1, lon2, lat2 = np.broadcast_arrays(lon1, lat1, lon2, lat2)
    *_, metres = Geod(ellps="WGS84").inv(lon1, lat1, lon2, lat2)
    return np.asarray(metres / 1000)


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Points on the unit sphere, one a row, for nearest-neighbour searches and means."""
    phi, lam = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def chord(distance_km: float) -> float:
    """The straight distance between unit vectors that lie `distance_km` apart."""
    return float(2 * np.sin(distance_km / EARTH_RADIUS_KM / 2))
