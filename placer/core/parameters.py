"""Parameters, declared once: the same fields serve Python, the command line and settings files."""

import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Self, TypeVar, Union, get_args, get_origin, get_type_hints

from placer.errors import PlacerError, UsageError

T = TypeVar("T")


def parameter(default: T, about: str, *, low: float = -math.inf, high: float = math.inf) -> T:
    """Declare a field of `Parameters`, with its help text and the bounds of its numbers."""
    return field(default=default, metadata={"about": about, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Base of every parameter set. Values are checked, and take their declared types."""

    def __post_init__(self) -> None:
        types = get_type_hints(type(self))
        for declared in fields(self):
            given = getattr(self, declared.name)
            try:
                value = _typed(given, types[declared.name])
                _check_bounds(value, declared.metadata["low"], declared.metadata["high"])
            except ValueError as expected:
                raise UsageError(f"{declared.name} cannot be {given!r}: give {expected}") from None
            object.__setattr__(self, declared.name, value)

    @classmethod
    def names(cls) -> list[str]:
        return [declared.name for declared in fields(cls)]

    @classmethod
    def pick(cls, settings: Mapping[str, Any]) -> Self:
        """Build from those of `settings` that belong to this set."""
        return cls(**{name: settings[name] for name in cls.names() if name in settings})


def refuse_unknown(names: Iterable[str], known: list[str], kind: str) -> None:
    """Stop at a misspelt name, and offer the nearest one."""
    for name in names:
        if name not in known:
            choices = get_close_matches(name, known, n=1) or known
            raise UsageError(f"unknown {kind} {name!r}: use {' or '.join(choices)}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise PlacerError(f"cannot read {path} ({error.strerror}): check the path") from None
    except (ValueError, RecursionError) as error:
        raise PlacerError(f"{path} is not TOML in UTF-8 ({error}): mend it") from None


def _typed(value: Any, kind: Any) -> Any:
    """Raises ValueError with the wanted form."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if value is None and NoneType in arguments else _typed(value, arguments[0])
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_typed(item, arguments[0]) for item in items)
    if origin is Literal:
        if value not in arguments:
            raise ValueError(" or ".join(map(str, arguments)))
        return value
    accepted, wanted = {
        bool: (bool, "true or false"),
        int: (int, "a whole number"),
        float: (int | float, "a number"),
        str: (str, "text"),
        Path: (str | Path, "a path"),
    }[kind]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise ValueError(wanted)
    return kind(value)


def _check_bounds(value: Any, low: float, high: float) -> None:
    for number in value if isinstance(value, tuple) else [value]:
        if isinstance(number, int | float) and not low <= number <= high:
            raise ValueError(f"{low:g} or more" if high == math.inf else f"{low:g} to {high:g}")
