"""Which test photos can be scored fairly."""

from collections.abc import Iterable, Sequence

import polars as pl

from placer.contract import Engine
from placer.errors import PlacerError
from placer.evaluation.comparison import Scoring
from placer.indexing.selection import batch_keys

_CURE = (
    "evaluate without this index, index only other people's photos, or part them with "
    "`placer split`"
)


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
    engines = list(engines)
    is_indexed = _is_indexed(photos, engines)
    if is_indexed.all():
        raise PlacerError(f"every test photo is in the index too, so none can be scored: {_CURE}")
    photos = kept(photos, ~is_indexed, f"they are in the index. To measure fairly, {_CURE}")
    users = photos["user"].drop_nulls().unique()
    shared = _indexed_owners(users, engines)
    is_shared = photos["user"].is_in(shared.implode()).fill_null(False)
    overlap = f"{len(shared):,} of the test's {len(users):,} owners are in the index"
    if engines and photos["user"].has_nulls():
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


def _is_indexed(photos: pl.DataFrame, engines: Sequence[Engine]) -> pl.Series:
    """Whether an index holds each photo: one at its exact position, with its id or file name.

    For a photo with no owner the position is enough, since a copy may have any name. Photos of
    different owners do share positions, such as a map's pin for a town.
    """
    position = pl.struct("lat", "lon")
    named = pl.struct("lat", "lon", pl.col("id").str.extract(r"[^/\\]*$", 0))
    positions = photos.select("lat", "lon").unique()
    found = (engine.photos_at(positions) for engine in engines)
    held = pl.concat([photos.select("id", "lat", "lon").clear(), *found])

    def is_held(key: pl.Expr) -> pl.Expr:
        return key.is_in(held.select(key).to_series().implode())

    return photos.select(is_held(named) | (is_held(position) & pl.col("user").is_null()))[:, 0]


def _indexed_owners(users: pl.Series, engines: Sequence[Engine]) -> pl.Series:
    """Those of `users` who own a training photo, in any letter case.

    An index of version 0.1.0 knows a name only as it was written, so the usual cases are tried.
    """
    cases = users, users.str.to_lowercase(), users.str.to_uppercase(), users.str.to_titlecase()
    found = (engine.known_owners(pl.concat(cases).unique()) for engine in engines)
    known = pl.concat([users.clear(), *found]).str.to_lowercase()
    return users.filter(users.str.to_lowercase().is_in(known.implode()))
