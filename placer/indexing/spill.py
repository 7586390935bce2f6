"""Grouping for more rows than fit in memory."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable
from threading import Lock
from typing import IO

import numpy as np
import polars as pl

from placer.core.store import Array


def run_starts(sizes: Array, budget: int) -> Array:
    """Where to cut items of these sizes into runs of about `budget`."""
    return np.unique((np.cumsum(sizes) - sizes) // budget, return_index=True)[1]


class Spill:
    """Frames of one schema, sorted into numbered buckets in a file. Safe between threads."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = Lock()
        self._pieces: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._bytes: Counter[int] = Counter()

    def add(self, bucket: int, frame: pl.DataFrame) -> None:
        piece = io.BytesIO()
        frame.write_ipc_stream(piece, compat_level=pl.CompatLevel.oldest())
        with self._lock:
            start = self._file.seek(0, io.SEEK_END)
            size = self._file.write(piece.getbuffer())
            self._pieces[bucket].append((start, size))
            self._bytes[bucket] += size

    def scatter(self, buckets: Array, frame: pl.DataFrame) -> None:
        """Add each row to its bucket. `buckets` ascends."""
        numbers, starts, sizes = np.unique(buckets, return_index=True, return_counts=True)
        for bucket, start, size in zip(numbers, starts, sizes, strict=True):
            self.add(int(bucket), frame.slice(start, size))

    def buckets(self) -> list[int]:
        return sorted(self._pieces)

    def groups(self, budget_bytes: int) -> list[list[int]]:
        """All buckets in order, in runs of about this size."""
        buckets = self.buckets()
        starts = run_starts(np.array([self._bytes[bucket] for bucket in buckets]), budget_bytes)
        return [run.tolist() for run in np.split(np.array(buckets), starts[1:])]

    def read(self, buckets: Iterable[int]) -> pl.DataFrame:
        return pl.concat(self._piece(*at) for bucket in buckets for at in self._pieces[bucket])

    def _piece(self, start: int, size: int) -> pl.DataFrame:
        with self._lock:
            self._file.seek(start)
            piece = self._file.read(size)
        return pl.read_ipc_stream(piece)
