"""Which files are tracks."""

import re
from pathlib import PurePosixPath

from placer.errors import PlacerError
from placer.readers.files.kinds import is_picture
from placer.readers.files.opening import File, UnusableFileError
from placer.readers.files.sources import InputFiles, Member
from placer.readers.tracks import gpx, table, timeline
from placer.readers.tracks.streams import start_of

_PACKED = r"(?:\.(?:gz|bz2|xz|zst))?$"
_GPX_NAME = re.compile(rf"(?i)\.gpx(?:\.xml)?{_PACKED}")
_JSON_NAME = re.compile(rf"(?i)\.json{_PACKED}")
_TABLE_NAME = re.compile(rf"(?i)\.(?:csv|tsv|txt|xlsx|parquet|jsonl|ndjson){_PACKED}")
# An export has one of these for each photo: too many to look into.
_SIDECAR_NAME = re.compile(r"(?i)^photo_\d+\.json|\.(?:jpe?g|heic|png|gif|mp4|mov)\b.*\.json")
_TRACK_WORD = re.compile(r"(?i)track|timeline")


def may_be_track(name: PurePosixPath) -> bool:
    """Goes by the name alone. Google names the Timeline's files in the account's language."""
    is_known = any(kind.search(name.name) for kind in (_GPX_NAME, _JSON_NAME, _TABLE_NAME))
    return is_known and not _SIDECAR_NAME.search(name.name) and "messages" not in name.parts


def format_of(file: File) -> str | None:
    """Gives "gpx" or "timeline", or None for any other file. A damaged GPX is known by name."""
    try:
        start = start_of(file)
    except PlacerError:
        start = ""
    if timeline.is_timeline(start):
        return "timeline"
    return "gpx" if gpx.is_gpx(start) or _GPX_NAME.search(file.label) else None


def refuse_track(file: File) -> None:
    """Stop at GPX or a Timeline that was given as photos or posts."""
    if format_of(file):
        raise UnusableFileError(f"{file.label} is a track: give it with --tracks")


def tracks_in(source: InputFiles) -> list[Member]:
    """The tracks that lie among an input of photos.

    A table of times and positions could also be the photos themselves. It counts as a track
    beside pictures, or if its name says so, but never if the user gave that very file as input.
    """
    files = [member for member in source.members if may_be_track(member.name)]
    has_pictures = bool(files) and any(is_picture(member.path) for member in source.members)

    def is_table(member: Member) -> bool:
        is_likely = has_pictures or _TRACK_WORD.search(member.name.name)
        is_candidate = not member.is_named and _TABLE_NAME.search(member.name.name)
        return bool(is_likely and is_candidate) and table.is_plain_track(member)

    return [member for member in files if format_of(member) or is_table(member)]
