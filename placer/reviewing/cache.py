"""Tables kept between starts, in the user's cache folder. A table that is lost is made again."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from placer.applying.journal import PRIVATE_FOLDER
from placer.core.folders import cache_folder
from placer.errors import PlacerError
from placer.reviewing.stamps import digest, own_stamp
from placer.writers.output import open_output


class Cache:
    """One library's tables. Each name holds one table, under the key of all that it was made of."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folder = cache_folder() / "libraries" / digest(*map(str, folders))

    def load(self, name: str, key: object) -> pl.DataFrame | None:
        with suppress(OSError, pl.exceptions.PolarsError), self._path(name, key).open("rb") as file:
            return pl.read_parquet(file)
        return None

    def save(self, name: str, key: object, table: pl.DataFrame) -> None:
        """A disk that is full or read-only costs time at the next start, and nothing else."""
        with suppress(OSError, PlacerError, pl.exceptions.PolarsError):
            self.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            for old in self.folder.glob(f"{name}-*"):
                old.unlink()
            with open_output(self._path(name, key)) as output:
                table.write_parquet(output.stream)

    def _path(self, name: str, key: object) -> Path:
        return self.folder / f"{name}-{digest(own_stamp(), key)}.parquet"
