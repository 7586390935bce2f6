"""The last step of `best`: from scored candidates to a status, a radius, a name and reasons."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import best_rows, points_km, sigmoid, squared_km
from placer.core.columns import Columns, as_frame, as_series, gathered, text_array
from placer.core.features import taken
from placer.core.geo.distance import haversine_km
from placer.core.store import Array, Rows
from placer.evidence.contract import Role
from placer.gazetteer import Gazetteer
from placer.gazetteer.lookup import DISTRICT_KM, TOWN_KM
from placer.ranking.chances import ERRORS_KM, chance_within, error_curves, radius_km
from placer.ranking.names import RIVAL_KM, Levels, Rivals, name_columns, reach_km
from placer.ranking.ranked import Ranked
from placer.schemas import ANSWERS, CHANCE_KM, absent, assembled

MIN_CHANCE = 0.7  # Of lying within 1,000 km, for an answer.

_REACH_KM = 100  # An alternative's probability is for a circle of this radius. No two overlap.
_REASONS_SHOWN = 5
_LEAST_SHARE = 0.2  # A reason is shown if it has this share of the strongest one's support.
_FAINTEST = 0.02  # A reason with less support is never shown.
_NAMED_KM = 30  # An answer bears a named place's name up to this radius, beyond thrice its extent.
_EXACT_KM = 0.5  # A pin with a smaller radius keeps a sixth decimal, as a receiver gives it.
_STATUSES = pl.Series("status", ["unknown", "placed"], ANSWERS["status"])


@dataclass(frozen=True)
class Choice:
    """Each photo's best candidate. Arrays run by photo."""

    slot: Rows
    lat: Array
    lon: Array
    curves: Array  # With a second axis for ERRORS_KM.
    is_placed: Array
    reasons: Columns  # The REASONS that are worth showing, the strongest first.

    def chance(self, km: float) -> Array:
        """The chance that each photo is within `km`, which is one of ERRORS_KM."""
        return np.asarray(self.curves[:, ERRORS_KM.index(km)].round(3))


def choose(ranked: Ranked, min_chance: float = MIN_CHANCE) -> Choice:
    """Picks each photo's best candidate, and says whether it is sure enough to be an answer.

    It must have `min_chance` of being within 1,000 km or in an area that the words name, and
    the items of some evidence other than a prior must together back it with a quarter of that.
    """
    slot, count = ranked.scores.argmax(axis=1), len(ranked)
    best = np.arange(count), slot
    curves, reasons = error_curves(ranked.logits[best]), ranked.reasons_for(slot)
    photo, support, role = (reasons[name] for name in ("photo", "support", "role"))
    own, in_area = np.zeros((2, count))
    np.maximum.at(own, photo, reasons["total"] * (role != Role.PRIOR))
    np.maximum.at(in_area, photo, support * (role == Role.AREA))
    # A country as large as Canada is an answer, though an error of 1,000 km is likely in it.
    is_likely = np.maximum(curves[:, ERRORS_KM.index(1000)].round(3), in_area) >= min_chance
    is_placed = is_likely & (own >= min_chance / 4)
    return Choice(slot, ranked.lat[best], ranked.lon[best], curves, is_placed, _shown(reasons))


def _shown(reasons: Columns) -> Columns:
    """Keeps the reasons that have at least _LEAST_SHARE of their photo's strongest support.

    It drops the very faint, and terms inside a longer name unless the photo has no other reason.
    """
    photo, support, is_nested = (reasons[n] for n in ("photo", "support", "is_nested"))
    is_strong = support >= np.maximum(support[photo.searchsorted(photo)] * _LEAST_SHARE, _FAINTEST)
    has_whole = np.bincount(photo, is_strong & ~is_nested)[photo] > 0
    return taken(reasons, np.flatnonzero(is_strong & ~(is_nested & has_whole)))


def decide(ranked: Ranked, gazetteer: Gazetteer, min_chance: float, top: int) -> pl.DataFrame:
    """ANSWERS, one for each photo, with up to `top` alternatives."""
    choice = choose(ranked, min_chance)
    levels = levels_of(ranked, choice, gazetteer)
    columns = estimates(choice.lat, choice.lon, choice.curves, gazetteer, levels)
    columns |= name_columns(np.where(choice.is_placed, levels.sure(), -1), gazetteer)
    columns["term_count"] = ranked.term_counts.astype(np.uint32)
    cited = {name: choice.reasons[name] for name in ("photo", "term", "source")}
    answers = as_series(columns) | {"status": gathered(_STATUSES, choice.is_placed)}
    answers["evidence"] = _listed(cited, len(ranked), _REASONS_SHOWN, "evidence")
    if top:
        others = _alternatives(ranked, choice, gazetteer, top)
        answers["alternatives"] = _listed(others, len(ranked), top, "alternatives")
    return assembled(answers, ANSWERS, len(ranked))


