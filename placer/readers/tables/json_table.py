"""Tables as JSON lines, or as one list of objects."""

import re
from collections.abc import Iterator

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.opening import File
from placer.readers.tables.delimited import read_lines
from placer.readers.tables.records import (
    NO_JSON_LINE,
    items_of,
    json_objects,
    mapped,
    parse_json,
    read_json,
    to_frame,
)
from placer.readers.values.rows import ROW

_MOST_BRACKETS = 200  # The column parser recurses, so lines that might nest deeply avoid it.


def is_json(file: File) -> bool:
    start = "".join("".join(_first_lines(file)[:50]).split())
    return start.startswith(('{"', "{}", "[{", "[]", "[["))


def is_json_lines(file: File) -> bool:
    """Whether an object fills the first line, and is more than a wrapper around the records."""
    lines = _first_lines(file)
    try:
        first = parse_json(lines[0], file.label)
    except PlacerError:
        return len(lines) > 1 and lines[1].startswith("{") and lines[0].startswith("{")
    return isinstance(first, dict) and (len(lines) > 1 or not _wrapped(first))


def read_json_table(file: File, tally: Tally) -> Iterator[pl.DataFrame]:
    if is_json_lines(file):
        for lines in read_lines(file, tally):
            yield _parse_lines(
                lines.remove(pl.col("line").str.contains(NO_JSON_LINE)), file.label, tally
            )
        return
    document = read_json(file)
    if isinstance(document, dict):
        document = _wrapped(document) or [document]
    yield to_frame(mapped(items_of(document, file.label), dict, tally), any_lists=True)


def _first_lines(file: File) -> list[str]:
    """The first lines, but for blank ones, comments and a code fence."""
    return [
        line for line in file.first_lines() if line.strip() and not re.match(NO_JSON_LINE, line)
    ]


def _wrapped(document: dict[str, object]) -> list[object] | None:
    lists = [
        value
        for value in document.values()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    return lists[0] if len(lists) == 1 and len(document) <= 2 else None


def _parse_lines(lines: pl.DataFrame, label: str, tally: Tally) -> pl.DataFrame:
    """All at once where every line is sound, else one by one so that bad ones are counted."""
    texts = lines["line"]
    is_plain = texts.str.contains(r"^\s*\{") & (texts.str.count_matches(r"[\[{]") < _MOST_BRACKETS)
    if lines.height and is_plain.all():
        content = texts.str.join("\n").cast(pl.Binary).item()
        try:
            found = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
            if 0 < len(found) <= limits.COLUMNS and ROW not in found:
                schema = {
                    name: dtype if dtype == pl.List(pl.String) else pl.String
                    for name, dtype in found.items()
                }
                return pl.read_ndjson(content, schema=schema).with_columns(lines[ROW])
        except pl.exceptions.PolarsError:
            pass
    return to_frame(mapped(json_objects(lines, label, tally), dict, tally), any_lists=True)
