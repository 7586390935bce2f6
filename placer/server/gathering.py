"""Gathers the jobs that arrive while one batch runs into the next. A lone caller never waits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

LONGEST_WAIT_SECONDS = 0.05


class Gatherer(Generic[T, R]):
    """`work` gives, for each job of a batch, its result or the exception that it is to raise."""

    def __init__(self, work: Callable[[list[T]], Sequence[R | BaseException]]) -> None:
        self._work = work
        self._waiting = SimpleQueue[tuple[T, Future[R]]]()
        self._thread = ThreadPoolExecutor(1)
        self._callers, self._deadline = 0, 0.0

    def submit(self, job: T) -> Future[R]:
        future = Future[R]()
        self._waiting.put((job, future))
        self._thread.submit(self._run_waiting)
        return future

    def _taken(self) -> list[tuple[T, Future[R]]]:
        """Callers who have just been answered tend to ask again, so they get a moment to do so.

        Otherwise the quickest of them would have a whole batch to itself.
        """
        taken: list[tuple[T, Future[R]]] = []
        with suppress(Empty):
            while True:
                is_awaited = 0 < len(taken) < self._callers
                seconds = max(0, self._deadline - monotonic()) if is_awaited else 0
                taken.append(self._waiting.get(timeout=seconds))
        return taken

    def _run_waiting(self) -> None:
        batch = [pair for pair in self._taken() if pair[1].set_running_or_notify_cancel()]
        if not batch:
            return
        started = monotonic()
        try:
            outcomes = self._work([job for job, _ in batch])
        except BaseException as failure:  # noqa: BLE001 (Each caller raises it.)
            outcomes = [failure] * len(batch)
        self._callers = len(batch) + self._waiting.qsize()
        self._deadline = monotonic() + min(monotonic() - started, LONGEST_WAIT_SECONDS)
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
