"""The two ways to mix a photo's own terms with its owner's posts.

Both take kept terms with a `query`, and give what the engine's rankings give.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from placer.contract import BAGS, QUADTREE, Engine, Floats
from placer.papers.hauff.parameters import HauffParameters
from placer.papers.hauff.queries import IS_POST

_QUERIES_AT_ONCE = 256  # Each holds a score for every region or photo that it touches.


def weighted(terms: pl.DataFrame, tag_weight: float) -> pl.DataFrame:
    """With one bag empty, the other has weight 1. A bag of weight 0 is left out."""
    has_both = IS_POST.any().over("query") & ~IS_POST.all().over("query")
    weight = pl.when(~has_both).then(1.0).when(IS_POST).then(1 - tag_weight).otherwise(tag_weight)
    return terms.with_columns(weight=weight).filter(pl.col("weight") > 0)


@dataclass(frozen=True)
class LogMix:
    """A weighted sum of log probabilities, which the engine ranks by."""

    engine: Engine
    parameters: HauffParameters

    @property
    def photo_smoothing(self) -> float:
        return self.parameters.photo_smoothing or self.parameters.smoothing

    def boost(self, smoothing: float) -> pl.Expr:
        return (self.engine.manifest.length / (smoothing * pl.col("count"))).alias("boost")

    def regions(self, terms: pl.DataFrame, log_prior: Floats, top: int) -> pl.DataFrame:
        smoothing = self.parameters.smoothing
        bags = self._bags(terms, smoothing).select(BAGS.names())
        return self.engine.rank_regions(bags, QUADTREE, smoothing, log_prior, top)

    def photos(self, terms: pl.DataFrame) -> pl.DataFrame:
        bags = self._bags(terms, self.photo_smoothing).select(*BAGS.names(), "region")
        return self.engine.rank_photos(bags, self.photo_smoothing)

    def _bags(self, terms: pl.DataFrame, smoothing: float) -> pl.DataFrame:
        if terms.select(IS_POST.any()).item():
            both = terms.with_columns(pl.col("weight").sum().over("query", "term"))
            terms = both.unique(["query", "term"], maintain_order=True)
        return terms.with_columns(self.boost(smoothing))


class LinearMix(LogMix):
    """A weighted sum of probabilities, which no engine can rank by: computed from counts."""

    def regions(self, terms: pl.DataFrame, log_prior: Floats, top: int) -> pl.DataFrame:
        lengths = self.engine.regions(QUADTREE).select("region", "length")
        counts = self.engine.counts(terms["term"].unique(), QUADTREE).join(lengths, on="region")
        held = counts.rename({"region": "document", "count": "held"})
        ranked = self._top(terms, held, ["term"], self.parameters.smoothing, log_prior, top)
        return ranked.rename({"document": "region"})

    def photos(self, terms: pl.DataFrame) -> pl.DataFrame:
        parts = terms.sort("region").with_columns(part=pl.col("query").rle_id() // _QUERIES_AT_ONCE)
        return pl.concat(map(self._photos, parts.partition_by("part")))

    def _photos(self, terms: pl.DataFrame) -> pl.DataFrame:
        holders = self.engine.photo_counts(terms.select("term", "region").unique())
        held = holders.with_columns(document=pl.col("photo").rank("dense") - 1, held=1)
        no_prior = np.zeros(held.height)
        best = self._top(terms, held, ["term", "region"], self.photo_smoothing, no_prior, 1)
        chosen = best.join(held.unique("document"), on="document")
        return chosen.select("query", "id", "lat", "lon", "score")

    def _top(
        self,
        terms: pl.DataFrame,
        held: pl.DataFrame,
        on: list[str],
        smoothing: float,
        log_prior: Floats,
        top: int,
    ) -> pl.DataFrame:
        """`held` has document, its length, and how often it holds each `on`."""
        terms = terms.with_columns(self.boost(smoothing), at=pl.col("query").rank("dense") - 1)
        slots = terms.select(*on, "boost").unique(on).sort(on).with_row_index("slot")
        terms, held = terms.join(slots.drop("boost"), on=on), held.join(slots, on=on)
        gain = (held["held"] * held["boost"]).log1p()
        gains = _matrix(gain, held["slot"], held["document"], (slots.height, len(log_prior)))
        log_lengths = np.zeros(len(log_prior))
        log_lengths[held["document"].to_numpy()] = np.log(held["length"].to_numpy() + smoothing)
        queries = terms["query"].unique().sort().to_numpy()
        # One product serves both bags: tags are the real part, and posts the imaginary.
        bag = np.where(terms.select(IS_POST).to_series(), 1j, 1)
        bags = _matrix(bag, terms["at"], terms["slot"], (len(queries), slots.height))
        sizes, constants = bags.sum(axis=1), bags @ -slots["boost"].log().to_numpy()
        weights = self.parameters.tag_weight, 1 - self.parameters.tag_weight
        ranked = []
        for first in range(0, len(queries), _QUERIES_AT_ONCE):
            sums = (bags[first : first + _QUERIES_AT_ONCE] @ gains).tocoo()
            at, document = sums.row + first, sums.col.astype(np.uint32)
            logs = sums.data + constants[at] - sizes[at] * log_lengths[document]
            score = _log_mean(logs, sizes[at], weights) + log_prior[document]
            scored = pl.DataFrame({"query": queries[at], "document": document, "score": score})
            in_order = scored.sort("query", -pl.col("score").round(9), "document")
            ranked.append(in_order.group_by("query", maintain_order=True).head(top))
        return pl.concat(ranked)


def _log_mean(logs: Any, sizes: Any, weights: tuple[float, float]) -> Floats:
    has_tags, has_posts = sizes.real > 0, sizes.imag > 0
    with np.errstate(divide="ignore"):  # A weight of 0 has the logarithm −∞, rightly.
        both = np.logaddexp(np.log(weights[0]) + logs.real, np.log(weights[1]) + logs.imag)
    return np.asarray(np.where(has_tags & has_posts, both, logs.real + logs.imag))


def _matrix(values: Any, rows: pl.Series, columns: pl.Series, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.asarray(values), (rows.to_numpy(), columns.to_numpy())), shape=shape)
