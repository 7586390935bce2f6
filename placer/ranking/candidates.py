"""From the proposals of all evidence to each photo's candidates."""

import numpy as np

from placer.core.arrays import best_rows, distinct_rows, first_axis_innermost, points_km, top_rows
from placer.evidence.contract import Candidates, Proposals
from placer.gazetteer import Gazetteer

CANDIDATES_PER_PHOTO = 12

_SAME_DEGREES = 0.003  # Proposals in one cell of this size, some 300 m, are one candidate.
_LEAST_CHANCE = 5e-4


def choose_candidates(proposals: list[Proposals], count: int, gazetteer: Gazetteer) -> Candidates:
    """The likeliest positions of `count` photos. Proposals that agree merge into the strongest."""
    shaped = [
        [part.reshape(count, -1) for part in np.broadcast_arrays(*each)] for each in proposals
    ]
    lat, lon, chance = (np.concatenate(parts, axis=1) for parts in zip(*shaped, strict=True))
    photo, slot = np.nonzero(chance > _LEAST_CHANCE)
    lat, lon, chance = lat[photo, slot], lon[photo, slot], chance[photo, slot]
    row, column = (((degrees + 180) / _SAME_DEGREES).astype(int) for degrees in (lat, lon))
    cells, cell = distinct_rows(photo << 36 | row << 18 | column)
    leaders = best_rows(np.arange(len(cell)), cell, chance, len(cells))
    top = top_rows(photo[leaders], np.bincount(cell, chance), count, CANDIDATES_PER_PHOTO)
    chosen = leaders[np.where(top >= 0, top, top[:, :1])]
    lat, lon = lat[chosen], lon[chosen]
    firsts, distinct = distinct_rows((lat + 1j * lon).ravel())
    at = lat.ravel()[firsts], lon.ravel()[firsts]
    points, towns = points_km(*at), gazetteer.nearest_towns(*at)
    distinct = first_axis_innermost(distinct.reshape(lat.shape))
    by_photo = points.take(distinct.T, axis=1).swapaxes(1, 2)
    return Candidates(lat, lon, top >= 0, by_photo, distinct, at[0], points, towns)
