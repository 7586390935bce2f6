"""The method, and what it needs of an index."""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from placer.contract import Engine, grid_partition
from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.methods.contract import Estimator, Method
from placer.papers.serdyukov.parameters import SerdyukovParameters


@dataclass(frozen=True, kw_only=True)
class Serdyukov(SerdyukovParameters, Method):
    name: ClassVar[str] = "serdyukov"

    def prepare(self, engine: Engine | None, posts: pl.DataFrame, tally: Tally) -> Estimator:
        from placer.papers.serdyukov.placing import GridPlacer

        engine = self.require(engine)
        if grid_partition(self.grid) not in engine.manifest.partitions:
            raise PlacerError(
                f"the index has no {self.grid} km grid: build it again with --grids {self.grid}"
            )
        return GridPlacer(self, engine, tally)
