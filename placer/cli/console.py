"""What the commands print: tables on standard output, progress and counts on standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError

_CLEAR_LINE = "\r\x1b[K"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` on one line, without the control characters that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def reporting() -> Iterator[Tally]:
    """A tally that shows progress on a terminal, and is printed at the end.

    A failure prints it too if anything was skipped, since that may be the cause.
    """
    tally = Tally(_progress) if sys.stderr.isatty() else Tally()
    lines = []
    try:
        yield tally
        lines = tally.lines()
    except PlacerError:
        lines = tally.lines() if tally.skipped else []
        raise
    finally:
        tally.on_progress("")
        for line in lines:
            say(line)


def _progress(message: str) -> None:
    print(_CLEAR_LINE + printable(message), end="", file=sys.stderr, flush=True)


def show(title: str, frame: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [
        Column(Text(name), justify="right" if dtype.is_numeric() else "left", overflow="fold")
        for name, dtype in frame.schema.items()
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in frame.iter_rows():
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 240)
    console.print(Text(printable(title), style="bold"), table, "")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 5):.9g}"
    return "" if value is None else str(value)
