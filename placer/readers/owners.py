"""Whose posts may speak for whose photos.

A table names its owners plainly. A personal archive names an account, as in "twitter:odile":
one person's accounts all differ, so one account per service is taken to be one person.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np
import polars as pl

from placer.core.store import find
from placer.core.tally import Tally
from placer.errors import UnclearOwnerError
from placer.readers.options import Reading
from placer.text.bags import hashed

SERVICES = ("bluesky", "flickr", "instagram", "mastodon", "twitter")
GUEST = "shared:"  # Starts the owner of a photo that someone else shared into a library.


Names = dict[str | None, str | None]  # From one spelling of an owner to the one to use.


def account(service: str, *names: object) -> str | None:
    """The owner's name for an account: its handle, then any id, as in "twitter:odile/9000001"."""
    known = [str(name) for name in names if name]
    return f"{service}:{'/'.join(known)}" if known else None


def with_latest_names(posts: pl.DataFrame) -> pl.DataFrame:
    """`posts`, with each account under its latest handle. Its id stays the same."""
    key = pl.col("user").str.extract(r"^twitter:.*/(\d+)$")
    latest = pl.col("user").sort_by("time").last().over(key)
    return posts.with_columns(pl.when(key.is_not_null()).then(latest).otherwise("user"))


def own_names(users: Collection[str | None], reading: Reading) -> Names:
    """The `users` that `--owner` claims: those it names, the unnamed, and lone accounts."""
    if not reading.owner:
        return {}
    stated = {alias for name in reading.owner for alias in _aliases(name)}
    named = {user for user in users if user and _aliases(user) & stated}
    lone = _lone_accounts({user for user in users if _service(user)}, named)
    return dict.fromkeys([None, *reading.owner, *named, *lone], reading.owner[0])


def claimed(table: pl.DataFrame, names: Names) -> pl.DataFrame:
    old, new = (pl.Series(list(users), dtype=pl.String) for users in (names, names.values()))
    return table.with_columns(pl.col("user").replace(old, new)) if names else table


class Spellings:
    """Gives owners whose names differ only in letter case the spelling that came first."""

    def __init__(self, tally: Tally) -> None:
        self._first: dict[str, str] = {}
        self._names: Names = {}
        self._seen = np.empty(0, np.uint64)  # The names' hashes, in order.
        self._tally = tally

    def unified(self, photos: pl.DataFrame) -> pl.DataFrame:
        """The next batch of `photos`, with those spellings."""
        users = photos["user"].drop_nulls().unique(maintain_order=True)
        # Most names return in batch after batch, and Python is slow to look them up.
        hashes = hashed(users).to_numpy()
        is_new = find(hashes, self._seen)[0] < 0
        self._seen = np.sort(np.append(self._seen, np.sort(hashes[is_new])), kind="stable")
        for user in users.filter(is_new):
            if (first := self._first.setdefault(user.lower(), user)) != user:
                if not self._names:
                    pair = f"The first pair is {first}, {user}."
                    self._tally.note(f"Names that differ only in case are one owner. {pair}")
                self._names[user] = first
        return claimed(photos, self._names)


def match_owners(photo_owners: pl.Series, posts: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """`posts`, with `user` equal to that of the photos they may speak for (null equals null)."""
    names = matched_names(set(photo_owners.unique()), set(posts["user"].unique()), tally)
    return claimed(posts, names)


def matched_names(photo_owners: set[str | None], authors: set[str | None], tally: Tally) -> Names:
    """The authors of posts who own photos under another name, each with that name.

    `photo_owners` must cover the whole input: one batch of many owners' photos may show just one.
    """
    owners = {user for user in photo_owners if not (user or "").startswith(GUEST)}
    if not owners or not authors:
        return {}
    pairs = (
        _one_person(next(iter(owners)), authors) if len(owners) == 1 else _by_name(owners, authors)
    )
    strangers = {pairs.get(author, author) for author in authors} - owners
    if strangers:
        tally.note(f"Not used: the posts of {_listed(strangers)}, who own none of the photos.")
    return {author: owner for author, owner in pairs.items() if author != owner}


def _one_person(owner: str | None, authors: set[str | None]) -> Names:
    named = {
        author for author in authors if owner and author and _aliases(author) & _aliases(owner)
    }
    if owner is not None and not _service(owner):  # Another plain name is another person.
        authors = {author for author in authors if author is None or _service(author)}
    return dict.fromkeys([*named, *_lone_accounts(authors, named)], owner)


def _lone_accounts(
    users: Collection[str | None], named: Collection[str | None]
) -> list[str | None]:
    """The users of services where none is `named`. Two on one service may be two people."""
    settled = {_service(user) for user in named}
    others = [user for user in users if _service(user) not in settled]
    counts = Counter(_service(user) for user in others)
    if unclear := [user for user in others if counts[_service(user)] > 1]:
        raise UnclearOwnerError(
            f"the input is by several people ({_listed(unclear)}), and nothing says whose the "
            "photos are",
            "give --owner NAME, once for each of these names that is theirs",
        )
    return others


def _by_name(owners: set[str | None], authors: set[str | None]) -> Names:
    by_alias: defaultdict[str, set[str]] = defaultdict(set)
    for owner in filter(None, owners):
        for alias in _aliases(owner) if _service(owner) else [owner.casefold()]:
            by_alias[alias].add(owner)
    pairs: Names = {}
    for author in filter(None, authors):
        matches = {owner for alias in _aliases(author) for owner in by_alias.get(alias, ())}
        if author in owners or len(matches) == 1:
            pairs[author] = author if author in owners else matches.pop()
    if None in authors or (not pairs and any(map(_service, authors))):
        raise UnclearOwnerError(
            f"the photos have several owners ({_listed(owners)}), and nothing says whose the "
            "posts are",
            "give --owner NAME, or name the owner of every post",
        )
    return pairs


def _service(user: str | None) -> str | None:
    service, colon, _ = (user or "").partition(":")
    return service if colon and service in SERVICES else None


def _aliases(user: str) -> set[str]:
    """The ways to write an owner's name: an account goes by its handle or its id."""
    names = user.partition(":")[2].split("/") if _service(user) else [user.removeprefix("@")]
    return {name.casefold() for name in [user, *names]}


def _listed(users: Collection[str | None]) -> str:
    names = sorted(user or "no name" for user in users)
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
