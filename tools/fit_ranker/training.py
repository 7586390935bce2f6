"""Gradient descent for the ranker's small networks, in plain NumPy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from placer.core.arrays import Features, sigmoid
from placer.core.parallel import ordered_map
from placer.core.store import Array
from placer.methods.best.ranker import Layer, Network

# From outputs, labels and the mask of real candidates, the gradient of the loss.
Loss = Callable[[Array, Array, Array], Array]


@dataclass(frozen=True)
class Examples:
    """Cases that have the same inputs. Arrays run by case, then candidate."""

    names: list[str]
    inputs: Array
    labels: Array
    valid: Array
    weights: Array  # How often each case is drawn.
    groups: Array  # For hiding cases from a member of the network. -1 is for none.

    @classmethod
    def of(
        cls, features: Features, labels: Array, weights: Array, valid: Array | None = None
    ) -> "Examples":
        shape = labels.shape[:-1]
        names = sorted(features)
        columns = np.array([np.broadcast_to(features[name], shape) for name in names], np.float32)
        inputs = np.ascontiguousarray(np.moveaxis(columns, 0, -1))
        if valid is None:
            inputs, labels, valid = inputs[:, None], labels[:, None], np.ones((*shape, 1), bool)
        return cls(
            names, inputs, labels.astype(np.float32), valid, weights, np.full(len(weights), -1)
        )

    def drawn(self, cases: Array, noise: Array) -> "Examples":
        rest = (column[cases] for column in (self.labels, self.valid, self.weights, self.groups))
        return Examples(self.names, self.inputs[cases] + noise, *rest)


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...]
    outputs: int
    steps: int
    batch: int
    members: int = 1
    rate: float = 0.004
    decay: float = 0.1
    dropout: float = 0.0
    noise: float = 0.0  # Added to the scaled inputs, lest their exact values identify a place.
    has_rivals: bool = False

    def scaled(self, effort: float) -> "Recipe":
        return replace(self, steps=math.ceil(self.steps * effort))


def cross_entropy(logits: Array, labels: Array, valid: Array) -> Array:
    return np.asarray((sigmoid(logits) - labels) * valid[..., None])


def train(
    parts: Sequence[Examples],
    recipe: Recipe,
    loss: Loss,
    rng: np.random.Generator,
    hidden: Sequence[Sequence[int]] = (),
) -> Network:
    """With `hidden` there is a member for each of its entries, which never sees those groups."""
    hidden = hidden or [()] * recipe.members
    families = _families(parts)
    inputs, means = _ranges(families, rng)
    for family in families:
        low, high, scale = np.array([inputs[name] for name in family.names], np.float32).T
        np.clip(family.inputs, low, high, out=family.inputs)
        family.inputs[...] /= scale
    descend = partial(_descend, families, list(inputs), means, recipe, loss)
    jobs = zip(hidden, rng.spawn(len(hidden)), strict=True)
    members = list(ordered_map(lambda job: descend(*job), jobs))
    # What is fitted next must see the weights as they are stored.
    return Network.from_json(Network(inputs, members).to_json())


def _families(parts: Sequence[Examples]) -> list[Examples]:
    """Copies, with the parts that have the same inputs joined."""
    by_names: dict[tuple[str, ...], list[Examples]] = {}
    for part in parts:
        if len(part.weights):
            by_names.setdefault(tuple(part.names), []).append(part)
    columns = "inputs", "labels", "valid", "weights", "groups"
    return [
        Examples(
            list(names),
            *(np.concatenate([getattr(part, name) for part in same]) for name in columns),
        )
        for names, same in by_names.items()
    ]


def _ranges(
    families: list[Examples], rng: np.random.Generator
) -> tuple[dict[str, tuple[float, float, float]], Array]:
    """Each input's low, high and scale; and its scaled mean, with absent ones as zero."""
    samples: dict[str, list[Array]] = {}
    sums: dict[str, float] = {}
    total = sum(family.weights.sum() for family in families)
    for family in families:
        cases = rng.integers(len(family.weights), size=60_000 // family.valid.shape[1])
        for name, values in zip(
            family.names, family.inputs[cases][family.valid[cases]].T, strict=True
        ):
            samples.setdefault(name, []).append(values)
            sums[name] = sums.get(name, 0) + values.mean() * family.weights.sum() / total
    inputs = {}
    for name in sorted(samples):
        values = np.concatenate(samples[name])
        low, high = values.min(), values.max()
        scale = max(values.std(), np.abs(values).max() / 8) or 1
        inputs[name] = round(float(low), 3), round(float(high), 3), round(float(scale), 4)
    return inputs, np.array(
        [sums[name] / scale for name, (*_, scale) in inputs.items()], np.float32
    )


def _descend(
    families: list[Examples],
    names: list[str],
    means: Array,
    recipe: Recipe,
    loss: Loss,
    hidden: Sequence[int],
    rng: np.random.Generator,
) -> list[Layer]:
    """AdamW, with a rate that warms up and then falls to nothing."""
    layers = _initial(len(names), recipe, rng)
    values = _arrays(layers)
    momenta, variances = ([np.zeros_like(array) for array in values] for _ in range(2))
    columns = [np.searchsorted(names, family.names) for family in families]
    bounds = [np.cumsum(family.weights * ~np.isin(family.groups, hidden)) for family in families]
    shares = np.array([bound[-1] for bound in bounds])
    for step in range(1, recipe.steps + 1):
        gradients = [Layer(*map(np.zeros_like, _arrays([layer]))) for layer in layers]
        counts = rng.multinomial(recipe.batch, shares / shares.sum())
        for family, used, bound, count in zip(families, columns, bounds, counts, strict=True):
            if count:
                cases = bound.searchsorted(rng.random(count) * bound[-1])
                kept = rng.random((count, 1, recipe.widths[0]), np.float32) >= recipe.dropout
                noise = rng.standard_normal((count, 1, len(used)), np.float32) * recipe.noise
                _backpropagate(
                    layers,
                    gradients,
                    family.drawn(cases, noise),
                    used,
                    means,
                    kept / np.float32(1 - recipe.dropout),
                    loss,
                )
        rate = recipe.rate * min(step / 100, 1 - (step - 1) / recipe.steps)
        for array, gradient, momentum, variance in zip(
            values, _arrays(gradients), momenta, variances, strict=True
        ):
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient * gradient - variance)
            array *= 1 - rate * recipe.decay * (array.ndim - 1)
            array -= rate * momentum / (np.sqrt(variance / (1 - 0.99**step)) + 1e-3)
    layers[0].bias[...] -= means @ layers[0].weights
    return layers


