"""From the model's error curves to each photo's answer, its reasons, and why it may wait."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import log_odds
from placer.core.columns import Columns, as_columns
from placer.core.features import taken
from placer.core.network import Network
from placer.core.store import Array, Rows
from placer.core.unreviewed import LEAST_CHANCE, WIDEST_KM
from placer.evidence.contract import Role
from placer.gazetteer import Gazetteer
from placer.ranking.chances import chance_within
from placer.ranking.library import homes
from placer.ranking.library.anchors import IS_LABEL, SAME_TOWN_KM
from placer.ranking.library.candidates import OWN, SLOTS, Candidates
from placer.ranking.library.company.companions import SURE
from placer.ranking.library.company.routes import travel_hours
from placer.ranking.library.devices import NEAR_HOURS
from placer.ranking.library.features import SUREST, Context
from placer.ranking.library.model import GAINS, library_curves
from placer.ranking.library.survey import Survey
from placer.ranking.ranked import Ranked, joined_reasons
from placer.schemas import ANSWERS, conform

POSSIBLE = "possible "

_FIX, _ROUTE, _OTHER, _ALBUM, _HOME = map(SLOTS.index, ("fix", "route", "other", "album", "home"))
_ON_ROUTE = np.isin(SLOTS, ["route", "route_far"])
_BESIDE_OWN = 0.3  # The support of a reason beside the one that gave the position.
_WORTH_A_LOOK = 0.1  # The chance of being within 100 km, from which a suggestion is shown.
_CLEAR = 0.8  # Words with this chance of being within 100 km can be contradicted.


@dataclass(frozen=True)
class Outcome:
    """The library's verdict on its photos that have no position, row for row."""

    ranked: Ranked  # Its slots are SLOTS.
    doubts: pl.DataFrame  # `held`, and the term, lat, lon and probability of a rival.

    @classmethod
    def of(cls, survey: Survey, decided: pl.DataFrame, network: Network) -> Self:
        """Places the survey's photos under the decisions in `decided`, as a `Library` has them."""
        found = Candidates.of(survey, decided)
        curves = library_curves(found, Context(found, survey.company), network)
        priors, photo = found.priors, np.arange(len(curves))
        # A home and unproven company rest on assumptions, so they are only offered for review.
        is_unproven = survey.company["chance"].to_numpy()[found.rows, None] < SURE
        is_offer = np.isin(SLOTS, ["other", "home"]) | (_ON_ROUTE & is_unproven)
        is_sure = ~is_offer & (chance_within(curves, WIDEST_KM) >= LEAST_CHANCE)
        scores = np.where(priors.exists, curves @ GAINS + is_sure * GAINS.sum(), -np.inf)
        slot = scores.argmax(axis=1)
        km = priors.km_from(priors[photo[:, None], slot[:, None]])
        backs = _is_timely(found) & (km <= SAME_TOWN_KM)
        cited = _cited(survey, found, backer := np.where(backs, scores, -np.inf).argmax(axis=1))
        own = _own_reasons(survey, found, km, slot)

        is_own = (slot < OWN) & np.isin(photo, own["photo"][own["role"] < Role.PRIOR])
        is_suggested = (is_offer & backs)[photo, backer] & ~is_own & ~(is_sure & backs)[photo, slot]
        is_possible = pl.Series(is_suggested) & (pl.col("source") != homes.SOURCE)
        source = pl.when(is_possible).then(POSSIBLE + pl.col("source")).otherwise("source")
        support, role = np.where(is_own, _BESIDE_OWN, 1), int(Role.CONTEXT)
        cited = cited.with_columns(source=source, support=support, total=support, role=role)
        cited = cited.with_columns(photo=photo, slot=slot, place=-1, is_nested=False)
        reasons = joined_reasons([own, as_columns(cited.filter(backs[photo, backer]))])
        (lat, lon), logits = np.nan_to_num([priors.lat, priors.lon]), log_odds(curves, SUREST)

        rival, chances = _rivals(survey, found, km), chance_within(curves, 100)
        is_shown = pl.Series(is_suggested & (chances[photo, slot] >= _WORTH_A_LOOK))
        held = pl.when(pl.Series(rival >= 0)).then(pl.lit("contradicted"))
        doubts = _cited(survey, found, rival).select(
            "term",
            lat=lat[photo, rival].round(5),
            lon=lon[photo, rival].round(5),
            probability=chances[photo, rival].round(3),
            held=held.when(is_shown).then(pl.lit("suggested")),
        )
        return cls(Ranked(lat, lon, scores, logits, survey.ranked.term_counts, reasons), doubts)

    def amended(self, answers: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
        """The ANSWERS for `ranked`, with what is only for review marked, and its rivals shown."""
        doubts, rows = self.doubts, (is_held := self.doubts["held"].is_not_null()).arg_true()

        def towns(spots: pl.DataFrame) -> pl.Series:
            # A doubtful pin has a wide radius, but a review needs to know which town is meant.
            names = gazetteer.describe(spots["lat"][rows], spots["lon"][rows])
            return names.clear(spots.height).scatter(rows, names)

        rival = doubts.select("lat", "lon", towns(doubts), "probability").to_struct()
        reason = doubts.select("term", source=pl.lit("contradiction")).to_struct()
        when = pl.when(doubts["held"] == "contradicted")
        amended = answers.with_columns(
            doubts["held"],
            status=pl.when(is_held).then(pl.lit("placed")).otherwise("status"),
            place=pl.coalesce(towns(answers), "place"),
            evidence=when.then(pl.concat_list("evidence", reason)).otherwise("evidence"),
            alternatives=when.then(pl.concat_list(rival)).otherwise("alternatives"),
        )
        return conform(amended, ANSWERS)


def _is_timely(found: Candidates) -> Array:
    """Whether each candidate is a reason: stated, the home, or of the same occasion or outing."""
    outing, lender = found.table["outing"].rank("dense").to_numpy(), found.priors.row
    is_timely: Array = np.abs(found.priors.lag) <= NEAR_HOURS
    is_timely |= (lender >= 0) & (outing[lender] == outing[found.rows, None])
    is_undated = found.table.select(pl.col("time").is_null() & (pl.col("albums").list.len() > 0))
    is_timely[:, _ALBUM] |= is_undated[:, 0].to_numpy()[found.rows]
    is_timely[:, :OWN], is_timely[:, _HOME] = found.ranked_slots < 0, True
    return is_timely


def _cited(survey: Survey, found: Candidates, slot: Rows) -> pl.DataFrame:
    """The term and source that cite one slot of each photo."""
    lender, company = found.priors.row[np.arange(len(slot)), slot], survey.company[found.rows]
    is_route = pl.Series(_ON_ROUTE[slot])
    is_home, is_other = ~is_route & pl.Series(lender < 0), pl.Series(slot == _OTHER)
    photos, lenders = found.table[found.rows], found.table["term", "source"][lender.clip(0)]
    source = (
        pl.when(is_home).then(pl.lit(homes.SOURCE))
        .when(is_route, company["kind"] != "device").then(pl.lit("track"))
        .when(is_route | is_other).then(pl.lit("companion"))
        .when(pl.Series(slot < OWN)).then("source").otherwise(pl.lit("nearby photo"))
    )  # fmt: skip
    term = pl.when(is_route).then(company["term"]).when(is_home).then(photos["home_name"])
    return lenders.select(term=term.otherwise("term"), source=source)


def _own_reasons(survey: Survey, found: Candidates, km: Array, slot: Rows) -> Columns:
    """The REASONS of each photo's own candidate that agrees with the best one, `km` from it."""
    words, agrees = survey.words[found.rows], km[:, :OWN] <= SAME_TOWN_KM
    agrees[:, 0] |= words.exists & (km[:, 0] <= words.reach_km) & ~agrees.any(axis=1)
    photo, number = np.arange(len(km)), np.where(slot < OWN, slot, agrees.argmax(axis=1))
    kept = np.where(agrees[photo, number], found.ranked_slots[photo, number], -1)
    reasons, most = survey.ranked.reasons, np.zeros(len(km))
    own = taken(reasons, np.flatnonzero(kept[reasons["photo"]] == reasons["slot"]))
    # A namesake that the trip has chosen had next to no support from its word alone.
    np.maximum.at(most, own["photo"], own["support"])
    factor = (_BESIDE_OWN * (number > 0)[own["photo"]] / most[own["photo"]]).clip(1)
    return own | {n: own[n] * factor for n in ("support", "total")} | {"slot": slot[own["photo"]]}


def _rivals(survey: Survey, found: Candidates, km: Array) -> Rows:
    """Where no journey joins clear words and a fix, the slot of the one not chosen, else -1."""
    slots, words = np.array([_FIX, _FIX + 1, _ROUTE]), survey.words[found.rows]
    fixes, reach = found.priors[:, slots], words.reach_km
    is_too_far = travel_hours(fixes.km_from(words[:, None]) - reach[:, None]) > np.abs(fixes.lag)
    is_too_far[:, -1] &= survey.company["chance"].to_numpy()[found.rows] >= 0.5
    # A folder's name covers the journey there, so only a fix from another folder contradicts it.
    is_label, album = survey.table.select(IS_LABEL, "album").to_numpy().T
    is_apart = (fixes.row >= 0) & (album[fixes.row] != album[found.rows, None])
    is_too_far &= is_apart | (is_label[found.rows, None] == 0)
    rival = np.where(km[:, 0] > reach, 0, slots[is_too_far.argmax(axis=1)])
    is_clear = (words.chance(100) >= _CLEAR) & ~(km[:, 1:OWN] == 0).any(axis=1)
    return np.where(is_clear & is_too_far.any(axis=1), rival, -1)
