"""The methods by name."""

from collections.abc import Mapping
from typing import Any

from placer.core.parameters import refuse_unknown
from placer.methods.contract import Method
from placer.papers.hauff import Hauff
from placer.papers.serdyukov import Serdyukov
from placer.ranking.method import Best

METHODS: dict[str, type[Method]] = {method.name: method for method in (Best, Hauff, Serdyukov)}
DEFAULT_METHOD = "best"


def make_method(method: str | Method, settings: Mapping[str, Any] | None = None) -> Method:
    """A named method takes those of `settings` that are its own."""
    if isinstance(method, Method):
        return method
    refuse_unknown([method], list(METHODS), "method")
    return METHODS[method].pick(settings or {})
