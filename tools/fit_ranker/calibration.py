"""A network knows its few authors of posts too well, so its chances are checked on strangers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.optimize import minimize

from placer.core.arrays import sigmoid
from placer.core.store import Array
from placer.methods.best.caution import claims
from placer.methods.best.ranker import ERRORS_KM, Layer, Network
from tools.fit_ranker.training import Examples

_PENALTIES = (100, 300, 1000, 3000, 10_000)  # On the weights of what the posts show.


@dataclass(frozen=True)
class Check:
    """The answers for some authors, from networks that never met them."""

    inputs: pl.DataFrame  # The logit of each of ERRORS_KM, then what the posts show.
    labels: Array

    @classmethod
    def of(cls, network: Network, examples: Examples) -> Self:
        features = dict(zip(examples.names, np.moveaxis(examples.inputs, -1, 0), strict=True))
        logits = network.logits(features, examples.valid.shape, examples.valid)
        best = np.where(examples.valid, logits[..., -1], -np.inf).argmax(axis=1)
        chosen = np.arange(len(best)), best
        inputs = claims(logits) | {n: v for n, v in features.items() if n.startswith("worded")}
        table = pl.DataFrame({name: values[chosen] for name, values in inputs.items()})
        return cls(table, examples.labels[chosen])


def fit_caution(checks: list[Check]) -> Network:
    """A ridge regression for each distance. Each check is held out in turn, to pick the penalty."""
    table = pl.concat((check.inputs for check in checks), how="diagonal").fill_null(0)
    inputs = table.to_numpy().astype(float)
    labels = np.concatenate([check.labels for check in checks])
    check_of = np.arange(len(checks)).repeat([len(check.labels) for check in checks])
    logits = inputs[:, : len(ERRORS_KM)]
    means, scales = inputs.mean(axis=0), inputs.std(axis=0).round(4).clip(0.01)
    scaled = (inputs - means) / scales

    def held_out_loss(penalty: float) -> float:
        total = 0.0
        for held in check_of == np.unique(check_of)[:, None]:
            layer = _regression(scaled[~held], logits[~held], labels[~held], penalty)
            corrected = logits + scaled @ layer.weights + layer.bias
            total += _losses(corrected, labels)[held].sum()
        return total

    layer = _regression(scaled, logits, labels, min(_PENALTIES, key=held_out_loss))
    ranges = np.column_stack([inputs.min(axis=0), inputs.max(axis=0), scales]).round(4).tolist()
    uncentred = Layer(layer.weights, layer.bias - means / scales @ layer.weights)
    network = Network(dict(zip(table.columns, ranges, strict=True)), [[uncentred]])
    return Network.from_json(network.to_json())


def _regression(inputs: Array, logits: Array, labels: Array, penalty: float) -> Layer:
    """What to add to `logits`. Each distance sees its own logit, and no other."""
    count = len(ERRORS_KM)
    design = np.column_stack([inputs, np.ones(len(inputs))])
    is_used = np.ones((design.shape[1], count), bool)
    is_used[:count] = np.eye(count)
    penalties = np.ones((design.shape[1], 1))
    penalties[count:-1] = penalty

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        matrix = flat.reshape(is_used.shape)
        corrected = logits + design @ matrix
        loss = _losses(corrected, labels).sum() + (penalties * matrix**2).sum() / 2
        gradient = design.T @ (sigmoid(corrected) - labels) + penalties * matrix
        return loss, (gradient * is_used).ravel()

    found = minimize(loss_and_gradient, np.zeros(is_used.size), jac=True, method="L-BFGS-B")
    matrix = found.x.reshape(is_used.shape)
    return Layer(matrix[:-1], matrix[-1])


def _losses(logits: Array, labels: Array) -> Array:
    return np.asarray(np.logaddexp(0, logits) - labels * logits)
