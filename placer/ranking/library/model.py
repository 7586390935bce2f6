"""Every candidate's error curve: its anchor's, its prior, and the network's correction."""

import numpy as np

from placer.core.arrays import log_odds, padded, sigmoid
from placer.core.network import Network
from placer.core.parallel import ordered_map
from placer.core.store import Array
from placer.ranking.chances import ERRORS_KM
from placer.ranking.library.candidates import IS_OWN, OWN, SLOTS, Candidates
from placer.ranking.library.company.companions import SURE
from placer.ranking.library.features import SUREST, Context

# Expected accuracy is a curve times these: what an error below each of ERRORS_KM counts for.
GAINS = np.array([0.3, 0.3, 1, 0.5, 1.5, 1.5, 1, 0.3, 0.5, 0.2, 0.1], np.float32)

_PHOTOS_AT_ONCE, _APART_KM = 1000, 30
_TRUST_KM = np.select([IS_OWN, np.equal(SLOTS, "home")], [25, 100], 1000)


def library_curves(found: Candidates, context: Context, network: Network) -> Array:
    """The chances of every candidate's error curve, by photo, slot and ERRORS_KM."""

    def curves(start: int) -> Array:
        part = found.take(slice(start, start + _PHOTOS_AT_ONCE))
        exists, (anchors, priors) = part.priors.exists, factors(part)
        correction = network.logits(context.features(part, priors), exists.shape, exists)
        correction[:, :OWN] *= part.ranked_slots[..., None] >= 0  # What the owner states stands.
        return np.sort(anchors * sigmoid(priors + correction * context.speaks(part)[:, None, None]))

    return np.concatenate(list(ordered_map(curves, range(0, len(found.rows), _PHOTOS_AT_ONCE))))


def factors(found: Candidates) -> tuple[Array, Array]:
    """By photo, slot and ERRORS_KM: the anchor's factor, and the logit of the prior."""
    row, priors = np.where(IS_OWN, -1, found.priors.row)[..., None], found.priors.curves
    # Whether words are true, or the camera was with a route or at home, shows at these distances.
    held = priors[:, np.arange(len(SLOTS)), np.searchsorted(ERRORS_KM, _TRUST_KM), None]
    trust = np.where(row < 0, np.maximum(priors, held) / SURE, 1).clip(1e-3, 1)
    lenders, priors = padded(found.anchors.curves, row[..., 0], 1) * trust, priors / trust
    for own in (found.priors[:, [slot]] for slot in range(OWN)):
        # An anchor is right only so far as the photo's words for a distant place are not.
        photo, slot = np.nonzero((km := found.priors[:, OWN:].km_from(own)) >= _APART_KM)
        apart = km[photo, slot, None]
        ring = np.searchsorted(ERRORS_KM, np.minimum(apart / 2, apart - ERRORS_KM)) - 1
        priors[photo, OWN + slot] *= 1 - own.curves[photo[:, None], 0, ring] * (ring >= 0)
    return lenders, log_odds(priors, SUREST)
