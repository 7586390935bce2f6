"""One suite for both engines."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placer.contract import BAGS, QUADTREE, REGIONS, TERMS
from tests.corpora import built, corpora, counts, log_likelihood, members, tag_sets

ROWS = [
    {"id": "10", "user": "ann", "lat": 38.71, "lon": -9.13, "tags": ["Tram", "Lisbon", "tram"]},
    {"id": "9", "user": "bob", "lat": 38.72, "lon": -9.14, "tags": ["tram", "lisbon"]},
    {"id": "8", "user": "bob", "lat": -37.81, "lon": 144.96, "tags": ["tram"], "title": "Yarra"},
    {"id": "7", "user": None, "lat": -37.82, "lon": 144.97, "tags": []},
]


@pytest.fixture(scope="module")
def engine(new_location):
    with built(ROWS, new_location(), split=2, grids=(1, 100)) as opened:
        yield opened


def bags_of(queries, collection, smoothing):
    rows = [
        (number, term, 1.0, collection.total() / (smoothing * collection[term]))
        for number, terms in enumerate(queries)
        for term in terms
    ]
    return pl.DataFrame(rows, BAGS, orient="row")


@settings(max_examples=6)
@given(
    corpora(),
    st.lists(tag_sets.filter(bool), min_size=6, max_size=12),
    st.sampled_from([0.5, 20.0, 10_000.0]),
)
def test_both_rankings_match_the_dense_formula(new_location, rows, queries, smoothing):
    collection = counts(rows)
    bags = bags_of(queries, collection, smoothing)
    with built(rows, new_location(), split=4) as engine:
        regions = [members(rows, region) for region in engine.regions(QUADTREE).to_dicts()]
        prior = np.log(np.arange(len(regions)) % 3 + 1.0) - 5
        ranked = engine.rank_regions(bags, QUADTREE, smoothing, prior, len(regions))
        winners = ranked.unique("query", keep="first").select("query", "region")
        chosen = engine.rank_photos(bags.join(winners, on="query"), smoothing)
    for number, terms in enumerate(queries):
        constant = sum(math.log(smoothing * collection[t] / collection.total()) for t in terms)
        dense = {
            region: log_likelihood(terms, counts(photos), collection, smoothing) + prior[region]
            for region, photos in enumerate(regions)
            if counts(photos).keys() & terms
        }
        found = ranked.filter(query=number)
        scores = dict(zip(found["region"], found["score"] + constant, strict=True))
        assert scores == pytest.approx(dense, abs=1e-3)
        assert dense[found["region"][0]] == pytest.approx(max(dense.values()), abs=1e-4)
        photos = {
            row["id"]: log_likelihood(terms, counts([row]), collection, smoothing)
            for row in regions[found["region"][0]]
            if set(row["tags"]) & set(terms)
        }
        photo = chosen.row(by_predicate=pl.col("query") == number, named=True)
        assert photos[photo["id"]] == pytest.approx(max(photos.values()), abs=1e-5)
        assert photo["id"] == min(each for each in photos if photos[each] == photos[photo["id"]])
        assert photo["score"] + constant == pytest.approx(photos[photo["id"]], abs=1e-3)


def test_the_manifest_counts_the_modelled_text(engine):
    manifest = engine.manifest
    assert (manifest.photos, manifest.owners, manifest.terms, manifest.length) == (4, 2, 2, 5)
    assert manifest.partitions == {QUADTREE: 2, "grid1": 4, "grid100": 2}
    assert manifest.settings["split"] == 2


def test_terms_have_their_statistics(engine):
    asked = pl.Series(["tram", "nowhere", "lisbon", 'a" OR *'])
    found = engine.terms(asked).sort("term")
    assert found.schema == TERMS.to_frame().drop("footprint").schema
    assert found.select("term", "count", "owners", "geo_spread").rows() == [
        ("lisbon", 2, 2, 0.5),
        ("tram", 3, 2, 1.0),
    ]
    assert found["deviation_degrees"][0] == pytest.approx(0.01)


def test_footprints_come_in_the_order_asked(engine):
    sizes, spots = engine.footprints(pl.Series(["yarra", "nowhere", "lisbon"]))
    assert sizes.tolist() == [1, 0, 2]
    assert spots["lat"].tolist() == pytest.approx([-37.81, 38.71, 38.72])
    assert engine.footprints(pl.Series(["nowhere"]))[0].tolist() == [0]


def test_regions_count_untagged_photos(engine):
    regions = engine.regions(QUADTREE)
    assert regions.schema == REGIONS
    assert regions.drop("cell").rows() == [(0, -90, 0, 0, 180, 2, 1), (1, 0, -180, 90, 0, 2, 4)]


def test_counts_are_by_partition(engine):
    terms = pl.Series(["tram", "nowhere"])
    assert sorted(engine.counts(terms, QUADTREE).rows()) == [("tram", 0, 1), ("tram", 1, 2)]
    assert engine.counts(terms, "grid1")["count"].to_list() == [1, 1, 1]


def test_photo_counts_list_the_holders_in_a_region(engine):
    pairs = pl.DataFrame({"term": ["tram", "lisbon"], "region": pl.Series([1, 0], dtype=pl.UInt32)})
    found = engine.photo_counts(pairs).select("term", "region", "photo", "id", "lat", "length")
    assert sorted(found.rows()) == [("tram", 1, 2, "10", 38.71, 2), ("tram", 1, 3, "9", 38.72, 2)]


def test_owners_are_known(engine):
    assert sorted(engine.known_owners(pl.Series(["bob", "eve", "ann"]))) == ["ann", "bob"]


def test_photos_are_found_by_their_exact_position(engine):
    pairs = pl.DataFrame({"term": ["lisbon", "tram"], "region": pl.Series([1, 1], dtype=pl.UInt32)})
    photo = engine.photo_counts(pairs).filter(id="10").select("id", "lat", "lon").head(1)
    beside = photo.with_columns(pl.col("lon") + 1e-7)
    assert engine.photos_at(photo.drop("id")).equals(photo)
    assert engine.photos_at(beside.drop("id")).is_empty()
    assert engine.photos_at(photo.drop("id").clear()).is_empty()


def test_empty_batches_give_empty_answers(engine):
    nothing, bags = pl.Series([], dtype=pl.String), BAGS.to_frame()
    in_regions = bags.with_columns(region=pl.lit(0, pl.UInt32))
    answers = [
        engine.terms(nothing),
        engine.known_owners(nothing),
        engine.counts(nothing, QUADTREE),
        engine.photo_counts(in_regions.select("term", "region")),
        engine.rank_regions(bags, QUADTREE, 10.0, np.zeros(2), 1),
        engine.rank_photos(in_regions, 10.0),
    ]
    assert [len(answer) for answer in answers] == [0] * 6
