"""Google Takeout: a JSON sidecar per photo, and a copy of the photo in each of its albums."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from placer.core.tally import Tally
from placer.readers.exports.export import Export, is_video, on_disk
from placer.readers.files.kinds import is_picture
from placer.readers.files.sources import Member, Source, skipping
from placer.readers.owners import GUEST
from placer.readers.tables.records import Row, Skip, dig, mapped, read_json

_LONGEST_STEM = 46
_EDITED = "edited|effects|bearbeitet|modifié|editado|editat|modificato|bewerkt|edytowane"
_EDITED += "|redigerad|redigeret|redigert|muokattu|ha editado|編集済み"
_PICTURE_NAME = re.compile(rf"(?is)(.*?)(-(?:{_EDITED}))?(\(\d+\))?(\.[^.]*)")
_YEAR_FOLDER = re.compile(r"(?i)(?:ph|f)oto.* \d{4}|\d{4}.*(?:ph|f)oto.*")


def read(source: Source, tally: Tally) -> Export:
    files = [member for member in source.named(r"(?s).*\.json") if os.access(member.path, os.R_OK)]
    sidecars = [member for member in files if member.mentions("photoTakenTime")]
    if not sidecars:
        return Export([], [])
    pictures = _pictures_of(sidecars, source)
    albums = _album_titles(sorted({*files} - {*sidecars}, key=lambda m: m.label), tally)
    photos: dict[object, Row] = {}
    repeats: Counter[object] = Counter()
    used: list[Member] = []
    # The copy in a year's folder is the photo itself.
    for sidecar in sorted(sidecars, key=lambda member: not _is_year(member.name.parent)):
        with skipping(sidecar, "unreadable file", tally):
            rows = mapped([(sidecar.label, read_json(sidecar))], _fields, tally)
            used += pictures[sidecar]
            for row in rows:
                folder, identity = sidecar.name.parent, (str(row["file"]), str(row["taken"]))
                repeats[folder.name, identity] += 1
                photo = photos.setdefault((identity, repeats[folder.name, identity]), row)
                _add_copy(photo, sidecar, pictures[sidecar], albums.get(folder.name))
    shown = sum(1 for photo in photos.values() if photo.get("has_picture"))
    tally.skip("copy of a photo: in an album, edited, or in the bin", count=len(used) - shown)
    return Export(list(photos.values()), used)


def _fields(photo: Row) -> Row:
    if photo.get("trashed") is True:
        raise Skip("deleted photo")
    places = (photo.get("geoData"), photo.get("geoDataExif"))  # The first has the user's edits.
    place = next((place for place in places if _is_position(place)), None)
    origin = photo.get("googlePhotosOrigin") or {}
    return {
        "file": photo.get("title"),
        "is_partners": "fromPartnerSharing" in origin,
        "is_shared": "fromSharedAlbum" in origin,
        "taken": dig(photo, "photoTakenTime", "timestamp"),
        "uploaded": dig(photo, "creationTime", "timestamp"),
        "lat": dig(place, "latitude"),
        "lon": dig(place, "longitude"),
        "caption": photo.get("description"),
        "people": [dig(person, "name") for person in photo.get("people") or []],
        "albums": [],
        "is_video": is_video(PurePosixPath(str(photo.get("title")))),
        "is_screenshot": _is_screenshot(photo),
    }


def _is_screenshot(photo: Row) -> bool:
    folder = dig(photo, "googlePhotosOrigin", "mobileUpload", "deviceFolder", "localFolderName")
    return bool(re.search(r"(?i)screen[ _-]?shot", f"{photo.get('title')} {folder}"))


def _is_position(place: object) -> bool:
    return any(re.search("[1-9]", str(dig(place, axis))) for axis in ("latitude", "longitude"))


def _add_copy(photo: Row, sidecar: Member, pictures: list[Member], album: str | None) -> None:
    if pictures and not photo.get("has_picture"):
        photo |= {"id": pictures[0].label, "path": on_disk(pictures[0]), "has_picture": True}
    photo.setdefault("id", sidecar.label)
    # Someone else took a shared photo, perhaps far from the library's owner.
    if photo["is_partners"] or photo["is_shared"]:
        photo["user"] = GUEST + ("partner" if photo["is_partners"] else str(photo["id"]))
    if album:
        photo["albums"].append(album)


def _pictures_of(sidecars: list[Member], source: Source) -> dict[Member, list[Member]]:
    """Each sidecar's pictures, the original first. The two may be in different parts."""
    by_name = {(member.name.parent.name, member.name.name): member for member in sidecars}
    by_path = {member.path: member for member in sidecars}
    pictures: dict[Member, list[Member]] = {member: [] for member in sidecars}
    media = [m for m in source.members if is_picture(m.path) or is_video(m.name)]
    for member in sorted(media, key=lambda m: (not is_picture(m.path), len(m.name.name))):
        for name in _sidecar_names(member.name.name):
            near = by_path.get(member.path.with_name(name))
            if sidecar := near or by_name.get((member.name.parent.name, name)):
                pictures[sidecar].append(member)
                break
    return pictures


def _sidecar_names(picture: str) -> Iterator[str]:
    originals = [(picture, "")]
    if parts := _PICTURE_NAME.fullmatch(picture):
        stem, _, number, suffix = parts.groups("")
        originals += [(stem + suffix, number), (stem + number + suffix, "")]
    for name, number in originals:
        for full in (name + ".supplemental-metadata", name):
            yield f"{full[:_LONGEST_STEM]}{number}.json"
            yield f"{full}{number}.json"
    for name, number in originals:
        yield f"{name.rpartition('.')[0]}{number}.json"


def _album_titles(files: list[Member], tally: Tally) -> dict[str, str]:
    """By folder. The file that describes an album has a name in the account's language."""
    titles = {}
    for member in files:
        if re.match(r"(?i)m[eé]tad|メタデータ|元数据|метадан", member.name.name):
            with skipping(member, "unreadable file", tally):
                album = read_json(member)
                title = dig(album, "title") or dig(album, "albumData", "title")
                if isinstance(title, str) and not _is_year(member.name.parent):
                    titles[member.name.parent.name] = title
    return titles


def _is_year(folder: PurePosixPath) -> bool:
    return bool(_YEAR_FOLDER.fullmatch(folder.name))
