"""The user's decisions, kept beside the journal. docs/review.md has the format."""

import json
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

import polars as pl

from placer.applying.journal import PRIVATE_FOLDER
from placer.applying.pin import REJECTED
from placer.core.folders import state_folder
from placer.errors import PlacerError
from placer.readers.pictures.fingerprint import fingerprint

CLEARED = ""  # It is stored too, so that no older decision on the picture comes back.

_WAIT_SECONDS = 60  # For another placer that is saving.
_TABLE = """
CREATE TABLE IF NOT EXISTS decisions (
    path TEXT NOT NULL, fingerprint TEXT NOT NULL, kind TEXT NOT NULL, time_ms INTEGER NOT NULL,
    lat REAL, lon REAL, radius_km REAL, place TEXT, in_group INTEGER NOT NULL,
    PRIMARY KEY (path, fingerprint)
) WITHOUT ROWID
"""
_STEPS = _TABLE, "ALTER TABLE decisions ADD COLUMN evidence TEXT"  # One for each version.
VERSION = len(_STEPS)


class Decision(NamedTuple):
    """The position is the one that was accepted, rejected or moved to."""

    path: str  # Where the picture was at the time.
    fingerprint: str  # Empty if the picture has none.
    kind: str
    time_ms: int
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None
    place: str | None = None
    in_group: bool = False  # Made for a whole day or album, which may be moved as one again.
    evidence: list[dict[str, str]] | None = None  # What spoke for an accepted estimate.


def now_ms() -> int:
    return time.time_ns() // 10**6


def store_path() -> Path:
    return state_folder() / "decisions.sqlite"


def save(decisions: Iterable[Decision]) -> None:
    """All of them are on the disk when this returns, or none is."""
    rows = ((*each[:-1], json.dumps(each.evidence)) for each in decisions)
    with _opened() as store, store:
        store.executemany("REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def decisions_on(
    paths: Sequence[str | None], fingerprints: Sequence[str | None] | None = None
) -> dict[int, Decision]:
    """The latest decision on each picture that has one, by its index in `paths`.

    A picture is recognised by its fingerprint, which is read from the file where none is given.
    A copy whose original is still there is a picture of its own. It takes over only a rejection,
    which can put no wrong pin into it, and only until it has a decision of its own.
    """
    if not any(paths) or not store_path().exists():
        return {}
    with _opened() as store:
        rows = store.execute("SELECT * FROM decisions").fetchall()
    stored = [Decision._make((*row, evidence and json.loads(evidence))) for *row, evidence in rows]
    pictures = _Pictures(paths, fingerprints)
    stored.sort(key=lambda decision: decision.time_ms)
    found: dict[int, Decision] = {}
    for decision in stored:
        for row in pictures.subjects(decision):
            if not pictures.is_copy(row, decision):
                found[row] = decision
            elif row not in found or found[row].path != paths[row]:
                found.pop(row, None)  # The original has had a later decision than that.
                if decision.kind == REJECTED:
                    found[row] = decision
    return found


def decisions_on_photos(photos: pl.DataFrame) -> dict[int, Decision]:
    """The same for PHOTOS, by row."""
    return decisions_on(photos["path"].to_list(), photos["fingerprint"].to_list())


class _Pictures:
    """Finds the pictures that a decision is about, also after they were moved or renamed."""

    def __init__(
        self, paths: Sequence[str | None], fingerprints: Sequence[str | None] | None
    ) -> None:
        self._paths = {row: path for row, path in enumerate(paths) if path}
        self._fingerprints = dict(enumerate(fingerprints or ()))
        self._by_path = _grouped(self._paths.items())
        self._by_name = _grouped((row, _parts(path)[0]) for row, path in self._paths.items())

    def subjects(self, decision: Decision) -> list[int]:
        there = self._by_path.get(decision.path, [])
        # A rejection also outlasts an edit to the pixels: at worst it holds a pin back.
        edited = there if decision.kind == REJECTED else []
        same = [row for row in there if self._fingerprint(row) == decision.fingerprint]
        if same or not decision.fingerprint:
            return same or edited
        return self._moved(decision) or self._renamed(decision) or edited

    def is_copy(self, row: int, decision: Decision) -> bool:
        """Whether the picture that was decided on is another file, and still in its place."""
        if self._paths[row] == decision.path:
            return False
        original = Path(decision.path)
        try:
            is_another = not original.samefile(self._paths[row])
        except OSError:
            return False
        return is_another and fingerprint(original) == decision.fingerprint

    def _moved(self, decision: Decision) -> list[int]:
        """Of the copies that have its name, those whose folders are named most alike."""
        old = _parts(decision.path)
        likeness = {
            row: sum(takewhile(bool, map(eq, old, _parts(self._paths[row]))))
            for row in self._by_name.get(old[0], [])
            if self._fingerprint(row) == decision.fingerprint
        }
        return [row for row, parts in likeness.items() if parts == max(likeness.values())]

    def _renamed(self, decision: Decision) -> list[int]:
        if decision.path not in self._by_path and os.path.lexists(decision.path):
            return []  # It is another library's, and this spares reading every fingerprint.
        copies = self._by_fingerprint.get(decision.fingerprint, [])
        return copies if len(copies) == 1 else []

    def _fingerprint(self, row: int) -> str:
        found = self._fingerprints.get(row) or fingerprint(Path(self._paths[row])) or ""
        self._fingerprints[row] = found
        return found

    @cached_property
    def _by_fingerprint(self) -> dict[str, list[int]]:
        return _grouped((row, self._fingerprint(row)) for row in self._paths)


def _parts(path: str) -> list[str]:
    """The file's name, and then its folders from the innermost."""
    return path.replace("\\", "/").split("/")[::-1]


def _grouped(pairs: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, key in pairs:
        rows[key].append(row)
    return rows


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = store_path()
    try:
        if not path.exists():
            path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            path.touch(0o600)
        with closing(sqlite3.connect(path, _WAIT_SECONDS)) as store:
            if _version(store) > VERSION:
                raise PlacerError(f"{path} is from a later placer: upgrade to use your decisions")
            if _version(store) < VERSION:
                _upgrade(store)
            store.execute("PRAGMA synchronous = EXTRA")
            yield store
    except (sqlite3.Error, OSError) as error:
        raise PlacerError(
            f"cannot use your decisions in {path} ({error}): check its rights and the free "
            "space, or restore it from a backup"
        ) from None


def _version(store: sqlite3.Connection) -> int:
    return int(store.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(store: sqlite3.Connection) -> None:
    with store:
        store.execute("BEGIN IMMEDIATE")  # Another placer may be doing the same.
        for step in _STEPS[_version(store) :]:
            store.execute(step)
        store.execute(f"PRAGMA user_version = {VERSION}")
