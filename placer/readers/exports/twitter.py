"""Twitter's archives of every age, and tweets of API v1.1, one a line."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.tally import Tally
from placer.readers.files.opening import File
from placer.readers.files.sources import InputFiles
from placer.readers.owners import account
from placer.readers.tables.json_table import is_json_lines
from placer.readers.tables.records import (
    Row,
    Skip,
    dig,
    items_of,
    json_lines,
    mapped,
    parse_json,
    read_json,
    to_frame,
)

TWEETS_NAME = r"tweets?(?:-part\d+)?\.js|\d{4}_\d\d\.js"
OTHER_NAMES = r"account\.js|profile\.js|note-tweet\.js"
_TWEETS_START = re.compile(rb"\W*(?:window\.YTD\.tweets?\.part|Grailbird\.data\.tweets_)")
_NOTE_PREFIX = 40
_SMALLEST_AREA_KM = 0.1


def read_archive(source: InputFiles, seen_ids: set[str], tally: Tally) -> Iterator[pl.DataFrame]:
    accounts = [member.path.parent for member in source.named(r"account\.js")]
    for member in source.named_or_given(TWEETS_NAME):
        # The first words tell tweets from deleted tweets and messages, whatever the file's name.
        if not _TWEETS_START.match(member.head(64)):
            continue
        # Only the first part of a split archive says whose it is.
        folder = accounts[0] if len(accounts) == 1 and member.archive else member.path.parent
        items = items_of(_assigned(member), member.label)
        tweets = ((where, dig(item, "tweet") or item) for where, item in items)
        rows = _rows(tweets, _author(folder), seen_ids, tally)
        _complete(rows, _beside(folder, "note-tweet.js"))
        yield to_frame(rows, "time", "text")


def without_archives(source: InputFiles) -> InputFiles:
    """`source` without Twitter's archives, whose pictures are icons or other people's."""
    tops = [
        m.name.parent.parent for m in source.named(r"tweets?\.js") if m.name.parent.name == "data"
    ]
    if not tops:
        return source
    folders = [top / name for top in tops for name in ("data", "assets")]
    kept = [m for m in source.members if not any(map(m.name.is_relative_to, folders))]
    return InputFiles(source.label, kept)


def is_api_output(file: File) -> bool:
    start = "".join(file.first_lines())
    return start.lstrip()[:1] in "[{" and '"id_str"' in start and '"created_at"' in start


def read_api_output(file: File, seen_ids: set[str], tally: Tally) -> Iterator[pl.DataFrame]:
    is_lines = is_json_lines(file)
    for tweets in json_lines(file, tally) if is_lines else [items_of(read_json(file), file.label)]:
        yield to_frame(_rows(tweets, {}, seen_ids, tally), "time", "text")


def _assigned(file: File) -> Any:
    """The value in `name = value`. The script is never run."""
    return parse_json(file.content().partition(b"=")[2].rstrip(b"; \r\n"), file.label)


def _beside(folder: Path, name: str) -> Any:
    return _assigned(File(folder / name, name)) if (folder / name).is_file() else []


def _author(folder: Path) -> Row:
    details = dig(_beside(folder, "account.js"), 0, "account")
    return {
        "screen_name": dig(details, "username"),
        "id_str": dig(details, "accountId"),
        "location": dig(_beside(folder, "profile.js"), 0, "profile", "description", "location"),
    }


def _rows(
    tweets: Iterable[tuple[str, Any]], author: Row, seen_ids: set[str], tally: Tally
) -> list[Row]:
    def to_row(tweet: Row) -> Row:
        _check_own_and_current(tweet)
        row = _fields(tweet, tweet.get("user") or author)
        if tweet["id_str"] in seen_ids:
            raise Skip("duplicate post")
        seen_ids.add(tweet["id_str"])
        return row

    return mapped(tweets, to_row, tally)


def _check_own_and_current(tweet: Row) -> None:
    if len(tweet) == 1:
        raise Skip("notice in a stream of posts")
    if "sender_id" in tweet or "message_create" in tweet:
        raise Skip("direct message")
    if tweet.get("retweeted_status") or _text(tweet).startswith("RT @"):
        raise Skip("repost")
    edits = dig(tweet, "edit_info", "initial") or dig(
        tweet, "edit_info", "edit", "editControlInitial"
    )
    if dig(edits, "editTweetIds", -1) not in (None, tweet["id_str"]):
        raise Skip("post that an edit replaced")


def _text(tweet: Row) -> str:
    text = dig(tweet, "extended_tweet", "full_text") or tweet.get("full_text") or tweet.get("text")
    return re.sub("&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), text or "")


def _fields(tweet: Row, author: Row) -> Row:
    return {
        "user": account("twitter", author.get("screen_name"), author.get("id_str")),
        "home": author.get("location"),
        "time": tweet["created_at"],
        "text": _text(tweet),
        **_position(tweet),
    }


def _position(tweet: Row) -> Row:
    if point := dig(tweet, "coordinates", "coordinates"):
        return {"lon": point[0], "lat": point[1]}
    if point := dig(tweet, "geo", "coordinates"):
        return {"lat": point[0], "lon": point[1]}
    if corners := dig(tweet, "place", "bounding_box", "coordinates", 0):
        lons, lats = np.array(corners, float).T
        if not np.isfinite([lons, lats]).all():
            return {}
        lat, lon = (lats.min() + lats.max()) / 2, (lons.min() + lons.max()) / 2
        radius_km = haversine_km(np.full_like(lats, lat), np.full_like(lons, lon), lats, lons).max()
        if np.ptp(lons) <= 180:  # A box across the date line has no such middle.
            return {"lat": lat, "lon": lon, "radius_km": max(radius_km, _SMALLEST_AREA_KM)}
    return {}


def _complete(rows: list[Row], notes: Any) -> None:
    """Give long posts their whole text. The two files share no id, so match them by their start."""
    by_start = defaultdict(list)
    for note in notes if isinstance(notes, list) else []:
        text, time = dig(note, "noteTweet", "core", "text"), dig(note, "noteTweet", "createdAt")
        if isinstance(text, str):
            by_start[_start(text)].append((str(time), text))
    for row in rows if by_start else []:
        matches = by_start.get(_start(row["text"]), []) if "…" in row["text"] else []
        at_that_time = [match for match in matches if match[0][11:16] in str(row["time"])]
        for _, text in (at_that_time or matches)[:1]:
            row["text"] = text


def _start(text: str) -> str:
    return re.sub(r"^(?:@\w+\s+)+", "", text)[:_NOTE_PREFIX]
