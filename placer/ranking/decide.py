"""The last step of `best`: from scored candidates to a status, a radius, a name and reasons."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import best_rows, padded, points_km, sigmoid, squared_km
from placer.core.store import Array, Rows
from placer.evidence.contract import Role
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.ranking.chances import ERRORS_KM, error_curves, radius_km
from placer.ranking.ranked import Ranked
from placer.schemas import ANSWERS, CHANCE_KM, conform

_REACH_KM = 100  # An alternative's probability is for a circle of this radius. No two overlap.
_REASONS_SHOWN = 5
_LEAST_SHARE = 0.2  # A reason is shown if it has this share of the strongest one's support.
_LANDMARK_KM = 30  # Up to this radius, an answer at a landmark bears its name.


@dataclass(frozen=True)
class Choice:
    """Each photo's best candidate. Arrays run by photo."""

    slot: Rows
    lat: Array
    lon: Array
    curves: Array  # With a second axis for ERRORS_KM.
    is_placed: Array
    reasons: pl.DataFrame  # The REASONS that are worth showing, the strongest first.

    def chance(self, km: float) -> Array:
        """The chance that each photo is within `km`, which is one of ERRORS_KM."""
        return np.asarray(self.curves[:, ERRORS_KM.index(km)].round(3))


def choose(ranked: Ranked, min_chance: float) -> Choice:
    """Picks each photo's best candidate, and says whether it is sure enough to be an answer.

    It must have `min_chance` of being within 1,000 km or in an area that the words name, and
    evidence other than a prior must back it with a quarter of that.
    """
    slot, count = ranked.scores.argmax(axis=1), len(ranked)
    best = np.arange(count), slot
    curves, reasons = error_curves(ranked.logits[best]), ranked.reasons_for(slot)
    support, role, is_nested = pl.col("support"), pl.col("role"), pl.col("is_nested")
    shown = (
        reasons.with_columns(own=support.filter(role != Role.PRIOR).max().over("photo", "term"))
        .unique(["photo", "term", "source"], keep="first", maintain_order=True)
        .filter(support >= support.max().over("photo") * _LEAST_SHARE)
        .filter(~is_nested | is_nested.all().over("photo"))
    )
    # A country as large as Canada is an answer, though an error of 1,000 km is likely in it.
    is_likely = curves[:, ERRORS_KM.index(1000)].round(3) >= min_chance
    is_likely |= _most(reasons.filter(role == Role.AREA), "support", count) >= min_chance
    is_placed = is_likely & (_most(shown.drop_nulls("own"), "own", count) >= min_chance / 4)
    return Choice(slot, ranked.lat[best], ranked.lon[best], curves, is_placed, shown)


def _most(reasons: pl.DataFrame, column: str, count: int) -> Array:
    most = np.zeros(count)
    np.maximum.at(most, reasons["photo"].to_numpy(), reasons[column].to_numpy())
    return most


def decide(ranked: Ranked, gazetteer: Gazetteer, min_chance: float, top: int) -> pl.DataFrame:
    """ANSWERS, one for each photo, with up to `top` alternatives."""
    choice = choose(ranked, min_chance)
    landmarks = _landmarks(choice, gazetteer)
    answers = estimates(choice.lat, choice.lon, choice.curves, gazetteer, landmarks).with_columns(
        photo=np.arange(len(ranked)),
        status=pl.Series(np.where(choice.is_placed, "placed", "unknown")),
        term_count=ranked.term_counts,
    )
    evidence = choice.reasons.group_by("photo").agg(
        evidence=pl.struct("term", "source").head(_REASONS_SHOWN)
    )
    for extra in [evidence, *([_alternatives(ranked, choice, gazetteer, top)] if top else [])]:
        answers = answers.join(extra, on="photo", how="left", maintain_order="left")
    return conform(answers, ANSWERS)


def estimates(
    lat: Array, lon: Array, curves: Array, gazetteer: Gazetteer, landmarks: Rows | None = None
) -> pl.DataFrame:
    """Place, lat, lon, radius_km and the probabilities, for positions and their error curves."""
    lat, lon, radius = lat.round(5), lon.round(5), radius_km(curves)
    place = gazetteer.describe(lat, lon, radius)
    if landmarks is not None and len(
        rows := np.flatnonzero((landmarks >= 0) & (radius <= _LANDMARK_KM))
    ):
        names = gazetteer.places.take(landmarks[rows], ["name"])
        longer = names.select(pl.concat_str("name", place[rows], separator=", ", ignore_nulls=True))
        place = place.scatter(rows, longer.to_series())
    chances = {f"p_{km}km": curves[:, ERRORS_KM.index(km)].round(3) for km in CHANCE_KM}
    radii = pl.Series(radius).round_sig_figs(3)
    return pl.DataFrame({"place": place, "lat": lat, "lon": lon, "radius_km": radii, **chances})


def _landmarks(choice: Choice, gazetteer: Gazetteer) -> Rows:
    """For each photo, the named landmark at its position that has the most support, or -1."""
    photo, place, support = (choice.reasons[n].to_numpy() for n in ("photo", "place", "support"))
    is_here = gazetteer.places["lat"][place] == choice.lat[photo]
    rows = np.flatnonzero(
        (place >= 0) & (gazetteer.places["kind"][place] == Kind.LANDMARK) & is_here
    )
    return padded(place, best_rows(rows, photo[rows], support[rows], len(choice.slot)), -1)


def _alternatives(ranked: Ranked, choice: Choice, gazetteer: Gazetteer, top: int) -> pl.DataFrame:
    """Photo, alternatives: the likeliest candidates that are far from the choice and each other."""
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
        found.append(
            pl.DataFrame({"photo": photo, "lat": lat, "lon": lon, "probability": chance.round(3)})
        )
    others = pl.concat(found).filter(pl.col("probability") > 0)
    others = others.with_columns(gazetteer.describe(others["lat"], others["lon"], _LANDMARK_KM))
    return others.group_by("photo").agg(
        alternatives=pl.struct("lat", "lon", "place", "probability")
    )
