"""Flickr's account export: one photo_<id>.json per photo, and the pictures in other parts."""

import re
from collections.abc import Iterable
from typing import Any

from placer.core.tally import Tally
from placer.readers.exports.export import Export, on_disk
from placer.readers.files.sources import InputFiles, Member, skipping
from placer.readers.owners import account
from placer.readers.tables.records import Row, dig, mapped, read_json

METADATA_NAME = r"photo_(\d+)\.json"


def pictures_by_id(sources: Iterable[InputFiles]) -> dict[str, Member]:
    """The exported pictures, from any of the inputs: their archives have unrelated names."""
    members = [member for source in sources for member in source.members]
    names = (re.fullmatch(METADATA_NAME, member.name.name) for member in members)
    ids = {name[1] for name in names if name}
    media = [m for m in (members if ids else []) if m.name.suffix.lower() not in (".json", ".xmp")]
    # Flickr's own names come last, so that they prevail over any other file with such a number.
    media.sort(key=lambda member: member.name.stem.endswith("_o"))
    found = ((_id_in(member.name.stem, ids), member) for member in media)
    return {number: member for number, member in found if number}


def _id_in(stem: str, ids: set[str]) -> str | None:
    """The id in `<title>_<id>_o` or `<id>_<secret>_o`. A number in the title is none."""
    last = re.findall(r"\d{5,}", stem)[-1:]
    before_secret = re.findall(r"^(\d{5,})_[0-9a-f]{10}(?:_[a-z]+)?$", stem)
    return next((number for number in last + before_secret if number in ids), None)


def read(source: InputFiles, pictures: dict[str, Member], tally: Tally) -> Export:
    rows, used = [], []
    for member in source.named(METADATA_NAME):
        with skipping(member, "unreadable file", tally):
            photo = read_json(member)
            if dig(photo, "photopage") or dig(photo, "date_imported"):
                rows += mapped([(member.label, photo)], _fields, tally)
    for row in rows:
        if picture := pictures.get(row["id"]):
            row["path"] = on_disk(picture)
            used.append(picture)
    return Export(rows, used, has_html_captions=True)


def _fields(photo: Row) -> Row:
    geo = dig(photo, "geo", 0) or photo.get("geo")  # An object in 2018, a list since.
    owner = re.search(r"/photos/([^/]+)", photo.get("photopage") or "")
    taken, imported = photo.get("date_taken"), photo.get("date_imported")
    return {
        "id": str(photo["id"]),
        "user": account("flickr", owner and owner[1]),
        "taken": None if taken == imported else taken,  # Flickr's stand-in for an unknown date.
        "uploaded": imported,
        "lat": _degrees(dig(geo, "latitude")),
        "lon": _degrees(dig(geo, "longitude")),
        "accuracy": dig(geo, "accuracy"),
        "tags": [dig(tag, "tag") for tag in photo.get("tags") or []],
        "title": photo.get("name"),
        "caption": photo.get("description"),
        "albums": [dig(album, "title") for album in photo.get("albums") or []],
        "camera": dig(photo, "exif", "Model"),
    }


def _degrees(millionths: Any) -> Any:
    """Degrees from whole millionths. Any other value passes as it is, to be read or refused."""
    is_whole = re.fullmatch(r"\s*-?\d{1,12}\s*", str(millionths))
    return int(millionths) / 1e6 if is_whole else millionths
