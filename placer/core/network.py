"""Small neural networks, run in NumPy."""

import math
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from placer.core.features import Features, Names
from placer.core.store import Array, Rows

# Cells are multiplied in blocks of one size, so rounding does not depend on how many there are.
# BLAS may still round a cell by its place in the block, which moves a logit by a few millionths.
_BLOCK = 24
_CELLS_AT_ONCE = 3456  # Few enough to stay in the processor's cache.
_STEPS = 512  # Weights are stored as 16-bit multiples of 1 / _STEPS.


@dataclass(frozen=True)
class Layer:
    weights: Array
    bias: Array
    # Weights for the maximum of each hidden unit over the photo's candidates.
    pooled: Array | None = None


@dataclass(frozen=True)
class Network:
    """An average of multilayer perceptrons with ReLU units.

    Each input is clipped to the range that fitting saw, and divided by a scale.
    """

    inputs: dict[str, tuple[float, float, float]]  # Low, high and scale, by name.
    members: list[list[Layer]]
    _inputs: dict[Names, "_Inputs"] = field(default_factory=dict, init=False, compare=False)

    def logits(
        self, features: Features, shape: tuple[int, ...], valid: Array | None = None
    ) -> Array:
        """The outputs for each cell of `shape`, along a new last axis.

        `shape` is (rows,), or (photos, candidates) with `valid` marking the real candidates.
        Evidence that has nothing to say leaves its groups of features out, and they count as 0.
        """
        given = self._inputs.get(tuple(features)) or self._reduce(tuple(features))
        size, others = len(self.members[0][-1].bias), shape[1:]
        outputs = np.zeros((size, *others, shape[0]), np.float32)
        step = _CELLS_AT_ONCE // math.prod(others)
        for start in range(0, shape[0], step):
            rows, count = slice(start, start + step), min(step, shape[0] - start)
            padded = _padded_count(count, math.prod(others))
            empty = None if valid is None else np.nonzero(~valid[rows])
            blocks = given.blocks(features, rows, (count, *others), padded)
            for weights, layers in zip(given.weights, self._for_blocks, strict=True):
                first = weights @ blocks
                first += layers[0].bias
                last = _forward(first, layers, empty, padded).transpose(2, 0, 1, 3)
                outputs[..., rows] += last.reshape(size, *others, -1)[..., :count]
        outputs /= len(self.members)
        return outputs.transpose(*range(len(shape), -1, -1))  # The rows come first again.

    @cached_property
    def _for_blocks(self) -> list[list[Layer]]:
        """The members as they apply to a block, whose cells run along the last axis."""
        return [
            [
                Layer(
                    layer.weights.T,
                    layer.bias[:, None].repeat(_BLOCK, axis=1),
                    None if layer.pooled is None else layer.pooled.T,
                )
                for layer in layers
            ]
            for layers in self.members
        ]

    def _reduce(self, given: Names) -> "_Inputs":
        if unknown := set(given) - self.inputs.keys():
            raise KeyError(f"the network has no inputs {unknown}")
        used = np.isin(list(self.inputs), given)
        low, high, scale = np.array(list(self.inputs.values()), np.float32)[used].T[..., None]
        weights = [(layers[0].weights[used] / scale).T for layers in self.members]
        names = np.array(list(self.inputs))[used].tolist()
        return self._inputs.setdefault(given, _Inputs(names, low, high, weights))

    def as_stored(self) -> Self:
        """The network with its weights rounded as in a file, as later fits must see it."""
        return self.from_json(self.to_json())

    def to_json(self) -> dict[str, Any]:
        members = [
            [
                {name: _packed(array) for name, array in vars(layer).items() if array is not None}
                for layer in layers
            ]
            for layers in self.members
        ]
        return {"inputs": self.inputs, "members": members}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        members = [
            [Layer(**{name: _unpacked(*each) for name, each in layer.items()}) for layer in layers]
            for layers in stored["members"]
        ]
        if any(len(layers[0].weights) != len(stored["inputs"]) for layers in members):
            raise ValueError("the weights do not match the inputs")
        return cls(stored["inputs"], members)


@dataclass(frozen=True)
class _Inputs:
    """The inputs that a call gives, and each member's weights for them, with the scales in."""

    names: list[str]
    low: Array
    high: Array
    weights: list[Array]

    def blocks(self, features: Features, rows: slice, shape: tuple[int, ...], padded: int) -> Array:
        """The clipped inputs of some `rows` with this `shape`: by candidate, block, input, cell.

        Where the `padded` rows fill no block, several candidates share one.
        """
        count = shape[0]
        inputs = np.empty((len(self.names), *shape[1:], padded), np.float32)
        inputs[..., count:] = 0
        axes = len(shape)
        by_row = inputs[..., :count].transpose(0, *range(axes, 0, -1))
        for number, values in enumerate(map(features.__getitem__, self.names)):
            by_row[number] = values[rows] if values.ndim == axes and len(values) > count else values
        inputs = inputs.reshape(len(self.names), -1)
        inputs.clip(self.low, self.high, out=inputs)
        by_block = inputs.reshape(len(self.names), -1, math.ceil(padded / _BLOCK), _BLOCK)
        return by_block.transpose(1, 2, 0, 3)


def _padded_count(count: int, width: int) -> int:
    """The fewest rows from `count` up whose cells fill whole blocks, with `width` to a row."""
    shares = (rows for rows in range(count, _BLOCK) if not (_BLOCK % rows or rows * width % _BLOCK))
    return next(shares, math.ceil(count / _BLOCK) * _BLOCK)


def _forward(
    values: Array, layers: list[Layer], empty: tuple[Rows, ...] | None, padded: int
) -> Array:
    """Runs a member on from its first layer's `values`, which are laid out as `blocks` has them.

    `empty` has the rows and the candidates that pooling leaves out.
    """
    shared = math.ceil(_BLOCK / padded)  # The candidates in one block.
    for layer in layers[1:]:
        hidden = values.clip(0, np.inf)
        values = layer.weights @ hidden
        if layer.pooled is not None and empty is not None:
            (block, row), (group, part) = np.divmod(empty[0], _BLOCK), np.divmod(empty[1], shared)
            hidden[group, block, :, part * padded + row] = 0
            most = hidden.max(axis=0).reshape(*hidden.shape[1:3], shared, -1)
            most = most.max(axis=2, keepdims=True).repeat(shared, axis=2)
            values += layer.pooled @ most.reshape(hidden.shape[1:]) + layer.bias
        else:
            values += layer.bias
    return values


def _packed(array: Array) -> tuple[tuple[int, ...], str]:
    steps = np.rint(array * _STEPS).clip(-(2**15), 2**15 - 1).astype("<i2")
    return array.shape, b64encode(steps.tobytes()).decode()


def _unpacked(shape: tuple[int, ...], text: str) -> Array:
    return np.frombuffer(b64decode(text), "<i2").reshape(shape).astype(np.float32) / _STEPS
