"""Builds the tables of an index, a bounded share of the photos or terms at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from tempfile import TemporaryFile

import numpy as np
import polars as pl
from xxhash import xxh3_64

from placer.contract import FORMAT, QUADTREE, Manifest, Tables, grid_partition
from placer.core.geo.grid import Grid
from placer.core.geo.spots import BACKGROUND
from placer.core.parallel import ordered_map
from placer.core.store import Array, keys
from placer.core.tally import Tally
from placer.indexing.footprints import footprints
from placer.indexing.intake import Spills, spill_terms, take_in
from placer.indexing.ordering import DROPPED, order_photos
from placer.indexing.places import Partition, commonest_position, cut_grid, cut_quadtree
from placer.indexing.postings import Postings
from placer.indexing.settings import IndexSettings
from placer.indexing.spill import Spill, run_starts
from placer.indexing.statistics import term_statistics

_SPILLED_BYTES_AT_ONCE = 16 << 20
_TERMS_AT_ONCE = 2_000_000
_BACKGROUND_PHOTOS = 1_000_000
# In a larger corpus, the phrases of a single photo would be most of the terms, and tell little.
_LONE_PHRASES_UP_TO_PHOTOS = 1_000_000


@contextmanager
def build_tables(
    batches: Iterable[pl.DataFrame],
    settings: IndexSettings,
    tally: Tally,
    erased_owners: Collection[str] = (),
) -> Iterator[Tables]:
    """The spill files have no name, so even a killed build leaves none behind."""
    with ExitStack() as files:
        yield _Tables(
            batches,
            settings,
            tally,
            erased_owners,
            lambda: Spill(files.enter_context(TemporaryFile())),
        )


class _Tables:
    def __init__(
        self,
        batches: Iterable[pl.DataFrame],
        settings: IndexSettings,
        tally: Tally,
        erased_owners: Collection[str],
        new_spill: Callable[[], Spill],
    ) -> None:
        self._settings, self._tally, self._new_spill = settings, tally, new_spill
        spills = Spills(new_spill(), new_spill(), new_spill())
        self._terms, self._source, self._ids = spills.terms, spills.source, new_spill()
        self._places, kept, self._owners = take_in(batches, settings, spills, tally)
        self._erased_owners = sorted(erased_owners)  # Reading the batches may have added to them.
        tally.on_progress("Cutting the earth into regions")
        quadtree = cut_quadtree(self._places, settings)
        order, self._photo_of_row = order_photos(spills.ids, kept, quadtree, new_spill(), self._ids)
        self._places = self._places.take(order)
        self._partitions = {QUADTREE: Partition(quadtree.regions, quadtree.of_photo[order])}
        for size_km in sorted(set(settings.grids)):
            self._partitions[grid_partition(size_km)] = cut_grid(self._places, Grid(size_km))
        self._commonest = commonest_position(self._places)
        self._add_background()
        self._modelled_terms = self._terms_checksum = 0

    @property
    def regions(self) -> Mapping[str, pl.DataFrame]:
        return {name: partition.regions for name, partition in self._partitions.items()}

    def manifest(self) -> Manifest:
        places = self._places
        digest = xxh3_64(seed=self._terms_checksum % 2**64)
        for values in (places.lat, places.lon, places.owner, places.length):
            digest.update(np.ascontiguousarray(values).data)
        return Manifest(
            FORMAT,
            asdict(self._settings) | {"grids": sorted(set(self._settings.grids))},
            {name: regions.height for name, regions in self.regions.items()},
            len(places.lat),
            len(self._owners),
            self._modelled_terms,
            int(places.length.sum()),
            *self._commonest,
            digest.hexdigest(),
            self._erased_owners,
        )

    def owners(self) -> pl.Series:
        return self._owners

    def positions(self) -> Iterator[pl.DataFrame]:
        places, first = self._places, 0
        names = self._owners.extend_constant(None, 1)
        for bucket in self._ids.buckets():
            ids = self._ids.read([bucket])
            rows = slice(first, first + ids.height)
            yield ids.with_row_index("photo", first).with_columns(
                user=names.gather(places.owner[rows]),
                lat=places.lat[rows],
                lon=places.lon[rows],
                region=self._partitions[QUADTREE].of_photo[rows],
                length=places.length[rows],
            )
            first = rows.stop

    def photos(self) -> Iterator[pl.DataFrame]:
        firsts = np.array(self._ids.buckets())
        texts = self._texts(np.arange(len(self._places.lat), dtype=np.uint32), firsts)
        for bucket, positions in enumerate(self.positions()):
            yield _with_texts(positions, "photo", texts.read([bucket]))

    def region_texts(self, partition: str) -> Iterator[pl.DataFrame]:
        regions = self._partitions[partition].regions
        firsts = run_starts(regions["length"].to_numpy() + 1, _TERMS_AT_ONCE)
        texts = self._texts(self._partitions[partition].of_photo, firsts)
        for bucket, numbers in enumerate(np.split(regions["region"].to_numpy(), firsts[1:])):
            yield _with_texts(pl.DataFrame({"region": numbers}), "region", texts.read([bucket]))

    def source(self) -> Iterator[pl.DataFrame]:
        return (self._source.read([bucket]) for bucket in self._source.buckets())

    def terms(self) -> Iterator[pl.DataFrame]:
        self._modelled_terms = self._terms_checksum = 0
        groups = self._terms.groups(_SPILLED_BYTES_AT_ONCE)
        for done, terms in enumerate(ordered_map(self._term_table, groups)):
            self._tally.on_progress(f"Working out term statistics: {done / len(groups):.0%}")
            counts = terms["count"].to_numpy()
            self._modelled_terms += int(np.count_nonzero(counts))
            self._terms_checksum += int((terms["key"].to_numpy() * counts).sum())
            yield terms

    def _term_table(self, buckets: list[int]) -> pl.DataFrame:
        vocabulary, holders, is_modelled = self._holders(buckets)
        modelled, places = holders.where(is_modelled), self._places.take(holders.values)
        columns = {
            "footprint": footprints(holders.offsets(), places, vocabulary["term"]),
            "photos": modelled.lists(modelled.values),
        }
        for name, partition in self._partitions.items():
            of_photo = partition.of_photo[modelled.values]
            regions, counts = Postings.sort(modelled.terms, of_photo, vocabulary.height).counted()
            columns[f"{name}_regions"] = regions.lists(regions.values)
            columns[f"{name}_counts"] = regions.lists(counts)
        statistics = term_statistics(modelled.offsets(), places.take(np.flatnonzero(is_modelled)))
        return vocabulary.hstack(statistics).with_columns(**columns)

    def _holders(self, buckets: list[int]) -> tuple[pl.DataFrame, Postings, Array]:
        """The terms in key order, their photos by number, and which of those model the term."""
        pieces = self._terms.read(buckets)
        distinct, firsts, term_of_piece = np.unique(
            pieces["key"].to_numpy(), return_index=True, return_inverse=True
        )
        marked = pieces["holders"].explode(empty_as_null=False).to_numpy()
        photo = self._photo_of_row[marked >> 1]
        kept = photo != DROPPED
        term = np.repeat(term_of_piece, pieces["holders"].list.len().to_numpy())[kept]
        marked = (photo << 1 | marked & 1)[kept]
        least = 1 if len(self._places.lat) <= _LONE_PHRASES_UP_TO_PHOTOS else 2
        alive = np.bincount(term, minlength=len(distinct)) >= least
        alive[term[marked & 1 == 0]] = True
        numbers, kept = np.cumsum(alive, dtype=np.uint32) - 1, alive[term]
        holders = Postings.sort(numbers[term[kept]], marked[kept], int(alive.sum()))
        photos = Postings(holders.terms, holders.values >> 1, holders.term_count)
        return pieces.select("key", "term")[firsts[alive]], photos, holders.values & 1 == 0

    def _texts(self, document_of_photo: Array, firsts: Array) -> Spill:
        """The modelled terms of each document, in pieces. Bucket n starts at `firsts[n]`."""
        texts = self._new_spill()
        for bucket in range(len(firsts)):
            texts.add(bucket, pl.DataFrame(schema={"document": pl.UInt32, "terms": pl.String}))
        for buckets in self._terms.groups(_SPILLED_BYTES_AT_ONCE):
            vocabulary, holders, is_modelled = self._holders(buckets)
            modelled = holders.where(is_modelled)
            found = pl.DataFrame(
                {
                    "document": document_of_photo[modelled.values],
                    "terms": vocabulary["term"].gather(modelled.terms),
                }
            )
            joined = _joined(found).sort("document")
            texts.scatter(firsts.searchsorted(joined["document"].to_numpy(), "right") - 1, joined)
        return texts

    def _add_background(self) -> None:
        """Its sample goes by the photos' numbers, so the order of the input plays no part."""
        photo, step = self._photo_of_row, -(-len(self._places.lat) // _BACKGROUND_PHOTOS)
        sample = np.flatnonzero((photo != DROPPED) & (photo % step == 0)).astype(np.uint32)
        term = pl.Series("term", [BACKGROUND])
        holders = pl.Series("holders", sample << 1 | 1).implode()
        spill_terms(self._terms, pl.DataFrame([keys(term), term, holders]))


def _joined(texts: pl.DataFrame) -> pl.DataFrame:
    return texts.group_by("document").agg(pl.col("terms").str.join(" "))


def _with_texts(documents: pl.DataFrame, number: str, pieces: pl.DataFrame) -> pl.DataFrame:
    texts = _joined(pieces).rename({"document": number})
    joined = documents.join(texts, on=number, how="left", maintain_order="left")
    return joined.with_columns(pl.col("terms").fill_null(""))
