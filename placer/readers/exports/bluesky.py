"""Bluesky's account download: a CAR file, whose records hang in a tree."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import polars as pl

from placer.core.tally import Tally
from placer.readers.files.opening import File, unreadable
from placer.readers.files.sources import InputFiles
from placer.readers.owners import account
from placer.readers.tables.records import WRONG_SHAPE, Row, dig, mapped, to_frame

REPOSITORY_NAME = r".*\.car"
_POST, _REPOST = b"app.bsky.feed.post/", b"app.bsky.feed.repost/"


def read(source: InputFiles, tally: Tally) -> Iterator[pl.DataFrame]:
    for member in source.named_or_given(REPOSITORY_NAME):
        if b"\x65roots" in member.head(16):
            yield _posts(member, tally)


def _posts(file: File, tally: Tally) -> pl.DataFrame:
    import libipld

    try:
        header, blocks = libipld.decode_car(file.content())
        commit = blocks[dig(header, "roots", 0)]
        user = account("bluesky", dig(commit, "did"))
        keys = _walk(dig(commit, "data"), blocks)
    except (*WRONG_SHAPE, RecursionError) as error:
        raise unreadable(file.label, error) from None
    tally.skip("repost", count=sum(key.startswith(_REPOST) for key in keys))
    live = set(keys.values())
    stale = [block for cid, block in blocks.items() if cid not in live]
    tally.skip("deleted post", count=sum(dig(b, "$type") == "app.bsky.feed.post" for b in stale))
    posts = [
        (f"{file.label} {key.decode(errors='replace')}", blocks.get(cid))
        for key, cid in sorted(keys.items())
        if key.startswith(_POST)
    ]
    return to_frame(mapped(posts, partial(_fields, user), tally), "time", "text")


def _walk(root: bytes, blocks: Mapping[bytes, Any]) -> dict[bytes, bytes]:
    """The block of each record, by key. Blocks that the tree does not reach were deleted."""
    keys, seen, waiting = {}, set(), [root]
    while waiting:
        cid = waiting.pop()
        if cid is None or cid in seen:
            continue
        seen.add(cid)
        key = b""
        waiting.append(blocks[cid]["l"])
        for entry in blocks[cid]["e"]:
            key = key[: min(entry["p"], 1024)] + entry["k"]  # The protocol's longest key.
            keys[key] = bytes(memoryview(entry["v"]))
            waiting.append(entry["t"])
    return keys


def _fields(user: str | None, post: Row) -> Row:
    text = bytearray(post["text"].encode())
    for facet in post.get("facets") or []:
        if any(not feature["$type"].endswith("#tag") for feature in facet["features"]):
            span = slice(facet["index"]["byteStart"], facet["index"]["byteEnd"])
            text[span] = b" " * len(text[span])
    media = dig(post, "embed", "media") or post.get("embed")
    alts = [dig(item, "alt") or "" for item in dig(media, "images") or [media]]
    return {
        "user": user,
        "time": post["createdAt"],
        "text": "\n".join([text.decode(errors="ignore"), *alts]),
    }
