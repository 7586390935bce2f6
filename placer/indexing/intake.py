"""The one pass over the input: numbers stay in memory, and all text is spilled to disk."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from placer.core import store
from placer.core.parallel import ordered_map
from placer.core.store import Array
from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.indexing import selection
from placer.indexing.footprints import footprint_terms
from placer.indexing.places import PLACE, Places
from placer.indexing.postings import Postings
from placer.indexing.settings import IndexSettings
from placer.indexing.source import packed, source_of
from placer.indexing.spill import Spill
from placer.text import bags

_BUCKET_BITS = 7


class Intake(NamedTuple):
    """Photos are known here by their `row`: their place among the usable input."""

    places: Places  # Of the kept rows.
    kept: Array  # For each row, whether it is the first of its kind.
    owners: pl.Series


class Spills(NamedTuple):
    terms: Spill  # Key, term, holders, by key.
    ids: Spill  # Id, by the batch's first row.
    source: Spill  # Part, likewise.


def take_in(
    batches: Iterable[pl.DataFrame], settings: IndexSettings, spills: Spills, tally: Tally
) -> Intake:
    """Read the photos, and fill the `spills`.

    A holder is twice a row, plus 1 where the term is not part of the modelled text.
    """
    owners = pl.Categories.random()
    work = partial(_take_batch, settings, spills, pl.Categorical(owners))
    parts = list(ordered_map(work, _with_first_rows(batches, settings, tally)))
    if not parts:
        raise PlacerError(
            "no usable photo: training needs photos with a position (columns lat and lon), "
            f"of accuracy {settings.min_accuracy} or more if one is stated. "
            "To empty an index, use `placer delete`"
        )

    def drain(name: str) -> pl.Series:
        return pl.concat([part.drop_in_place(name) for part in parts])

    kept = _firsts(drain("key"))
    reason = "batch filter" if settings.batch_filter else "the same photo again"
    tally.skip(reason, count=int((~kept).sum()))
    names = owners.to_series().alias("user")
    ranks = names.rank("ordinal") - 1
    records = np.empty(int(kept.sum()), PLACE)
    records["owner"] = ranks.gather(drain("owner").to_physical()).fill_null(len(names)).filter(kept)
    for name in "lat", "lon", "length":
        records[name] = drain(name).filter(kept)
    return Intake(Places(records, len(names) + 1), kept, names.sort())


def spill_terms(spill: Spill, by_key: pl.DataFrame) -> None:
    spill.scatter(by_key["key"].to_numpy() >> np.uint64(64 - _BUCKET_BITS), by_key)


def _with_first_rows(
    batches: Iterable[pl.DataFrame], settings: IndexSettings, tally: Tally
) -> Iterator[tuple[int, pl.DataFrame]]:
    first_row = 0
    for batch in batches:
        photos = selection.usable(batch, settings, tally)
        if photos.height:
            yield first_row, photos
            first_row += photos.height


def _take_batch(
    settings: IndexSettings,
    spills: Spills,
    owner_type: pl.Categorical,
    batch: tuple[int, pl.DataFrame],
) -> pl.DataFrame:
    first_row, photos = batch[0], source_of(batch[1], settings)
    spills.ids.add(first_row, photos.select("id"))
    spills.source.add(first_row, packed(photos))
    vocabulary, holders = _invert(photos, settings)
    by_term = vocabulary.with_columns(holders=holders.lists(holders.values + 2 * first_row))
    spill_terms(spills.terms, by_term)
    modelled_rows = holders.values[holders.values & 1 == 0] >> 1
    keys = selection.batch_keys if settings.batch_filter else selection.identity_keys
    return photos.select(
        "lat",
        "lon",
        owner=pl.col("user").cast(owner_type),
        length=np.bincount(modelled_rows, minlength=photos.height).astype(np.uint32),
        key=keys(photos),
    )


def _invert(photos: pl.DataFrame, settings: IndexSettings) -> tuple[pl.DataFrame, Postings]:
    """The batch's terms in the order of their keys, and each one's distinct holders."""
    modelled = pl.concat(bags.modelled_terms(photos, pl.col("is_video") | settings.title_terms))
    found = pl.concat([modelled, footprint_terms(photos)])
    distinct, numbers = bags.numbered(found["term"])
    vocabulary = pl.DataFrame([store.keys(distinct), distinct])
    order, ranks = np.argsort(vocabulary["key"].to_numpy()), np.empty(len(distinct), np.uint32)
    ranks[order] = np.arange(len(order))
    marked = found["row"].to_numpy() << 1
    marked[modelled.height :] |= 1
    holders = Postings.sort(ranks[numbers], marked, len(distinct))
    firsts = Postings(holders.terms, holders.values >> 1, len(distinct)).firsts()
    return vocabulary[order], holders.where(firsts)


def _firsts(keys: pl.Series) -> Array:
    # Only the few repeated keys are hashed: a table of all would take more memory than the rest.
    ordered = keys.sort()
    repeated = keys.is_in(ordered.filter(ordered == ordered.shift()).implode())
    kept = ~repeated.to_numpy()
    kept[~kept] = keys.filter(repeated).is_first_distinct().to_numpy()
    return kept
