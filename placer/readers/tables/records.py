"""JSON records: parsing them, and turning each into a row without trusting its shape."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.encodings import encoding_of
from placer.readers.files.opening import File, unreadable
from placer.readers.tables.delimited import read_lines
from placer.readers.values.rows import ROW

Row = dict[str, Any]

NO_JSON_LINE = r"^\s*(?:```|//).*"  # A code fence, or a comment that someone added.
_LIST_FIELDS = ("tags", "people", "albums")
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError)


class Skip(Exception):  # noqa: N818
    """Raised by a mapping for a record that is left out. The message is the reason."""


def parse_json(content: bytes | str, label: str) -> Any:
    """Parse JSON with its numbers as text: sources write 0 and "0" alike, and ids are long."""
    try:
        return json.loads(content, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    except ValueError as error:
        raise unreadable(label, error) from None
    except RecursionError:
        raise PlacerError(
            f"{label} is nested hundreds of levels deep, as no export is: give the original file"
        ) from None


def read_json(file: File) -> Any:
    """One JSON document, which is in Unicode unless the user has named another encoding."""
    content = file.content()
    if content.startswith((b"```", b"//")):
        content = re.sub(b"(?m)" + NO_JSON_LINE.encode(), b"", content)
    if file.encoding and encoding_of(content, ["utf_8", "utf_16"]) is None:
        try:
            return parse_json(content.decode(file.encoding), file.label)
        except UnicodeDecodeError:
            raise PlacerError(
                f"{file.label} has bytes that are not {file.encoding}: "
                "give its real encoding as --encoding"
            ) from None
    return parse_json(content, file.label)


def json_objects(lines: pl.DataFrame, label: str, tally: Tally) -> Iterator[tuple[str, Row]]:
    """The objects in a batch of `read_lines`, each with where it stands."""
    for line, number in lines.select("line", ROW).iter_rows():
        where = f"{label} line {number}"
        try:
            record = parse_json(line, where)
        except PlacerError:
            record = None
        if isinstance(record, dict):
            yield where, record
        else:
            tally.skip("line that is cut short, nested too deeply or no JSON object", where)


def json_lines(file: File, tally: Tally) -> Iterator[Iterator[tuple[str, Row]]]:
    return (json_objects(lines, file.label, tally) for lines in read_lines(file, tally))


def items_of(items: Any, label: str) -> Iterator[tuple[str, Any]]:
    """The items of what should be a list, each with where it stands."""
    if not isinstance(items, list):
        raise PlacerError(f"{label} does not hold the expected list: download it again")
    return ((f"{label} item {number}", item) for number, item in enumerate(items, 1))


def mapped(
    records: Iterable[tuple[str, Any]], to_row: Callable[[Any], Row], tally: Tally
) -> list[Row]:
    rows = []
    for where, record in records:
        try:
            rows.append({**to_row(record), ROW: where})
        except Skip as reason:
            tally.skip(str(reason), where)
        except WRONG_SHAPE:
            tally.skip("malformed record", where)
    return rows


def dig(record: Any, *keys: str | int) -> Any:
    """The value under `keys`, or None if any is missing."""
    for key in keys:
        try:
            record = record[key]
        except (LookupError, TypeError):
            return None
    return record


def to_frame(rows: list[Row], *always: str, any_lists: bool = False) -> pl.DataFrame:
    """Text columns for every key of the rows and for those in `always`.

    A list in a field of one value is dropped, unless the keys are no fields yet: `any_lists`.
    """
    names = dict.fromkeys([ROW, *always]) | {name: None for row in rows for name in row}
    if len(names) > limits.COLUMNS:
        raise PlacerError(
            f"the records from {rows[0][ROW]} on have over {limits.COLUMNS:,} different keys: "
            "drop those not needed"
        )
    return pl.DataFrame(
        [
            _column(name, [row.get(name) for row in rows], any_lists or name in _LIST_FIELDS)
            for name in names
        ]
    )


def _column(name: str, values: list[Any], may_hold_lists: bool) -> pl.Series:
    if not (may_hold_lists and any(isinstance(value, list) for value in values)):
        return pl.Series(_text(name), [_text(value) for value in values], pl.String)
    lists = (value if isinstance(value, list) else [value] for value in values)
    joined = ["\x1f".join(filter(None, map(_text, items))) or None for items in lists]
    return pl.Series(_text(name), joined, pl.String).str.split("\x1f")


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, dict | list):
        return None
    text = str(value)
    # A post that was cut within an emoji ends in half a surrogate pair.
    return text if text.isascii() else text.encode(errors="ignore").decode()
