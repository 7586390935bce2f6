"""A position for each photo of a library, as one kind of evidence has it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.store import Array, Rows
from placer.evidence.contract import Role
from placer.ranking.chances import ERRORS_KM, RADIUS_CHANCE, radius_km
from placer.ranking.decide import Choice

SAME_TOWN_KM = 25

_SPREADS_ACROSS = 4  # Most photos of an area are near its pin, and its far end is much further.
_LABELS = "album", "file name"
_WORTH_KM = [ERRORS_KM.index(km) for km in (0.3, 1, 10, 30, 100)]


@dataclass(frozen=True)
class Pins:
    """Arrays by photo. Where the evidence says nothing, the position is NaN and the curve 0."""

    lat: Array
    lon: Array
    curves: Array  # With a second axis for ERRORS_KM.
    term: Array  # These two are the reason that results show.
    source: Array
    slot: Rows  # The photo's own candidate at this position, or -1.
    is_placed: Array
    is_suggested: Array  # It is only offered for review.

    @classmethod
    def none(cls, count: int) -> Self:
        """No position for any of `count` photos."""
        lat, lon = np.full((2, count), np.nan)
        term, source = np.full((2, count), "", object)
        is_placed, is_suggested = np.zeros((2, count), bool)
        curves, slot = np.zeros((count, len(ERRORS_KM))), np.full(count, -1)
        return cls(lat, lon, curves, term, source, slot, is_placed, is_suggested)

    @classmethod
    def at(cls, count: int, rows: Rows, **values: Any) -> Self:
        """These `values` of the fields for some `rows`, which are placed unless stated."""
        pins = cls.none(count)
        for name, value in ({"is_placed": True} | values).items():
            getattr(pins, name)[rows] = value
        return pins

    def where(self, is_kept: Array, other: Self | None = None) -> Self:
        """These pins where `is_kept` holds, and elsewhere those of `other`, or none."""
        theirs = vars(other or self.none(len(is_kept)))
        mixed = {n: np.where(is_kept, own.T, theirs[n].T).T for n, own in vars(self).items()}
        return type(self)(**mixed)

    def take(self, rows: Rows) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def doubted(self, factor: Array) -> Self:
        """The same positions, with each photo's chances multiplied by its `factor`."""
        return replace(self, curves=self.curves * factor[:, None])

    def chance(self, km: float) -> Array:
        """The chance that each photo is within `km`, which is one of ERRORS_KM."""
        return self.curves[:, ERRORS_KM.index(km)]

    def km_from(self, other: Self) -> Array:
        """The distances to the other pins: NaN, which compares as false, where either has none."""
        return haversine_km(self.lat, self.lon, other.lat, other.lon)

    @property
    def is_label(self) -> Array:
        """Whether each pin rests on a name that is given to many photos at once, and loosely."""
        return np.isin(self.source, _LABELS)

    @property
    def radius_km(self) -> Array:
        return radius_km(self.curves)

    @property
    def spread_km(self) -> Array:
        """The radius that a pin would have if its evidence were known to hold."""
        return radius_km(self.curves / np.maximum(self.chance(1000), RADIUS_CHANCE / 2)[:, None])

    @property
    def reach_km(self) -> Array:
        """How far from its pin a named place may reach. A country's pin is often at one end."""
        return np.asarray(_SPREADS_ACROSS * self.spread_km)

    @property
    def worth(self) -> Array:
        """Higher for a pin that is likelier to be near. It chooses between two for one photo."""
        return np.asarray(self.curves[:, _WORTH_KM].sum(axis=1))


def curves_of(radius: Array | float, displaced_km: Array | float = 0) -> Array:
    """Error curves that reach RADIUS_CHANCE at `radius`, along a new last axis.

    They are log-logistic, with the heavy tail of real moves. `displaced_km` is a known error.
    """
    squares = np.square(ERRORS_KM) - np.square(displaced_km)[..., None]
    odds = np.sqrt(squares.clip(0)) / np.asarray(radius)[..., None]
    odds *= RADIUS_CHANCE / (1 - RADIUS_CHANCE)
    return np.asarray(odds / (1 + odds))


def real_pins(photos: pl.DataFrame) -> Pins:
    """The positions of the PHOTOS that have one, each with its id as the term."""
    rows = photos["lat"].is_not_null().arg_true().to_numpy()
    lat, lon, term = (photos[name].to_numpy()[rows] for name in ("lat", "lon", "id"))
    return Pins.at(photos.height, rows, lat=lat, lon=lon, curves=1, term=term)


def chosen_pins(photos: pl.DataFrame, choice: Choice) -> tuple[Pins, Pins]:
    """The best candidates of the PHOTOS that have no position, then those that words placed.

    Posts and a stated home speak for every photo already, so they count as no words.
    """
    rows = photos["lat"].is_null().arg_true().to_numpy()
    # A caption's spot comes before its folder's name, which may well be the surer of the two.
    is_label = pl.col("source").cast(pl.String).is_in(_LABELS)
    is_sharper = is_label.first().over("photo") & ~is_label & (pl.col("role") == Role.WORDS)
    reasons = choice.reasons.sort("photo", ~is_sharper, maintain_order=True)
    strongest = reasons.filter(pl.col("photo").is_first_distinct())
    own = {name: getattr(choice, name) for name in ("lat", "lon", "curves", "slot", "is_placed")}
    pins, explained = Pins.at(photos.height, rows, **own), rows[strongest["photo"].to_numpy()]
    pins.term[explained], pins.source[explained] = strongest["term"], strongest["source"]
    by_words = np.zeros(photos.height, bool)
    by_words[explained] = strongest["role"].to_numpy() <= Role.AREA
    return pins, pins.where(by_words & pins.is_placed)
