"""Hot loops that also run uncompiled: loading numba takes longer than a small job does."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_compiled: dict[Callable[..., Any], Any] = {}


def quickest(loop: F, is_large: bool) -> F:
    """`loop`, compiled for a large job and from then on. It must give the same bits either way."""
    if is_large and loop not in _compiled:
        from numba import njit

        _compiled[loop] = njit(cache=True, nogil=True)(loop)
    chosen: F = _compiled.get(loop, loop)
    return chosen
