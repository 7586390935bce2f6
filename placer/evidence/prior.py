"""Evidence that names no place: where people take photos, and the language of the words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import log1p, squared_km
from placer.core.features import Features, feature_group, taken
from placer.core.store import Array, Rows
from placer.evidence.contract import (
    Assessment,
    Candidates,
    Evidence,
    Findings,
    Proposals,
    Resources,
)
from placer.evidence.footprints import index_traits
from placer.evidence.mentions.finding import Mentions
from placer.evidence.places import country_traits, language_fit, place_points, proposed_places
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import LANGUAGES, Kind

_FALLBACK_CHANCE = 0.01  # Enough to make a candidate, and less than any real evidence gives.
_FALLBACK_CITIES, _FALLBACK_COUNTRIES = 4, 3
_COUNTRIES_PER_LANGUAGE = 3


@feature_group("{town,city}_{distance,population} town_fame weight_{10,100,1000}km")
def surroundings(town: Rows, points: Array, gazetteer: Gazetteer) -> Features:
    """Describes each position by its nearest `town`, and by that town's city.

    The features are their distances and populations, the town's fame, and the gazetteer's weight
    within 10, 100 and 1,000 km of the town, all on log scales.
    """
    places, city = gazetteer.places, gazetteer.town_map["city"][town]
    return {
        "town_distance": log1p(squared_km(points, place_points(town, gazetteer)) * 25),
        "city_distance": log1p(squared_km(points, place_points(city, gazetteer))),
        "town_population": log1p(places["population"][town]),
        "town_fame": np.log(places["fame"][town].astype(np.float32)),
        "city_population": log1p(places["population"][city]),
        **{
            f"weight_{km}km": np.log(gazetteer.town_map[f"weight_{km}km"][town])
            for km in (10, 100, 1000)
        },
    }


@feature_group("terms")
def known_terms(mentions: Mentions) -> Features:
    """How many of each photo's terms the gazetteer knows."""
    counts = np.bincount(mentions.photo, mentions.name >= 0, mentions.photo_count)
    return {"terms": log1p(counts)[:, None]}


@dataclass(frozen=True)
class Fallbacks(Findings):
    """The guesses for a photo about which nothing else is known."""

    mentions: Mentions
    gazetteer: Gazetteer
    by_language: Rows  # For each of LANGUAGES, chief towns of the countries that speak it.
    by_size: Rows  # The most photographed cities, and the middles of the largest countries.

    def proposals(self) -> list[Proposals]:
        languages, commonest = self.mentions.languages, self.mentions.index.commonest
        lead = np.minimum(languages.max(axis=1), 3)[:, None]
        faint = np.full((len(lead), 1), _FALLBACK_CHANCE)
        return [
            proposed_places(self.by_language[languages.argmax(axis=1)], lead / 100, self.gazetteer),
            proposed_places(self.by_size[None], faint, self.gazetteer),
            Proposals(commonest["lat"], commonest["lon"], faint),
        ]

    def assess(self, candidates: Candidates) -> Assessment:
        mentions, gazetteer, town = self.mentions, self.gazetteer, candidates.distinct_towns
        country, photo = gazetteer.places["country"][town], np.arange(mentions.photo_count)[:, None]
        around = surroundings(town, candidates.distinct_points, gazetteer)
        return Assessment(
            taken(around | country_traits(country, gazetteer), candidates.distinct)
            | language_fit(mentions.languages, photo, country[candidates.distinct], gazetteer)
            | known_terms(mentions)
            | mentions.index.features
        )


class Prior(Evidence):
    """Describes every candidate's surroundings, and proposes a guess of last resort."""

    features = (
        surroundings.names
        + country_traits.names
        + language_fit.names
        + known_terms.names
        + index_traits.names
    )
    columns = ()

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        gazetteer = resources.gazetteer
        areas = len(gazetteer.town_map) + np.arange(len(gazetteer.areas))
        countries = areas[gazetteer.places["kind"][areas] == Kind.COUNTRY]
        towns = gazetteer.of_country("towns", countries).astype(int)
        countries = countries[np.argsort(-towns, kind="stable")]
        bits = gazetteer.of_country("languages", countries) >> np.arange(len(LANGUAGES))[:, None]
        speakers = np.argsort(-(bits & 1), axis=1, kind="stable")[:, :_COUNTRIES_PER_LANGUAGE]
        hubs = gazetteer.hubs(countries)[:, [0, -1]]  # The chief town and a central one.
        self._by_language = hubs[speakers].reshape(len(LANGUAGES), -1)
        weights = gazetteer.places["weight"][: len(gazetteer.town_map)]
        cities = np.argpartition(-weights, range(_FALLBACK_CITIES))[:_FALLBACK_CITIES]
        self._by_size = np.append(cities, hubs[:_FALLBACK_COUNTRIES, -1])

    def find(self, photos: pl.DataFrame, mentions: Mentions) -> list[Findings]:
        return [Fallbacks(mentions, self.resources.gazetteer, self._by_language, self._by_size)]
