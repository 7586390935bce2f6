"""The ranker learnt posts from few authors, and is too sure of itself with any other."""

from dataclasses import replace

import numpy as np

from placer.methods.best.answers import Verdict
from placer.methods.best.arrays import padded
from placer.methods.best.phrases import Source
from placer.methods.best.ranker import Network


def with_caution(verdict: Verdict, caution: Network) -> Verdict:
    """Corrects the chances of photos with posts, so far as no tag or album backs them."""
    case = verdict.case
    if "worded_weeks" not in case.trails:
        return verdict
    has_posts = case.trails["worded_weeks"].weights["days"].sum(axis=1) > 0
    is_label = np.isin(case.mentions.source, [Source.TAG, Source.ALBUM])
    by_labels = [
        (verdict.support[kind] * padded(is_label, slots.mention)[..., None]).max(axis=1)
        for kind, slots in (("towns", case.towns), ("areas", case.areas), ("usages", case.usages))
        if kind in verdict.support
    ]
    share = has_posts[:, None] * (1 - np.max(by_labels, axis=0).clip(max=1))
    logits = verdict.logits.copy()
    chances = logits[..., :-1]
    cautious = caution.logits({"logit": chances.ravel()}, (chances.size,)).reshape(chances.shape)
    chances += share[..., None] * (cautious - chances)
    return replace(verdict, logits=logits)
