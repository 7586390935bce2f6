"""`placer download`"""

from typing import Annotated

import typer

from placer.api import downloading
from placer.cli.console import reporting, say, show
from placer.errors import UsageError
from placer.gazetteer.downloads import GEONAMES


def download(
    countries: Annotated[
        list[str] | None,
        typer.Argument(help="Country codes, such as GB IE. With none, the whole world."),
    ] = None,
    source: Annotated[
        str,
        typer.Option(
            "--from", metavar="URL|FOLDER", help="A mirror, or a folder of GeoNames' zip files."
        ),
    ] = GEONAMES,
    remove: Annotated[
        bool, typer.Option("--remove", help="Remove these countries' downloads, or all.")
    ] = False,
) -> None:
    """Download GeoNames' lesser places, and use them from then on.

    Example: placer download GB IE
    """
    if remove and source != GEONAMES:
        raise UsageError("--remove downloads nothing: leave out --from")
    with reporting() as tally:
        if remove:
            stored = downloading.remove_downloads(countries or ())
        else:
            stored = downloading.download(countries or (), source=source, tally=tally)
    if stored.is_empty():
        say("Nothing is downloaded: placer uses its built-in places.")
    else:
        show("Downloaded places, from GeoNames (CC BY 4.0)", stored)
