"""A network knows its few authors of posts too well, so its chances are checked on strangers."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from placer.methods.best.ranker import ERRORS_KM, Layer, Network
from placer.store import Array
from tools.fit_ranker.training import Examples

# Below these, rounded positions decide. Above them, nearly everything is right.
_CHECKED = slice(ERRORS_KM.index(3), ERRORS_KM.index(3000))


def line(slope: float, offset: float, name: str = "logit") -> Network:
    layer = Layer(np.full((1, 1), slope, np.float32), np.full(1, offset, np.float32))
    return Network.from_json(Network({name: (-9, 9, 1)}, [[layer]]).to_json())


def fit_caution(network: Network, parts: Sequence[Examples]) -> Network:
    """Platt scaling, on each member's answers for the authors who were hidden from it."""
    found = []
    for number, member in enumerate(network.members):
        for part in parts:
            features = dict(zip(part.names, np.moveaxis(part.inputs, -1, 0), strict=True))
            logits = Network(network.inputs, [member]).logits(
                features, part.valid.shape, part.valid
            )
            rows = np.flatnonzero(part.hidden_from == number)
            chosen = rows, np.where(part.valid, logits[..., -1], -np.inf).argmax(axis=1)[rows]
            found.append((logits[chosen], part.labels[chosen], part.weights[rows, None]))
    logits, labels, weights = (
        np.concatenate(each, dtype=float) for each in zip(*found, strict=True)
    )

    def loss(slope_and_offset: Array) -> float:
        scaled = np.polyval(slope_and_offset, logits[:, _CHECKED])
        return float((weights * (np.logaddexp(0, scaled) - labels[:, _CHECKED] * scaled)).sum())

    return line(*minimize(loss, [1.0, 0.0]).x)
