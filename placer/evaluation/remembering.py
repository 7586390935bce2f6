"""An engine that answers a repeated call from memory. Runs that differ little ask much the same."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from xxhash import xxh3_128_intdigest

from placer.contract import Engine, Floats, Manifest
from placer.core.store import Array, Rows

MAX_BYTES = 256 << 20


class RememberingEngine:
    """The answers that were used longest ago are forgotten first."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._answers: OrderedDict[Hashable, pl.DataFrame] = OrderedDict()
        self._bytes = 0.0
        self._lock = Lock()  # Methods ask from several threads.

    @property
    def manifest(self) -> Manifest:
        return self._engine.manifest

    def terms(self, terms: pl.Series) -> pl.DataFrame:
        return self._ask(self._engine.terms, terms)

    def footprints(self, terms: pl.Series) -> tuple[Rows, Array]:
        return self._engine.footprints(terms)

    def known_owners(self, users: pl.Series) -> pl.Series:
        return self._engine.known_owners(users)

    def photos_at(self, positions: pl.DataFrame) -> pl.DataFrame:
        return self._engine.photos_at(positions)

    def regions(self, partition: str) -> pl.DataFrame:
        return self._ask(self._engine.regions, partition)

    def rank_regions(
        self, bags: pl.DataFrame, partition: str, smoothing: float, log_prior: Floats, top: int
    ) -> pl.DataFrame:
        return self._ask(self._engine.rank_regions, bags, partition, smoothing, log_prior, top)

    def rank_photos(self, bags: pl.DataFrame, smoothing: float) -> pl.DataFrame:
        return self._ask(self._engine.rank_photos, bags, smoothing)

    def counts(self, terms: pl.Series, partition: str) -> pl.DataFrame:
        return self._ask(self._engine.counts, terms, partition)

    def photo_counts(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return self._ask(self._engine.photo_counts, pairs)

    def close(self) -> None:
        self._engine.close()

    def _ask(self, call: Callable[..., pl.DataFrame], *arguments: Any) -> pl.DataFrame:
        key = (call.__name__, *map(_key, arguments))
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        answer = call(*arguments)
        with self._lock:
            if self._answers.setdefault(key, answer) is answer:
                self._bytes += answer.estimated_size()
            while self._bytes > MAX_BYTES and self._answers:
                self._bytes -= self._answers.popitem(last=False)[1].estimated_size()
        return answer


def _key(argument: Any) -> Hashable:
    """The contract treats a table's rows as a set, so their order is no part of the key."""
    if isinstance(argument, pl.Series):
        argument = argument.to_frame()
    if isinstance(argument, pl.DataFrame):
        argument = np.sort(argument.hash_rows().to_numpy())
    if isinstance(argument, np.ndarray):
        return xxh3_128_intdigest(argument.tobytes())
    return repr(argument)
