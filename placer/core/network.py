"""Small neural networks, run in NumPy."""

import math
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from placer.core.features import Features, Names
from placer.core.store import Array

_BLOCK_ROWS = 32  # Rows that are not a photo's candidates are multiplied in blocks of this size.
_BLOCKS_AT_ONCE = 100  # Few enough to stay in the processor's cache.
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
    _reduced: dict[Names, "_Reduced"] = field(default_factory=dict, init=False, compare=False)

    def logits(
        self, features: Features, shape: tuple[int, ...], valid: Array | None = None
    ) -> Array:
        """The outputs for each cell of `shape`, along a new last axis.

        `shape` is (rows,), or (photos, candidates) with `valid` marking the real candidates.
        Evidence that has nothing to say leaves its groups of features out, and they count as 0.
        """
        reduced = self._reduced.get(tuple(features)) or self._reduce(tuple(features))
        blocks = reduced.blocks(features, shape)
        outputs = np.zeros((*blocks.shape[:2], len(self.members[0][-1].bias)), np.float32)
        for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
            part = slice(start, start + _BLOCKS_AT_ONCE)
            for layers in reduced.members:
                outputs[part] += _forward(
                    blocks[part], layers, None if valid is None else valid[part]
                )
        rows = outputs.reshape(-1, outputs.shape[2])[: math.prod(shape)] / len(self.members)
        return rows.reshape(*shape, outputs.shape[2])

    def _reduce(self, given: Names) -> "_Reduced":
        if unknown := set(given) - self.inputs.keys():
            raise KeyError(f"the network has no inputs {unknown}")
        used = np.isin(list(self.inputs), given)
        low, high, scale = np.array(list(self.inputs.values()), np.float32)[used].T[..., None]
        members = [
            [Layer(first.weights[used] / scale, first.bias), *later]
            for first, *later in self.members
        ]
        names = np.array(list(self.inputs))[used].tolist()
        return self._reduced.setdefault(given, _Reduced(names, low, high, members))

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
class _Reduced:
    """A network without the inputs that a call leaves out, and with the scales in its weights."""

    names: list[str]
    low: Array
    high: Array
    members: list[list[Layer]]

    def blocks(self, features: Features, shape: tuple[int, ...]) -> Array:
        """The clipped inputs by block, row and input. A block is one photo's candidates.

        Each block is multiplied by itself, so that rounding does not depend on the batch.
        """
        size, rows = math.prod(shape), shape[1] if len(shape) == 2 else _BLOCK_ROWS
        columns = np.empty((len(self.names), -(-size // rows) * rows), np.float32)
        columns[:, size:] = 0
        for column, name in zip(columns, self.names, strict=True):
            column[:size].reshape(shape)[...] = features[name]
        columns.clip(self.low, self.high, out=columns)
        return np.moveaxis(columns.reshape(len(self.names), -1, rows), 0, -1)


def _forward(values: Array, layers: list[Layer], valid: Array | None) -> Array:
    for number, layer in enumerate(layers):
        hidden = np.maximum(values, 0, out=values) if number else values
        values = hidden @ layer.weights
        if layer.pooled is not None and valid is not None:
            hidden[~valid] = 0
            values += hidden.max(axis=1, keepdims=True) @ layer.pooled + layer.bias
        else:
            values += layer.bias
    return values


def _packed(array: Array) -> tuple[tuple[int, ...], str]:
    steps = np.rint(array * _STEPS).clip(-(2**15), 2**15 - 1).astype("<i2")
    return array.shape, b64encode(steps.tobytes()).decode()


def _unpacked(shape: tuple[int, ...], text: str) -> Array:
    return np.frombuffer(b64decode(text), "<i2").reshape(shape).astype(np.float32) / _STEPS
