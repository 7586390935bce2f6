"""What a photo's other mentions say about each toponym candidate."""

import numpy as np

from placer.core.arrays import best_rows, closeness, log1p, padded, squared_km, top_rows
from placer.core.features import Features, feature_group
from placer.core.store import Array, Rows
from placer.evidence.mentions.finding import Mentions
from placer.evidence.places import place_points
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import AREAS, Kind
from placer.text.phrases import Field

_CLEAR = 0.5  # A word's plausibility as any of its places. Beliefs hold the roots of their shares.
_ANCHORS = 4  # Of a photo's likeliest towns and landmarks, which the others are measured against.


@feature_group(
    "{county,state,country}_{named,shared,twin} {any,other}_{county,state,country}_named",
    "followed_by_area follows_town holds_town any_town_named rival_weight next_names_area",
)
def named_areas(
    mentions: Mentions, mention: Rows, place: Rows, belief: Array, gazetteer: Gazetteer
) -> Features:
    """Whether other mentions name each place's areas, towns in them, or places elsewhere.

    `belief` is a rough chance that each mention means that place. For each level of area:
    `named` is the belief in a mention of the place's own area, `shared` that in a town of the
    same area, and `twin` marks a town and an area that bear one name, as New York does.
    """
    photo, kind = mentions.photo[mention], gazetteer.places["kind"][place]
    start, end = mentions.start[mention], mentions.end[mention]
    is_town = kind <= Kind.LANDMARK
    may_rival = mentions.field[mention] != Field.ALBUM  # An album gives way to a photo's words.
    features: Features = {
        name: np.zeros(len(place)) for name in ("followed_by_area", "follows_town", "holds_town")
    }
    for level, area_kind in AREAS.items():
        area, is_area = gazetteer.places[level][place], kind == area_kind
        # A group is one photo's places in one area. A place with no such area is alone.
        keys = photo << 32 | np.where(area >= 0, area, np.arange(len(area)) | 1 << 31)
        group = np.unique(keys, return_inverse=True)[1]
        named = best_elsewhere(group, start, belief, is_area)
        shared = best_elsewhere(group, start, belief, is_town)
        anywhere = best_elsewhere(photo, start, belief, is_area & may_rival)
        own, any_named = padded(belief, named), padded(belief, anywhere)
        features |= {
            f"{level}_named": own,
            f"{level}_shared": padded(belief, shared),
            f"{level}_twin": _has_twin(group, mention, is_area, is_town),
            f"any_{level}_named": np.maximum(any_named, own),
            f"other_{level}_named": np.maximum(any_named, own) - own,
        }
        is_followed = ~is_area & _is_next(start[named] - end)
        features["followed_by_area"] = np.maximum(
            features["followed_by_area"], is_followed * np.sqrt(own)
        )
        features["holds_town"] += is_area * features[f"{level}_shared"]
        features["follows_town"] += is_area & (shared >= 0) & _is_next(start - end[shared])
    weighted = belief * log1p(gazetteer.places["weight"][place])
    rival = best_elsewhere(photo, start, weighted, is_town & may_rival)
    area_at = np.zeros(end.max(initial=0) + 1, np.float32)
    np.maximum.at(area_at, start[kind >= Kind.STATE], belief[kind >= Kind.STATE])
    # The token after a photo's last is another photo's first.
    is_last = end > start[photo.searchsorted(photo, "right") - 1]
    return features | {
        "any_town_named": padded(belief, rival),
        "rival_weight": padded(weighted, rival),
        "next_names_area": area_at[end] * ~is_last,
    }


@feature_group("near_named beside_named far_named inside_far")
def named_nearby(
    mentions: Mentions, mention: Rows, place: Rows, belief: Array, gazetteer: Gazetteer
) -> Features:
    """Measures whether other mentions name a town near, beside or far from each place.

    Row i pairs `mention[i]` with `place[i]`, and `belief[i]` is a rough chance that it is right.
    Each feature is the highest belief in such a town. `inside_far` counts only a far one whose name
    holds this mention, as "New York" holds "York".
    """
    photo, start, end = mentions.photo[mention], mentions.start[mention], mentions.end[mention]
    points, extent = place_points(place, gazetteer), gazetteer.places["extent_km"][place]
    towns = np.flatnonzero(gazetteer.places["kind"][place] <= Kind.LANDMARK)
    top = top_rows(photo[towns], belief[towns], mentions.photo_count, _ANCHORS)
    anchor = padded(towns, top, -1).T.take(photo, axis=1)
    is_part = mentions.features["is_part"][mention] > 0
    is_other = (start[anchor] >= end) | (end[anchor] <= start)
    is_longer = (start[anchor] <= start) & (end[anchor] >= end) & ~is_part[anchor]
    is_longer &= mention[anchor] != mention
    anchored = padded(belief, anchor).astype(np.float32)
    squares, reach = squared_km(points.take(anchor, 1), points[:, None]), extent[anchor] + extent
    theirs, is_far = anchored * is_other, 1 - closeness(squares, 100 + 2 * reach)
    # An album gives way to clear words of the photo or of a subfolder, which come before it.
    may_rival = mentions.field[mention[anchor]] != Field.ALBUM
    may_rival |= mentions.phrase[mention[anchor]] <= mentions.phrase[mention]
    may_rival |= np.bincount(mention, belief**2)[mention] < _CLEAR**2
    return {
        "near_named": (theirs * closeness(squares, 20 + 2 * reach)).max(axis=0),
        "beside_named": (theirs * closeness(squares, 1 + reach)).max(axis=0),
        "far_named": (theirs * is_far * may_rival).max(axis=0),
        "inside_far": (anchored * is_longer * is_far).max(axis=0),
    }


def _is_next(tokens_between: Rows) -> Array:
    """Whether one mention follows another at once, or after a comma."""
    return np.asarray((tokens_between >= 0) & (tokens_between <= 1))


def _has_twin(groups: Rows, mention: Rows, is_area: Array, is_town: Array) -> Array:
    """Marks the rows whose mention names both an area and a place in it, as "New York" does.

    `groups` numbers each photo's areas. An area is marked only if that place is a town or landmark.
    """
    keys = mention.astype(np.int64) << 32 | groups
    areas = np.append(np.sort(keys[is_area]), np.iinfo(np.int64).max)
    at = areas.searchsorted(keys)
    has_area = areas[at] == keys
    has_town = np.bincount(at[has_area & is_town], minlength=len(areas)) > 0
    return np.where(is_area, has_town[at], has_area)


def best_elsewhere(groups: Rows, start: Rows, scores: Array, eligible: Array) -> Rows:
    """For each row, the best eligible row of its group that starts at another token, or -1."""
    rows, count = np.flatnonzero(eligible), groups.max(initial=0) + 1
    best = best_rows(rows, groups[rows], scores[rows], count)[groups]
    is_own = (best >= 0) & (start[best] == start)
    rows = rows[~is_own[rows]]
    return np.where(is_own, best_rows(rows, groups[rows], scores[rows], count)[groups], best)
