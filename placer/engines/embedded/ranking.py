"""The two rankings, as compiled loops over postings.

Entry e of a query's bag has the postings `starts[e]` to `ends[e]`. Query q has the entries
`queries[q]` to `queries[q + 1]`.
"""

import math

import numpy as np
from numba import njit

from placer.contract import Floats
from placer.core.store import Array

TIE = 1e-9  # Equal sums can differ by this much, when added in another order.


@njit(cache=True, nogil=True)
def top_regions(
    queries: Array,
    starts: Array,
    ends: Array,
    weights: Floats,
    regions: Array,
    gains: Floats,
    log_lengths: Floats,
    log_prior: Floats,
    top: int,
) -> tuple[Array, Floats]:
    """For each query a row of regions, filled up with -1, and a row of their scores."""
    best = np.full((len(queries) - 1, top), -1, np.int64)
    scores = np.full(best.shape, -np.inf)
    sums = np.full(len(log_lengths), -0.0)
    touched = np.empty(len(sums) + 1, np.uint32)
    for query in range(len(best)):
        total_weight, touched_count = 0.0, 0
        for entry in range(queries[query], queries[query + 1]):
            weight = weights[entry]
            total_weight += weight
            for at in range(np.uint64(starts[entry]), np.uint64(ends[entry])):
                region = regions[at]
                # Adding even 0 clears the sign of -0, which so marks an untouched region.
                touched[touched_count] = region
                touched_count += math.copysign(1, sums[region]) < 0
                sums[region] += weight * gains[at]
        lowest = -np.inf
        for region in touched[:touched_count]:
            score = sums[region] - total_weight * log_lengths[region] + log_prior[region]
            sums[region] = -0.0
            if score > lowest - TIE:
                _insert(best[query], scores[query], region, score)
                lowest = scores[query, -1]
    return best, scores


@njit(cache=True, nogil=True)
def _insert(best: Array, scores: Floats, number: int, score: float) -> None:
    at = len(best)
    while at and (
        score > scores[at - 1] + TIE or (score > scores[at - 1] - TIE and number < best[at - 1])
    ):
        at -= 1
        if at + 1 < len(best):
            best[at + 1], scores[at + 1] = best[at], scores[at]
    if at < len(best):
        best[at], scores[at] = number, score


@njit(cache=True, nogil=True)
def narrow(
    photos: Array, starts: Array, ends: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """The part of each entry's postings that holds photos from `low` up to `high`."""
    new_starts, new_ends = starts.copy(), starts.copy()
    for entry in range(len(starts)):
        holders = photos[starts[entry] : ends[entry]]
        new_starts[entry] += np.searchsorted(holders, low[entry])
        new_ends[entry] += np.searchsorted(holders, high[entry])
    return new_starts, new_ends


@njit(cache=True, nogil=True)
def top_photos(
    queries: Array,
    starts: Array,
    ends: Array,
    weights: Floats,
    gains: Floats,
    low: Array,
    high: Array,
    photos: Array,
    lengths: Array,
    smoothing: float,
) -> tuple[Array, Floats]:
    """For each query the best photo from `low` up to `high`, or -1, and its score."""
    best = np.full(len(queries) - 1, -1, np.int64)
    scores = np.full(len(best), -np.inf)
    sums = np.zeros((high - low).max() if len(low) else 0)
    log_lengths = np.log(np.arange(256) + smoothing)
    for query in range(len(best)):
        entries, first = range(queries[query], queries[query + 1]), low[queries[query]]
        size, total_weight = np.uint64(high[queries[query]] - first), 0.0
        for entry in entries:
            total_weight += weights[entry]
        # No gain is negative, so the best of the partial scores is the best whole one.
        chosen, top = -1, -np.inf
        for entry in entries:
            for at in range(np.uint64(starts[entry]), np.uint64(ends[entry])):
                photo = photos[at]
                place = np.uint64(photo - first)
                if place >= size:  # Only in a damaged index.
                    continue
                sums[place] += gains[entry]
                length = lengths[photo]
                log_length = log_lengths[length] if length < 256 else math.log(length + smoothing)
                score = sums[place] - total_weight * log_length
                if score > top - TIE and (score > top + TIE or photo < chosen):
                    chosen, top = photo, score
        best[query], scores[query] = chosen, top
        for entry in entries:
            for at in range(np.uint64(starts[entry]), np.uint64(ends[entry])):
                place = np.uint64(photos[at] - first)
                if place < size:
                    sums[place] = 0
    return best, scores
