"""Work on every core. Threads suffice: NumPy, polars and the compiled loops free the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")

MAX_WORKERS = 8  # Each holds a batch in memory.


def worker_count() -> int:
    return min(pl.thread_pool_size(), MAX_WORKERS)


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in parallel, and only a few items ahead of the consumer."""
    items, workers = iter(items), worker_count()
    if len(first := list(islice(items, 2))) < 2:  # One item does not repay starting a thread.
        yield from map(function, first)
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def slices(frame: pl.DataFrame, fewest: int, most: int) -> Iterator[pl.DataFrame]:
    """An equal share of the rows for each worker, within these bounds."""
    return frame.iter_slices(min(max(-(-frame.height // worker_count()), fewest), most))
