"""What the verbs accept as photos and posts."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, get_args, get_type_hints

import polars as pl

from placer.core.tally import Tally
from placer.errors import UsageError
from placer.methods.contract import Library, Method
from placer.methods.registry import METHODS
from placer.readers.library_file import library_file_of
from placer.readers.options import Reading
from placer.readers.owners import Spellings, match_owners
from placer.schemas import PHOTOS, POSTS, assembled

# The functions import their readers, since placing plain words needs none and should start quickly.

Paths = str | Path | Sequence[str | Path]
Input = Paths | pl.DataFrame

_NO_POSTS = POSTS.to_frame()


def paths(source: Paths) -> list[Path]:
    return [Path(name).expanduser() for name in _items(source)]


def input_files(*sources: object) -> list[Path]:
    """The paths that `sources` name. A table, a cluster or None names none."""
    listed = (source if isinstance(source, list | tuple) else [source] for source in sources)
    return paths([item for items in listed for item in items if isinstance(item, str | Path)])


def parameter_files(settings: Mapping[str, Any]) -> list[Path]:
    """The files and folders that any method's parameters name in `settings`."""
    return input_files(*(settings[name] for name in path_parameters() if name in settings))


@cache
def path_parameters() -> frozenset[str]:
    """The names of the methods' parameters that hold one path or several."""

    def holds_path(kind: Any) -> bool:
        return kind is Path or any(map(holds_path, get_args(kind)))

    hints = (hint for method in METHODS.values() for hint in get_type_hints(method).items())
    return frozenset(name for name, kind in hints if holds_path(kind))


def photo_batches(
    source: Input, reading: Reading, tally: Tally, need: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    from placer.readers.photos import read_photos
    from placer.readers.tables.frames import photos_from_frame

    unified = Spellings(tally).unified
    if isinstance(source, pl.DataFrame):
        yield unified(photos_from_frame(source, reading, tally, need=need))
    else:
        yield from map(unified, read_photos(paths(source), reading, tally, need=need))


def read_library(
    source: Input, tracks: Paths, reading: Reading, tally: Tally, need: Sequence[str] = ()
) -> Library:
    """The photos, the `tracks` and those that lie among the photos, and their placer.toml."""
    library = library_around(input_files(source), tracks, reading, tally)
    photos = pl.concat([library.photos, *photo_batches(source, reading, tally, need)])
    return with_photos(library, photos, tally)


def with_photos(library: Library, photos: pl.DataFrame, tally: Tally) -> Library:
    """What `library_around` gave with its PHOTOS, which show whether a track is misdated."""
    from placer.readers.library_matching import unmatched_entries
    from placer.readers.tracks.rollover import without_rollover

    for note in unmatched_entries(library.stated, photos, library.fixes):
        tally.note(note)
    return replace(library, photos=photos, fixes=without_rollover(library.fixes, photos, tally))


def library_around(
    folders: Sequence[Path], tracks: Paths, reading: Reading, tally: Tally
) -> Library:
    """All of the library in `folders` but its photos."""
    from placer.readers.tracks.reading import gather_tracks

    stated, fixes = library_file_of(folders), gather_tracks(paths(tracks), folders, reading, tally)
    return Library(PHOTOS.to_frame(), fixes, stated, tuple(folders))


def read_post_table(source: Input, reading: Reading, tally: Tally) -> pl.DataFrame:
    if source is None or (isinstance(source, str | list | tuple) and not source):
        return _NO_POSTS
    from placer.readers.posts import read_posts
    from placer.readers.tables.frames import posts_from_frame

    if isinstance(source, pl.DataFrame):
        return posts_from_frame(source, reading, tally)
    return read_posts(paths(source), reading, tally)


def owned_posts(source: Input, owners: pl.Series, reading: Reading, tally: Tally) -> pl.DataFrame:
    """The posts, under the `user` of the photos that they belong with."""
    return match_owners(owners, read_post_table(source, reading, tally), tally)


def uses_library(
    library: bool | None, method: Method | None, source: Input, tracks: Paths = ()
) -> bool:
    """Whether `method` is to use library evidence.

    By default it does on folders and exports, and wherever there are `tracks`.
    """
    if tracks and library is False:
        raise UsageError("tracks are library evidence: leave out --no-library")
    library = True if tracks else library
    if method is None or not method.reads_library:
        if library:
            raise UsageError("library evidence is a part of best: use that method alone")
        return False
    if library is None and not isinstance(source, pl.DataFrame):
        from placer.readers.photos import is_library

        return all(map(is_library, paths(source)))
    return bool(library)


def typed_photos(source: Input) -> pl.DataFrame | None:
    """One photo for each text, with commas between its tags. None where `source` is not text."""
    if (texts := words_in(source)) is None:
        return None
    tags = [re.findall("[^,，、]+", text) for text in texts]
    photos = _blank_photos(len(texts)).clone()
    for column in pl.Series("id", texts, pl.String), pl.Series("tags", tags, PHOTOS["tags"]):
        photos.replace_column(photos.get_column_index(column.name), column)
    return photos


@lru_cache(maxsize=1)  # Most calls are for one photo, and a table is slow to put together.
def _blank_photos(count: int) -> pl.DataFrame:
    return assembled({}, PHOTOS, count)


def refuse_file_names(source: Input) -> None:
    """Stop at words that name a file, which was surely meant as input."""
    for text in words_in(source) or ():
        if any(mark in text for mark in "./\\") and os.path.lexists(text):
            raise UsageError(
                f"{text} is a path, not words: pass it with --input (in Python, as a Path)"
            )


def words_in(source: Input) -> list[str] | None:
    """The photos' words, or None if `source` is files or a table."""
    if isinstance(source, Path | pl.DataFrame):
        return None
    items = _items(source)
    texts = [item for item in items if isinstance(item, str)]
    return texts if len(texts) == len(items) else None


def _items(source: object) -> list[str | Path]:
    """The words or paths in `source`. Anything else is refused, with the way to convert it."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, pl.LazyFrame):
        raise _unusable("a LazyFrame", "call its collect()")
    if isinstance(source, Mapping) or hasattr(source, "columns"):  # It would give its column names.
        raise _unusable(f"this {type(source).__name__}", "make it a polars DataFrame")
    if not isinstance(source, Collection):
        raise _unusable(f"this {type(source).__name__}", "give a list")
    items = list(source)
    for number, item in enumerate(items):
        if not isinstance(item, str | os.PathLike):
            is_record = isinstance(item, Mapping)
            cure = "make the list a polars DataFrame" if is_record else "give a str or a Path"
            raise _unusable(f"the {type(item).__name__} at index {number}", cure)
    return items


def _unusable(what: str, cure: str) -> UsageError:
    return UsageError(f"input is words, paths or a polars DataFrame, and not {what}: {cure}")
