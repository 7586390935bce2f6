"""The second step of `best`: a neighbour's position may beat a photo's own candidates."""

import numpy as np
import polars as pl

from placer.core.arrays import squared_km
from placer.core.network import Network
from placer.core.parallel import ordered_map
from placer.core.store import Array, Rows
from placer.evidence.contract import Role
from placer.ranking.chances import ERRORS_KM, error_curves
from placer.ranking.decide import Choice, choose
from placer.ranking.library.features import NEAR_HOURS, Neighbourhood
from placer.ranking.library.neighbours import ALBUM, Library
from placer.ranking.ranked import Ranked

SOURCE = "nearby photo"

_PHOTOS_AT_ONCE = 1000
_SAME_SPOT_KM = 10
_ALBUM_ALONE_KM = 30  # Up to this distance, chances that rest on an album alone are capped.
_SUREST = 1 - 1e-6  # A chance of 1 has no logit.


def refine(photos: pl.DataFrame, ranked: Ranked, network: Network, min_chance: float) -> Ranked:
    """`ranked`, with a new best candidate for each photo that a neighbour places better.

    `photos` is the whole library. `ranked` is for those of them that have no position.
    """
    choice = choose(ranked, min_chance)
    library = Library.of(photos, choice)
    rows = library.open_rows()
    if not len(rows):
        return ranked
    parts = np.split(rows, range(_PHOTOS_AT_ONCE, len(rows), _PHOTOS_AT_ONCE))
    found = ordered_map(
        lambda part: _borrowed(Neighbourhood.of(library, part), network, min_chance), parts
    )
    row, lender, cited, curves, is_backed = map(np.concatenate, zip(*found, strict=True))
    asked = library.table["asked"][row].to_numpy()
    curves = curves.clip(1 - _SUREST, _SUREST)
    return ranked.with_winners(
        asked,
        library["lat"][lender],
        library["lon"][lender],
        np.log(curves / (1 - curves)),
        _reasons(asked[is_backed], library.table[cited[is_backed]], choice),
    )


def _borrowed(
    near: Neighbourhood, network: Network, min_chance: float
) -> tuple[Rows, Rows, Rows, Array, Array]:
    """The photos for which a neighbour's position wins.

    Gives their rows, the lenders, the neighbours to cite, the error curves, and whether the
    neighbours are near enough to place each photo, not only to guess at it.
    """
    library, rows = near.library, near.rows
    outputs = network.logits(near.features(), near.valid.shape, near.valid)
    slot = np.where(near.valid, outputs[..., -1], -np.inf).argmax(axis=1)
    best = np.arange(len(rows)), slot
    # Any neighbour at the chosen spot speaks for it, and the nearest in time is cited.
    is_there = squared_km(near.points, near.points[:, *best, None]) <= _SAME_SPOT_KM**2
    is_there &= (near.slots >= 0) & (near.slots != rows[:, None])
    gaps = np.where(is_there, near.gap_hours, np.inf)
    lender, cited = near.slots[best], near.slots[best[0], gaps.argmin(axis=1)]
    is_backed = (gaps.min(axis=1) <= NEAR_HOURS) | library["is_placed"][rows]

    # On an album's word alone, n days at one spot make it (n + 1) / (n + 2) likely: Laplace's rule.
    days = (library.album_weights[rows, :-1] * is_there[:, ALBUM]).sum(axis=1, keepdims=True)
    is_capped = ~is_backed[:, None] & (np.array(ERRORS_KM) <= _ALBUM_ALONE_KM)
    curves = error_curves(outputs[best][:, :-1]) * np.where(is_capped, (days + 1) / (days + 2), 1)
    # A borrowed position is no surer than it is for its lender.
    curves = np.minimum(curves, library.curves[lender])
    in_album = (is_there & near.in_album).any(axis=1)
    is_backed |= in_album & (curves[:, ERRORS_KM.index(100)] >= min_chance)
    wins = slot > 0
    return rows[wins], lender[wins], cited[wins], curves[wins], is_backed[wins]


def _reasons(photos: Rows, cited: pl.DataFrame, choice: Choice) -> pl.DataFrame:
    """REASONS without a slot: each cited photo's id if it is geotagged, or else its own terms."""
    theirs = choice.reasons.select("term", "place", asked="photo")
    return (
        cited.select("id", "asked", photo=photos)
        .join(theirs, on="asked", how="left", maintain_order="left_right")
        .with_columns(
            pl.col("place").fill_null(-1),
            term=pl.coalesce("term", "id"),
            source=pl.lit(SOURCE),
            support=1.0,
            role=int(Role.CONTEXT),
            is_nested=False,
        )
    )
