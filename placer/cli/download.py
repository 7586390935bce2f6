"""`placer download`"""

from collections import Counter
from typing import Annotated

import typer

from placer.api import downloading
from placer.cli.console import reporting, say, show
from placer.core.tally import Tally
from placer.errors import UsageError
from placer.gazetteer.downloads import GEONAMES, downloaded_dumps
from placer.methods.contract import Method
from placer.ranking.method import Best

# So many unknown photos, and such a share of those without a position, are worth a download.
_MANY_UNKNOWN, _MANY_UNKNOWN_SHARE = 20, 0.25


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


def suggest_download(statuses: Counter[str], method: Method, tally: Tally) -> None:
    """Mention the command if many photos stayed unknown with the built-in places alone."""
    unknown = statuses["unknown"]
    are_many = unknown >= max(_MANY_UNKNOWN, _MANY_UNKNOWN_SHARE * (unknown + statuses["placed"]))
    if are_many and isinstance(method, Best) and not method.gazetteer and not downloaded_dumps():
        tally.note(
            "If the unknown photos name small places, add those of their countries from GeoNames, "
            "as in `placer download GB IE`"
        )
