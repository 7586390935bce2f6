"""Keeps a Placer open on the generation that serves, through rebuilds and rollbacks."""

import logging
import weakref
from collections.abc import Callable
from threading import Event, Lock, Thread
from typing import Self, TypeVar

from placer.api.placer import Placer
from placer.core.tally import Tally
from placer.engines.locations import Location, stored
from placer.engines.replacing import RebuiltError
from placer.errors import NoIndexError
from placer.methods.contract import Method

T = TypeVar("T")

POLL_SECONDS = 1.0  # A look costs one small file, or one search.

_log = logging.getLogger(__name__)


class _Opened:
    """Its Placer closes when the last request that uses it ends."""

    def __init__(self, placer: Placer, generation: str) -> None:
        self.placer, self.generation = placer, generation
        weakref.finalize(self, placer.close)


class Follower:
    """It looks at the index in the background while it is entered. Threads may share it."""

    def __init__(self, index: Location | None, method: str | Method, tally: Tally) -> None:
        self._index, self._method = index, method
        self._opened: _Opened | None = self._open(tally)
        self._trouble = ""
        self._lock, self._stopped = Lock(), Event()

    def __enter__(self) -> Self:
        if self._index is not None:
            Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._opened = None

    @property
    def is_ready(self) -> bool:
        return not self._trouble

    @property
    def serving(self) -> dict[str, str]:
        """The method's name, and the generation that answers. That is empty where none does."""
        opened = self._opened
        method = self._method if isinstance(self._method, str) else self._method.name
        return {"method": method, "generation": opened.generation if opened else ""}

    def run(self, work: Callable[[Placer], T]) -> tuple[T, str]:
        """What the work gives on one generation, and that generation's name."""
        while opened := self._opened:
            try:
                return work(opened.placer), opened.generation
            except (RebuiltError, NoIndexError):  # The server has deleted it under the work.
                self.refresh()
                if self._opened is opened:
                    raise
        raise NoIndexError("the index was deleted: build it again")

    def refresh(self) -> None:
        """A generation that cannot be opened leaves the one before it answering, but not ready."""
        with self._lock:
            try:
                if not self._opened or self._opened.generation != self._generation():
                    self._opened = self._open(Tally())
                self._trouble = ""
            except Exception as failure:  # noqa: BLE001 (The next look may fare better.)
                if isinstance(failure, NoIndexError):
                    self._opened = None
                if str(failure) != self._trouble:
                    _log.warning("Not ready: %s", failure)
                self._trouble = str(failure)

    def _watch(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            self.refresh()

    def _generation(self) -> str:
        return "" if self._index is None else stored(self._index).generation

    def _open(self, tally: Tally) -> _Opened:
        while True:
            generation = self._generation()
            opened = _Opened(Placer(self._index, self._method, tally=tally), generation)
            if self._generation() == generation:  # Else the Placer may have opened a later one.
                opened.placer.place("lisbon")  # Loads the method, so that no request waits for it.
                return opened
