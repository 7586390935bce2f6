"""What the training photos know: where each term's owners were."""

import numpy as np
import polars as pl

from placer.core.arrays import Features, points_km
from placer.core.engine import Engine
from placer.core.geo import spots
from placer.core.store import Array, Rows
from placer.methods.best.nearness import NEAREST_SQUARED_KM, SCALES_KM, near_shares

REGION = SCALES_KM.index(120)  # The scales before this one tell spots in one region apart.

_NEARBY_DEGREES = 0.35  # Further than this, a spot adds nothing at the scales below REGION.
_COARSE_SHARE = 1 / 64
_NARROW_CHANCE = 0.02


class Footprints:
    """Those of some terms, numbered from 0."""

    def __init__(self, offsets: Rows, found: Array) -> None:
        self.offsets, self.spots = offsets, found
        term = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        self.owners = np.bincount(term, found["weight"], len(offsets) - 1)
        self.photos = np.bincount(term, found["points"], len(offsets) - 1)
        self.share = found["weight"] / self.owners[term]
        self.points = points_km(found["lat"], found["lon"])
        blur = np.square(found["spread_km"], dtype=np.float32) + NEAREST_SQUARED_KM
        self.packed = np.stack([*self.points, blur, self.share], dtype=np.float32)

    def shares(self, terms: Rows, points: Array) -> Array:
        """By scale, term and point: the share of the term's owners near each of its points."""
        return near_shares(self.packed, self.offsets[terms], self.offsets[terms + 1], points)


class TrainingPhotos:
    """An index, or the lack of one, as `best` sees it."""

    def __init__(self, engine: Engine | None) -> None:
        self._engine = engine
        self.features: Features = {}
        self.is_narrow = False
        found = self.look_up(pl.Series([spots.BACKGROUND]))[0].spots
        self._fine = _one(np.sort(found, order=["lat", "lon"]))
        lat, lon, weights = (found[name].astype(np.float64) for name in ("lat", "lon", "weight"))
        least = weights.sum(keepdims=True) * _COARSE_SHARE
        self._coarse = _one(spots.summarise(np.zeros(len(lat), int), lat, lon, weights, least)[1])
        self.commonest = self._coarse.spots[:3]
        if len(found):
            # The chance that two owners were near each other tells a narrow index from a broad one.
            near = self.regional_shares(self._coarse.points)[0] @ self._coarse.share
            self.is_narrow = bool(near > _NARROW_CHANCE)
            self.features = {
                "has_index": np.array(1.0),
                "index_owners": np.log(weights.sum()),
                "index_narrowness": np.log(near),
            }

    def look_up(self, terms: pl.Series) -> tuple[Footprints, Rows]:
        """The footprints of the distinct `terms`, and each term's number among them, or -1."""
        if self._engine is None or terms.is_empty():
            return Footprints(np.zeros(1, int), np.empty(0, spots.SPOT)), np.full(len(terms), -1)
        known = self._engine.terms(terms, footprints=True).filter(
            pl.col("footprint").bin.size() > 0
        )
        numbers = terms.replace_strict(known["term"], np.arange(known.height), default=-1)
        return Footprints(*spots.unpack(known["footprint"])), numbers.cast(pl.Int64).to_numpy()

    def regional_shares(self, points: Array) -> Array:
        """By scale from REGION on, and point: the share of all owners near it."""
        terms = np.zeros(points.shape[1], int)
        return self._coarse.shares(terms, points[..., None])[REGION:, :, 0]

    def usual_shares(self, lat: Array, points: Array) -> Array:
        """The same at every scale."""
        known = np.ascontiguousarray(self._fine.spots["lat"], np.float64)
        starts, ends = (known.searchsorted(lat + side * _NEARBY_DEGREES) for side in (-1, 1))
        shares = near_shares(self._fine.packed, starts, ends, points[..., None])[..., 0]
        shares[REGION:] = self.regional_shares(points)
        return shares


def _one(found: Array) -> Footprints:
    return Footprints(np.array([0, len(found)]), found)
