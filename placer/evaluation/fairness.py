"""Which test photos can be scored fairly."""

from collections.abc import Iterable

import polars as pl

from placer.core.engine import Engine
from placer.errors import PlacerError
from placer.evaluation.comparison import Scoring
from placer.indexing.selection import batch_keys


def fair_photos(
    photos: pl.DataFrame, engines: Iterable[Engine], scoring: Scoring
) -> tuple[pl.DataFrame, list[str]]:
    """The photos to test, and notes on those that were left out."""
    notes = []

    def kept(photos: pl.DataFrame, keep: pl.Series, reason: str) -> pl.DataFrame:
        if dropped := int((~keep).sum()):
            notes.append(f"Left out {dropped:,} test photos: {reason}")
        return photos.filter(keep)

    photos = kept(photos, photos["lat"].is_not_null(), "no true position")
    if photos.is_empty():
        raise PlacerError(
            "no test photo has a position: give pictures with GPS, or lat and lon columns"
        )
    if scoring.test_batch_filter:
        photos = kept(photos, batch_keys(photos).is_first_distinct(), "batch filter")
    users = photos["user"].drop_nulls().unique()
    found = [engine.known_owners(users) for engine in engines]
    shared = pl.concat([users.clear(), *found]).unique()
    is_shared = photos["user"].is_in(shared.implode()).fill_null(False)
    overlap = f"{len(shared):,} of the test's {len(users):,} owners are in the index"
    if found and photos["user"].has_nulls():
        notes.append(
            f"{photos['user'].null_count():,} test photos name no owner, so theirs may be in the "
            "index, which would flatter the results"
        )
    if scoring.keep_known_owners:
        notes += [f"{overlap}, and were kept: that flatters the results"] * bool(len(shared))
    elif is_shared.all():
        raise PlacerError(
            "every test owner is in the index too: part the photos with `placer split`, "
            "or evaluate with --keep-known-owners"
        )
    else:
        photos = kept(photos, ~is_shared, f"{overlap} (--keep-known-owners tests them)")
    return photos, notes
