"""Fits the correction of `ranking.calibration`, on authors whom the networks never met."""

from dataclasses import dataclass
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.optimize import minimize

from placer.core.features import Names
from placer.core.network import Layer, Network
from placer.core.store import Array
from placer.ranking.calibration import own_logits
from placer.ranking.chances import ERRORS_KM
from placer.training.examples import Examples

_PENALTIES = (100, 300, 1000, 3000, 10_000)  # On the weights of the evidence's features.


@dataclass(frozen=True)
class HeldOut:
    """The chosen candidates of some authors' photos, from networks that never met them."""

    inputs: Array  # By photo: the logit of each of ERRORS_KM, then the calibrated features.
    labels: Array

    @classmethod
    def of(cls, network: Network, examples: Examples, names: Names) -> Self:
        """`names` are the inputs of the correction."""
        given = dict(zip(examples.names, np.moveaxis(examples.inputs, -1, 0), strict=True))
        features = {name: given[name] for name in network.inputs if name in given}
        outputs = network.logits(features, examples.valid.shape, examples.valid)
        best = np.where(examples.valid, outputs[..., -1], -np.inf).argmax(axis=1)
        chosen, features = (np.arange(len(best)), best), features | own_logits(outputs)
        absent = np.zeros(examples.valid.shape)
        inputs = np.column_stack([features.get(name, absent)[chosen] for name in names])
        return cls(inputs, examples.labels[chosen])


def fit_calibration(folds: list[HeldOut], names: Names) -> Network:
    """A ridge regression for each distance. Each fold is left out in turn, to pick the penalty."""
    inputs = np.concatenate([fold.inputs for fold in folds])
    labels = np.concatenate([fold.labels for fold in folds]).astype(np.float32)
    fold_of = np.arange(len(folds)).repeat([len(fold.labels) for fold in folds])
    count = len(ERRORS_KM)
    means, scales = inputs.mean(axis=0), inputs.std(axis=0).round(4).clip(0.01)
    design = np.column_stack([(inputs - means) / scales, np.ones(len(inputs))])
    is_used = np.ones((design.shape[1], count))
    is_used[:count] = np.eye(count)  # Each distance sees its own logit, and no other.

    def losses(matrix: jax.Array) -> jax.Array:
        corrected = inputs[:, :count] + design @ (matrix * is_used)
        return jnp.sum(optax.sigmoid_binary_cross_entropy(corrected, labels), axis=1)

    @jax.jit
    @jax.value_and_grad
    def objective(flat: jax.Array, is_seen: jax.Array, penalty: float) -> jax.Array:
        matrix = flat.reshape(is_used.shape)
        squares = (matrix**2).sum() + (penalty - 1) * (matrix[count:-1] ** 2).sum()
        return losses(matrix) @ is_seen + squares / 2

    def fitted(is_seen: Array, penalty: float) -> Array:
        start = np.zeros(is_used.size)
        found = minimize(objective, start, (is_seen, penalty), "L-BFGS-B", jac=True)
        return np.asarray(found.x.reshape(is_used.shape) * is_used)

    def held_out_loss(penalty: float) -> float:
        masks = fold_of == np.arange(len(folds))[:, None]
        return sum(float(losses(jnp.array(fitted(~held, penalty))) @ held) for held in masks)

    matrix = fitted(np.ones(len(inputs), bool), min(_PENALTIES, key=held_out_loss))
    layer = Layer(matrix[:-1], matrix[-1] - means / scales @ matrix[:-1])
    ranges = np.column_stack([inputs.min(axis=0), inputs.max(axis=0), scales]).round(4).tolist()
    return Network(dict(zip(names, ranges, strict=True)), [[layer]]).as_stored()
