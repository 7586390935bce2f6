"""Hot loops that also run uncompiled: loading numba takes longer than a small job does."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_work_done: defaultdict[Callable[..., Any], int] = defaultdict(int)


def quickest(loop: F, work: int, most_interpreted: int, meanwhile: F | None = None) -> F:
    """`loop`, compiled once the work of all its calls passes the limit.

    Until then it runs uncompiled, or `meanwhile` stands in. Each must give the same bits.
    """
    _work_done[loop] += work
    chosen: F = _compiled(loop) if _work_done[loop] > most_interpreted else meanwhile or loop
    return chosen


@cache
def _compiled(loop: Callable[..., Any]) -> Any:
    from numba import njit

    return njit(cache=True, nogil=True)(loop)
