"""What the verbs accept as photos and posts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from placer.errors import UsageError
from placer.methods.best import Best
from placer.methods.contract import Method
from placer.readers.frames import photos_from_frame, posts_from_frame
from placer.readers.options import Reading
from placer.readers.owners import match_owners
from placer.readers.photos import is_library, read_photos
from placer.readers.posts import read_posts
from placer.tables import PHOTOS, POSTS, conform
from placer.tally import Tally

Source = str | Path | Sequence[str | Path] | pl.DataFrame


def paths(source: str | Path | Sequence[str | Path]) -> list[Path]:
    names = [source] if isinstance(source, str | Path) else source
    return [Path(name).expanduser() for name in names]


def photo_batches(
    source: Source, reading: Reading, tally: Tally, need: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    if isinstance(source, pl.DataFrame):
        yield photos_from_frame(source, reading, tally, need=need)
    else:
        yield from read_photos(paths(source), reading, tally, need=need)


def owned_posts(source: Source, owners: pl.Series, reading: Reading, tally: Tally) -> pl.DataFrame:
    """The posts, under the `user` of the photos that they belong with."""
    if isinstance(source, pl.DataFrame):
        posts = posts_from_frame(source, reading, tally)
    elif source:
        posts = read_posts(paths(source), reading, tally)
    else:
        return POSTS.to_frame()
    return match_owners(owners, posts, tally)


def library_method(library: bool | None, method: Method | None, source: Source) -> Best | None:
    """`method`, if it is to use library evidence. By default it does, on folders and exports."""
    if not isinstance(method, Best):
        if library:
            raise UsageError("library evidence is a part of best: use that method alone")
        return None
    if library is None and not isinstance(source, pl.DataFrame):
        library = all(map(is_library, paths(source)))
    return method if library else None


def typed_photos(source: Source) -> pl.DataFrame | None:
    """One photo for each text, with commas between its tags. None where `source` is not text."""
    if isinstance(source, Path | pl.DataFrame):
        return None
    if isinstance(source, Mapping):
        raise UsageError("photos are words, paths or a table: make the dict a polars DataFrame")
    items = [source] if isinstance(source, str) else source
    texts = [item for item in items if isinstance(item, str)]
    if len(texts) < len(items):
        return None
    for text in texts:
        _refuse_file_name(text)
    tags = pl.col("id").str.extract_all("[^,，、]+")
    return conform(pl.DataFrame({"id": texts}, {"id": pl.String}).with_columns(tags=tags), PHOTOS)


def _refuse_file_name(text: str) -> None:
    if any(mark in text for mark in "./\\") and os.path.lexists(text):
        raise UsageError(
            f"{text} is a path, not words: pass it with --input (in Python, as a Path)"
        )
