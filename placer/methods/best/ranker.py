"""The fitted weights: a few small networks, stored as JSON text."""

import json
import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from placer.core.arrays import Features
from placer.core.store import Array
from placer.errors import PlacerError

FORMAT = 2
SHIPPED = Path(__file__).with_name("ranker.json")
# For each candidate, the ranker gives the chance of an error below each of these, then a score.
ERRORS_KM = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)

_SHEET = 32
_SHEETS_AT_ONCE = 100  # Few enough to stay in the processor's cache.
_STEPS = 512  # Weights are stored as whole multiples of 1 / _STEPS.


@dataclass(frozen=True)
class Layer:
    weights: Array
    bias: Array
    rivals: Array | None = None  # Weighs the most that any candidate of the photo shows.


@dataclass(frozen=True)
class Network:
    """An average of perceptrons. Inputs are held to the range seen in fitting, and scaled to it."""

    inputs: dict[str, tuple[float, float, float]]  # Low, high, scale.
    members: list[list[Layer]]

    def logits(
        self, features: Features, shape: tuple[int, ...], valid: Array | None = None
    ) -> Array:
        """One row of outputs for each cell of `shape`. `valid` marks the real candidates."""
        present = [number for number, name in enumerate(self.inputs) if name in features]
        scales = np.array([scale for *_, scale in self.inputs.values()], np.float32)[:, None]
        members = [
            [Layer((first.weights / scales)[present], first.bias), *later]
            for first, *later in self.members
        ]
        stack = self._stack(features, shape)
        outputs = np.zeros((*stack.shape[:2], len(members[0][-1].bias)), np.float32)
        for start in range(0, len(stack), _SHEETS_AT_ONCE):
            part = slice(start, start + _SHEETS_AT_ONCE)
            for layers in members:
                outputs[part] += _forward(
                    stack[part], layers, None if valid is None else valid[part]
                )
        rows = outputs.reshape(-1, outputs.shape[2])[: math.prod(shape)] / len(members)
        return rows.reshape(*shape, outputs.shape[2])

    def _stack(self, features: Features, shape: tuple[int, ...]) -> Array:
        """The inputs as sheets of one size: a photo's candidates, or _SHEET loose rows.

        Each sheet is multiplied by itself, so that rounding does not depend on the batch.
        """
        bounds = {name: ends for name, ends in self.inputs.items() if name in features}
        size, sheet = math.prod(shape), shape[1] if len(shape) == 2 else _SHEET
        columns = np.empty((len(bounds), -(-size // sheet) * sheet), np.float32)
        columns[:, size:] = 0
        for column, (name, (low, high, _)) in zip(columns, bounds.items(), strict=True):
            column[:size].reshape(shape)[...] = features[name]
            column.clip(low, high, out=column)
        return np.moveaxis(columns.reshape(len(bounds), -1, sheet), 0, -1)

    def to_json(self) -> dict[str, Any]:
        def steps(layer: Layer) -> dict[str, Any]:
            arrays = {name: array for name, array in vars(layer).items() if array is not None}
            return {
                name: np.rint(array * _STEPS).astype(int).tolist() for name, array in arrays.items()
            }

        return {
            "inputs": self.inputs,
            "members": [list(map(steps, layers)) for layers in self.members],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        def layer(steps: dict[str, Any]) -> Layer:
            return Layer(
                **{name: np.array(array, np.float32) / _STEPS for name, array in steps.items()}
            )

        return cls(stored["inputs"], [list(map(layer, layers)) for layers in stored["members"]])


def _forward(values: Array, layers: list[Layer], valid: Array | None) -> Array:
    for number, layer in enumerate(layers):
        hidden = np.maximum(values, 0, out=values) if number else values
        values = hidden @ layer.weights
        if layer.rivals is not None and valid is not None:
            hidden[~valid] = 0
            values += hidden.max(axis=1, keepdims=True) @ layer.rivals + layer.bias
        else:
            values += layer.bias
    return values


@dataclass(frozen=True)
class Ranker:
    namesakes: Network  # Judges a place that a term may name.
    usages: Network  # Judges a term's chief spot in the index.
    presence: Network  # Judges whether a post's author was at a place that it names.
    candidates: Network
    caution: Network  # Gives what to add to the chances' logits, where posts' words bear on them.

    def save(self, path: Path) -> None:
        networks = {field.name: getattr(self, field.name).to_json() for field in fields(self)}
        text = json.dumps({"format": FORMAT, **networks}, separators=(",", ":"))
        path.write_text(text.replace("],", "],\n") + "\n", "utf-8")

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        path = path or SHIPPED
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] == FORMAT:
                return cls(*(Network.from_json(stored[field.name]) for field in fields(cls)))
        except OSError as error:
            raise PlacerError(f"cannot read the ranker {path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise PlacerError(
            f"{path} is not a ranker for this release: refit it with tools/fit_ranker"
        )
