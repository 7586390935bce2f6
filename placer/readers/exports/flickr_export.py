"""Flickr's account export: one photo_<id>.json per photo, and the pictures in other parts."""

import re
from collections.abc import Iterable
from typing import Any

from placer.core.tally import Tally
from placer.readers.exports.export import Export, on_disk
from placer.readers.files.sources import Member, Source, skipping
from placer.readers.owners import account
from placer.readers.tables.records import Row, dig, mapped, read_json

METADATA_NAME = r"photo_(\d+)\.json"


def pictures_by_id(sources: Iterable[Source]) -> dict[str, Member]:
    """The exported pictures, from any of the inputs: their archives have unrelated names."""
    members = [member for source in sources for member in source.members]
    names = (re.fullmatch(METADATA_NAME, member.name.name) for member in members)
    ids = {name[1] for name in names if name}
    return {
        number: member
        for member in (members if ids else [])
        if member.name.suffix.lower() not in (".json", ".xmp")
        for number in re.findall(r"\d{5,}", member.name.name)
        if number in ids
    }


def read(source: Source, pictures: dict[str, Member], tally: Tally) -> Export:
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
    """Whatever is no whole number passes as it is, to be read as degrees or refused."""
    is_whole = re.fullmatch(r"\s*-?\d{1,12}\s*", str(millionths))
    return int(millionths) / 1e6 if is_whole else millionths
