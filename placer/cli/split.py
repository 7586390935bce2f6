"""`placer split`"""

from pathlib import Path
from typing import Annotated

import typer

from placer.cli.console import reporting, show
from placer.cli.options import Settings, with_settings
from placer.evaluation import splitting
from placer.evaluation.splitting import Splitting
from placer.readers.options import Reading


@with_settings(Splitting, Reading)
def split(
    photos: Annotated[list[Path], typer.Argument(help="Photos with positions and owners.")],
    folder: Annotated[Path, typer.Option("--output", help="The folder to write the parts to.")],
    *,
    settings: Settings,
) -> None:
    """Part photos into train, validation and test files that share no owner.

    Example: placer split examples/train.tsv.gz --output parts --batch-filter
    """
    with reporting() as tally:
        parts = splitting.split(
            photos,
            folder,
            settings=Splitting.pick(settings),
            reading=Reading.pick(settings),
            tally=tally,
        )
    show("Parts", parts)
