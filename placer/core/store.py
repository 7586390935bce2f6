"""Tables as folders of memory-mapped arrays. Opening one is quick, however large it is.

A column of numbers is one raw file. A column of text, bytes or lists of numbers is two: the
values end to end, and the offset at which each row starts. There are no nulls.
"""

import json
import mmap
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl
from xxhash import xxh3_64_intdigest

from placer.core.loops import quickest

Array = npt.NDArray[Any]
Rows = npt.NDArray[np.integer[Any]]

_LAYOUT = "layout.json"
_CHECKED = 512
_MOST_BISECTED = 200_000  # Keys. More repay the loading of numba.
_CORRECTIONS, _MISSED_BY = 3, 8  # After so many, a guess seldom misses its key by more rows.
_HALF = np.uint64(32)  # A key's high bits are enough for a guess.


def keys(texts: pl.Series) -> pl.Series:
    """A 64-bit key for each text. Unlike polars' own hash, it is the same in every version."""
    digests = map(xxh3_64_intdigest, texts.cast(pl.Binary).to_list())
    return pl.Series("key", np.fromiter(digests, np.uint64, len(texts)))


def spans(starts: Rows, ends: Rows) -> Rows:
    """The ranges from each start to its end, end to end."""
    lengths = (ends - starts).astype(np.int64)
    shifts = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    return np.asarray(shifts + np.arange(len(shifts)))


def save(folder: Path, batches: Iterable[pl.DataFrame]) -> None:
    """Write batches of one schema as one table. For `find`, sort them by a column `key`."""
    folder.mkdir(parents=True)
    kinds: dict[str, str] = {}
    arrays: dict[str, tuple[str, int]] = {}

    def append(name: str, values: Array) -> None:
        with (folder / name).open("ab") as file:
            file.write(np.ascontiguousarray(values).data)
        arrays[name] = values.dtype.str, arrays.get(name, ("", 0))[1] + len(values)

    for batch in batches:
        for column in batch:
            name = column.name
            kinds[name], values, lengths = _flatten(column)
            if lengths is not None:
                if name not in arrays:
                    append(f"{name}.offsets", np.zeros(1, np.int64))
                start = arrays.get(name, ("", 0))[1]
                append(f"{name}.offsets", start + np.cumsum(lengths.to_numpy(), dtype=np.int64))
            append(name, values)
    checksum = _checksum(_mapped(folder, arrays)[1])
    (folder / _LAYOUT).write_text(
        json.dumps({"kinds": kinds, "arrays": arrays, "checksum": checksum})
    )
    for path in folder.iterdir():
        with path.open("ab") as file:
            os.fsync(file)


def _flatten(column: pl.Series) -> tuple[str, Array, pl.Series | None]:
    if column.dtype == pl.String:
        text = column.str.join().cast(pl.Binary).item()
        return "text", np.frombuffer(text, np.uint8), column.str.len_bytes().fill_null(0)
    if column.dtype == pl.Binary:
        return "bytes", np.frombuffer(b"".join(column.to_list()), np.uint8), column.bin.size()
    if isinstance(column.dtype, pl.List):
        values = column.explode(empty_as_null=False, keep_nulls=False)
        return "list", values.to_numpy(), column.list.len().fill_null(0)
    return "number", column.to_numpy(), None


