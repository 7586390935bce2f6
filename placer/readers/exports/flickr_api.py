"""Replies of Flickr's API: whole pages, as JSON or JSONP, or one photo object a line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from placer.core.tally import Tally
from placer.readers.files.opening import File, UnusableFileError
from placer.readers.options import Reading
from placer.readers.tables.json_table import is_json_lines
from placer.readers.tables.records import (
    Row,
    Skip,
    dig,
    items_of,
    json_lines,
    mapped,
    parse_json,
    to_frame,
)
from placer.readers.values.cleaning import clean_photos
from placer.readers.values.texts import from_html

_WRAPPER = b"jsonFlickrApi("
_SIGNS = re.compile(
    r'^\s*jsonFlickrApi\(|^\s*[\[{].*"(?:stat"\s*:\s*"(?:ok|fail)"|perpage"|ispublic")', re.DOTALL
)
_PRECISIONS = {"4": "month", "6": "year", "8": "year"}  # 8 is "circa".


def is_reply(file: File) -> bool:
    return bool(_SIGNS.search("\n".join(file.first_lines())[:4096]))


def read(file: File, seen_ids: set[str], tally: Tally) -> Iterator[pl.DataFrame]:
    """Searches repeat their results, so `seen_ids` is shared by all the files of a run."""

    def to_row(photo: Row) -> Row:
        if photo["id"] in seen_ids:
            raise Skip("duplicate photo")
        seen_ids.add(photo["id"])
        return _fields(photo)

    for replies in json_lines(file, tally) if is_json_lines(file) else [_document(file)]:
        raw = to_frame(mapped(_photos(replies), to_row, tally), "caption")
        raw = raw.with_columns(from_html(raw["caption"]))
        yield clean_photos(raw, file.label, Reading(tag_separator=" "), tally)


def _document(file: File) -> Iterable[tuple[str, Any]]:
    content = file.content().removeprefix(b"\xef\xbb\xbf")
    if content.lstrip().startswith(_WRAPPER):
        content = content.strip().removeprefix(_WRAPPER).removesuffix(b";").removesuffix(b")")
    document = parse_json(content, file.label)
    return (
        items_of(document, file.label) if isinstance(document, list) else [(file.label, document)]
    )


def _photos(replies: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for where, reply in replies:
        if dig(reply, "stat") == "fail":
            raise UnusableFileError(
                f"{where} holds an error of Flickr's API, {str(dig(reply, 'message'))[:80]!r}: "
                "request that page again"
            )
        if page := dig(reply, "photos") or dig(reply, "photoset"):
            owner = {"owner": dig(page, "owner")}  # An album names its owner once.
            for place, photo in items_of(dig(page, "photo"), where):
                yield place, owner | photo if isinstance(photo, dict) else photo
        else:
            yield where, reply


def _fields(photo: Row) -> Row:
    description = photo.get("description")
    is_dated = str(photo.get("datetakenunknown")) not in ("1", "True")
    return {
        "id": photo["id"],
        "user": photo.get("owner"),
        "taken": photo.get("datetaken") if is_dated else None,
        "precision": _PRECISIONS.get(photo.get("datetakengranularity", "")),
        "uploaded": photo.get("dateupload"),
        "lat": photo.get("latitude"),
        "lon": photo.get("longitude"),
        "accuracy": photo.get("accuracy"),
        "tags": photo.get("tags"),
        "title": photo.get("title"),
        "caption": dig(description, "_content") or description,
        "is_video": photo.get("media") == "video",
    }
