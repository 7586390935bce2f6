"""A caller's DataFrame, read and cleaned as a file would be."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from placer.core.tally import Tally
from placer.readers.options import Reading
from placer.readers.owners import claimed, own_names
from placer.readers.tables.table import photos_of, posts_of, with_picture_paths
from placer.readers.values.rows import numbered, with_ids

# As the arguments are called, in Python and in a request to the service.
_PHOTOS, _POSTS = "`photos`", "`posts`"


def photos_from_frame(
    frame: pl.DataFrame, reading: Reading, tally: Tally, *, need: Sequence[str] = ()
) -> pl.DataFrame:
    (photos,) = photos_of(lambda _: iter([numbered(frame, 1)]), _PHOTOS, reading, tally, need)
    tally.count("photos", photos["taken"])
    return claimed(with_ids(with_picture_paths(photos, Path()), 1), own_names([], reading))


def posts_from_frame(frame: pl.DataFrame, reading: Reading, tally: Tally) -> pl.DataFrame:
    (posts,) = posts_of(lambda _: iter([numbered(frame, 1)]), _POSTS, reading, tally)
    tally.count("posts", posts["time"])
    return claimed(posts, own_names(posts["user"].unique().to_list(), reading))
