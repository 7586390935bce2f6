"""`placer term` and `placer info`"""

import json
from dataclasses import asdict
from typing import Annotated, Any

import polars as pl
import typer

from placer.api import inspection
from placer.api.downloading import downloads
from placer.cli.console import printable, show
from placer.cli.options import Index, OptionalIndex
from placer.errors import PlacerError
from placer.gazetteer.downloads import downloads_folder

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def term(
    tag: Annotated[str, typer.Argument(help="A tag, as typed or as a term.")],
    index: Index,
    top: Annotated[int, typer.Option(min=0, help="List this many regions.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show a term's statistics, and where it is used.

    Example: placer term "Tower Bridge" --index my-index
    """
    tables = inspection.term(tag, index=index, top=top)
    if as_json:
        statistics, regions = tables.values()
        print(json.dumps(statistics.row(0, named=True) | {"regions": regions.to_dicts()}))
        return
    for title, table in tables.items():
        show(title, table)


def info(index: OptionalIndex = None, as_json: AsJson = False) -> None:
    """Say "no server", "no index" or "ready", what a ready index holds, and what is downloaded.

    Example: placer info --index http://localhost:9200/flickr
    """
    if index is None:
        print(json.dumps({"downloads": _downloads()}) if as_json else _downloads_line())
        return
    found = inspection.info(index)
    print(json.dumps(asdict(found) | {"downloads": _downloads()}) if as_json else found.state)
    if found.manifest is None:
        raise PlacerError(found.advice)
    if as_json:
        return
    facts = asdict(found.manifest) | {
        "erased_owners": len(found.manifest.erased_owners),
        "previous": f"{found.previous.photos} photos" if found.previous else "none",
    }
    for name, value in facts.items():
        parts = [f"{key} {part}" for key, part in value.items()] if isinstance(value, dict) else []
        print(printable(f"{name}: {', '.join(parts) or value}"))
    print(_downloads_line())


def _downloads() -> list[dict[str, Any]]:
    return downloads().cast({"downloaded": pl.String}).to_dicts()


def _downloads_line() -> str:
    dumps = ", ".join(f"{dump['dump']} of {dump['downloaded']}" for dump in _downloads())
    return printable(f"downloads: {dumps}, in {downloads_folder()}" if dumps else "downloads: none")
