"""Corrects the chances where they rest on evidence that fitting saw from few owners.

A network learns those few too well, and is then too sure of itself with anyone else.
"""

from functools import reduce

import numpy as np

from placer.core.features import Features, feature_group
from placer.core.network import Network
from placer.core.store import Array
from placer.evidence.contract import Assessment
from placer.ranking.chances import ERRORS_KM


@feature_group(*(f"logit_{km}km" for km in ERRORS_KM))
def own_logits(logits: Array) -> Features:
    """The ranking network's logits, as inputs of the network that corrects them."""
    return {f"logit_{km}km": logits[..., number] for number, km in enumerate(ERRORS_KM)}


def calibrated(
    logits: Array, features: Features, assessments: list[Assessment], network: Network
) -> Array:
    """Adds the calibration network's correction to `logits`, by photo, candidate and ERRORS_KM.

    Only photos with `unfamiliar` evidence are corrected. The correction shrinks to nothing as the
    `familiar` support for a candidate rises to 1.
    """
    unfamiliar = reduce(np.maximum, (each.unfamiliar for each in assessments))
    if not np.any(unfamiliar):
        return logits
    familiar = reduce(np.maximum, (each.familiar for each in assessments))
    share = np.broadcast_to(unfamiliar * (1 - np.minimum(familiar, 1)), logits.shape[:2])
    seen = {name: values for name, values in features.items() if name in network.inputs}
    correction = network.logits(seen | own_logits(logits), share.shape)
    return np.asarray(logits + share[..., None] * correction, np.float32)
