"""Fits the networks in turn, since each takes what the earlier ones give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np
import polars as pl

from placer.core.features import Names
from placer.core.network import Layer, Network
from placer.core.parallel import ordered_map
from placer.errors import PlacerError
from placer.evidence.contract import Evidence
from placer.evidence.footprints import index_traits
from placer.evidence.slots import WITHIN_KM
from placer.evidence.usage import Usage
from placer.ranking.chances import ERRORS_KM
from placer.ranking.model import Model, declared_inputs
from placer.training.calibration import HeldOut, fit_calibration
from placer.training.descent import Recipe, ranking_loss, train
from placer.training.examples import (
    Examples,
    candidate_examples,
    meaning_examples,
    presence_examples,
)
from placer.training.scenarios import Scenario

TOPONYMS = Recipe((96, 24), len(WITHIN_KM) + 1, 32_000, 1280, decay=0.15, dropout=0.07, noise=0.11)
USAGE = Recipe((32, 16), len(WITHIN_KM) + 1, steps=4000, batch=768, decay=0.05, noise=0.1)
PRESENCE = Recipe((12,), 1, steps=1200, batch=512, decay=1.0, dropout=0.2)
CANDIDATES = Recipe(
    (64, 48, 32),
    len(ERRORS_KM) + 1,
    steps=10_000,
    batch=256,
    members=2,
    decay=0.2,
    dropout=0.06,
    noise=0.14,
    pools=True,
    loss=ranking_loss,
    optional=Usage.features + index_traits.names,
)

# Member i of the toponym classifier never meets the owners of fold i.
_CLASSIFIER_FOLDS = (0,), (1,)
# The folds of the authors of posts that each member never meets. The first two members make the
# ranking network. The others are there so that every author is a stranger to a pair like it.
_HIDDEN = (0, 2), (1, 3), (0, 1), (2, 3)


class Fit:
    """Fits all that needs no real posts once, so that it serves every `model`."""

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        kinds: Sequence[type[Evidence]],
        rng: np.random.Generator,
        effort: float,
    ) -> None:
        self._kinds, self._rng, self._effort = kinds, rng, effort
        self._inputs = declared_inputs(kinds)
        found = list(chain(*ordered_map(lambda each: list(meaning_examples(each)), scenarios)))
        self._classifiers = {
            name: self._train(name, [part for key, part in found if key == name], recipe, hidden)
            for name, recipe, hidden in [
                ("toponyms", TOPONYMS, _CLASSIFIER_FOLDS),
                ("usage", USAGE, ()),
            ]
        }
        # Without posts to learn from, a post is taken for a title, and doubted.
        self._classifiers["presence"] = _linear(self._inputs["presence"], [-2], as_title=0.5)
        self._with_posts = [each for each in scenarios if each.posts.height]
        others = [each for each in scenarios if each.posts.is_empty()]
        self._examples = self._candidate_examples(others, self._classifiers)

    def model(self, of_authors: Sequence[Scenario]) -> dict[str, Network]:
        """Every network but the library's. `of_authors` have real posts, the fullest first."""
        model = self._with_presence(of_authors[0]) if of_authors else self._classifiers
        examples = self._candidate_examples([*of_authors, *self._with_posts], model)
        hidden = _HIDDEN if of_authors else ()
        ranker = self._train("candidates", self._examples + examples, CANDIDATES, hidden)
        inputs = self._inputs["calibration"]
        return model | {
            "candidates": replace(ranker, members=ranker.members[: CANDIDATES.members]),
            "calibration": fit_calibration(list(self._held_out(ranker, of_authors[0])), inputs)
            if of_authors
            else _linear(inputs, [0] * len(ERRORS_KM)),
        }

    def _train(
        self,
        name: str,
        examples: list[Examples],
        recipe: Recipe,
        hidden: Sequence[Sequence[int]] = (),
    ) -> Network:
        return train(examples, self._inputs[name], recipe.scaled(self._effort), self._rng, hidden)

    def _with_presence(self, scenario: Scenario) -> dict[str, Network]:
        """The classifiers, with that of presence fitted on the scenario's posts."""
        examples = list(presence_examples(scenario, self._classifiers["toponyms"]))
        if not any(len(part.weights) for part in examples):
            raise PlacerError(
                "too few posts name a place within days of a photo: leave out --posts"
            )
        return self._classifiers | {"presence": self._train("presence", examples, PRESENCE)}

    def _held_out(self, ranker: Network, scenario: Scenario) -> Iterator[HeldOut]:
        """Each fold of the authors, placed by networks that never met them."""
        for fold in scenario.photos["fold"].unique().sort():
            is_held = pl.col("fold") == fold
            unaware = self._with_presence(scenario.where(~is_held))
            pair = list(compress(ranker.members, (fold in each for each in _HIDDEN)))
            for examples in self._candidate_examples([scenario.where(is_held)], unaware):
                network = replace(ranker, members=pair)
                yield HeldOut.of(network, examples, self._inputs["calibration"])

    def _candidate_examples(self, scenarios: Sequence[Scenario], model: Model) -> list[Examples]:
        found = ordered_map(
            lambda each: list(candidate_examples(each, self._kinds, model)), scenarios
        )
        return list(chain(*found))


def _linear(inputs: Names, bias: Sequence[float], **weights: float) -> Network:
    """A network of one layer, set by hand. An input that is not named has no weight."""
    matrix = np.outer([weights.get(name, 0) for name in inputs], np.ones(len(bias)))
    layer = Layer(matrix, np.array(bias))
    return Network(dict.fromkeys(inputs, (-9, 9, 1)), [[layer]]).as_stored()
