"""The scripts that fit the shipped weights and make the benchmark's input."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import placer
from placer.gazetteer import open_gazetteer
from placer.methods.best.arrays import sigmoid
from placer.methods.best.ranker import ERRORS_KM, Layer, Network
from placer.readers.photos import read_photos
from tests.conftest import ROOT
from tools import make_corpus, make_library
from tools.fit_ranker.calibration import fit_caution
from tools.fit_ranker.situations import Maker, fold_of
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


def test_caution_finds_how_much_too_bold_a_member_is_with_strangers():
    random, count = np.random.default_rng(0), 20_000
    claimed = random.normal(0, 2, (count, 1))
    labels = random.random((count, 1, len(ERRORS_KM))) < sigmoid(claimed / 2 - 1)[..., None]
    labels[count // 2 :] = True  # What the member was fitted on must not count.
    examples = Examples.of({"x": claimed}, labels, np.ones(count), np.ones((count, 1), bool))
    examples = replace(examples, hidden_from=np.repeat([0, -1], count // 2))
    outputs = np.ones((1, len(ERRORS_KM) + 1), np.float32)
    network = Network({"x": (-9, 9, 1)}, [[Layer(outputs, 0 * outputs[0])]])
    corrected = fit_caution(network, [examples]).logits({"logit": np.array([0, 4])}, (2,))
    assert corrected.ravel() == pytest.approx([-1, 1], abs=0.1)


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


def test_a_refit_on_ones_own_corpus_gives_a_working_ranker(examples, tmp_path):
    fit = sys.executable, "-m", "tools.fit_ranker", examples / "train.tsv.gz", "--effort", "0.05"
    subprocess.run([*fit, "--output", tmp_path / "ranker.json"], cwd=ROOT, check=True)
    method = placer.Best(ranker=tmp_path / "ranker.json")
    (lat,) = placer.place("oslo, norway", method=method, always=True)["lat"]
    assert lat == pytest.approx(59.9, abs=0.5)


def test_the_corpus_depends_on_its_seed_alone(tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        make_corpus.main(tmp_path / f"{name}.tsv", photos=2000, seed=seed)
    a, b, c = ((tmp_path / f"{name}.tsv").read_bytes() for name in "abc")
    assert a == b != c
    manifest = placer.index(tmp_path / "a.tsv", tmp_path / "index")
    assert manifest.photos == 2000
    assert manifest.length / 2000 == pytest.approx(21.5 / 3.2, rel=0.1)


def test_the_generated_library_is_read_whole(tmp_path):
    make_library.main(tmp_path, photos=30)
    tally = placer.Tally()
    results = placer.place(tmp_path / "Pictures", posts=tmp_path / "twitter.zip", tally=tally)
    assert tally.read == {"photos": 30, "posts": 60}
    assert (results["status"] == "known").sum() == 3
