"""Gathers the jobs that arrive while one batch runs into the next. A lone job never waits."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Gatherer(Generic[T, R]):
    """`work` gives, for each job of a batch, its result or the exception that it is to raise."""

    def __init__(self, work: Callable[[list[T]], Sequence[R | BaseException]]) -> None:
        self._work = work
        self._waiting = SimpleQueue[tuple[T, Future[R]]]()
        self._thread = ThreadPoolExecutor(1)

    def submit(self, job: T) -> Future[R]:
        future = Future[R]()
        self._waiting.put((job, future))
        self._thread.submit(self._run_waiting)
        return future

    def _run_waiting(self) -> None:
        taken = (self._waiting.get() for _ in range(self._waiting.qsize()))
        batch = [(job, future) for job, future in taken if future.set_running_or_notify_cancel()]
        if not batch:
            return
        try:
            outcomes = self._work([job for job, _ in batch])
        except BaseException as failure:  # noqa: BLE001 (Each caller raises it.)
            outcomes = [failure] * len(batch)
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
