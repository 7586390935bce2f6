"""The model file, and the contract between its weights and the features."""

import json

import numpy as np
import pytest

import placer
from placer import Best, PlacerError
from placer.core.features import feature_group
from placer.core.network import Layer, Network
from placer.evidence.kinds import KINDS
from placer.ranking.model import SHIPPED, load_model, save_model

ADDER = Network({"x": (0, 4, 2)}, [[Layer(np.ones((1, 1), "f4"), np.ones(1, "f4"))]])


def place_with(path):
    return placer.place("oslo", method=Best(ranker=path))


def test_the_model_is_stored_without_loss(tmp_path):
    save_model(load_model(None, KINDS), tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_bytes() == SHIPPED.read_bytes()


@pytest.mark.parametrize("content", ["", "[]", '{"format": 3}', '{"format": 3, "networks": [1]}'])
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "ranker.json").write_text(content)
    with pytest.raises(PlacerError, match="is not a ranker"):
        place_with(tmp_path / "ranker.json")


def test_a_ranker_of_the_first_release_is_refused_with_the_command_that_refits_it(tmp_path):
    (tmp_path / "mine.json").write_text('{"format": 2, "namesakes": {}, "candidates": {}}')
    with pytest.raises(PlacerError, match=r"mine.json is a ranker of format 2.*`placer fit "):
        place_with(tmp_path / "mine.json")


def test_a_model_with_a_missing_feature_is_refused(tmp_path):
    (tmp_path / "ranker.json").write_text(SHIPPED.read_text().replace('"state_named"', '"renamed"'))
    with pytest.raises(PlacerError, match=r"lacks feature toponyms\.state_named"):
        place_with(tmp_path / "ranker.json")


def test_a_model_with_an_unknown_feature_is_refused(tmp_path):
    stored = json.loads(SHIPPED.read_bytes())
    stored["networks"]["tides"] = ADDER.to_json()
    (tmp_path / "ranker.json").write_text(json.dumps(stored))
    with pytest.raises(PlacerError, match=r"unknown feature tides\.x"):
        place_with(tmp_path / "ranker.json")


def test_a_group_must_give_the_features_that_it_declares():
    group = feature_group("a_{x,y}{,2} b")(dict.fromkeys)
    assert group.names == ("a_x", "a_x2", "a_y", "a_y2", "b")
    assert len(group(group.names)) == 5
    for names in group.names[1:], (*group.names, "c"):
        with pytest.raises(KeyError, match="differs from its declaration"):
            group(names)


def test_a_network_takes_no_input_that_it_does_not_know():
    with pytest.raises(KeyError, match="no inputs"):
        ADDER.logits({"x": np.ones(1), "y": np.ones(1)}, (1,))


def test_a_network_holds_its_inputs_to_the_range_that_it_saw():
    assert ADDER.logits({"x": np.array([-9, 2, 9])}, (3,)).ravel().tolist() == [1, 2, 3]
