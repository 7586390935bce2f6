"""The verbs `place` and `explain`: a `Placer` for one request."""

import polars as pl

from placer.api.inputs import Input, Paths, refuse_file_names
from placer.api.placer import Placer
from placer.core.tally import Tally
from placer.engines.locations import Location
from placer.methods.contract import Explanation, Method
from placer.methods.registry import DEFAULT_METHOD
from placer.readers.options import Reading


def place(
    photos: Input,
    *,
    index: Location | None = None,
    method: str | Method = DEFAULT_METHOD,
    posts: Input = (),
    tracks: Paths = (),
    library: bool | None = None,
    always: bool = False,
    top: int = 0,
    reading: Reading | None = None,
    tally: Tally | None = None,
) -> pl.DataFrame:
    """One result for each photo, in order. `Placer` and `Placer.place` describe the arguments."""
    refuse_file_names(photos)
    with Placer(index, method, reading=reading, tally=tally) as placer:
        return placer.place(
            photos, posts=posts, tracks=tracks, library=library, always=always, top=top, tally=tally
        )


def explain(
    photos: Input,
    *,
    id: str | None = None,  # noqa: A002
    index: Location | None = None,
    method: str | Method = DEFAULT_METHOD,
    posts: Input = (),
    tracks: Paths = (),
    library: bool | None = None,
    reading: Reading | None = None,
    tally: Tally | None = None,
) -> Explanation:
    """Titled tables that show how one photo is placed: the one with this `id`, or the first."""
    refuse_file_names(photos)
    with Placer(index, method, reading=reading, tally=tally) as placer:
        return placer.explain(
            photos, id=id, posts=posts, tracks=tracks, library=library, tally=tally
        )
