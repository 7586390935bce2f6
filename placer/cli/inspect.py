"""`placer term` and `placer info`"""

from dataclasses import asdict
from typing import Annotated

import typer

from placer.api import inspection
from placer.cli.console import printable, show
from placer.cli.options import Index
from placer.errors import PlacerError


def term(
    tag: Annotated[str, typer.Argument(help="A tag, as typed or as a term.")],
    index: Index,
    top: Annotated[int, typer.Option(min=0, help="List this many regions.")] = 10,
) -> None:
    """Show a term's statistics, and where it is used.

    Example: placer term "Tower Bridge" --index my-index
    """
    for title, table in inspection.term(tag, index=index, top=top).items():
        show(title, table)


def info(index: Index) -> None:
    """Say "no server", "no index" or "ready", and what a ready index holds.

    Example: placer info --index http://localhost:9200/flickr
    """
    found = inspection.info(index)
    print(found.state)
    if found.manifest is None:
        raise PlacerError(found.advice)
    for name, value in asdict(found.manifest).items():
        parts = [f"{key} {part}" for key, part in value.items()] if isinstance(value, dict) else []
        print(printable(f"{name}: {', '.join(parts) or value}"))
