"""From the ranker's outputs to answers: the choice, its radius, its name and its reasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from placer.core.arrays import sigmoid, squared_km
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.methods.best.candidates import Candidates, Case
from placer.methods.best.phrases import Source
from placer.methods.best.ranker import ERRORS_KM
from placer.schemas import ANSWERS, CHANCE_KM, conform

RADIUS_CHANCE = 0.82  # To hold 80%: on owners whom they have not met, networks are a little bold.

_LOG_KM = np.log([0.02, *ERRORS_KM, 20_000])
_REACH_KM = 100  # An alternative's probability is for a circle of this radius. No two overlap.
_LEAST_SUPPORT = 0.04
_EVIDENCE_TERMS = 5
_LANDMARK_KM = 30  # Up to this radius, an answer at a landmark bears its name.
_HABITS = "home", "months", "ever"  # Of the names of trails.
_SOURCES = pl.Series([source.name.lower() for source in Source])


@dataclass(frozen=True)
class Verdict:
    """The ranked candidates of some photos."""

    case: Case
    candidates: Candidates
    support: dict[str, Array]
    logits: Array

    @cached_property
    def scores(self) -> Array:
        return np.where(self.candidates.valid, self.logits[..., -1], -np.inf)

    def chances(self, query: Rows, slot: Rows) -> Array:
        """Of an error below each of ERRORS_KM."""
        return np.sort(sigmoid(self.logits[query, slot, :-1].astype(np.float64)), axis=1)

    def estimates(self, query: Rows, slot: Rows, gazetteer: Gazetteer) -> pl.DataFrame:
        """Lat, lon, place, radius_km and the probabilities of these candidates."""
        lat, lon = (
            axis[query, slot].round(5) for axis in (self.candidates.lat, self.candidates.lon)
        )
        chances = self.chances(query, slot)
        radius_km = radius(chances)
        named = {f"p_{km}km": chances[:, ERRORS_KM.index(km)].round(3) for km in CHANCE_KM}
        frame = pl.DataFrame({"lat": lat, "lon": lon, "radius_km": radius_km, **named})
        landmark = pl.lit(self._landmarks(query, slot, gazetteer))
        names = (
            pl.when(pl.col("radius_km") <= _LANDMARK_KM).then(landmark),
            pl.lit(gazetteer.describe(lat, lon, radius_km)),
        )
        place = pl.concat_str(names, separator=", ", ignore_nulls=True).replace("", None)
        return frame.with_columns(pl.col("radius_km").round_sig_figs(3), place=place)

    def _landmarks(self, query: Rows, slot: Rows, gazetteer: Gazetteer) -> pl.Series:
        places, named = gazetteer.places, self.case.towns.target[query]
        is_here = (places["kind"][named] == Kind.LANDMARK) & (
            places["lat"][named] == self.candidates.lat[query, slot, None]
        )
        rows = np.flatnonzero(is_here.any(axis=1))
        names = places.take(named[rows, is_here[rows].argmax(axis=1)], ["name"])["name"]
        return pl.repeat(None, len(query), dtype=pl.String, eager=True).scatter(rows, names)

    def reasons(self, slot: Rows) -> pl.DataFrame:
        """Query, term, source, support: what backs each photo's candidate, the strongest first.

        `is_inside` marks a term that is part of a longer name, as "portu" is of "portugal".
        `own_support` leaves out the owner's home and usual places, which hold for all photos.
        """
        case, found = self.case, []
        for kind, support in self.support.items():
            backing = support[np.arange(len(slot)), :, slot]
            query, clue = np.nonzero(backing > _LEAST_SUPPORT)
            is_inside = np.zeros(len(query), bool)
            if trail := case.trails.get(kind):
                term, source = (
                    trail.found["term"].gather(trail.rows[query, clue]),
                    np.full(len(query), trail.source),
                )
            else:
                mention = getattr(case, kind).mention[query, clue]
                term, source = case.mentions.term.gather(mention), case.mentions.source[mention]
                is_inside = case.mentions.features["inside_name"][mention]
            found.append(
                pl.DataFrame(
                    {
                        "query": query,
                        "term": term,
                        "source": _SOURCES.gather(source),
                        "support": backing[query, clue].astype(np.float64),
                        "is_inside": is_inside,
                        "is_habit": np.full(len(query), kind.endswith(_HABITS)),
                    }
                )
            )
        ordered = pl.concat(found).sort(
            "query", "support", descending=[False, True], maintain_order=True
        )
        telling = pl.col("support").filter(~pl.col("is_habit")).max().over("query", "term")
        ordered = ordered.with_columns(own_support=telling).drop("is_habit")
        return ordered.unique(["query", "term", "source"], keep="first", maintain_order=True)


def radius(chances: Array) -> Array:
    """The distance at which the chances reach RADIUS_CHANCE, interpolated on a log scale."""
    curve = np.pad(chances, [(0, 0), (1, 1)], constant_values=(0, 1))
    rows, above = np.arange(len(curve)), (curve >= RADIUS_CHANCE).argmax(axis=1)
    low, high = curve[rows, above - 1], curve[rows, above]
    step = (RADIUS_CHANCE - low) / (high - low)
    return np.asarray(np.exp(_LOG_KM[above - 1] + step * np.diff(_LOG_KM)[above - 1]))


def answers(verdict: Verdict, gazetteer: Gazetteer, min_chance: float, top: int) -> pl.DataFrame:
    best = verdict.scores.argmax(axis=1)
    query = np.arange(len(best))
    support = pl.col("support")
    evidence = (
        verdict.reasons(best)
        .filter(support >= support.max().over("query") / 5)
        .filter(~pl.col("is_inside") | pl.col("is_inside").all().over("query"))
        .group_by("query")
        .agg(
            evidence=pl.struct("term", "source").head(_EVIDENCE_TERMS),
            support=pl.max("own_support"),
        )
    )
    frame = verdict.estimates(query, best, gazetteer).with_columns(
        query=query, term_count=np.bincount(verdict.case.mentions.query, minlength=len(query))
    )
    for extra in [evidence, *([_alternatives(verdict, best, gazetteer, top)] if top else [])]:
        frame = frame.join(extra, on="query", how="left", maintain_order="left")
    # A country as large as Canada is an answer, though an error of 1,000 km is likely in it.
    in_named_area = verdict.support["areas"][query, :, best].max(axis=1) >= min_chance
    is_likely = (pl.col("p_1000km") >= min_chance) | pl.Series(in_named_area)
    is_placed = is_likely & (support.fill_null(0) >= min_chance / 4)
    return conform(
        frame.with_columns(
            status=pl.when(is_placed).then(pl.lit("placed")).otherwise(pl.lit("unknown"))
        ),
        ANSWERS,
    )


def _alternatives(verdict: Verdict, best: Rows, gazetteer: Gazetteer, top: int) -> pl.DataFrame:
    candidates, every = verdict.candidates, np.arange(len(best))
    chances = sigmoid(verdict.logits[..., ERRORS_KM.index(_REACH_KM)].astype(np.float64))
    left = 1 - verdict.chances(every, best)[:, ERRORS_KM.index(_REACH_KM)]
    chances *= candidates.valid
    found, slot = [], best
    for _ in range(min(top, chances.shape[1])):
        taken = candidates.points[:, every, slot, None]
        chances *= squared_km(candidates.points, taken) > (2 * _REACH_KM) ** 2
        slot = chances.argmax(axis=1)
        # Circles that are apart share one certainty between them.
        chance = np.minimum(chances[every, slot], left)
        left -= chance
        lat, lon = candidates.lat[every, slot].round(5), candidates.lon[every, slot].round(5)
        found.append(
            pl.DataFrame({"query": every, "lat": lat, "lon": lon, "probability": chance.round(3)})
        )
    others = pl.concat(found).filter(pl.col("probability") > 0)
    others = others.with_columns(gazetteer.describe(others["lat"], others["lon"], _LANDMARK_KM))
    return others.group_by("query").agg(
        alternatives=pl.struct("lat", "lon", "place", "probability")
    )
