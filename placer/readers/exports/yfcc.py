"""YFCC100M: 23 tab-separated columns in the first release, 25 in the second."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from placer.core.tally import Tally
from placer.readers.files.opening import File
from placer.readers.options import Reading
from placer.readers.tables.delimited import split_rows
from placer.readers.values.cleaning import clean_photos
from placer.readers.values.rows import ROW, Origin, mend
from placer.readers.values.texts import from_html

_FIELDS = (
    "user",
    "nickname",
    "taken",
    "uploaded",
    "camera",
    "title",
    "caption",
    "tags",
    "machine_tags",
    "lon",
    "lat",
    "accuracy",
)
_LINE = re.compile(r"(?:\d+\t)?\d+\t(?:[0-9a-f]*\t)?\d+@N\d+\t.*\t[01]")
_HEX = np.array([int(chr(n), 16) if chr(n) in "0123456789abcdefABCDEF" else -1 for n in range(256)])
_BETWEEN_TAGS, _BETWEEN_CELLS = "\x1f", "\x1e"


def width(file: File) -> int | None:
    """The number of columns, if this is YFCC100M."""
    widths = (line.count("\t") + 1 for line in file.first_lines()[:5] if _LINE.fullmatch(line))
    return next((count for count in widths if count in (23, 25)), None)


def read(file: File, columns: int, tally: Tally) -> Iterator[pl.DataFrame]:
    id_at, user_at = (0, 1) if columns == 23 else (1, 3)
    fields = {name: str(at) for at, name in enumerate(_FIELDS, user_at)}
    for cells in split_rows(file, "\t", columns, tally, quoted=False):
        raw = cells.filter(pl.col("0").is_not_null()).select(
            ROW, id=str(id_at), is_video=str(columns - 1), **fields
        )
        whole = raw["is_video"].is_in(["0", "1"]).fill_null(False)
        Origin(file.label, raw[ROW], tally).skip(f"line without {columns} columns", ~whole)
        raw = raw.filter(whole)
        # Some copies write -1, -1 for no position.
        is_none = pl.all_horizontal(pl.col("lat", "lon").is_in(["-1", "-1.0"]))
        raw = raw.with_columns(
            pl.when(~is_none.fill_null(False)).then(pl.col("lat", "lon")),
            camera=_unquote(raw["camera"]),
            title=_unquote(raw["title"]),
            caption=from_html(_unquote(raw["caption"])),
            tags=_unquote(raw["tags"].str.replace_all(",", _BETWEEN_TAGS, literal=True)),
        )
        yield clean_photos(raw, file.label, Reading(tag_separator=_BETWEEN_TAGS), tally)


def _unquote(texts: pl.Series) -> pl.Series:
    """urllib's unquote_plus, for a whole column."""
    texts = texts.str.replace_all("+", " ", literal=True)
    return mend(texts, texts.str.contains("%", literal=True), _decode_escapes)


def _decode_escapes(texts: pl.Series) -> pl.Series:
    joined = texts.str.replace_all(r"\x1e|%1[eE]", "").str.join(_BETWEEN_CELLS).cast(pl.Binary)
    content = np.frombuffer(joined.item() + b"  ", np.uint8).copy()
    at = np.flatnonzero(content == ord("%"))
    high, low = _HEX[content[at + 1]], _HEX[content[at + 2]]
    is_escape = (high >= 0) & (low >= 0)
    at = at[is_escape]
    content[at] = (high * 16 + low)[is_escape]
    decoded = np.delete(content[:-2], np.concatenate([at + 1, at + 2])).tobytes()
    return pl.Series([decoded.decode(errors="replace")]).str.split(_BETWEEN_CELLS)[0]  # type: ignore[no-any-return]
