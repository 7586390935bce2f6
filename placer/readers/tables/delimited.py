"""CSV and TSV: finding the separator and the header, and parsing block by block."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise

import numpy as np
import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.opening import File, read_ahead
from placer.readers.values.rows import ROW, Origin, numbered

HEADER_SEARCH_ROWS = 30
_SEPARATORS = "\t,;|"
_STATED = re.compile(r'(?i)"?sep=([ -~\t])"?\W*')
_QUOTE = ord('"')
_VALUE = re.compile(r"^\W*\d|\d{4}|\S\t+\S")  # A number, a date, an id, or a TSV's cells uncut.


def find_header(rows: list[list[str]], is_known: Callable[[str], bool]) -> tuple[int, int, int]:
    """The number of known names, the width and the index of the likeliest header row."""
    filled = [[cell for cell in row if cell.strip()] for row in rows] or [[]]
    scores = [(len({*filter(is_known, row)}), len(row)) for row in filled]
    # Below a header of unknown names, a record with the tag "time" must not pass for the header.
    for index in [index for index, row in enumerate(filled) if row][1:]:
        values = sum(bool(_VALUE.search(cell)) and not is_known(cell) for cell in filled[index])
        if values >= scores[index][0] and values:
            scores[index] = 0, 0
    most = max(known for known, _ in scores)
    # In a list of keywords, a later row may spell a column's name by chance.
    index = next(i for i, (known, _) in enumerate(scores) if known == most)
    if not most:
        index = scores.index(max(scores))
    return *scores[index], index


def count_titles(rows: Iterable[str], label: str, tally: Tally) -> None:
    titles = [row for row in rows if re.search(r"\w", row) and not _STATED.match(row)]
    tally.skip("row above the header", label, len(titles))


def read_delimited(
    file: File, is_known: Callable[[str], bool], tally: Tally, *, drop_wide: bool
) -> tuple[list[str], Iterator[pl.DataFrame]]:
    """The header's cells, and the rows below it in columns named by position."""
    separator, header, header_row = _layout(file, is_known)
    count_titles(file.first_lines()[:header_row], file.label, tally)
    rows = split_rows(file, separator, len(header), tally, skip=header_row + 1, drop_wide=drop_wide)
    return header, rows


def split_rows(
    file: File,
    separator: str,
    width: int,
    tally: Tally,
    *,
    skip: int = 0,
    quoted: bool = True,
    drop_wide: bool = False,
) -> Iterator[pl.DataFrame]:
    """Batches with the text columns "0", "1"… and ROW. Short rows are filled with nulls.

    A row that is too wide is counted. It keeps its first cell, or with `drop_wide` is left out.
    """
    names = [str(position) for position in range(width + 1)]
    # The parser takes its width from the first line, so give it one.
    first_line = separator.join(names).encode() + b"\n"
    blocks = _whole_records(file, separator, tally) if quoted else file.blocks(tally)
    row = 1
    for block in read_ahead(blocks):
        for part in _bounded(block, width, quoted=quoted):
            cells = pl.read_csv(
                first_line + part,
                separator=separator,
                quote_char='"' if quoted else None,
                infer_schema=False,
                encoding="utf8-lossy",
                truncate_ragged_lines=True,
            )
            cells, row = numbered(cells, row).slice(max(0, skip + 1 - row)), row + cells.height
            too_long = (cells[names[-1]].str.strip_chars() != "").fill_null(False)
            if too_long.any():
                reason = f"row that is wider than the header; quote cells that hold {separator!r}"
                origin = Origin(file.label, cells[ROW], tally)
                origin.skip(reason if drop_wide else f"cells of a {reason}", too_long)
                # Which cell holds the stray separator is unknown, so only the first is sure.
                rest = pl.when(~too_long).then(pl.col(names[1:]))
                cells = cells.filter(~too_long) if drop_wide else cells.with_columns(rest)
            yield cells.drop(names[-1])


def read_lines(file: File, tally: Tally | None = None) -> Iterator[pl.DataFrame]:
    """At least one batch of the lines that are not blank, in columns `line` and ROW."""
    row = 1
    for block in read_ahead(file.blocks(tally)):
        lines = pl.Series("line", [block[:-1].decode(errors="replace")]).str.split("\n").explode()
        filled = numbered(lines.to_frame(), row).filter(pl.col("line").str.contains(r"\S"))
        yield from filled.iter_slices(limits.BATCH_ROWS) if filled.height else [filled]
        row += len(lines)
    if row == 1:
        raise PlacerError(f"{file.label} is empty: download or save it again")


