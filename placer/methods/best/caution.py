"""The ranker learnt worded posts from few authors, and is too sure of itself with any other."""

from dataclasses import replace

import numpy as np

from placer.core.arrays import Features, padded
from placer.core.store import Array
from placer.methods.best.answers import Verdict
from placer.methods.best.phrases import Source
from placer.methods.best.ranker import ERRORS_KM, Network


def claims(logits: Array) -> Features:
    """The ranker's chances, as inputs of the network that corrects them."""
    return {f"logit_{km}km": logits[..., number] for number, km in enumerate(ERRORS_KM)}


def with_caution(verdict: Verdict, features: Features, caution: Network) -> Verdict:
    """Corrects the chances of photos with posts, so far as nothing better known backs them."""
    case = verdict.case
    if "worded_weeks" not in case.trails or not caution.members:
        return verdict
    has_posts = case.trails["worded_weeks"].weights["days"].sum(axis=1) > 0
    share = has_posts[:, None] * (1 - _well_known_support(verdict).clip(max=1))
    logits = verdict.logits.copy()
    logits[..., :-1] += share[..., None] * caution.logits(features | claims(logits), share.shape)
    return replace(verdict, logits=logits)


def _well_known_support(verdict: Verdict) -> Array:
    """By tags, albums and posts with a position, which thousands of owners taught the ranker."""
    case, support = verdict.case, verdict.support
    is_label = np.isin(case.mentions.source, [Source.TAG, Source.ALBUM])
    found = [
        (support[kind] * padded(is_label, slots.mention)[..., None]).max(axis=1)
        for kind, slots in (("towns", case.towns), ("areas", case.areas), ("usages", case.usages))
        if kind in support
    ]
    if "pinned" in support:
        found.append(support["pinned"].sum(axis=1))
    return np.asarray(np.max(found, axis=0))
