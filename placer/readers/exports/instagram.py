"""Instagram's JSON export, as photos (one per picture) and as posts (one per caption)."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.exports.export import Export, is_video, on_disk
from placer.readers.files.sources import Member, Source
from placer.readers.owners import account
from placer.readers.tables.records import Row, dig, items_of, mapped, read_json, to_frame
from placer.readers.values.texts import tidy

POSTS_NAME = r"(?:posts_\d+|stories|reels|archived_posts)\.json"
PROFILE_NAME = r"personal_information\.json"
_OWN_FOLDERS = ("media", "messages", "your_instagram_activity")


def read_photos(source: Source, tally: Tally) -> Export:
    rows = [row for _, row in _pictures(source, tally)]
    if not rows:
        return Export([], [])
    roots = {_root(member) for member in source.named(POSTS_NAME)}
    # The export also holds what others sent in messages: only the listed pictures are photos.
    used = {
        member.name.relative_to(root).as_posix(): member
        for root in roots
        for member in source.members
        if any(member.name.is_relative_to(root / folder) for folder in _OWN_FOLDERS)
    }
    hashtags = tidy(to_frame(rows, "caption")["caption"]).str.extract_all(r"#\w+")
    for row, tags in zip(rows, hashtags.to_list(), strict=True):
        row["tags"] = [tag.removeprefix("#") for tag in tags or []]
        row["path"] = on_disk(used[row["uri"]]) if row["uri"] in used else None
    return Export(rows, list(used.values()))


def read_posts(source: Source, tally: Tally) -> Iterator[pl.DataFrame]:
    posts: dict[str, Row] = {}
    for where, picture in _pictures(source, tally):
        post = posts.setdefault(
            where,
            {
                **picture,
                "time": picture["uploaded"],
                "text": picture["caption"],
                "lat": None,
                "lon": None,
            },
        )
        # An old picture's position says nothing about where it was posted from.
        if picture["lat"] and not post["lat"] and _is_same_day(picture["taken"], post["time"]):
            post |= {"lat": picture["lat"], "lon": picture["lon"]}
    if posts:
        yield to_frame(list(posts.values()))


def _pictures(source: Source, tally: Tally) -> Iterator[tuple[str, Row]]:
    """Each picture's row, with where its post stands."""
    if source.named(r"posts_\d+\.html") and not source.named(POSTS_NAME):
        raise PlacerError(
            f"{source.label} is Instagram's export as HTML: request it again in the JSON format"
        )
    for member in source.named_or_given(POSTS_NAME):
        if not (member.mentions("creation_timestamp") and member.mentions("uri")):
            continue
        user = _user(source, member)
        for where, post in items_of(_posts(read_json(member)), member.label):
            media = dig(post, "media")
            pictures = [(where, item) for item in (media if isinstance(media, list) else [post])]
            for row in mapped(pictures, partial(_fields, post, user), tally):
                yield where, row


def _posts(document: Any) -> Any:
    """Stories and reels come in a wrapper, and a lone post comes without its list."""
    if not isinstance(document, dict):
        return document
    return [document] if "media" in document else next(iter(document.values()), None)


def _fields(post: Row, user: str | None, picture: Row) -> Row:
    uri = PurePosixPath(picture["uri"])
    exif: Row = {}
    for kind in ("photo_metadata", "video_metadata"):
        for part in dig(picture, "media_metadata", kind, "exif_data") or []:
            exif |= part
    return {
        "id": uri.stem,
        "uri": picture["uri"],
        "user": user,
        "caption": post.get("title") or picture.get("title"),
        "uploaded": picture.get("creation_timestamp") or post.get("creation_timestamp"),
        "taken": exif.get("date_time_original"),
        "lat": exif.get("latitude"),
        "lon": exif.get("longitude"),
        "is_video": is_video(uri),
    }


def _root(posts: Member) -> PurePosixPath:
    folder = posts.name.parent.parent
    return folder.parent if folder.name == "your_instagram_activity" else folder


def _user(source: Source, posts: Member) -> str | None:
    """The name in the profile of the same export."""
    profiles = [m for m in source.named(PROFILE_NAME) if m.name.is_relative_to(_root(posts))]
    for profile in sorted(profiles, key=lambda member: member.root != posts.root)[:1]:
        fields = dig(read_json(profile), "profile_user", 0, "string_map_data")
        return account("instagram", dig(fields, "Username", "value"))
    return None


def _is_same_day(taken: Any, posted: Any) -> bool:
    try:
        day = datetime.strptime(re.sub(r"\D", "", taken)[:8], "%Y%m%d").date()
        return abs((datetime.fromtimestamp(int(posted), UTC).date() - day).days) <= 1
    except (TypeError, ValueError, OverflowError, OSError):
        return False
