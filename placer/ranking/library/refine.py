"""The second step of `best`: the rest of a library reweighs each photo's candidates, and adds some.

docs/library-evidence.md gives the rules.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from placer.core.network import Network
from placer.core.store import Array
from placer.evidence.contract import Role
from placer.methods.contract import Library
from placer.ranking.decide import choose
from placer.ranking.library import borrowing, contradictions
from placer.ranking.library.companions import LIKELY, POSSIBLE, Company, company
from placer.ranking.library.contradictions import (
    are_apart,
    are_clear,
    doubted_by,
    out_of_reach,
    refutes,
)
from placer.ranking.library.devices import described
from placer.ranking.library.homes import home_pins, inferred_homes, suggested_homes
from placer.ranking.library.neighbours import Neighbours
from placer.ranking.library.outcome import Outcome, with_pins
from placer.ranking.library.people import as_written, with_known_people, with_names, with_people
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, chosen_pins, real_pins
from placer.ranking.library.recurring import recurring_names
from placer.ranking.library.routes import device_routes, track_routes
from placer.ranking.library.stated import Score, located, of_every_owner, own_places
from placer.ranking.library.strays import with_leaps_held, with_strays_doubted
from placer.ranking.library.witnesses import (
    named_stops,
    own_routes,
    with_witnesses,
    witnessed_routes,
)
from placer.ranking.ranked import Ranked
from placer.readers.library_file import Home

_FIXED_KM = 3  # A photo that a route places so narrowly counts as geotagged for its neighbours.
_SAME_DAY_HOURS = 24
_LEAST_CHANCE = 0.1  # Of being within 100 km, for a suggestion.


@dataclass(frozen=True)
class Refiner:
    """The library pass. `score` gives the candidates of any PHOTOS."""

    score: Score
    network: Network
    min_chance: float
    home: str | None = None  # For all dates that no other home covers.

    def refine(self, library: Library) -> Outcome:
        """The outcome for those of the library's photos that have no position."""
        stated = library.stated
        photos = with_known_people(library.photos)
        if names := [*stated.not_places, *(place.name for place in stated.places)]:
            photos = with_names(photos, of_every_owner(photos, names))
        ranked = self.score(photos.filter(pl.col("lat").is_null()))
        choice = choose(ranked, self.min_chance)
        _, words = chosen_pins(photos, choice)
        table = described(photos, words, stated)
        devices = device_routes(table)
        own_route = own_routes(table, devices, real_pins(table))
        lived = [*located(stated.homes, self.score), *inferred_homes(table, library.fixes)]
        lived += located([Home(place=self.home)] if self.home else [], self.score)
        homes = home_pins(table, lived)

        same_day = own_route.pins.where(own_route.unseen_hours <= _SAME_DAY_HOURS)
        people = recurring_names(table, choice, words, same_day, homes)
        ranked = self._without(people, photos, ranked)
        _, words = chosen_pins(photos, choose(ranked, self.min_chance))
        own = own_places(photos, stated.places, words, self.score)
        ranked = with_pins(ranked, table, own, own.is_placed, Role.WORDS)
        best, words = chosen_pins(photos, choose(ranked, self.min_chance))

        routes = [*track_routes(library.fixes, table, library.inputs), *devices]
        others = company(table, routes, words, homes, stated)
        is_too_far = out_of_reach(words, own_route.pins, own_route.unseen_hours)
        pins = self._placed(table, ranked, best, words.where(~is_too_far), others)
        stops = named_stops(pins, words.where(~is_too_far))
        witnessed = witnessed_routes(table, stops)
        pins = with_witnesses(table, pins, words, witnessed.pins)
        pins, rivals = _contradicted(table, pins, words, own_route.pins.where(is_too_far), others)
        pins = _with_journeys(pins, words, rivals, witnessed, others)
        pins = with_strays_doubted(table, pins, words, others, homes, lived)
        pins = _with_received_held(table, with_leaps_held(table, pins, words, stops), words)
        at_home = suggested_homes(table, homes, pins, others.pins)
        pins = _with_suggestions(
            pins, ~words.is_placed & ~rivals.is_placed, others.pins, at_home, words
        )
        is_new = (pins.source != best.source) | (pins.curves != best.curves).any(axis=1)
        asked = (~table["is_geotagged"]).arg_true().to_numpy()
        return Outcome(
            with_people(photos, people)[asked],
            with_pins(ranked, table, pins, is_new, Role.CONTEXT),
            pins.take(asked),
            rivals.take(asked),
            others.clocks,
            lived,
            as_written(photos, people),
        )

    def _without(self, people: pl.DataFrame, photos: pl.DataFrame, ranked: Ranked) -> Ranked:
        """`ranked`, scored again for the photos whose names have turned out to be `people`."""
        if people.is_empty():
            return ranked
        rows = people["row"].unique().sort().to_numpy()
        again = self.score(with_people(photos, people)[rows])
        order = np.arange(len(ranked))
        asked = photos["lat"].is_null().cum_sum().to_numpy()[rows] - 1
        order[asked] = len(ranked) + np.arange(len(rows))
        return Ranked.joined([ranked, again]).take(order)

    def _placed(
        self, table: pl.DataFrame, ranked: Ranked, best: Pins, words: Pins, others: Company
    ) -> Pins:
        """The better of what a proven route says, and what the device's own photos do."""
        proven = others.pins.where(others.pins.is_placed & ~others.pins.is_suggested)
        is_refuted = refutes(proven, others.unseen_hours, words)
        is_fixed = (proven.radius_km <= _FIXED_KM) & (is_refuted | (proven.worth > best.worth))
        neighbours = Neighbours.of(
            table, ranked, best, words.where(~is_refuted), proven.where(is_fixed)
        )
        pins = borrowing.borrowed(neighbours, self.network, self.min_chance)
        is_better = (proven.worth > pins.worth) | ~pins.is_placed
        is_better |= refutes(proven, others.unseen_hours, pins)
        return proven.where(
            proven.is_placed & is_better & (proven.chance(1000) >= self.min_chance), pins
        )


