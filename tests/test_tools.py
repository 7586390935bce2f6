"""The scripts that fit the shipped weights and make the benchmark's input."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import placer
from placer.core.arrays import sigmoid
from placer.core.geo.distance import haversine_km
from placer.gazetteer import open_gazetteer
from placer.methods.best.caution import claims
from placer.methods.best.ranker import ERRORS_KM, Layer, Network
from placer.readers.photos import read_photos
from tests.conftest import ROOT
from tools import make_corpus, make_library
from tools.fit_ranker.calibration import Check, fit_caution
from tools.fit_ranker.command import fit_ranker
from tools.fit_ranker.situations import Maker, dealt, fold_of
from tools.fit_ranker.training import Examples, Recipe, cross_entropy, train


def test_a_network_learns_what_only_its_rivals_can_tell():
    random = np.random.default_rng(0)
    sizes = random.normal(size=(2000, 1)) * 2 + random.normal(size=(2000, 4))
    is_largest, valid = sizes == sizes.max(axis=1, keepdims=True), np.ones(sizes.shape, bool)
    examples = Examples.of({"size": sizes}, is_largest[..., None], np.ones(2000), valid)
    recipe = Recipe((16, 16), 1, steps=1500, batch=64, rate=0.02, decay=0, has_rivals=True)
    network = train([examples], recipe, cross_entropy, random)
    logits = network.logits({"size": sizes}, sizes.shape, valid)[..., 0]
    assert ((logits > 0) == is_largest).mean() > 0.9


def test_a_network_holds_its_inputs_to_the_range_that_it_saw():
    network = Network({"x": (0, 4, 2)}, [[Layer(np.ones((1, 1), "f4"), np.ones(1, "f4"))]])
    assert network.logits({"x": np.array([-9, 2, 9])}, (3,)).ravel().tolist() == [1, 2, 3]


def test_a_member_learns_nothing_from_the_groups_that_are_hidden_from_it():
    groups = np.repeat([0, 1], 50)
    examples = Examples.of({"x": np.ones(100)}, groups[:, None], np.ones(100))
    recipe, random = Recipe((4,), 1, steps=300, batch=16, rate=0.05), np.random.default_rng(0)
    network = train([replace(examples, groups=groups)], recipe, cross_entropy, random, [[0], [1]])
    alone = (replace(network, members=[member]) for member in network.members)
    chances = [sigmoid(each.logits({"x": np.ones(1)}, (1,))).item() for each in alone]
    assert chances == pytest.approx([1, 0], abs=0.05)


def test_caution_finds_how_much_too_bold_the_ranker_is_and_what_it_overlooks():
    random, count = np.random.default_rng(0), 2500

    def inputs(claimed, sightings):
        return claims(np.tile(claimed[:, None], len(ERRORS_KM))) | {"worded": sightings}

    def check():
        claimed, sightings = random.normal(0, 2, count), random.normal(3, 1, count)
        chances = sigmoid(claimed / 2 + sightings / 2 - 2)[:, None]
        labels = random.random((count, len(ERRORS_KM))) < chances
        return Check(pl.DataFrame(inputs(claimed, sightings)), labels)

    claimed, sightings = np.array([0.0, 4, 0]), np.array([4.0, 4, 2])
    added = fit_caution([check() for _ in range(4)]).logits(inputs(claimed, sightings), (3,))
    assert claimed + added.mean(axis=1) == pytest.approx([0, 2, -1], abs=0.1)


def test_few_owners_are_dealt_evenly():
    photos = pl.DataFrame({"user": [str(owner) for owner in range(22) for _ in range(owner + 1)]})
    folds = photos.with_columns(fold=dealt(photos, 5)).unique()
    assert folds.height == 22
    assert sorted(folds["fold"].value_counts()["count"]) == [4, 4, 4, 5, 5]


def test_no_query_of_the_fit_meets_an_index_that_holds_its_owner(examples, tmp_path):
    files = [examples / "train.tsv.gz"]
    photos = pl.concat(read_photos(files, placer.Reading(), placer.Tally()))
    maker = Maker(open_gazetteer(), tmp_path, np.random.default_rng(0), 0.02)
    broad, narrow = photos.filter(pl.col("lon") < 0), photos.filter(pl.col("lat") > 40)
    broad = broad.filter(fold_of(broad, 2, "some") == 0)  # The two share some owners, not all.
    indexed = [each for each in maker.of_photos(broad, narrow) if each.engine]
    assert len(indexed) > 10
    for each in indexed:
        assert each.engine.known_owners(each.photos["user"].drop_nulls()).is_empty(), each.name


@pytest.mark.parametrize("learns_posts", [False, True])
def test_a_refit_on_ones_own_corpus_gives_a_working_ranker(examples, tmp_path, learns_posts):
    fit = sys.executable, "-m", "tools.fit_ranker", examples / "train.tsv.gz", "--effort", "0.05"
    photos, posts = examples / "test.tsv", examples / "posts.tsv"
    options = ["--captioned", photos, "--posts", posts] if learns_posts else []
    subprocess.run([*fit, *options, "--output", tmp_path / "ranker.json"], cwd=ROOT, check=True)
    method = placer.Best(ranker=tmp_path / "ranker.json")
    (lat,) = placer.place("oslo, norway", method=method, always=True)["lat"]
    assert lat == pytest.approx(59.9, abs=0.5)
    assert placer.place(photos, method=method, posts=posts)["status"].null_count() == 0


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("train.tsv.gz", pl.lit("ann").alias("user"), "30 owners or more"),
        ("test.tsv", pl.lit("ann").alias("user"), "5 owners or more"),
        ("posts.tsv", pl.lit("ann").alias("user"), "names 5 or more owners"),
        ("posts.tsv", pl.lit("!").alias("text"), "too few posts name a place"),
    ],
)
def test_a_refit_says_what_its_tables_lack(examples, tmp_path, table, change, message):
    files = {name: examples / name for name in ("train.tsv.gz", "test.tsv", "posts.tsv")}
    changed = pl.read_csv(files[table], separator="\t").with_columns(change)
    files[table] = tmp_path / "changed.csv"
    changed.write_csv(files[table])
    broad, captioned, posts = files.values()
    with pytest.raises(placer.PlacerError, match=message):
        fit_ranker(broad, tmp_path / "ranker.json", None, captioned, posts, effort=0.002)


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
