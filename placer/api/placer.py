"""`Placer`: a method with its index, gazetteer and model, opened once for many requests."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Self, cast

import polars as pl

from placer.api.decided import decided_results
from placer.api.inputs import (
    Input,
    Paths,
    photo_batches,
    read_library,
    read_post_table,
    typed_photos,
    uses_library,
    words_in,
)
from placer.api.results import results_of, with_names
from placer.contract import Engine
from placer.core.tally import Tally
from placer.engines.locations import Location, open_engine
from placer.errors import PlacerError, UsageError
from placer.methods.contract import Estimator, Explanation, Library, LibraryEstimator, Method
from placer.methods.registry import DEFAULT_METHOD, make_method
from placer.readers.options import Reading
from placer.readers.owners import Names, claimed, matched_names
from placer.schemas import RESULTS, spread
from placer.text.bags import with_unknown_tags_split

PHOTOS_AT_ONCE = 50_000

_MATCHINGS_KEPT = 4  # Each holds all posts, prepared for one way of matching authors to owners.


class Placer:
    """Places photos with one method. It is a context manager, and threads may share it.

    Args:
        index: A folder, the URL of an index, or an open engine, which stays the caller's to close.
        method: A method's name, or its parameters such as `Hauff(smoothing=1000)`.
        gazetteer: Short for the method's parameter of that name.
        posts: The posts for every request that brings none. They are read and searched once.
        reading: How to read photos and posts.
        tally: Collects what opening read and skipped.
    """

    def __init__(
        self,
        index: Location | Engine | None = None,
        method: str | Method = DEFAULT_METHOD,
        *,
        gazetteer: Paths | None = None,
        posts: Input = (),
        reading: Reading | None = None,
        tally: Tally | None = None,
    ) -> None:
        self.method = _with_gazetteer(make_method(method), gazetteer)
        self._reading, self._tally = reading or Reading(), tally or Tally()
        self._posts = read_post_table(posts, self._reading, self._tally)
        self._authors = set(self._posts["user"].unique())
        self._owns_engine = isinstance(index, str | Path)
        self.engine = open_engine(index) if isinstance(index, str | Path) else index
        self._lock = Lock()
        self._prepared = lru_cache(_MATCHINGS_KEPT)(self._prepare)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the model, and close the index unless the caller opened it."""
        self._prepared.cache_clear()
        if self.engine and self._owns_engine:
            self.engine.close()

    def place(
        self,
        photos: Input | Library,
        *,
        posts: Input = (),
        tracks: Paths = (),
        library: bool | None = None,
        always: bool = False,
        top: int = 0,
        tally: Tally | None = None,
    ) -> pl.DataFrame:
        """One result for each photo, in order.

        Args:
            photos: A `str` is one photo's words, with commas between its tags. A `Path` is a file,
                folder or archive. A list holds several of either, and a DataFrame a photo a row.
                A `Library` is what `read_library` gave.
            posts: Posts for this request, in place of those that the placer was opened with.
            tracks: GPX files, Timeline exports or tables of fixes, beside those among the photos.
            library: Whether other photos, tracks and placer.toml count. By default they do in
                folders and exports, and with `tracks`.
            always: Whether an unknown photo gets its best guess.
            top: How many alternatives to list.
            tally: Collects what was read and skipped.
        """
        batches = self.batches(
            photos, posts=posts, tracks=tracks, library=library, always=always, top=top, tally=tally
        )
        return pl.concat([results for results, _ in batches] or [RESULTS.to_frame()])

    def batches(
        self,
        photos: Input | Library,
        *,
        posts: Input = (),
        tracks: Paths = (),
        library: bool | None = None,
        always: bool = False,
        top: int = 0,
        tally: Tally | None = None,
    ) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Yield the results of `place` in batches, each beside its photos as they were read.

        The arguments are those of `place`.
        """
        if top < 0:
            raise UsageError(f"top cannot be {top}: give 0 or more")
        tally = tally or Tally()
        estimator, batches, whole = self._request(photos, posts, tracks, library, tally)

        def place(part: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
            if not whole:
                return results_of(part, answers(estimator, part, top), always)
            library = replace(whole, photos=part, decided=decided)
            found = cast(LibraryEstimator, estimator).place_library(library, top, tally)
            return results_of(part, found, always)

        done = 0
        for batch in batches:
            for part in [batch] if whole else batch.iter_slices(PHOTOS_AT_ONCE):
                yield with_names(decided_results(part, place), part, self.method), part
                done += part.height
                tally.on_progress(f"Answered {done:,} photos")

    def read_library(
        self, photos: Input, *, tracks: Paths = (), tally: Tally | None = None
    ) -> Library:
        """Read a library once, for placing it several times with changes between.

        Args:
            photos: Folders, exports or tables.
            tracks: Files or folders of tracks, beside those among the photos.
            tally: Collects what was read and skipped.
        """
        return read_library(photos, tracks, self._reading, tally or Tally())

    def explain(
        self,
        photos: Input | Library,
        *,
        id: str | None = None,  # noqa: A002
        posts: Input = (),
        tracks: Paths = (),
        library: bool | None = None,
        tally: Tally | None = None,
    ) -> Explanation:
        """Give titled tables that show how the photo with this `id`, or the first, is placed.

        The other arguments are those of `place`.
        """
        estimator, batches, whole = self._request(photos, posts, tracks, library, tally or Tally())
        for batch in batches:
            rows = (batch["id"] == id if id else batch["id"].is_not_null()).arg_true()
            if len(rows) and batch["lat"][rows[0]] is not None:
                known = self.place(batch[rows[0]].select("id", "lat", "lon"), library=False)
                return {"Answer": known.select("status", "place", "lat", "lon")}
            if len(rows) and whole:
                return cast(LibraryEstimator, estimator).explain_in_library(whole, rows[0])
            if len(rows):
                return estimator.explain(batch[rows[0]])
        if not id:
            raise PlacerError("there is no photo to explain: give at least one")
        raise PlacerError(f"no photo has the id {id!r}: give one that the photos' results have")

    def estimator(self, posts: pl.DataFrame, tally: Tally) -> Estimator:
        """The method, ready for PHOTOS tables whose `user` is spelt as in these POSTS."""
        return self.method.prepare(self.engine, posts, tally)

    def _request(
        self,
        photos: Input | Library,
        posts: Input,
        tracks: Paths,
        library: bool | None,
        tally: Tally,
    ) -> tuple[Estimator, Iterable[pl.DataFrame], Library | None]:
        """The estimator for a request, its PHOTOS, and the library if they are one."""
        brought = read_post_table(posts, self._reading, tally)
        authors = set(brought["user"].unique()) if brought.height else self._authors
        whole = self._whole(photos, tracks, library, tally)
        batches = [whole.photos] if whole else self._read(cast(Input, photos), tally)
        names: Names = {}
        if authors:
            # A stream gets a pass of its own, so that the photos need not be held.
            listed = (
                batches if isinstance(batches, list) else self._read(cast(Input, photos), Tally())
            )
            owners = {owner for batch in listed for owner in batch["user"].unique()}
            names = matched_names(owners, authors, tally)
        if brought.height:
            return self.estimator(claimed(brought, names), tally), batches, whole
        with self._lock:
            return self._prepared(frozenset(names.items())), batches, whole

    def _prepare(self, names: frozenset[tuple[str | None, str | None]]) -> Estimator:
        return self.estimator(claimed(self._posts, dict(names)), self._tally)

    def _whole(
        self, photos: Input | Library, tracks: Paths, library: bool | None, tally: Tally
    ) -> Library | None:
        """The request as a library, if it is to be placed as one."""
        if isinstance(photos, Library):
            if tracks:
                raise UsageError("a Library holds its tracks: give them to read_library")
            return photos if uses_library(True, self.method, photos.photos) else None
        if words_in(photos) is not None:
            if tracks:
                raise UsageError("a track places photos by their times: give them with --input")
            return None
        if uses_library(library, self.method, photos, tracks):
            return self.read_library(photos, tracks=tracks, tally=tally)
        return None

    def _read(self, photos: Input, tally: Tally) -> Iterable[pl.DataFrame]:
        if (typed := typed_photos(photos)) is not None:
            if self.engine and not self.method.reads_phrases:
                return [with_unknown_tags_split(typed, self.engine)]
            return [typed]
        batches = photo_batches(photos, self._reading, tally)
        return list(batches) if isinstance(photos, pl.DataFrame) else batches


def answers(estimator: Estimator, photos: pl.DataFrame, top: int) -> pl.DataFrame:
    """ANSWERS for PHOTOS, each by itself. A photo that has a position gets an empty row."""
    if not photos["lat"].count():
        return estimator.place(photos, top)
    is_asked = photos["lat"].is_null()
    return spread(estimator.place(photos.filter(is_asked), top), is_asked)


def _with_gazetteer(method: Method, gazetteer: Paths | None) -> Method:
    if gazetteer is None:
        return method
    if "gazetteer" not in method.names():
        raise UsageError(f"{method.name} takes no gazetteer: leave it out")
    return method.pick(vars(method) | {"gazetteer": gazetteer})
