"""Mastodon's archive: the activities in outbox.json."""

import re
from collections.abc import Iterator

import polars as pl

from placer.core.tally import Tally
from placer.readers.files.sources import InputFiles
from placer.readers.owners import account
from placer.readers.tables.records import Row, Skip, dig, items_of, mapped, read_json, to_frame
from placer.readers.values.texts import from_html

OUTBOX_NAME = r"outbox\.json"
_OPEN_AUDIENCE = re.compile(r"(?:^|[#:])Public$|/followers$")
# A link's text is its address, and a mention's a name. Only a hashtag's is a word of the post.
_LINK = r"(?s)<a\b[^<>]*>\s*(?:[^#<\s]|<span).*?</a>"


def read(source: InputFiles, tally: Tally) -> Iterator[pl.DataFrame]:
    for member in source.named_or_given(OUTBOX_NAME):
        if not member.mentions("orderedItems"):
            continue
        activities = items_of(dig(read_json(member), "orderedItems"), member.label)
        raw = to_frame(mapped(activities, _fields, tally), "time", "warning", "content", "alt")
        body = from_html(raw["content"].str.replace_all(_LINK, " "))
        yield raw.with_columns(
            text=pl.concat_str("warning", body, "alt", separator="\n", ignore_nulls=True)
        )


def _fields(activity: Row) -> Row:
    if activity["type"] != "Create":
        raise Skip("repost" if activity["type"] == "Announce" else "activity that is no post")
    post = activity["object"]
    audience = [post.get(field) or activity.get(field) or [] for field in ("to", "cc")]
    names = [name for part in audience for name in (part if isinstance(part, list) else [part])]
    if not any(map(_OPEN_AUDIENCE.search, names)):
        raise Skip("direct message")
    _, _, server, *_, name = activity["actor"].rstrip("/").split("/")
    return {
        "user": account("mastodon", name, f"{name}@{server}"),
        "time": post["published"],
        "warning": str(post.get("summary") or ""),
        "content": str(post.get("content") or ""),
        "alt": "\n".join(item.get("name") or "" for item in post.get("attachment") or []),
    }