def _initial(inputs: int, recipe: Recipe, rng: np.random.Generator) -> list[Layer]:
    sizes, layers = [inputs, *recipe.widths, recipe.outputs], []
    for number in range(len(sizes) - 1):
        shape = sizes[number], sizes[number + 1]
        weights = rng.standard_normal(shape, np.float32) / np.float32(
            np.sqrt(shape[0] * (1 if number else 3))
        )
        has_rivals = recipe.has_rivals and 0 < number < len(recipe.widths)
        layers.append(
            Layer(weights, np.zeros(shape[1], np.float32), -weights / 4 if has_rivals else None)
        )
    return layers


def _arrays(layers: list[Layer]) -> list[Array]:
    return [array for layer in layers for array in vars(layer).values() if array is not None]


def _backpropagate(
    layers: list[Layer],
    gradients: list[Layer],
    batch: Examples,
    used: Array,
    means: Array,
    kept: Array,
    loss: Loss,
) -> None:
    """Add to `gradients`. Inputs are centred by `means`, which the first bias takes over later."""
    inputs, valid, first = batch.inputs, batch.valid, layers[0]
    values = (_times(inputs, first.weights[used]) + (first.bias - means @ first.weights)) * kept
    seen = []
    for layer in layers[1:]:
        hidden = np.maximum(values, 0, out=values)
        hidden *= valid[..., None]
        values = _times(hidden, layer.weights) + layer.bias
        most = hidden.max(axis=1, keepdims=True)
        if layer.rivals is not None:
            values += _times(most, layer.rivals)
        seen.append((hidden, most))

    error = loss(values, batch.labels, valid).astype(np.float32)
    for layer, gradient, (hidden, most) in zip(
        layers[:0:-1], gradients[:0:-1], seen[::-1], strict=True
    ):
        shared = error.sum(axis=1, keepdims=True)
        gradient.weights[...] += _outer(hidden, error)
        gradient.bias[...] += shared.sum(axis=(0, 1))
        error = _times(error, layer.weights.T)
        if layer.rivals is not None and gradient.rivals is not None:
            gradient.rivals[...] += _outer(most, shared)
            error += _times(shared, layer.rivals.T) * (hidden == most)
        error *= hidden > 0
    error *= kept
    total = error.sum(axis=(0, 1))
    gradients[0].weights[used] += _outer(inputs, error)
    gradients[0].weights[...] -= np.outer(means, total)
    gradients[0].bias[...] += total


def _times(values: Array, weights: Array) -> Array:
    return np.asarray(values.reshape(-1, len(weights)) @ weights).reshape(*values.shape[:2], -1)


def _outer(one: Array, other: Array) -> Array:
    return np.asarray(one.reshape(-1, one.shape[-1]).T @ other.reshape(-1, other.shape[-1]))
