"""Large XML and JSON documents, a chunk at a time."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from placer.readers import limits
from placer.readers.files.opening import HEAD_BYTES, File, unreadable

_GAP = re.compile(r"[\s,]*")


def chunks(file: File, size: int = limits.MIB) -> Iterator[str]:
    """The text from its first visible character. A track's values are all ASCII."""
    is_wide = file.head(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with file.open() as stream:
        text = io.TextIOWrapper(stream, "utf_16" if is_wide else "utf_8_sig", "replace", "")
        chunk = text.read(size).lstrip()
        while chunk:
            yield chunk
            chunk = text.read(size)


def start_of(file: File) -> str:
    """Enough of the text to recognise it by."""
    return next(chunks(file, HEAD_BYTES), "")


def json_items(file: File, key: str) -> Iterator[Any]:
    """The items of the first list under `key`, or of a bare list if `key` is empty.

    Those before any damage are given before the PlacerError is raised.
    """
    # The standard decoder is faster here than ijson, whose memory is quadratic in the nesting.
    decode, gap = json.JSONDecoder(strict=False).raw_decode, _GAP.match
    rest, cause = None, "its list has no end"
    for chunk in _after(file, rf'"{key}"\s*:\s*\[' if key else r"\["):
        text, position = (rest or "") + chunk, 0
        try:
            while True:
                position = gap(text, position).end()  # type: ignore[union-attr]
                item, position = decode(text, position)
                yield item
        except (ValueError, RecursionError):  # The list or the chunk ends, or an item is damaged.
            rest = text[position:]
        if rest.startswith("]"):
            return
        if len(rest) > limits.LINE_BYTES:
            cause = f"an item is no JSON, or over {limits.LINE_BYTES // limits.MIB} MiB"
            break
    if rest is not None:
        raise unreadable(file.label, ValueError(cause))


def _after(file: File, pattern: str) -> Iterator[str]:
    """The chunks that follow the first match of `pattern`."""
    texts, tail = chunks(file), ""
    for chunk in texts:
        if match := re.search(pattern, tail + chunk):
            yield match.string[match.end() :]
            yield from texts
        tail = chunk[-100:]  # A key may lie across two chunks.
