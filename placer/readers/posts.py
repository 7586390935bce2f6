"""Posts from any input, recognised by content."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from placer.readers.files import File
from placer.readers.options import Reading
from placer.readers.owners import claim_posts
from placer.readers.table import read_post_table
from placer.tables import POSTS
from placer.tally import Tally


def read_posts(paths: Sequence[Path], reading: Reading, tally: Tally) -> pl.DataFrame:
    batches = [batch for path in paths for batch in read_post_table(File.at(path), reading, tally)]
    posts = pl.concat([POSTS.to_frame(), *batches])
    if paths:
        tally.count("posts", posts["time"])
    return claim_posts(posts, reading)
