"""The fitted weights: a few small networks, stored as JSON text."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from placer.errors import PlacerError
from placer.methods.best.arrays import Features
from placer.store import Array

FORMAT = 1
SHIPPED = Path(__file__).with_name("ranker.json")
# For each candidate, the ranker gives the chance of an error below each of these, then a score.
ERRORS_KM = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)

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
        inputs = self.scaled(features, shape, [name for name in self.inputs if name in features])
        outputs = []
        for first, *later in self.members:
            values = _product(inputs, first.weights[present]) + first.bias
            for layer in later:
                hidden = np.maximum(values, 0, out=values)
                values = _product(hidden, layer.weights) + layer.bias
                if layer.rivals is not None and valid is not None:
                    most = (hidden * valid[..., None]).max(axis=1, keepdims=True)
                    values += _product(most, layer.rivals)
            outputs.append(values)
        return np.asarray(sum(outputs) / len(outputs), np.float32)

    def scaled(self, features: Features, shape: tuple[int, ...], names: list[str]) -> Array:
        columns = np.empty((len(names), *shape), np.float32)
        for column, name in zip(columns, names, strict=True):
            column[...] = features.get(name, 0)
        bounds = np.array([self.inputs[name] for name in names], np.float32)
        low, high, scale = bounds.T.reshape(3, len(names), *[1] * len(shape))
        np.clip(columns, low, high, out=columns)
        columns /= scale
        return np.moveaxis(columns, 0, -1)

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


def _product(values: Array, weights: Array) -> Array:
    """A matrix product whose rounding does not depend on the batch.

    A stack of photos is multiplied one photo at a time. Loose rows take double precision.
    """
    if values.ndim == 3:
        return np.asarray(values @ weights)
    return np.asarray(values.astype(np.float64) @ weights, np.float32)


@dataclass(frozen=True)
class Ranker:
    namesakes: Network  # Judges a place that a term may name.
    usages: Network  # Judges a term's chief spot in the index.
    presence: Network  # Judges whether a post's author was at a place that it names.
    candidates: Network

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
