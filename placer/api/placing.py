"""Placing photos, and explaining how."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from placer.api.inputs import Source, owned_posts, photo_batches, typed_photos
from placer.api.results import results_of
from placer.bags import with_unknown_tags_split
from placer.engines.locations import Location, optional_engine
from placer.errors import PlacerError
from placer.methods.contract import Explanation, Method, Placer
from placer.methods.registry import DEFAULT_METHOD, make_method
from placer.readers.options import Reading
from placer.tables import RESULTS
from placer.tally import Tally

PHOTOS_AT_ONCE = 10_000


def place(
    photos: Source,
    *,
    index: Location | None = None,
    method: str | Method = DEFAULT_METHOD,
    posts: Source = (),
    always: bool = False,
    top: int = 0,
    reading: Reading | None = None,
    tally: Tally | None = None,
) -> pl.DataFrame:
    """One result for each photo, in order.

    In `photos` a `str` is one photo's words, with commas between its tags, and a `Path` is a
    file, folder or archive. `always` gives an unknown its best guess; `top` adds alternatives.
    """
    job = Job(photos, index, make_method(method), posts, reading or Reading(), tally or Tally())
    return pl.concat([RESULTS.to_frame(), *(results for results, _ in job.results(always, top))])


def explain(
    photos: Source,
    *,
    id: str | None = None,  # noqa: A002
    index: Location | None = None,
    method: str | Method = DEFAULT_METHOD,
    posts: Source = (),
    reading: Reading | None = None,
    tally: Tally | None = None,
) -> Explanation:
    """Titled tables that show how one photo is placed: the one with this `id`, or the first."""
    job = Job(photos, index, make_method(method), posts, reading or Reading(), tally or Tally())
    return job.explanation(id)


@dataclass(frozen=True)
class Job:
    """Photos, and all that is needed to place them."""

    photos: Source
    index: Location | None
    method: Method
    posts: Source
    reading: Reading
    tally: Tally

    def results(self, always: bool, top: int) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Batches of RESULTS, each with its PHOTOS."""
        done = 0
        with self._prepared() as (placer, batches):
            for batch in batches:
                for photos in batch.iter_slices(PHOTOS_AT_ONCE):
                    answers = placer.place(photos.filter(pl.col("lat").is_null()), top)
                    yield results_of(photos, answers, always), photos
                    done += photos.height
                    self.tally.on_progress(f"Answered {done:,} photos")

    def explanation(self, photo_id: str | None) -> Explanation:
        with self._prepared() as (placer, batches):
            for batch in batches:
                photos = batch if photo_id is None else batch.filter(id=photo_id)
                if photos.height:
                    return placer.explain(photos.head(1))
        raise PlacerError(f"no photo has the id {photo_id!r}: `placer place` lists the ids")

    @contextmanager
    def _prepared(self) -> Iterator[tuple[Placer, Iterable[pl.DataFrame]]]:
        with optional_engine(self.index) as engine:
            typed = typed_photos(self.photos)
            if typed is None:
                batches, owners = self._read()
            else:
                if engine and not self.method.reads_phrases:
                    typed = with_unknown_tags_split(typed, engine)
                batches, owners = [typed], typed["user"]
            posts = owned_posts(self.posts, owners, self.reading, self.tally)
            yield self.method.prepare(engine, posts, self.tally), batches

    def _read(self) -> tuple[Iterable[pl.DataFrame], pl.Series]:
        """The photos, and their owners where posts must be matched to them."""
        batches = photo_batches(self.photos, self.reading, self.tally)
        owners = pl.Series("user", [], pl.String)
        if isinstance(self.posts, pl.DataFrame) or self.posts:
            # A pass of its own, so that the photos still stream.
            for batch in photo_batches(self.photos, self.reading, Tally()):
                owners = pl.concat([owners, batch["user"]]).unique()
        return batches, owners
