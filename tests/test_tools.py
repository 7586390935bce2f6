"""The scripts that make the benchmark's input."""

import polars as pl
import pytest

import placer
from placer.core.geo.distance import haversine_km
from placer.gazetteer import open_gazetteer
from tools import make_corpus, make_library


def test_the_corpus_depends_on_its_seed_alone(tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        make_corpus.main(tmp_path / f"{name}.tsv", photos=2000, seed=seed)
    a, b, c = ((tmp_path / f"{name}.tsv").read_bytes() for name in "abc")
    assert a == b != c
    manifest = placer.index(tmp_path / "a.tsv", tmp_path / "index")
    assert manifest.photos == 2000
    assert manifest.length / 2000 == pytest.approx(21.5 / 3.2, rel=0.1)


def test_generated_photos_bear_the_names_of_towns_near_them():
    photos = next(make_corpus.Corpus(2000, 0).batches(2000))
    tags = photos.with_row_index().with_columns(name=pl.col("tags").str.split(","))
    named = tags.explode("name", empty_as_null=False).join(open_gazetteer().towns(), on="name")
    away = haversine_km(*named.select("lat", "lon", "lat_right", "lon_right"))
    assert named.with_columns(km=away).group_by("index").agg(pl.min("km"))["km"].median() < 30


def test_the_generated_library_is_read_whole(tmp_path):
    make_library.main(tmp_path, photos=30)
    tally = placer.Tally()
    results = placer.place(tmp_path / "Pictures", posts=tmp_path / "twitter.zip", tally=tally)
    assert tally.read == {"photos": 30, "posts": 60}
    assert (results["status"] == "known").sum() == 3
