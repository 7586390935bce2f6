"""A fair trial of a method: which photos are tested, and what the method may see of them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from placer.api.placing import PHOTOS_AT_ONCE
from placer.contract import Engine
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import open_engine, write_index
from placer.errors import PlacerError
from placer.evaluation.cells import RANKED_CELLS, with_cell_outcomes
from placer.evaluation.comparison import Scoring
from placer.evaluation.measures import Distance, score
from placer.evaluation.remembering import RememberingEngine
from placer.indexing.selection import batch_keys
from placer.indexing.settings import IndexSettings
from placer.methods.contract import Method
from placer.methods.hauff import Hauff
from placer.methods.hauff.queries import KEPT, Queries
from placer.methods.serdyukov import Serdyukov
from placer.tables import PHOTOS, conform
from placer.tally import Tally

_ANSWER_COLUMNS = ("lat", "lon", "accuracy")
_HIDDEN_COLUMNS = {
    "posts": (),
    "words": ("tags", "title", "caption", "albums"),
    "homes": ("home", "home_lat", "home_lon"),
}


def fair_photos(
    photos: pl.DataFrame, engines: Iterable[Engine], scoring: Scoring
) -> tuple[pl.DataFrame, list[str]]:
    """The photos to test, and notes on those that were left out."""
    notes = []

    def kept(photos: pl.DataFrame, keep: pl.Series, reason: str) -> pl.DataFrame:
        if dropped := int((~keep).sum()):
            notes.append(f"Left out {dropped:,} test photos: {reason}")
        return photos.filter(keep)

    photos = kept(photos, photos["lat"].is_not_null(), "no true position")
    if photos.is_empty():
        raise PlacerError(
            "no test photo has a position: give pictures with GPS, or lat and lon columns"
        )
    if scoring.test_batch_filter:
        photos = kept(photos, batch_keys(photos).is_first_distinct(), "batch filter")
    users = photos["user"].drop_nulls().unique()
    found = [engine.known_owners(users) for engine in engines]
    shared = pl.concat([users.clear(), *found]).unique()
    is_shared = photos["user"].is_in(shared.implode()).fill_null(False)
    overlap = f"{len(shared):,} of the test's {len(users):,} owners are in the index"
    if found and photos["user"].has_nulls():
        notes.append(
            f"{photos['user'].null_count():,} test photos name no owner, so theirs may be in the "
            "index, which would flatter the results"
        )
    if scoring.keep_known_owners:
        notes += [f"{overlap}, and were kept: that flatters the results"] * bool(len(shared))
    elif is_shared.all():
        raise PlacerError(
            "every test owner is in the index too: part the photos with `placer split`, "
            "or evaluate with --keep-known-owners"
        )
    else:
        photos = kept(photos, ~is_shared, f"{overlap} (--keep-known-owners tests them)")
    return photos, notes


def without_positions(photos: pl.DataFrame) -> pl.DataFrame:
    return conform(photos.drop(_ANSWER_COLUMNS), PHOTOS)


@contextmanager
def temporary_index(
    batches: Iterable[pl.DataFrame], settings: IndexSettings, tally: Tally
) -> Iterator[Engine]:
    from placer.indexing.build import build_tables

    with TemporaryDirectory(prefix="placer-") as scratch:
        folder = Path(scratch, "index")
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
        placer, parts = method.prepare(engine, self._posts, tally), []
        starts = range(0, self.truth.height, PHOTOS_AT_ONCE)
        for start in starts:
            photos, truth = (
                table.slice(start, PHOTOS_AT_ONCE) for table in (self._photos, self.truth)
            )
            if isinstance(method, Serdyukov):
                scored = score(truth, placer.place(photos, RANKED_CELLS - 1), self.distance)
                scored = with_cell_outcomes(scored, method.grid)
            else:
                scored = score(truth, placer.place(photos), self.distance)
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
