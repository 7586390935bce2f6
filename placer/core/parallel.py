"""Work on every core. Threads suffice: NumPy, polars and the compiled loops free the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice
from math import ceil
from threading import RLock
from typing import Any, TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")
Sliced = TypeVar("Sliced", pl.DataFrame, pl.Series)

MAX_WORKERS = 8  # Each holds a batch in memory.
_ROWS_A_THREAD = 5000  # Of work that takes about a microsecond a row.
_BYTES_A_ROW = 30  # A photo with no text costs as much memory to place as this much text does.

_text_budget = ContextVar("text_budget", default=0)


class _SerialBlas:
    """Keeps BLAS to one thread while any pool runs: its own would spin on the same cores."""

    def __init__(self) -> None:
        self._lock = RLock()  # The garbage collector may end an abandoned pool at any point.
        self._pools, self._limit = 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._pools:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._pools += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._pools -= 1
            if not self._pools:
                self._limit.close()


_SERIAL_BLAS = _SerialBlas()


@cache
def _thread_pools() -> Any:
    """Finding the loaded libraries takes milliseconds, and NumPy's is there from the start."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def worker_count() -> int:
    return min(pl.thread_pool_size(), MAX_WORKERS)


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in parallel, and only a few items ahead of the consumer."""
    items, workers = iter(items), worker_count()
    if len(first := list(islice(items, 2))) < 2:  # One item does not repay starting a thread.
        yield from map(function, first)
        return
    pending: deque[Future[R]] = deque()
    with _SERIAL_BLAS, ThreadPoolExecutor(workers) as pool:
        for item in chain(first, items):
            if _needs_whole_budget(item):
                while pending:
                    yield pending.popleft().result()
                yield function(item)
                continue
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def text_budget(most_bytes: int) -> Iterator[None]:
    """Makes this thread's `slices` so small that all workers together hold this much text.

    Placing takes memory in proportion to the text, so this bounds it, at some cost in speed.
    """
    token = _text_budget.set(most_bytes)
    try:
        yield
    finally:
        _text_budget.reset(token)


def slices(rows: Sliced, fewest: int, most: int) -> Iterator[Sliced]:
    """Slices of one size within these bounds, and the same number of them for each worker.

    Under a `text_budget`, those with too much text are cut further.
    """
    turns = max(ceil(len(rows) / (worker_count() * most)), 1)
    size = max(ceil(len(rows) / (worker_count() * turns)), fewest)
    even = (rows.slice(start, size) for start in range(0, len(rows), size))
    if not (share := _text_budget.get() // worker_count()) or len(rows) < 2:
        return even
    return (part for each in even for part in _within(each, share))


def _within(rows: Sliced, share: int) -> Iterator[Sliced]:
    sizes, start = _text_sizes(pl.DataFrame(rows)), 0
    for length in ((sizes.cum_sum() - sizes) // share).unique_counts():
        yield rows.slice(start, length)
        start += length


def _needs_whole_budget(item: object) -> bool:
    """Whether a slice has a row with more text than a worker's share, and so must run alone."""
    if not (share := _text_budget.get() // worker_count()) or not isinstance(item, pl.DataFrame):
        return False
    return (_text_sizes(item) > share).any()


def _text_sizes(rows: pl.DataFrame) -> pl.Series:
    sizes = rows.select(
        pl.repeat(_BYTES_A_ROW, pl.len()),
        pl.col(pl.String).str.len_bytes(),
        pl.col(pl.List(pl.String)).list.join(" ").str.len_bytes(),
    )
    return sizes.sum_horizontal()


def by_slices(function: Callable[[Sliced], pl.Series], rows: Sliced) -> pl.Series:
    """What `function` gives for all `rows`, if it treats each by itself, worked out in parallel."""
    if len(rows) < 2 * _ROWS_A_THREAD:
        return function(rows)
    return pl.concat(ordered_map(function, slices(rows, _ROWS_A_THREAD, len(rows))), rechunk=True)
