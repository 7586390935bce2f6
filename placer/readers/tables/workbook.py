"""Excel workbooks."""

import re
import zipfile
from collections.abc import Callable

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.archives import OLD_EXCEL
from placer.readers.files.opening import File, check_expansion, unreadable
from placer.readers.tables.delimited import HEADER_SEARCH_ROWS, count_titles, find_header
from placer.readers.values.rows import numbered


def read_workbook(
    file: File, is_known: Callable[[str], bool], tally: Tally
) -> tuple[list[str], list[pl.DataFrame]]:
    """The header and rows of the sheet with the most known column names."""
    import fastexcel

    _check(file)
    candidates = []
    try:
        book = fastexcel.read_excel(file.content())
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            cells = pl.DataFrame(sheet)
            top = [[cell or "" for cell in row] for row in cells.head(HEADER_SEARCH_ROWS).rows()]
            if top:
                known, _, index = find_header(top, is_known)
                candidates.append(
                    ((known, sheet.visible == "visible"), name, top[index], index, cells)
                )
    except fastexcel.FastExcelError as error:
        raise unreadable(file.label, error) from None
    if not candidates:
        raise PlacerError(f"{file.label} is empty: give a table with a header row")
    _, name, header, index, cells = max(candidates, key=lambda candidate: candidate[0])
    if len(candidates) > 1:
        tally.note(f"{file.label}: read only the sheet {name!r}, of {len(candidates)}.")
    count_titles(
        ("".join(filter(None, row)) for row in cells.head(index).rows()), file.label, tally
    )
    cells.columns = [str(position) for position in range(cells.width)]
    rows = numbered(cells, 1).slice(index + 1)
    return header, [*rows.iter_slices(limits.BATCH_ROWS)] or [rows]


def _check(file: File) -> None:
    """Refuse what the parser would try to hold: it makes room for every cell up to the last."""
    head = file.head(128)
    if head.startswith(OLD_EXCEL) or b"opendocument" in head:
        raise PlacerError(
            f"{file.label} is an XLS, ODS or password-protected workbook: save it as XLSX or CSV"
        )
    with file.open() as stream, zipfile.ZipFile(stream) as zipped:
        parts = [info for info in zipped.infolist() if info.filename.endswith((".xml", ".rels"))]
        size = sum(info.file_size for info in parts)
        check_expansion(size, file.path.stat().st_size, file.label)
        if size > limits.DOCUMENT_BYTES:
            raise _too_large(file)
        for content in map(zipped.read, parts):
            if b"<!DOCTYPE" in content:
                raise PlacerError(
                    f"{file.label} declares XML entities, which no spreadsheet program does: "
                    "if you trust it, save it again"
                )
            if _cell_count(content) > limits.SHEET_CELLS:
                raise _too_large(file)


def _cell_count(sheet: bytes) -> int:
    """The size of the rectangle that holds every cell with a value."""
    letters, rows = b"", 0
    for cell in re.finditer(rb"""[<:]c [^<>]*?\br=["']([A-Z]+)(\d{1,9})[^<>]*(?<!/)>""", sheet):
        letters = max(letters, cell[1], key=lambda column: (len(column), column))
        rows = max(rows, int(cell[2]))
    columns = sum((letter - 64) * 26**power for power, letter in enumerate(letters[:4][::-1]))
    return int(rows * columns)


def _too_large(file: File) -> PlacerError:
    return PlacerError(
        f"{file.label} is over the limit of {limits.SHEET_CELLS:,} cells or "
        f"{limits.DOCUMENT_BYTES // limits.MIB} MiB for a workbook: save it as CSV"
    )
