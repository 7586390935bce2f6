"""The parameters of `best`."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import polars as pl

from placer.core.engine import Engine
from placer.core.parameters import parameter
from placer.core.tally import Tally
from placer.errors import UsageError
from placer.methods.contract import Estimator, Method


@dataclass(frozen=True, kw_only=True)
class Best(Method):
    """Gathers candidates from the gazetteer, the index and posts, and ranks them."""

    name: ClassVar[str] = "best"
    reads_phrases: ClassVar[bool] = True
    reads_library: ClassVar[bool] = True

    gazetteer: Path | None = parameter(
        None, "A GeoNames dump, whose places are added to the built-in ones."
    )
    home: str | None = parameter(None, "Where the owner lives, for photos that do not say.")
    min_chance: float = parameter(
        0.7, "Below this chance of lying within 1,000 km, an answer is unknown.", low=0, high=1
    )
    ranker: Path | None = parameter(
        None, "A ranker from tools/fit_ranker, instead of the shipped one."
    )

    def prepare(self, engine: Engine | None, posts: pl.DataFrame, tally: Tally) -> Estimator:
        from placer.gazetteer import open_gazetteer
        from placer.methods.best.placing import BestPlacer
        from placer.methods.best.ranker import Ranker
        from placer.methods.best.whereabouts import home_trail

        ranker = Ranker.load(self.ranker)
        gazetteer = open_gazetteer(self.gazetteer, tally)
        if self.home and not home_trail(pl.Series([self.home]), gazetteer, ranker).found.height:
            raise UsageError(f"the home {self.home!r} names no known place: give a nearby town")
        if posts.height:
            tally.on_progress(f"Finding places in {posts.height:,} posts")
        return BestPlacer(gazetteer, ranker, engine, posts, self.home, self.min_chance)
