"""`placer index`"""

from pathlib import Path
from typing import Annotated

import typer

from placer.api import indexing
from placer.cli.console import reporting
from placer.cli.options import Index, Settings, with_settings
from placer.contract import QUADTREE
from placer.engines.elastic.cluster import Cluster
from placer.indexing.settings import IndexSettings
from placer.readers.options import Reading


@with_settings(IndexSettings, Cluster, Reading)
def index(
    photos: Annotated[list[Path], typer.Argument(help="Tables, folders or archives of photos.")],
    location: Index,
    *,
    settings: Settings,
) -> None:
    """Learn from photos that have positions.

    Example: placer index examples/train.tsv.gz --index my-index
    """
    with reporting() as tally:
        built = indexing.index(
            photos,
            location,
            settings=IndexSettings.pick(settings),
            cluster=Cluster.pick(settings),
            reading=Reading.pick(settings),
            tally=tally,
        )
        tally.note(
            f"Indexed {built.photos:,} photos of {built.owners:,} owners: "
            f"{built.terms:,} distinct terms in {built.partitions[QUADTREE]:,} regions"
        )
