"""What an index knows of a term: its footprint, the spots where its owners took their photos."""

import numpy as np
import polars as pl

from placer.contract import Engine
from placer.core.arrays import points_km
from placer.core.features import Features, feature_group
from placer.core.geo import spots
from placer.core.store import Array, Rows
from placer.evidence.nearness import NEAREST_SQUARED_KM, SCALES_KM, near_shares

REGION = SCALES_KM.index(120)  # The scales before this one tell spots in one region apart.

_NEARBY_DEGREES = 0.35  # Further than this, a spot adds nothing at the scales below REGION.
_COARSE_SHARE = 1 / 64  # Of all owners, for a spot of the background at the wide scales.
_NARROW_CHANCE = 0.02  # An index is narrow if two of its owners share a region more often.


class Footprints:
    """The footprints of a batch of terms. Term i has `spots[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, offsets: Rows, found: Array) -> None:
        self.offsets, self.spots = offsets, found
        self.owners, self.photos = (
            np.add.reduceat(np.append(found[name], 0.0), offsets[:-1])
            for name in ("weight", "points")
        )
        self.share = found["weight"] / self.owners.repeat(np.diff(offsets))
        blur = np.square(found["spread_km"], dtype=np.float32) + NEAREST_SQUARED_KM
        points = points_km(found["lat"], found["lon"])
        self.packed = np.stack([*points, blur, self.share], dtype=np.float32)
        self.points = self.packed[:3]

    def shares(self, terms: Rows, points: Array) -> Array:
        """Gives the share of each term's owners who were near each of its points.

        `points` runs by axis, term and point; the result by SCALES_KM, term and point. Term -1 has
        no owners anywhere.
        """
        return near_shares(self.packed, self.offsets[terms], self.offsets[terms + 1], points)


class IndexFootprints:
    """The footprints in an index, and its background: the footprint of all its photos.

    With no engine it knows no term, and has no `features`.
    """

    def __init__(self, engine: Engine | None) -> None:
        self._engine = engine
        self.features: Features = {}
        self.is_narrow = False
        found = self.look_up(pl.Series([spots.BACKGROUND]))[0].spots
        self._fine = _single(np.sort(found, order=["lat", "lon"]))
        lat, lon, weights = (found[name].astype(np.float64) for name in ("lat", "lon", "weight"))
        least = weights.sum(keepdims=True) * _COARSE_SHARE
        coarse = spots.summarise(np.zeros(len(lat), int), lat, lon, weights, least)[1]
        self._coarse = _single(coarse)
        self.commonest = coarse[:3]
        if len(found):
            near = self._regional_background(self._coarse.points)[0] @ self._coarse.share
            self.is_narrow = bool(near > _NARROW_CHANCE)
            self.features = index_traits(weights.sum(), near)

    def look_up(self, terms: pl.Series) -> tuple[Footprints, Rows]:
        """The footprints of the distinct `terms`, and each term's row among them, or -1."""
        if self._engine is None or terms.is_empty():
            return _NO_FOOTPRINTS, np.full(len(terms), -1)
        sizes, found = self._engine.footprints(terms)
        offsets, is_known = np.append(0, sizes[sizes > 0].cumsum()), sizes > 0
        return Footprints(offsets, found), np.where(is_known, is_known.cumsum() - 1, -1)

    def _regional_background(self, points: Array) -> Array:
        """By scale from REGION on, and point: the share of all owners who were near the point."""
        terms = np.zeros(points.shape[1], int)
        return self._coarse.shares(terms, points[..., None])[REGION:, :, 0]

    def background(self, lat: Array, points: Array) -> Array:
        """Gives the share of all owners near each position, by SCALES_KM and position.

        `lat` and `points` are the same positions, in degrees and as `points_km` gives them.
        """
        known = np.ascontiguousarray(self._fine.spots["lat"], np.float64)
        starts, ends = (known.searchsorted(lat + side * _NEARBY_DEGREES) for side in (-1, 1))
        shares = near_shares(self._fine.packed, starts, ends, points[..., None])[..., 0]
        shares[REGION:] = self._regional_background(points)
        return shares


@feature_group("has_index index_owners index_narrowness")
def index_traits(owners: float, same_region_chance: float) -> Features:
    """How large the index is, and how likely two of its owners are to share a region."""
    return {
        "has_index": np.array(1.0),
        "index_owners": np.log(owners),
        "index_narrowness": np.log(same_region_chance),
    }


def _single(found: Array) -> Footprints:
    """The footprint of one term, with these spots."""
    return Footprints(np.array([0, len(found)]), found)


_NO_FOOTPRINTS = Footprints(np.zeros(1, int), np.empty(0, spots.SPOT))
NO_INDEX = IndexFootprints(None)
