"""The benchmark, and the scripts that make its input."""

import subprocess
import sys

import polars as pl
import pytest

import placer
from placer.core.geo.distance import haversine_km
from placer.gazetteer import open_gazetteer
from tools import make_corpus, make_library


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_benchmark_prints_one_table_though_a_part_fails(tmp_path):
    (tmp_path / "library-20").touch()  # No library can be made there.
    options = ["--part", "library", "--part", "apply", "--photos", "1280", "--rounds", "1"]
    command = [sys.executable, "-m", "tools.benchmarks", tmp_path, *options]
    ended = subprocess.run(command, capture_output=True, encoding="utf-8")
    header, _, row = (line.split("|")[1:-1] for line in ended.stdout.splitlines())
    assert (len(row), row[:2]) == (len(header), [" apply ", " 1,280 "])
    assert "× the time" in row[-1]
    assert (ended.returncode, ended.stderr.splitlines()[-1]) == (1, "Failed: library")
