"""Records and their names wait in files until all sources have been read."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from placer.gazetteer.merging import TRAITS
from placer.gazetteer.names import names
from placer.gazetteer.places import PLACES

_NAME_BUCKETS = 32
_SPILLED = pl.Schema(
    {name: dtype for name, dtype in PLACES.items() if not name.startswith("sight_")}
    | {
        "source": pl.UInt16(),
        "prior": pl.Float32(),
        "has_kind": pl.Boolean(),
        "has_extent": pl.Boolean(),
    }
)


class Spill:
    """Records, numbered as they come, and their names in buckets of keys small enough to sort."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.count = folder, 0
        self._files: list[Path] = []
        folder.mkdir()

    def add(self, records: pl.DataFrame) -> None:
        records = records.drop("place", strict=False).with_row_index("place", self.count)
        self.add_names(names(records))
        self._files.append(self.folder / f"records-{self.count}")
        records.select(_SPILLED.names()).cast(_SPILLED).write_ipc(
            self._files[-1], compression="lz4"
        )
        self.count += records.height

    def add_names(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(bucket=pl.col("key") // (2**64 // _NAME_BUCKETS))
        for (bucket,), part in rows.partition_by("bucket", as_dict=True, include_key=False).items():
            path = self.folder / f"names-{bucket:02}" / f"{self.count:010}"
            path.parent.mkdir(exist_ok=True)
            part.write_ipc(path)

    def traits(self) -> pl.DataFrame:
        return pl.scan_ipc(self._files, glob=False).select(TRAITS).collect().rechunk()

    def names(self) -> Iterator[pl.DataFrame]:
        for bucket in sorted(self.folder.glob("names-*")):
            yield pl.scan_ipc(sorted(bucket.iterdir()), glob=False).collect()

    def places(self, traits: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Give the PLACES that merging has kept, with their final `traits`."""
        start = 0
        for file in self._files:
            records = pl.scan_ipc(file, glob=False).collect()
            final = records.with_columns(traits.slice(start, records.height))
            yield final.filter("is_kept").select(PLACES.names()).cast(PLACES)
            start += records.height
