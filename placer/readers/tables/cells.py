"""Any table as batches of cells under their headers: CSV, TSV, XLSX, Parquet or JSON."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from placer.core.scratch import scratch_folder
from placer.core.tally import Tally
from placer.readers import limits
from placer.readers.files.archives import is_workbook
from placer.readers.files.opening import File, UnusableFileError, unreadable
from placer.readers.tables.delimited import read_delimited
from placer.readers.tables.json_table import is_json, read_json_table
from placer.readers.tables.workbook import read_workbook
from placer.readers.values.rows import ROW, numbered

_UNITS = re.compile(r"(?i)(?:(?:[(\[][^\t]{,24}[)\]]|°[NE]?|deg(?:rees)?|utc|k?m|-)\t){2,}")
_TOTALS = re.compile(r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|ergebnis):?\t(?:[-+\d.,E]+\t)+")


def header_key(header: str) -> str:
    """The key of a header: "Date taken (UTC)" and "date_taken" both give datetaken."""
    plain = re.sub(r"(?<=\w)\s*[(\[].*", "", unicodedata.normalize("NFKC", header)).casefold()
    return re.sub(r"[\W_]", "", plain)


def read_cells(path: Path, expected: Collection[str], tally: Tally) -> pl.DataFrame:
    """A whole table as trimmed text, null where empty, with each row's number in ROW.

    The header is the row with most of the `expected` names, in any case and spacing. Headers and
    numbers stay as written: see `respelt` and `numbers.to_number`.
    """
    keys = set(map(header_key, expected))
    with nullcontext() if path.is_file() else scratch_folder() as scratch:
        file = File.of_pipe(path, scratch / "table") if scratch else File.at(path)
        cells = pl.concat(cell_batches(file, keys, tally), how="diagonal_relaxed")
    flat = [name for name, dtype in cells.drop(ROW).schema.items() if not dtype.is_nested()]
    return cells.with_columns(
        pl.col(name).cast(pl.String).str.strip_chars().replace("", None) for name in flat
    )


def respelt(cells: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """The table, with those headers that match one of `names` spelt as it is."""
    headers = {header_key(header): header for header in reversed(cells.drop(ROW).columns)}
    lacking = {header_key(name): name for name in names if name not in cells}
    return cells.rename({headers[key]: name for key, name in lacking.items() if key in headers})


def cell_batches(
    file: File, known_keys: Collection[str], tally: Tally, *, drop_wide: bool = False
) -> Iterator[pl.DataFrame]:
    """A table in one or more batches, without empty rows. Only Parquet's cells are not text.

    `drop_wide` is as in `split_rows`.
    """

    def is_known(header: str) -> bool:
        return header_key(header) in known_keys

    if file.head(4) == b"PAR1":
        yield from _read_parquet(file)
    elif is_workbook(file):
        yield from _under_header(*read_workbook(file, is_known, tally), file.label, tally)
    elif not file.is_text():
        raise UnusableFileError(
            f"{file.label} is in no format that placer reads: give a table as CSV in UTF-8, XLSX, "
            "Parquet or JSON lines, or an export as it was downloaded"
        )
    elif not "".join(file.first_lines()).strip():
        raise UnusableFileError(f"{file.label} is empty: give a table with a header row")
    elif is_json(file):
        yield from read_json_table(file, tally)
    else:
        table = read_delimited(file, is_known, tally, drop_wide=drop_wide)
        yield from _under_header(*table, file.label, tally)


def _under_header(
    header: list[str], batches: Iterable[pl.DataFrame], label: str, tally: Tally
) -> Iterator[pl.DataFrame]:
    if not header:
        raise UnusableFileError(f"{label} is empty: give a table with a header row")
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        names.append(f"{name} ({position})" if name in names or name == ROW else name)
    for number, batch in enumerate(batches):
        texts = [batch[str(position)] for position in range(len(names))]
        cells = _without_filler(pl.DataFrame(dict(zip(names, texts, strict=True))), batch[ROW])
        if not number and cells.height and _UNITS.fullmatch(_joined(cells, 0)):
            tally.skip("row of units", f"{label} row {cells[ROW][0]}")
            cells = cells.slice(1)
        if cells.height and _TOTALS.fullmatch(_joined(cells, -1)):
            tally.skip("row of totals", f"{label} row {cells[ROW][-1]}")
            cells = cells.head(-1)
        yield cells


def _joined(cells: pl.DataFrame, index: int) -> str:
    return "".join(f"{cell.strip()}\t" for cell in cells.drop(ROW).row(index) if cell)


def _without_filler(cells: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    """Drop empty rows, code fences, and the repeated headers of files that were joined."""
    suspects = pl.int_range(cells.height, eager=True)
    for name in cells.columns:
        texts = cells[name] if len(suspects) == cells.height else cells[name].gather(suspects)
        texts = texts.str.strip_chars().str.strip_prefix("\ufeff")
        suspects = suspects.filter(texts.is_null() | texts.is_in(["", "```", name]))
        if suspects.is_empty():
            return cells.with_columns(rows)
    return cells.with_columns(rows).remove(pl.int_range(pl.len()).is_in(suspects.implode()))


def _read_parquet(file: File) -> Iterator[pl.DataFrame]:
    try:
        table = pl.scan_parquet(file.path, glob=False)
        for start in range(0, table.select(pl.len()).collect().item() or 1, limits.BATCH_ROWS):
            yield numbered(table.slice(start, limits.BATCH_ROWS).collect(), start + 1)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise unreadable(file.label, error) from None
