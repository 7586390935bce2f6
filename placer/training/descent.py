"""Fits a network by gradient descent, with JAX and optax."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
import optax

from placer.core.features import Names
from placer.core.network import Layer, Network
from placer.core.parallel import ordered_map
from placer.core.store import Array
from placer.ranking.chances import ERRORS_KM
from placer.training.examples import Examples, joined_by_inputs

# From outputs, labels and the mask of real candidates, each case's loss.
Loss = Callable[[jax.Array, jax.Array, jax.Array], jax.Array]
Weights = list[dict[str, jax.Array]]  # The fields of each `Layer`.

_WARM_UP_STEPS = 100
_NOISE_ROWS = 4096  # Drawn once, since new noise for each step would take most of the time.
_STEADINESS, _FALL_COST = 0.012, 4  # Weights in the loss on what optional inputs change.
_SAMPLE_ROWS = 60_000  # Of each group of examples, for the inputs' ranges.
# Candidates are compared by expected accuracy, with these weights by distance. Others count 0.3.
_ACCURACY_WEIGHTS = {0.1: 0.2, 1: 2.2, 10: 1.2, 100: 1.4, 1000: 1.2}
_GAINS = np.array([_ACCURACY_WEIGHTS.get(km, 0.3) for km in ERRORS_KM], np.float32)


def cross_entropy(logits: jax.Array, labels: jax.Array, valid: jax.Array) -> jax.Array:
    """Each output is the logit of its label."""
    return jnp.sum(optax.sigmoid_binary_cross_entropy(logits, labels) * valid[..., None], (1, 2))


def ranking_loss(outputs: jax.Array, labels: jax.Array, valid: jax.Array) -> jax.Array:
    """The last output is to put the nearest candidate first, and the others to be its chances."""
    log_picks = jax.nn.log_softmax(jnp.where(valid, outputs[..., -1], -1e9))
    picks, gains = jnp.exp(log_picks), labels @ _GAINS * valid
    targets = gains**2 / jnp.maximum((gains**2).sum(1, keepdims=True), 1e-6)
    listwise = -(targets * log_picks).sum(1) * gains.max(1) / 3.5
    # The chances matter most for the candidate that will be chosen.
    care = jax.lax.stop_gradient(picks + 0.05) * valid
    return listwise - (picks * gains).sum(1) + cross_entropy(outputs[..., :-1], labels, care)


def _change_loss(outputs: jax.Array, plain: jax.Array, valid: jax.Array) -> jax.Array:
    """How far the chosen candidate's logits lie from the `plain` ones, for `ranking_loss`.

    The logarithm suppresses small changes, which are mostly noise, and spares large ones. A fall
    costs more than a rise, since a sparse index mostly lacks what it does not confirm.
    """
    picks = jax.nn.softmax(jnp.where(valid, outputs[..., -1], -1e9))
    changes = (outputs - jax.lax.stop_gradient(plain))[..., :-1]
    costs = jnp.log1p(2 * jnp.abs(changes)) * jnp.where(changes < 0, _FALL_COST, 1)
    return jnp.sum(costs * jax.lax.stop_gradient(picks)[..., None], (1, 2))


@dataclass(frozen=True)
class Recipe:
    """The shape of a network, and how it is fitted."""

    widths: tuple[int, ...]  # Of the hidden layers.
    outputs: int
    steps: int
    batch: int
    members: int = 1
    rate: float = 0.004
    decay: float = 0.1
    dropout: float = 0.0
    noise: float = 0.0  # Added to the scaled inputs, lest their exact values identify a place.
    pools: bool = False  # Whether hidden layers also see the maximum over a photo's candidates.
    loss: Loss = cross_entropy
    optional: Names = ()  # Inputs that are to leave the chances alone, unless they say much.

    def scaled(self, effort: float) -> Self:
        """The same with `effort` times the steps."""
        return replace(self, steps=math.ceil(self.steps * effort))


def train(
    parts: Sequence[Examples],
    inputs: Names,
    recipe: Recipe,
    rng: np.random.Generator,
    hidden: Sequence[Sequence[int]] = (),
) -> Network:
    """A network with exactly these `inputs`.

    One that no example has is clipped to 0. A feature beyond them serves in fitting alone, and is
    taken for 0 afterwards. With `hidden` there is a member for each of its entries, which never
    sees the examples of those folds.
    """
    groups = joined_by_inputs(parts)
    names = sorted({*inputs, *(name for group in groups for name in group.names)})
    columns = [np.searchsorted(names, group.names) for group in groups]
    low, high, scale, mean = _statistics(groups, columns, len(names), rng)
    shares = np.array([group.weights.sum() for group in groups])
    # Every batch takes a fixed number of cases from each group, so that JAX compiles one shape.
    counts = np.ceil(recipe.batch * shares / shares.sum()).astype(int)
    data = [jax.device_put((g.inputs, g.labels, g.valid)) for g in groups]
    is_optional = np.isin(names, recipe.optional)
    descend = jax.jit(partial(_descend, recipe, columns, is_optional, (low, high, scale, mean)))

    def member(folds: Sequence[int], rng: np.random.Generator) -> list[Layer]:
        weights = [group.weights * ~np.isin(group.folds, folds) for group in groups]
        totals = np.array([each.sum() for each in weights])
        draws = [
            np.cumsum(each).searchsorted(rng.random((recipe.steps, count)) * total * (1 - 1e-9))
            for each, count, total in zip(weights, counts, totals, strict=True)
        ]
        factors = np.repeat(recipe.batch * totals / totals.sum() / counts, counts)
        start = _initial(len(names), recipe, rng)
        fitted = descend(start, data, draws, factors, jax.random.key(rng.integers(2**31)))
        first, *later = (Layer(**jax.device_get(layer)) for layer in fitted)
        uncentred = first.bias - mean / scale @ first.weights
        return [Layer(first.weights[np.searchsorted(names, inputs)], uncentred), *later]

    hidden = hidden or [()] * recipe.members
    jobs = zip(hidden, rng.spawn(len(hidden)), strict=True)
    members = list(ordered_map(lambda job: member(*job), jobs))
    ranges = dict(zip(names, np.array([low, high, scale], float).T.round(4).tolist(), strict=True))
    return Network({name: ranges[name] for name in inputs}, members).as_stored()


def _statistics(
    groups: list[Examples], columns: list[Array], count: int, rng: np.random.Generator
) -> Array:
    """Each input's low, high, scale and mean. In the mean, an absent input counts as 0."""
    samples: list[list[Array]] = [[] for _ in range(count)]
    statistics = np.repeat(np.array([[0], [0], [1], [0]], np.float32), count, axis=1)
    total = sum(group.weights.sum() for group in groups)
    for group, used in zip(groups, columns, strict=True):
        cases = rng.integers(len(group.weights), size=_SAMPLE_ROWS // group.valid.shape[1])
        rows = group.inputs[cases][group.valid[cases]].astype(np.float32)
        statistics[3, used] += rows.mean(axis=0) * group.weights.sum() / total
        for column, values in zip(used, rows.T, strict=True):
            samples[column].append(values)
    for column in np.unique(np.concatenate(columns)):
        values = np.concatenate(samples[column])
        scale = max(values.std(), np.abs(values).max() / 8, 1e-3) if values.any() else 1
        statistics[:3, column] = values.min(), values.max(), scale
    return statistics


def _initial(inputs: int, recipe: Recipe, rng: np.random.Generator) -> list[dict[str, Array]]:
    layers = []
    for number, shape in enumerate(pairwise([inputs, *recipe.widths, recipe.outputs])):
        weights = rng.standard_normal(shape, np.float32) / math.sqrt(shape[0])
        layers.append({"weights": weights, "bias": np.zeros(shape[1], np.float32)})
        if recipe.pools and 0 < number < len(recipe.widths):
            layers[-1]["pooled"] = -weights / 4
    layers[0]["weights"] /= math.sqrt(3)
    return layers


def _forward(layers: Weights, values: jax.Array, valid: jax.Array) -> jax.Array:
    """The outputs, from the first layer's `values` by case, candidate and unit."""
    for layer in layers[1:]:
        hidden = jax.nn.relu(values) * valid[..., None]
        values = hidden @ layer["weights"] + layer["bias"]
        if "pooled" in layer:
            values += hidden.max(axis=1, keepdims=True) @ layer["pooled"]
    return values


def _descend(
    recipe: Recipe,
    columns: list[Array],
    is_optional: Array,
    statistics: tuple[Array, Array, Array, Array],
    start: Weights,
    data: list[tuple[jax.Array, ...]],
    draws: list[jax.Array],
    factors: jax.Array,
    key: jax.Array,
) -> Weights:
    """AdamW, with a rate that warms up and then falls to nothing. `draws` has each step's cases."""
    low, high, scale, mean = statistics
    key, noise_key = jax.random.split(key)
    noises = recipe.noise * jax.random.normal(noise_key, (_NOISE_ROWS, len(low)))
    # The cases of a batch that have optional inputs.
    counts = [each.shape[1] for each in draws]
    having = np.flatnonzero(np.repeat([is_optional[used].any() for used in columns], counts))

    def loss(layers: Weights, cases: list[jax.Array], key: jax.Array) -> jax.Array:
        first, (dropout_key, *keys) = layers[0], jax.random.split(key, len(data) + 1)
        plain, added = list[jax.Array](), list[jax.Array]()
        for (inputs, *_), used, drawn, key in zip(data, columns, cases, keys, strict=True):
            noise = noises[jax.random.randint(key, drawn.shape, 0, _NOISE_ROWS), None, : len(used)]
            scaled = inputs[drawn].astype(jnp.float32).clip(low[used], high[used]) / scale[used]
            for sums, part in (plain, ~is_optional[used]), (added, is_optional[used]):
                sums.append((scaled + noise)[..., part] @ first["weights"][used[part]])
        values = jnp.concatenate(plain) + first["bias"] - mean / scale @ first["weights"]
        kept = jax.random.bernoulli(dropout_key, 1 - recipe.dropout, values[:, :1].shape)
        kept /= 1 - recipe.dropout
        labels, valid = (
            jnp.concatenate([each[part][drawn] for each, drawn in zip(data, cases, strict=True)])
            for part in (1, 2)
        )
        outputs = _forward(layers, (values + jnp.concatenate(added)) * kept, valid)
        without = _forward(layers, (values * kept)[having], valid[having])
        changes = _change_loss(outputs[having], without, valid[having]) @ factors[having]
        losses = recipe.loss(outputs, labels.astype(jnp.float32), valid)
        return losses @ factors + _STEADINESS * changes

    optimiser = optax.adamw(
        lambda step: recipe.rate * jnp.minimum(step / _WARM_UP_STEPS, 1 - step / recipe.steps),
        b2=0.99,
        eps=1e-3,
        weight_decay=recipe.decay,
        mask=jax.tree.map(lambda array: array.ndim > 1, start),
    )

    def step(
        state: tuple[Weights, optax.OptState], batch: tuple[list[jax.Array], jax.Array]
    ) -> tuple[tuple[Weights, optax.OptState], None]:
        layers, moments = state
        updates, moments = optimiser.update(jax.grad(loss)(layers, *batch), moments, layers)
        return (optax.apply_updates(layers, updates), moments), None

    batches = draws, jax.random.split(key, recipe.steps)
    (fitted, _), _ = jax.lax.scan(step, (start, optimiser.init(start)), batches)
    return fitted
