"""`placer index`"""

from pathlib import Path
from typing import Annotated

import typer

from placer.api import indexing
from placer.cli.console import reporting
from placer.cli.options import Index, Settings, with_settings
from placer.core.engine import QUADTREE
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import is_url
from placer.indexing.settings import IndexSettings
from placer.readers.options import Reading


@with_settings(IndexSettings, Cluster, Reading)
def index(
    photos: Annotated[list[Path], typer.Argument(help="Tables, folders or archives of photos.")],
    location: Index,
    shared: Annotated[
        bool, typer.Option("--shared", help="Let this machine's other users read a folder's index.")
    ] = False,
    *,
    settings: Settings,
) -> None:
    """Learn from photos that have positions.

    Example: placer index examples/train.tsv.gz --index my-index
    """
    with reporting() as tally:
        if not is_url(location) and (idle := settings.options.keys() & {*Cluster.names()}):
            tally.note(f"--{min(idle).replace('_', '-')} is for a server, and a folder ignores it")
        built = indexing.index(
            photos,
            location,
            settings=IndexSettings.pick(settings),
            cluster=Cluster.pick(settings),
            reading=Reading.pick(settings),
            shared=shared,
            tally=tally,
        )
        tally.note(
            f"Indexed {built.photos:,} photos; owners: {built.owners:,}, "
            f"distinct terms: {built.terms:,}, regions: {built.partitions[QUADTREE]:,}"
        )
