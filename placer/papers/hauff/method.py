"""Finds the best region, then the best photo in it."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from placer.contract import QUADTREE, Engine
from placer.core.arrays import ranks
from placer.core.parallel import ordered_map, slices
from placer.core.tally import Tally
from placer.methods.contract import Estimator, Explanation, Method
from placer.papers.hauff.mixing import LinearMix, LogMix, weighted
from placer.papers.hauff.parameters import HauffParameters
from placer.papers.hauff.queries import IS_POST, Queries
from placer.schemas import ANSWERS, conform

EVIDENCE_TERMS = 8
EXPLAINED_REGIONS = 5

_PHOTOS_A_THREAD = 2000, 25_000  # The fewest and the most.


@dataclass(frozen=True, kw_only=True)
class Hauff(HauffParameters, Method):
    """Hauff and Houben, SIGIR 2012."""

    name: ClassVar[str] = "hauff"

    def prepare(self, engine: Engine | None, posts: pl.DataFrame, tally: Tally) -> Estimator:
        return _Estimator(self.require(engine), posts, self, tally)


class _Estimator:
    def __init__(
        self, engine: Engine, posts: pl.DataFrame, parameters: HauffParameters, tally: Tally
    ) -> None:
        self._engine, self._parameters = engine, parameters
        self._queries = Queries(engine, posts, parameters)
        self._has_posts = bool(posts.height)
        is_linear = parameters.mix == "linear" and posts.height
        self._mix = (LinearMix if is_linear else LogMix)(engine, parameters)
        self._log_priors = {0: np.zeros(engine.manifest.partitions[QUADTREE])}
        if parameters.prior:
            from placer.papers.hauff.priors import log_priors

            self._log_priors = log_priors(engine.regions(QUADTREE), parameters, tally)
        if engine.manifest.owners < parameters.min_owners > 1:
            tally.note(
                f"The index has fewer than {parameters.min_owners} owners, so hauff may drop "
                "every term: pass --min-owners 1"
            )

    def place(self, photos: pl.DataFrame, top: int = 0) -> pl.DataFrame:
        fewest, most = _PHOTOS_A_THREAD
        # Posts bring each photo many terms, which take memory.
        parts = slices(photos, fewest, most // 2 if self._has_posts else most)
        answers = ordered_map(partial(self._answers, top=top), parts)
        return pl.concat([ANSWERS.to_frame(), *answers])

    def _answers(self, photos: pl.DataFrame, top: int) -> pl.DataFrame:
        terms = self._terms(photos)
        answers = pl.select(query=pl.int_range(photos.height, dtype=pl.UInt32))
        if terms.is_empty():
            answers = answers.with_columns(lat=None, lon=None, term_count=None)
        else:
            choices = self._choose(photos, terms, top + 1)
            best = choices.filter(rank=0).select("query", "region", "lat", "lon")
            parts = [best, terms.group_by("query").len("term_count"), self._evidence(terms, best)]
            if top:
                other = pl.struct(
                    "lat",
                    "lon",
                    place=pl.lit(None, pl.String),
                    probability=pl.lit(None, pl.Float64),
                )
                others = choices.filter(pl.col("rank") > 0)
                parts.append(others.group_by("query").agg(alternatives=other))
            for part in parts:
                answers = answers.join(part, on="query", how="left", maintain_order="left")
        manifest = self._engine.manifest
        answers = answers.with_columns(
            pl.col("lat").fill_null(manifest.commonest_lat),
            pl.col("lon").fill_null(manifest.commonest_lon),
            pl.col("term_count").fill_null(0),
            status=pl.when(pl.col("lat").is_null())
            .then(pl.lit("unknown"))
            .otherwise(pl.lit("placed")),
        )
        return conform(answers, ANSWERS)

    def explain(self, photo: pl.DataFrame) -> Explanation:
        explanation = {"Terms": self._queries.all(photo).drop("row")}
        terms = self._terms(photo)
        if terms.is_empty():
            fallback = self.place(photo).select("status", "lat", "lon")
            return explanation | {"No term is left: the commonest training position": fallback}
        choices = self._choose(photo, terms, EXPLAINED_REGIONS)
        regions = self._engine.regions(QUADTREE).drop("cell")
        ranked = choices.select("region", "score").join(regions, on="region", maintain_order="left")
        share = pl.col("gain") / pl.col("gain").sum().over("region")
        return explanation | {
            "Top regions": ranked,
            "Each term's share": self._gains(terms, choices).select(
                "region", "term", "source", count="held", share=share
            ),
            "Chosen photo": choices.head(1).select("region", "id", "lat", "lon"),
        }

    def _terms(self, photos: pl.DataFrame) -> pl.DataFrame:
        kept = self._queries.kept(photos).select("term", "source", "count", query="row")
        return weighted(kept, self._parameters.tag_weight)

    def _choose(self, photos: pl.DataFrame, terms: pl.DataFrame, top: int) -> pl.DataFrame:
        """Each query's top regions, with their `rank`, `score` and best photo."""
        month = pl.when(pl.col("precision").ne_missing("year")).then(pl.col("taken").dt.month())
        priors = photos.select(pl.when(month.is_in(list(self._log_priors))).then(month)).to_series()
        by_month = terms.with_columns(month=priors.fill_null(0).gather(terms["query"]))
        regions = pl.concat(
            self._mix.regions(part, self._log_priors[month], top)
            for (month,), part in by_month.partition_by("month", as_dict=True).items()
        ).sort("query", maintain_order=True)
        regions = regions.with_columns(rank=ranks(regions["query"].to_numpy()))
        # In the second stage, each region of each query is a query of its own.
        choices = regions.with_row_index("choice")
        bags = choices.join(terms, on="query", maintain_order="left_right")
        chosen = self._mix.photos(bags.with_columns(query="choice")).drop("score")
        return choices.join(chosen, left_on="choice", right_on="query", maintain_order="left")

    def _evidence(self, terms: pl.DataFrame, best: pl.DataFrame) -> pl.DataFrame:
        """Posts bring hundreds of terms: of those queries, the ones that the region gained by."""
        has_posts = IS_POST.any().over("query")
        deciding = terms.filter(~has_posts)
        if deciding.height < terms.height:
            gains = self._gains(terms.filter(has_posts), best)
            deciding = pl.concat([deciding, gains.select(terms.columns)])
        listed = pl.struct("term", "source").head(EVIDENCE_TERMS)
        return deciding.group_by("query").agg(evidence=listed)

    def _gains(self, terms: pl.DataFrame, regions: pl.DataFrame) -> pl.DataFrame:
        """What each term adds to the score of each of its query's regions, the most first."""
        counts = self._engine.counts(terms["term"].unique(), QUADTREE).rename({"count": "held"})
        pairs = regions.select("query", "region").with_row_index("order").join(terms, on="query")
        gain = (pl.col("held") * self._mix.boost(self._parameters.smoothing)).log1p()
        gains = pairs.join(counts, on=["term", "region"]).with_columns(gain=gain * pl.col("weight"))
        return gains.sort("order", -pl.col("gain"), "term", "source")
