"""What the training photos know: where each term's owners were."""

import numpy as np
import polars as pl

from placer.contract import Engine
from placer.geo import spots
from placer.methods.best.arrays import Features, closeness, points_km, squared_km
from placer.store import Array, Rows, spans

SCALES_KM = (0.15, 0.5, 1.1, 4, 15, 120, 800)

_PAIRS_AT_ONCE = 60_000  # Few enough to stay in the processor's cache.
# Distances fall into bands by the exponent of their square, which needs no logarithm.
_NEAREST_SQUARED_KM = np.float32(2.0**-7)
_FIRST_BAND = int(_NEAREST_SQUARED_KM.view(np.int32)) >> 23
_BANDS = 31
_KERNEL = closeness(2.0 ** (np.arange(_BANDS) - 6.6), np.array(SCALES_KM)[:, None])


class Footprints:
    """Those of some terms, numbered from 0."""

    def __init__(self, packed: pl.Series) -> None:
        self.offsets, self.spots = spots.unpack(packed)
        term = np.arange(len(packed)).repeat(np.diff(self.offsets))
        self.owners = np.bincount(term, self.spots["weight"], len(packed))
        self.photos = np.bincount(term, self.spots["points"], len(packed))
        self.share = self.spots["weight"] / self.owners[term]
        self.points = points_km(self.spots["lat"], self.spots["lon"])
        self._blur = np.square(self.spots["spread_km"], dtype=np.float32) + _NEAREST_SQUARED_KM

    def shares(self, terms: Rows, points: Array) -> Array:
        """By scale, term and point: the share of the term's owners near each of its points."""
        width = points.shape[2]
        shares = np.empty((len(SCALES_KM), len(terms), width), np.float32)
        sizes = self.offsets[terms + 1] - self.offsets[terms]
        step = max(1, _PAIRS_AT_ONCE // (width * max(int(sizes.sum()) // max(len(terms), 1), 8)))
        for start in range(0, len(terms), step):
            part = slice(start, start + step)
            shares[:, part] = self._shares(terms[part], sizes[part], points[:, part])
        return shares

    def _shares(self, terms: Rows, sizes: Rows, points: Array) -> Array:
        spot = spans(self.offsets[terms], self.offsets[terms + 1])
        squares = squared_km(points.repeat(sizes, axis=1), self.points[:, spot, None])
        squares += self._blur[spot, None]
        bands = np.minimum((squares.view(np.int32) >> 23) - _FIRST_BAND, _BANDS - 1)
        count = points[0].size
        cells = np.arange(count).reshape(len(terms), -1).repeat(sizes, axis=0) + bands * count
        weights = self.share[spot].repeat(points.shape[2])
        banded = np.bincount(cells.ravel(), weights, _BANDS * count).reshape(_BANDS, count)
        return np.asarray(_KERNEL @ banded).reshape(len(SCALES_KM), len(terms), -1)


class TrainingPhotos:
    """An index, or the lack of one, as `best` sees it."""

    def __init__(self, engine: Engine | None) -> None:
        self._engine = engine
        self.background, _ = self.look_up(pl.Series([spots.BACKGROUND]))
        self.features: Features = {}
        if len(self.background.owners):
            whole = self.background
            # The chance that two owners were near each other tells a narrow index from a broad one.
            near = self.background_shares(whole.points) @ whole.share
            self.features = {
                "has_index": np.float32(1),
                "index_owners": np.log(whole.owners[0]),
                "index_narrowness": np.log(near[SCALES_KM.index(120)]),
            }

    def look_up(self, terms: pl.Series) -> tuple[Footprints, Rows]:
        """The footprints of those of the distinct `terms` that have one, and each's number or -1."""
        if self._engine is None or terms.is_empty():
            return Footprints(pl.Series([], dtype=pl.Binary)), np.full(len(terms), -1)
        known = self._engine.terms(terms).filter(pl.col("footprint").bin.size() > 0)
        numbers = terms.to_frame("term").join(
            known.select("term").with_row_index("number"),
            on="term",
            how="left",
            maintain_order="left",
        )
        return Footprints(known["footprint"]), numbers["number"].cast(pl.Int64).fill_null(
            -1
        ).to_numpy()

    def background_shares(self, points: Array) -> Array:
        """By scale and point: the share of all owners near it."""
        return self.background.shares(np.zeros(points.shape[1], int), points[..., None])[..., 0]
