"""A trial of a method, and what the method may see of the test photos."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from placer.api.placer import PHOTOS_AT_ONCE, Placer
from placer.contract import Engine
from placer.core.scratch import scratch_folder
from placer.core.tally import Tally
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import open_engine, write_index
from placer.evaluation.cells import RANKED_CELLS, with_cell_outcomes
from placer.evaluation.measures import Distance, score
from placer.evaluation.remembering import RememberingEngine
from placer.indexing.settings import IndexSettings
from placer.methods.contract import Method
from placer.papers.hauff import Hauff
from placer.papers.hauff.queries import KEPT, Queries
from placer.papers.serdyukov import Serdyukov
from placer.schemas import PHOTOS, conform

_ANSWER_COLUMNS = ("lat", "lon", "accuracy")
_HIDDEN_COLUMNS = {
    "posts": (),
    "words": ("tags", "title", "caption", "albums", "file_words"),
    "homes": ("home", "home_lat", "home_lon"),
}


def without_positions(photos: pl.DataFrame) -> pl.DataFrame:
    return conform(photos.drop(_ANSWER_COLUMNS), PHOTOS)


@contextmanager
def temporary_index(
    batches: Iterable[pl.DataFrame], settings: IndexSettings, tally: Tally
) -> Iterator[Engine]:
    from placer.indexing.build import build_tables

    with scratch_folder() as scratch:
        folder = scratch / "index"
        with build_tables(batches, settings, tally) as tables:
            write_index(folder, tables, Cluster(), tally)
        with closing(RememberingEngine(open_engine(folder))) as engine:
            yield engine


@dataclass(frozen=True)
class Trial:
    truth: pl.DataFrame  # PHOTOS
    posts: pl.DataFrame
    distance: Distance = "haversine"
    without: Sequence[str] = ()

    def scored(self, method: Method, engine: Engine | None, tally: Tally) -> pl.DataFrame:
        """What `measures.score` gives, with the grid measures' columns for a grid method."""
        estimator, parts = Placer(engine, method).estimator(self._posts, tally), []
        starts = range(0, self.truth.height, PHOTOS_AT_ONCE)
        for start in starts:
            photos, truth = (
                table.slice(start, PHOTOS_AT_ONCE) for table in (self._photos, self.truth)
            )
            if isinstance(method, Serdyukov):
                scored = score(truth, estimator.place(photos, RANKED_CELLS - 1), self.distance)
                scored = with_cell_outcomes(scored, method.grid)
            else:
                scored = score(truth, estimator.place(photos), self.distance)
            parts.append(scored.drop("alternatives"))
        return pl.concat(parts)

    def vocabulary(self, method: Method, engine: Engine | None) -> dict[str, int]:
        """The distinct query terms before and after the filters, which only `hauff` has."""
        if not isinstance(method, Hauff):
            return {}
        queries = Queries(method.require(engine), self._posts, method)
        terms = pl.concat(
            queries.all(photos).select("term", "verdict").unique()
            for photos in self._photos.iter_slices(PHOTOS_AT_ONCE // 10)
        )
        kept = terms.filter(pl.col("verdict") == KEPT)
        return {"terms_seen": terms["term"].n_unique(), "terms_kept": kept["term"].n_unique()}

    @cached_property
    def _photos(self) -> pl.DataFrame:
        hidden = [column for name in self.without for column in _HIDDEN_COLUMNS[name]]
        return without_positions(self.truth.drop(hidden))

    @cached_property
    def _posts(self) -> pl.DataFrame:
        if "posts" in self.without:
            return self.posts.clear()
        if "homes" in self.without:
            return self.posts.with_columns(home=pl.lit(None, pl.String))
        return self.posts