def _contradicted(
    table: pl.DataFrame, pins: Pins, words: Pins, too_far: Pins, others: Company
) -> tuple[Pins, Pins]:
    """`pins`, and their rivals where clear words and a position contradict each other."""
    likely = others.at_least(LIKELY)
    is_clear = are_clear(table, words, likely)
    is_overruled = is_clear & are_apart(words, pins) & (pins.slot < 0)
    is_refuted = refutes(likely, others.unseen_hours, words)
    against = too_far.where(~np.isnan(too_far.lat), likely.where(is_refuted))
    is_doubted = words.is_placed & ~are_apart(words, pins) & ~np.isnan(against.lat)
    holds = contradictions.POSITION_HOLDS
    share = np.where(is_overruled, holds, np.where(is_doubted, 1 - holds, 1))
    rivals = words.where(is_overruled, against.where(is_doubted)).doubted(1 - share)
    has_rival = is_overruled | is_doubted
    pins = replace(pins.doubted(share), is_placed=pins.is_placed | has_rival)
    return pins, replace(rivals, is_placed=has_rival)


def _with_journeys(pins: Pins, words: Pins, rivals: Pins, own: Company, others: Company) -> Pins:
    """Only suggests a borrowed position or a folder's town, where the camera was on the move.

    A journey at some time in several days says too little against a folder's name.
    """
    # A town in a folder's region is borrowed too, even the one at its middle.
    is_narrowed = (
        words.is_label & (words.spread_km > SAME_TOWN_KM) & (pins.radius_km <= SAME_TOWN_KM)
    )
    is_borrowed = (pins.source == borrowing.SOURCE) & ((pins.slot < 0) | is_narrowed)
    is_loose = (is_borrowed | (words.is_label & (pins.slot >= 0))) & ~rivals.is_placed
    # Of the camera's own route and its company's, the one that was seen last knows better.
    is_own_last = own.unseen_hours <= others.unseen_hours
    is_proven = others.pins.is_placed & ~others.pins.is_suggested
    journey = np.minimum(
        np.where(is_own_last | ~is_proven, own.journey_hours, np.inf),
        np.where(is_own_last, np.inf, others.journey_hours),
    )
    is_moving = (is_borrowed & np.isfinite(journey)) | (is_loose & (journey <= _SAME_DAY_HOURS))
    pins = replace(pins, is_suggested=is_moving)
    pins = doubted_by(pins, is_loose, own.pins, own.unseen_hours)
    is_loose &= ~pins.is_suggested
    return doubted_by(pins, is_loose, others.at_least(POSSIBLE), others.unseen_hours)


def _with_received_held(table: pl.DataFrame, pins: Pins, words: Pins) -> Pins:
    """A picture that arrived during a trip is filed with it, wherever it was taken."""
    is_filed = table["is_received"].to_numpy() & words.is_label
    return replace(pins, is_suggested=pins.is_suggested | is_filed)


def _with_suggestions(pins: Pins, is_open: Array, routes: Pins, homes: Pins, words: Pins) -> Pins:
    """Offers an unproven route or the home, where that is likelier than what there is."""
    for offer in routes.where(routes.is_suggested), homes:
        is_same = offer.km_from(pins) <= SAME_TOWN_KM
        is_narrow = pins.is_placed & ~pins.is_suggested & (pins.radius_km <= SAME_TOWN_KM)
        may_replace = is_open | (offer.km_from(words) <= words.reach_km)
        # In one town the sharper pin is better, and between two the likelier.
        is_sharper = (offer.worth > pins.worth) | ~offer.is_suggested
        is_better = np.where(is_same, is_sharper, offer.chance(100) > pins.chance(100))
        is_better |= ~pins.is_placed
        is_likely = offer.chance(100) >= _LEAST_CHANCE
        pins = offer.where(is_likely & may_replace & is_better & ~is_narrow, pins)
    return pins
