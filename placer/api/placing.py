"""Placing photos, and explaining how."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from placer.api.inputs import Source, library_method, owned_posts, photo_batches, typed_photos
from placer.api.results import results_of
from placer.bags import with_unknown_tags_split
from placer.contract import Engine
from placer.engines.locations import Location, optional_engine
from placer.errors import PlacerError, UsageError
from placer.methods.best import Best
from placer.methods.contract import Explanation, Method, Placer
from placer.methods.library.people import with_known_people
from placer.methods.registry import DEFAULT_METHOD, make_method
from placer.readers.options import Reading
from placer.tables import ANSWERS, PHOTOS, RESULTS
from placer.tally import Tally

PHOTOS_AT_ONCE = 25_000

Answered = tuple[pl.DataFrame, pl.DataFrame]  # PHOTOS and their ANSWERS.


def place(
    photos: Source,
    *,
    index: Location | None = None,
    method: str | Method = DEFAULT_METHOD,
    posts: Source = (),
    library: bool | None = None,
    always: bool = False,
    top: int = 0,
    reading: Reading | None = None,
    tally: Tally | None = None,
) -> pl.DataFrame:
    """One result for each photo, in order.

    In `photos` a `str` is one photo's words, with commas between its tags, and a `Path` is a
    file, folder or archive. `always` gives an unknown its best guess; `top` adds alternatives.
    `library` lets the same camera's other photos speak: the default for folders and exports.
    """
    job = Job(
        photos, index, make_method(method), posts, library, reading or Reading(), tally or Tally()
    )
    return pl.concat([RESULTS.to_frame(), *(results for results, _ in job.results(always, top))])


def explain(
    photos: Source,
    *,
    id: str | None = None,  # noqa: A002
    index: Location | None = None,
    method: str | Method = DEFAULT_METHOD,
    posts: Source = (),
    library: bool | None = None,
    reading: Reading | None = None,
    tally: Tally | None = None,
) -> Explanation:
    """Titled tables that show how one photo is placed: the one with this `id`, or the first."""
    job = Job(
        photos, index, make_method(method), posts, library, reading or Reading(), tally or Tally()
    )
    return job.explanation(id)


@dataclass(frozen=True)
class Job:
    """Photos, and all that is needed to place them."""

    photos: Source
    index: Location | None
    method: Method
    posts: Source
    library: bool | None
    reading: Reading
    tally: Tally

    def results(self, always: bool, top: int) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Batches of RESULTS, each with its PHOTOS."""
        if top < 0:
            raise UsageError(f"top cannot be {top}: give 0 or more")
        with self._prepared() as (placer, batches):
            answered = self._answered(placer, batches, top)
            if self._library_method:
                answered = iter([self._revised(answered, self._library_method)])
            for photos, answers in answered:
                yield results_of(photos, answers, always), photos

    def explanation(self, photo_id: str | None) -> Explanation:
        with self._prepared() as (placer, batches):
            for batch in batches:
                rows = (
                    batch["id"] == photo_id if photo_id else batch["id"].is_not_null()
                ).arg_true()
                if len(rows):
                    explanation = placer.explain(batch[rows[0]])
                    if self._library_method:
                        _, answers = self._revised(
                            self._answered(placer, [batch], 0), self._library_method
                        )
                        result = results_of(batch[rows[0]], answers[rows[0]], always=False)
                        explanation["With library evidence"] = _flat(result)
                    return explanation
        raise PlacerError(f"no photo has the id {photo_id!r}: `placer place` lists the ids")

    @cached_property
    def _typed(self) -> pl.DataFrame | None:
        return typed_photos(self.photos)

    @cached_property
    def _library_method(self) -> Best | None:
        is_typed = self._typed is not None
        return None if is_typed else library_method(self.library, self.method, self.photos)

    @contextmanager
    def _prepared(self) -> Iterator[tuple[Placer, Iterable[pl.DataFrame]]]:
        with optional_engine(self.index) as engine:
            batches, owners = self._read(engine)
            posts = owned_posts(self.posts, owners, self.reading, self.tally)
            yield self.method.prepare(engine, posts, self.tally), batches

    def _read(self, engine: Engine | None) -> tuple[Iterable[pl.DataFrame], pl.Series]:
        """The photos, and their owners where posts must be matched to them."""
        if self._typed is not None:
            typed = self._typed
            if engine and not self.method.reads_phrases:
                typed = with_unknown_tags_split(typed, engine)
            return [typed], typed["user"]
        batches = photo_batches(self.photos, self.reading, self.tally)
        if self._library_method:
            photos = with_known_people(pl.concat([PHOTOS.to_frame(), *batches]))
            return [photos], photos["user"]
        owners = pl.Series("user", [], pl.String)
        if isinstance(self.posts, pl.DataFrame) or self.posts:
            # A pass of its own, so that the photos still stream.
            for batch in photo_batches(self.photos, self.reading, Tally()):
                owners = pl.concat([owners, batch["user"]]).unique()
        return batches, owners

    def _answered(
        self, placer: Placer, batches: Iterable[pl.DataFrame], top: int
    ) -> Iterator[Answered]:
        """Photos that have a position are not asked, and get empty answers."""
        done = 0
        for batch in batches:
            for photos in batch.iter_slices(PHOTOS_AT_ONCE):
                is_asked = photos["lat"].is_null()
                answers = placer.place(photos.filter(is_asked), top)
                if not is_asked.all():
                    rows = (is_asked.cum_sum().cast(pl.Int64) - 1).set(~is_asked, None)
                    answers = answers.select(pl.all().gather(rows))
                yield photos, answers
                done += photos.height
                self.tally.on_progress(f"Answered {done:,} photos")

    def _revised(self, answered: Iterable[Answered], method: Best) -> Answered:
        from placer.methods.library.placing import revised

        parts = zip((PHOTOS.to_frame(), ANSWERS.to_frame()), *answered, strict=True)
        photos, answers = map(pl.concat, parts)
        self.tally.on_progress("Weighing the library's own evidence")
        return photos, revised(photos, answers, method)


def _flat(result: pl.DataFrame) -> pl.DataFrame:
    reason = pl.format("{} ({})", *(pl.element().struct.field(name) for name in ("term", "source")))
    evidence = pl.col("evidence").list.eval(reason).list.join(", ")
    return result.select("status", "lat", "lon", "place", "radius_km", evidence)