def _bounded(block: bytes, width: int, *, quoted: bool) -> Iterator[bytes]:
    """Cut a block of very short lines, whose cells would take far more room than its bytes."""
    most_rows = min(limits.BATCH_ROWS, limits.BLOCK_BYTES // max(width, 1))
    content = np.frombuffer(block, np.uint8)
    is_end = content == ord("\n")
    if np.count_nonzero(is_end) <= most_rows:
        yield block
        return
    ends = np.flatnonzero(is_end)
    if quoted:
        ends = ends[np.searchsorted(np.flatnonzero(content == _QUOTE), ends) % 2 == 0]
    cuts = [0, *(ends[most_rows - 1 : -1 : most_rows] + 1), len(block)]
    for start, stop in pairwise(cuts):
        yield block[start:stop]


def _layout(file: File, is_known: Callable[[str], bool]) -> tuple[str, list[str], int]:
    lines = [line + "\n" for line in file.first_lines()]
    stated = _STATED.fullmatch(lines[0])
    if stated:
        lines[0] = "\n"
    candidates = []
    for separator in stated[1] if stated else _SEPARATORS:
        rows = list(islice(csv.reader(lines, delimiter=separator), HEADER_SEARCH_ROWS))
        known, width, index = find_header(rows, is_known)
        candidates.append(((known, width), (separator, rows[index], index)))
    # One column has no separator: a tab then leaves the commas between its tags alone.
    separator, header, index = max(candidates, key=lambda candidate: candidate[0])[1]
    if len(header) > limits.COLUMNS:
        raise PlacerError(
            f"{file.label} is over the limit of {limits.COLUMNS:,} columns: drop those not needed"
        )
    return separator, header, index


def _whole_records(file: File, separator: str, tally: Tally) -> Iterator[bytes]:
    """Blocks with regular quoting, none of which ends inside a quoted cell."""
    rest = b""
    for block in file.blocks(tally):
        block, rest = rest + block, b""
        if b'"' in block:
            if not _is_regular(block, separator):
                block = _quote_strays(block, separator, more_follows=True)
            block, rest = _split_open_record(block)
        if len(rest) > limits.LINE_BYTES:
            raise PlacerError(
                f"{file.label} has a quote that stays open past the limit of "
                f"{limits.LINE_BYTES // limits.MIB} MiB: close it in the row {rest[:30]!r}"
            )
        yield block
    if rest:
        yield _quote_strays(rest, separator, more_follows=False)


def _is_regular(block: bytes, separator: str) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one."""
    content = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(content == _QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    borders = [ord(separator), ord("\n"), _QUOTE]
    lengths = np.append(closing, len(block))[: len(opening)] - opening
    if separator == "\t":  # Two stray quotes, rows apart, would swallow the rows between.
        tabs = np.flatnonzero(content == ord("\t"))
        if np.any(np.searchsorted(tabs, opening) != np.searchsorted(tabs, opening + lengths)):
            return False
    return bool(
        np.isin(content[opening - 1], borders).all()
        and np.isin(content[closing + 1], borders).all()
    )


def _quote_strays(block: bytes, separator: str, *, more_follows: bool) -> bytes:
    """Quote the cells whose quotes are plain text, as in: 12" record."""
    mark = re.escape(separator)
    inside = '(?:[^"]++|"")*+'
    if separator == "\t":
        inside = r'(?:(?:[^"\t]++|"")*+|(?:[^"\n]++|"")*+)'
    end = rf'(?:" *(?=[{mark}\n])|\Z)' if more_follows else rf'" *(?=[{mark}\n])'
    cell = rf'(?<![^{mark}\n])(?: *("{inside}{end})|[^{mark}\n"]*+"[^{mark}\n]*+)'

    def quoted(match: re.Match[bytes]) -> bytes:
        if match[1]:
            return match[1].rstrip(b" ")
        return b'"' + match[0].replace(b'"', b'""') + b'"'

    return re.sub(cell.encode(), quoted, block)


def _split_open_record(block: bytes) -> tuple[bytes, bytes]:
    end, is_open = len(block), np.count_nonzero(np.frombuffer(block, np.uint8) == _QUOTE) % 2
    while is_open:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        end, is_open = start, (is_open + block.count(b'"', start, end)) % 2
    return block[:end], block[end:]