def _mapped(
    folder: Path, arrays: dict[str, tuple[str, int]]
) -> tuple[dict[str, mmap.mmap | bytes], dict[str, Array]]:
    """The contents of each array's file, as bytes and as numbers."""
    files: dict[str, mmap.mmap | bytes] = dict.fromkeys(arrays, b"")
    for name, (_, size) in arrays.items():
        if size:
            with (folder / name).open("rb", buffering=0) as file:
                files[name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return files, {name: np.frombuffer(files[name], *layout) for name, layout in arrays.items()}


def _checksum(arrays: dict[str, Array]) -> int:
    """Of both ends of each array: an interrupted copy shows there, and opening stays quick."""
    ends = (end for array in arrays.values() for end in (array[:_CHECKED], array[-_CHECKED:]))
    return xxh3_64_intdigest(b"".join(end.tobytes() for end in ends))


class Table:
    """A saved table. Opening a damaged one raises OSError, ValueError or KeyError."""

    def __init__(self, folder: Path) -> None:
        layout = json.loads((folder / _LAYOUT).read_bytes())
        self._kinds: dict[str, str] = layout["kinds"]
        self._files, self._arrays = _mapped(folder, layout["arrays"])
        if _checksum(self._arrays) != layout["checksum"]:
            raise ValueError(f"{folder} has changed since it was saved")

    def __getitem__(self, column: str) -> Array:
        """The numbers of a column; for lists, all of them end to end."""
        return self._arrays[column]

    def __len__(self) -> int:
        column, kind = next(iter(self._kinds.items()))
        return len(self[column]) if kind == "number" else len(self.offsets(column)) - 1

    def offsets(self, column: str) -> Rows:
        return self._arrays[f"{column}.offsets"]

    def find(self, hashed: pl.Series) -> Rows:
        """The first row with each of these `keys`, or -1."""
        return find(hashed.to_numpy(), self["key"])[0]

    def take(self, rows: Rows, columns: Sequence[str] = ()) -> pl.DataFrame:
        """These rows. By default, of every column but the lists, which `offsets` serves."""
        columns = columns or [name for name, kind in self._kinds.items() if kind != "list"]
        return pl.DataFrame([self._column(name, rows) for name in columns])

    def texts(self, column: str, rows: Rows) -> list[str]:
        """These rows of a column of text."""
        return [cell.decode() for cell in self._cells(column, rows)]

    def _column(self, name: str, rows: Rows) -> pl.Series:
        if self._kinds[name] == "number":
            return pl.Series(name, self[name][rows])
        values = pl.Series(name, self._cells(name, rows), pl.Binary)
        return values.cast(pl.String) if self._kinds[name] == "text" else values

    def _cells(self, name: str, rows: Rows) -> list[bytes]:
        data, offsets = self._files[name], self.offsets(name)
        bounds = zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True)
        return [data[start:end] for start, end in bounds]


def find(hashed: Array, *columns: Array) -> list[Rows]:
    """Give, for each ascending column of keys, the first row with each of `hashed`, or -1."""
    search = quickest(_interpolation_search, len(hashed), _MOST_BISECTED, _binary_search)
    found = []
    for stored in columns:
        if len(stored):
            at = np.minimum(search(stored, hashed), len(stored) - 1)
            found.append(np.where(stored[at] == hashed, at, -1))
        else:
            found.append(np.full(len(hashed), -1))
    return found


def _binary_search(stored: Array, wanted: Array) -> Rows:
    """What `np.searchsorted` gives. Searching in order is several times quicker."""
    order, rows = wanted.argsort(), np.empty(len(wanted), np.int64)
    rows[order] = stored.searchsorted(wanted[order])
    return rows


def _interpolation_search(stored: Array, wanted: Array) -> Rows:
    """The same, and quicker still for keys that are evenly spread."""
    count, highs, width = len(stored), (wanted >> _HALF).view(np.int64), 2 * _MISSED_BY
    rows = highs * count >> 32
    # Each correction is a pass of its own, so that the reads from memory overlap.
    for _ in range(_CORRECTIONS):
        for at, high in enumerate(highs):
            step = (high - np.int64(stored[np.uint64(rows[at])] >> _HALF)) * count >> 32
            rows[at] = min(max(rows[at] + step, 0), count - 1)
    for at, key in enumerate(wanted):
        low = max(rows[at] - _MISSED_BY, 0)
        if low + width < count and stored[low] < key <= stored[low + width]:
            below = 0
            for offset in range(width):
                below += stored[np.uint64(low + offset)] < key
            rows[at] = low + below
        else:
            rows[at] = np.searchsorted(stored, key)
    return rows
