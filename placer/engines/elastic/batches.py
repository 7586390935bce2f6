"""Requests of many items, `_bulk` and `_msearch`: each item succeeds, or the whole job fails."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from placer.engines.elastic.connection import RefusalError, Server

T = TypeVar("T")
R = TypeVar("R")

# Gives an answer for each item. A RefusalError stands for an item that failed alone.
Send = Callable[[list[bytes]], list[Any]]


def deliver(server: Server, send: Send, items: list[bytes]) -> list[Any]:
    """The answer to each item. Those that the server may yet take are sent again."""
    answers: list[Any] = [None] * len(items)
    waiting = list(range(len(items)))
    for _ in server.attempts():
        for at, answer in zip(waiting, _halving(send, [items[at] for at in waiting]), strict=True):
            answers[at] = answer
        waiting = [at for at in waiting if isinstance(answers[at], RefusalError)]
        if not waiting:
            return answers
        for at in waiting:
            if not answers[at].may_pass:
                raise answers[at]
    raise answers[waiting[0]]


def _halving(send: Send, items: list[bytes]) -> list[Any]:
    try:
        return send(items)
    except RefusalError as refusal:
        if refusal.status != 413 or len(items) == 1:
            raise
    half = len(items) // 2
    return _halving(send, items[:half]) + _halving(send, items[half:])


def chunks(items: Iterable[bytes], most_items: int, most_bytes: int) -> Iterator[list[bytes]]:
    chunk: list[bytes] = []
    size = 0
    for item in items:
        if chunk and (len(chunk) == most_items or size + len(item) > most_bytes):
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += len(item)
    if chunk:
        yield chunk


def in_parallel(work: Callable[[T], R], jobs: Iterable[T], threads: int) -> Iterator[R]:
    """Results in order. A failure or Ctrl-C does not wait for threads that are backing off."""
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
