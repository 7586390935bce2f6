"""Whose posts may speak for whose photos.

A table names its owners plainly. A personal archive names an account, as in "twitter:odile":
one person's accounts all differ, so one account per service is taken to be one person.
"""

from collections import Counter
from collections.abc import Collection

import polars as pl

from placer.errors import PlacerError
from placer.readers.options import Reading
from placer.tally import Tally

SERVICES = ("bluesky", "flickr", "instagram", "mastodon", "twitter")
GUEST = "shared:"  # Starts the owner of a photo that someone else shared into a library.


def account(service: str, name: str | None) -> str:
    return f"{service}:{name or ''}"


def claim_photos(photos: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    if reading.owner is None:
        return photos
    return photos.with_columns(pl.col("user").fill_null(pl.lit(reading.owner)))


def claim_posts(posts: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """Give `reading.owner` the unnamed posts and the archives, or only the archive it names."""
    if reading.owner is None:
        return posts
    accounts = [user for user in posts["user"].unique() if _service(user)]
    named = [user for user in accounts if _same(user, reading.owner)]
    rivals = {_service(user) for user in named}
    own = named + [user for user in accounts if _service(user) not in rivals]
    return _reassigned(posts, dict.fromkeys([*own, None], reading.owner))


def match_owners(photo_owners: pl.Series, posts: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """`posts`, with `user` equal to that of the photos they may speak for (null equals null).

    `photo_owners` must cover the whole input: one batch of many owners' photos may show just one.
    """
    owners = {user for user in photo_owners.unique() if not (user or "").startswith(GUEST)}
    authors = set(posts["user"].unique())
    if not owners or not authors:
        return posts
    pairs = _one_person(*owners, authors) if len(owners) == 1 else _by_name(owners, authors)
    posts = _reassigned(posts, pairs)
    strangers = {pairs.get(author, author) for author in authors} - owners
    if strangers:
        tally.note(f"Not used: the posts of {_listed(strangers)}, who own none of the photos.")
    return posts


def _one_person(owner: str | None, authors: set[str | None]) -> dict[str | None, str | None]:
    named = {author for author in authors if owner and author and _same(author, owner)}
    rivals = {_service(author) for author in named}
    others = {author for author in authors - named if _service(author) not in rivals}
    if owner is not None and not _service(owner):  # Another plain name is another person.
        others = {author for author in others if author is None or _service(author)}
    counts = Counter(_service(author) for author in others)
    if unclear := [author for author in others if counts[_service(author)] > 1]:
        raise PlacerError(
            f"the posts are by several people ({_listed(unclear)}), and nothing says whose the "
            "photos are: give --owner NAME, or only that person's posts"
        )
    return dict.fromkeys(named | others, owner)


def _by_name(owners: set[str | None], authors: set[str | None]) -> dict[str | None, str | None]:
    by_name: dict[str, list[str]] = {}
    for owner in filter(None, owners):
        by_name.setdefault(_name(owner), []).append(owner)
    pairs: dict[str | None, str | None] = {}
    for author in authors - (owners - {None}):
        namesakes = by_name.get(_name(author), []) if author else []
        if len(namesakes) == 1:
            pairs[author] = namesakes[0]
        elif author is None or _service(author):
            raise PlacerError(
                f"the photos have several owners ({_listed(owners)}), and nothing says whose "
                f"the posts{f' of {author}' if author else ''} are: give --owner NAME, or a "
                "table of posts with a user column"
            )
    return pairs


def _reassigned(posts: pl.DataFrame, pairs: dict[str | None, str | None]) -> pl.DataFrame:
    old, new = (pl.Series(list(users), dtype=pl.String) for users in (pairs, pairs.values()))
    return posts.with_columns(pl.col("user").replace(old, new)) if pairs else posts


def _service(user: str | None) -> str | None:
    service, colon, _ = (user or "").partition(":")
    return service if colon and service in SERVICES else None


def _name(user: str) -> str:
    return (user.partition(":")[2] if _service(user) else user).removeprefix("@").casefold()


def _same(user: str, other: str) -> bool:
    return _name(user) == _name(other)


def _listed(users: Collection[str | None]) -> str:
    names = sorted(user or "no name" for user in users)
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
