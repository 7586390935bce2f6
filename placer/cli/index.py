"""`placer index`, `placer rollback` and `placer delete`"""

from pathlib import Path
from typing import Annotated

import typer

from placer.api import indexing
from placer.cli.console import reporting, say
from placer.cli.options import Index, Settings, with_settings
from placer.contract import QUADTREE
from placer.core.tally import counted
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import is_url, updatable
from placer.errors import UsageError
from placer.indexing.erasure import erasure_keys
from placer.indexing.settings import IndexSettings
from placer.readers.options import Reading


@with_settings(IndexSettings, Cluster, Reading)
def index(
    location: Index,
    photos: Annotated[
        list[Path] | None,
        typer.Argument(help="Tables, folders or archives of photos.", show_default=False),
    ] = None,
    add: Annotated[
        bool, typer.Option("--add", help="Add to the index, and replace photos by their ids.")
    ] = False,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take this photo out. Repeats.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace an index of over twice the new one's size.")
    ] = False,
    erase: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OWNER", help="Remove this owner from every generation, for good. Repeats."
        ),
    ] = None,
    readmit: Annotated[
        list[str] | None,
        typer.Option(metavar="OWNER", help="Take an erased owner in again. Repeats."),
    ] = None,
    shared: Annotated[
        bool, typer.Option("--shared", help="Let this machine's other users read a folder's index.")
    ] = False,
    *,
    settings: Settings,
) -> None:
    """Learn from photos that have positions.

    Example: placer index examples/train.tsv.gz --index my-index
    """
    if not (photos or remove or erase or readmit):
        raise UsageError("there is nothing to do: name photos, or give --remove or --erase")
    # An update inherits the settings that are not given, and refuses other values.
    before = updatable(location).manifest if add or not photos else None
    inherited = before.settings if before else {}
    with reporting() as tally:
        idle = settings.options.keys() & {*Cluster.names()} - {"keep_previous"}
        if idle and not is_url(location):
            tally.note(f"--{min(idle).replace('_', '-')} is for a server, and a folder ignores it")
        built = indexing.index(
            photos or None,
            location,
            add=add,
            remove=remove or (),
            settings=IndexSettings.pick(inherited | settings),
            cluster=Cluster.pick(settings),
            reading=Reading.pick(settings),
            replace=replace,
            erase=erase or (),
            readmit=readmit or (),
            shared=shared,
            tally=tally,
        )
        change = f" ({built.photos - before.photos:+,})" if before else ""
        tally.note(
            f"Indexed {counted(built.photos, 'photo')}{change}; owners: {built.owners:,}, "
            f"distinct terms: {built.terms:,}, regions: {built.partitions[QUADTREE]:,}"
        )
    if set(erasure_keys(erase or [])) - set(built.erased_owners):
        raise typer.Exit(1)


def rollback(index: Index) -> None:
    """Serve an index's previous generation again. A second rollback undoes the first.

    Example: placer rollback --index my-index
    """
    photos = counted(indexing.rollback(index).photos, "photo")
    say(f"Rolled back to the generation of {photos}: roll back again to undo that")


def delete(
    # PLACER_INDEX does not count here: what cannot be undone must be named.
    index: Annotated[str, typer.Option(metavar="LOCATION", help="A folder, or an index's URL.")],
) -> None:
    """Delete an index with all its generations. This cannot be undone.

    Example: placer delete --index my-index
    """
    indexing.delete(index)
    say("Deleted the index with all its generations")
