from collections import Counter
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placer import IndexSettings, Tally
from placer.contract import QUADTREE
from placer.core.geo.grid import Grid
from placer.core.geo.spots import BACKGROUND
from placer.indexing import build, footprints, ordering
from placer.indexing.build import build_tables
from tests.corpora import corpora, counts, members, photo_table


def tables_of(rows, tally=None, batch=1000, **options):
    batches = photo_table(rows).iter_slices(batch)
    return build_tables(batches, IndexSettings(**options), tally or Tally())


def at(*positions, tags=("x",)):
    return [
        {"id": str(n), "lat": float(lat), "lon": float(lon), "tags": list(tags)}
        for n, (lat, lon) in enumerate(positions)
    ]


def statistics(rows, **options):
    with tables_of(rows, **options) as tables:
        terms = pl.concat(tables.terms()).filter(pl.col("count") > 0)
    return {term["term"]: term for term in terms.to_dicts()}


@pytest.mark.slow
@settings(max_examples=15)
@given(corpora(), st.integers(1, 9))
def test_regions_and_texts_describe_the_photos_inside_them(rows, split):
    with tables_of(rows, batch=7, split=split) as tables:
        for partition in (QUADTREE, "grid10"):
            regions = tables.regions[partition].to_dicts()
            texts = pl.concat(tables.region_texts(partition))["terms"]
            assert sum(region["photos"] for region in regions) == len(rows)
            for region, text in zip(regions, texts, strict=True):
                inside = members(rows, region)
                assert (region["photos"], region["length"]) == (len(inside), counts(inside).total())
                assert Counter(text.split()) == counts(inside)
        photos = pl.concat(tables.photos())
    assert photos.equals(photos.sort("region", "id"))
    assert {photo["id"]: sorted(photo["terms"].split()) for photo in photos.to_dicts()} == {
        row["id"]: sorted(row["tags"]) for row in rows
    }


@pytest.mark.slow
@settings(max_examples=5)
@given(corpora())
def test_the_tables_do_not_depend_on_how_the_work_is_cut(rows):
    def everything(batch):
        with tables_of(rows, batch=batch, split=3) as tables:
            parts = tables.terms(), tables.photos(), tables.region_texts(QUADTREE)
            terms, *documents = (pl.concat(part) for part in parts)
            texts = [
                each.with_columns(pl.col("terms").str.split(" ").list.sort()) for each in documents
            ]
            return terms.rows(), [each.rows() for each in texts], tables.manifest()

    whole = everything(1000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "_SPILLED_BYTES_AT_ONCE", 1)
        patch.setattr(build, "_TERMS_AT_ONCE", 5)
        patch.setattr(footprints, "_HOLDERS_AT_ONCE", 2)
        patch.setattr(ordering, "_PHOTOS_AT_ONCE", 4)
        assert everything(3) == whole


def test_a_cell_splits_only_above_the_limit_and_never_below_the_least_height():
    def heights(rows):
        with tables_of(rows, split=3) as tables:
            return (
                tables.regions[QUADTREE]
                .select(pl.col("north") - pl.col("south"))
                .to_series()
                .to_list()
            )

    assert heights(at(*[(5, 5)] * 3)) == [180]
    assert heights(at(*[(5, 5)] * 4)) == [180 / 2**14]


@pytest.mark.parametrize(
    ("positions", "spread"),
    [
        ([(5.5, 5.5), (5.6, 5.6), (5.5, 6.5)], 1 / 2),
        ([(5.5, 5.5), (6.5, 6.5)], 2),
        ([(5.5, 179.5), (5.5, -179.5), (5.5, 180)], 1 / 2),
        ([(5.5, 179.5), (6.5, -179.5)], 2),
        ([(90, 5.5), (-90, 5.5)], 2),
    ],
    ids=["adjoining", "diagonal", "across 180", "diagonal across 180", "poles"],
)
def test_geo_spread(positions, spread):
    assert statistics(at(*positions))["x"]["geo_spread"] == spread


def test_longitude_deviates_about_its_circular_mean():
    assert statistics(at((1, 179), (5, -179)))["x"]["deviation_degrees"] == pytest.approx(2 + 1)


def test_titles_are_modelled_for_videos_or_on_request():
    photo, video = at((1, 1), (2, 2))
    rows = [photo | {"title": "Still life"}, video | {"title": "Film", "is_video": True}]
    assert statistics(rows).keys() == {"x", "film"}
    assert statistics(rows, title_terms=True).keys() == {"x", "film", "still", "life"}


def test_every_skipped_photo_is_counted_with_its_reason():
    rows = at((1, 1), (2, 2), (3, 3), (4, 4))
    rows[1]["accuracy"], rows[2]["accuracy"], rows[3]["lat"] = 10, 11, None
    tally = Tally()
    with tables_of([*rows, rows[0] | {"tags": ["again"]}], tally, batch=2) as tables:
        assert "again" not in pl.concat(tables.terms())["term"]
        assert tables.manifest().photos == 2
    assert tally.skipped == {
        "accuracy below 11": 1,
        "no position to learn from": 1,
        "the same photo again": 1,
    }


def test_the_batch_filter_counts_one_upload_once():
    first = {"user": "ann", "taken": datetime(2020, 1, 1, 9, 5), "tags": ["a", "B"]}
    changes = [
        {},
        {"taken": datetime(2020, 1, 1, 9, 55), "tags": ["b", "a"]},
        {"taken": datetime(2020, 1, 1, 10, 5)},
        {"user": "bob"},
        {"lat": 2.0},
        {"tags": ["a"]},
    ]
    rows = [row | first | change for row, change in zip(at(*[(1, 1)] * 6), changes, strict=True)]
    assert statistics(rows)["a"]["count"] == 6
    assert statistics(rows, batch_filter=True)["a"]["count"] == 5


def test_a_position_on_a_grid_line_belongs_to_the_cell_above():
    degrees = np.arange(-8999, 8999) / 100
    assert Grid(1).bounds(Grid(1).cells(degrees, degrees))["south"].to_list() == degrees.tolist()


def test_a_large_corpus_drops_the_phrases_of_a_single_photo_but_no_tag(monkeypatch):
    monkeypatch.setattr(build, "_LONE_PHRASES_UP_TO_PHOTOS", 1)
    one, other = at((1, 1), (2, 2))
    with tables_of([one | {"title": "red fox"}, other | {"title": "red", "tags": ["y"]}]) as tables:
        assert set(pl.concat(tables.terms())["term"]) == {"x", "y", "red", BACKGROUND}