def levels_of(ranked: Ranked, choice: Choice, gazetteer: Gazetteer) -> Levels:
    """The places that may name each choice, in view of its likeliest rival."""
    logits = np.where(ranked.scores > -np.inf, chance_within(ranked.logits, RIVAL_KM), -np.inf)
    photo, slot = np.nonzero(sigmoid(logits) > _FAINTEST)
    lat, lon, chance = ranked.lat[photo, slot], ranked.lon[photo, slot], logits[photo, slot]
    km = haversine_km(lat, lon, choice.lat[photo], choice.lon[photo])
    rows, chance = np.flatnonzero(km > 2 * RIVAL_KM), sigmoid(chance)
    best = best_rows(rows, photo[rows], chance[rows], len(ranked))
    rivals = Rivals(*(each[best[best >= 0]] for each in (photo, lat, lon, chance)))
    return Levels.of(choice.lat, choice.lon, choice.curves, gazetteer, choice.reasons, rivals)


def _listed(rows: Columns, count: int, most: int, name: str) -> pl.Series:
    """Gives each of `count` photos a list of its first `most` rows, as structs.

    `rows` must be sorted by `photo`, and its other columns are the fields.
    """
    fields = dict(rows)
    counts = np.bincount(fields.pop("photo"), minlength=count)
    starts, lengths = counts.cumsum() - counts, np.minimum(counts, most)
    # Lists of one length need no grouping, which is slow to start.
    lists, number = absent(name, ANSWERS[name]), np.zeros(count, int)
    for length in set(lengths.tolist()) - {0}:
        photos = np.flatnonzero(lengths == length)
        number[photos] = len(lists) + np.arange(len(photos))
        found = as_frame(taken(fields, (starts[photos, None] + np.arange(length)).ravel()))
        lists.append(found.to_struct().reshape((len(photos), length)).cast(ANSWERS[name]))
    return gathered(lists, number)


def estimates(
    lat: Array, lon: Array, curves: Array, gazetteer: Gazetteer, levels: Levels | None = None
) -> Columns:
    """Place, lat, lon, radius_km and the probabilities, for positions and their error curves."""
    radius = radius_km(curves)
    lat, lon = (np.where(radius < _EXACT_KM, each.round(6), each.round(5)) for each in (lat, lon))
    place = _place(lat, lon, radius, levels or Levels.of(lat, lon, curves, gazetteer), gazetteer)
    chances = {f"p_{km}km": chance_within(curves, km).round(3) for km in CHANCE_KM}
    scale = 10 ** (2 - np.floor(np.log10(radius)))  # For three significant digits.
    numbers = {"lat": lat, "lon": lon, "radius_km": np.rint(radius * scale) / scale, **chances}
    return {"place": place, **numbers}


def _place(lat: Array, lon: Array, radius: Array, levels: Levels, gazetteer: Gazetteer) -> Array:
    """One line that names each position, beginning with the place that the words name."""
    places, (city, location) = gazetteer.places, levels.rows[2:]
    first = np.where(location >= 0, location, levels.named_town)
    is_first = (first >= 0) & (radius <= _NAMED_KM + 3 * places["extent_km"][first])
    is_built_in = (levels.named_town >= 0) & (city < len(gazetteer.town_map))
    # A town's sights may lie nearer to a suburb, whose name would say more than is known.
    is_elsewhere = (radius > DISTRICT_KM) | (gazetteer.cities(levels.town) != city)
    town = np.where(is_built_in & is_elsewhere, city, levels.town)
    # A village or a lake is no part of the town that happens to be nearest.
    is_wide = (location >= 0) & (levels.extent_km[3] > reach_km(levels.extent_km[2]))
    is_apart = is_first & ~is_built_in & (is_wide | (levels.named_town >= 0))
    wider = np.where(is_apart, np.maximum(radius, TOWN_KM + 1), radius)
    place = gazetteer.lines(lat, lon, wider, town)
    for named in levels.named_town, location:
        if len(rows := np.flatnonzero(is_first & (named >= 0) & ~(is_built_in & (named == city)))):
            names = gazetteer.texts("name", named[rows])
            place[rows] = text_array(list(map(_within, names, place[rows])))
    return place


def _within(name: str, surroundings: str | None) -> str:
    """A place's name before that of its surroundings, with no part said twice."""
    return ", ".join(dict.fromkeys([name, *(surroundings.split(", ") if surroundings else ())]))


def _alternatives(ranked: Ranked, choice: Choice, gazetteer: Gazetteer, top: int) -> Columns:
    """The likeliest candidates that are far from the choice and from each other, one a row."""
    reach, photo = ERRORS_KM.index(_REACH_KM), np.arange(len(ranked))
    points = points_km(ranked.lat, ranked.lon)
    chances = sigmoid(ranked.logits[..., reach].astype(np.float64)) * (ranked.scores > -np.inf)
    found, slot, left = [], choice.slot, 1 - choice.curves[:, reach]
    for _ in range(min(top, chances.shape[1])):
        chances *= squared_km(points, points[:, photo, slot, None]) > (2 * _REACH_KM) ** 2
        slot = chances.argmax(axis=1)
        # The circles do not overlap, so their chances cannot sum to more than 1.
        chance = np.minimum(chances[photo, slot], left)
        left -= chance
        lat, lon = ranked.lat[photo, slot].round(5), ranked.lon[photo, slot].round(5)
        found.append((photo, lat, lon, chance.round(3)))
    photo, lat, lon, chance = (np.column_stack(each).ravel() for each in zip(*found, strict=True))
    photo, lat, lon, chance = (each[chance > 0] for each in (photo, lat, lon, chance))
    place = gazetteer.lines(lat, lon, _NAMED_KM)
    return {"photo": photo, "lat": lat, "lon": lon, "place": place, "probability": chance}
