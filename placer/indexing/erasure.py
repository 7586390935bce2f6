"""Leaves erased owners out of a build. An index remembers them by key, and not by name."""

from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

import polars as pl

from placer.contract import Engine
from placer.core.store import keys
from placer.core.tally import Tally
from placer.errors import UsageError


def erasure_keys(names: Sequence[str]) -> list[str]:
    """A key for each name, whatever its letter case."""
    if not all(name.strip() for name in names):
        raise UsageError("an owner's name is empty: give it as the photos' `user` spells it")
    return _keys(pl.Series(names, dtype=pl.String)).to_list()


def is_held(name: str, engine: Engine) -> bool:
    """Whether a generation has photos by this owner, in any spelling that shares the key."""
    cased = name, name.strip(), name.strip().lower()
    spellings = {normalize(form, each) for each in cased for form in ("NFC", "NFD")}
    return not engine.known_owners(pl.Series(sorted({name, *spellings}))).is_empty()


def without_owners(
    batches: Iterable[pl.DataFrame], erased: Sequence[str], found: set[str], tally: Tally
) -> Iterator[pl.DataFrame]:
    """The photos whose owner's key is not `erased`. The keys that occur are added to `found`."""
    for photos in batches:
        if not erased:
            yield photos
            continue
        users = photos["user"].drop_nulls().unique()
        gone = users.filter(_keys(users).is_in(erased))
        found.update(_keys(gone))
        kept = photos.filter(~pl.col("user").is_in(gone.implode()).fill_null(False))
        tally.skip("photo of an erased owner", count=photos.height - kept.height)
        yield kept


def _keys(names: pl.Series) -> pl.Series:
    return keys(names.str.strip_chars().str.to_lowercase().str.normalize("NFC")).cast(pl.String)
