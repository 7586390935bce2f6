"""Writing results into a photo library."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from placer.applying.settings import Applying
from placer.core.tally import Tally


@dataclass(frozen=True)
class Applied:
    changes: pl.DataFrame  # One row for each file that was changed, or would be.
    failures: int  # Files that should have changed and could not. The tally says why.
    run: int | None  # For `undo`. None if nothing was written.
    stale: list[Path]  # Pictures that keep an estimate which the results no longer support.


def apply(
    results: str | Path | pl.DataFrame,
    *,
    write: bool = False,
    settings: Applying | None = None,
    tally: Tally | None = None,
) -> Applied:
    """Put the positions of a results or decisions table into sidecars, or into the pictures.

    Without `write`, only tell what would change.
    """
    from placer.applying.running import run_apply  # It loads Pillow and lxml.

    return Applied(*run_apply(results, write, settings or Applying(), tally or Tally()))
