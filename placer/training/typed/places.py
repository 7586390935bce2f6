"""Draws the places that invented labels name, and positions near them."""

import numpy as np
import polars as pl

from placer.core.arrays import best_rows, padded
from placer.core.store import Array, Rows, find
from placer.evidence.toponyms.lookup import FAMOUS_RANK, is_usual, renown
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import AREAS, Form, Kind
from placer.text.senses import Letters, Topic, load_senses
from placer.text.tokens import term

_RANK_FACTOR = 1.8  # With each rank of the built-in list, a place is typed so much more often.
CITY_PEOPLE = 200_000  # A town of so many is not little-known, even if no list has it.
_WIDE_KM = 20  # Few landmarks are wider, so they are also drawn by themselves.
_KM_PER_DEGREE = 111


def place_weights(gazetteer: Gazetteer) -> dict[str, Array]:
    """For each way to draw a place, a weight for every row of the gazetteer."""
    places, names = gazetteer.places, gazetteer.names
    rows = np.arange(len(places))
    is_town, weight = rows < len(gazetteer.town_map), places["weight"].astype(np.float64)
    lesser = np.zeros(len(places))
    is_lesser = (names["form"] == Form.MAIN) & (names["share"] < 0.3)
    lesser[names["place"][is_lesser]] = names["share"][is_lesser].astype(np.float64) ** -0.4
    known = _typed(rows, gazetteer)
    # Where a better-known place has the name, people add the state or the country.
    usual = np.flatnonzero(
        is_usual(names["form"]) & (places["kind"][names["place"]] <= Kind.LANDMARK)
    )
    bearer, (_, name) = names["place"][usual], np.unique(names["key"][usual], return_inverse=True)
    share, is_main = np.ones(len(places)), names["form"][usual] == Form.MAIN
    share[bearer[is_main]] = (known[bearer] / np.bincount(name, known[bearer])[name])[is_main]
    # Such a town is the best known of its name in its own country, which therefore settles it.
    _, at_home = np.unique(name << 32 | places["country"][bearer].clip(0), return_inverse=True)
    is_chief = known[bearer] > 0.7 * np.bincount(at_home, known[bearer])[at_home]
    has_famous = np.bincount(name, places["rank"][bearer] >= FAMOUS_RANK)[name] > 0
    is_namesake = np.isin(rows, bearer[is_main & is_chief & has_famous]) & (share < 0.5)
    states = np.flatnonzero(places["kind"] == Kind.STATE)
    twins = twin_town(states, gazetteer)
    named_for_city, is_landmark = states[twins >= 0], places["kind"] == Kind.LANDMARK
    return {
        "town in a state that is named for a city": is_town
        * np.isin(places["state"], named_for_city)
        * weight,
        "town that its state is named for": np.isin(rows, twins) * known,
        "best-known town of its name": is_town * known * share,
        "well-known town": is_town * known,
        "city": is_town * (places["population"] >= CITY_PEOPLE) * share**2,
        "any town": is_town * weight**0.6,
        "lesser town of its name": is_town * weight * lesser,
        "namesake of a famous town": is_town * is_namesake * known**0.5,
        "landmark": is_landmark * known * share,
        "wide landmark": is_landmark * (places["extent_km"] > _WIDE_KM) * np.sqrt(known) * share,
        "listed area": (places["kind"] > Kind.LANDMARK) * places["rank"] ** 2,
    }


def drawn(count: int, weights: Array, rng: np.random.Generator) -> Rows:
    return rng.choice(len(weights), count, p=weights / weights.sum())


def best_known(names: pl.Series, gazetteer: Gazetteer, kind: Kind = Kind.COUNTRY) -> Rows:
    """The most typed place of each name, up to this kind, or -1."""
    first, _ = gazetteer.find(terms_of(names))
    name, row = gazetteer.candidates(first)
    place = gazetteer.names["place"][row]
    rows = np.flatnonzero(gazetteer.places["kind"][place] <= kind)
    scores = _typed(place, gazetteer) * np.where(is_usual(gazetteer.names["form"][row]), 1, 0.1)
    return padded(place, best_rows(rows, name[rows], scores[rows], len(names)), -1)


def doubts(names: pl.Series) -> Array:
    """For each name: 1 if it is listed as usually something else when alone, a half if often."""
    return padded(load_senses(held_out=False).doubts, _listed(names))


def is_generic(names: pl.Series) -> Array:
    """Marks the names that also describe, or that places in many towns bear."""
    return np.asarray(padded(load_senses(held_out=False).rivals, _listed(names)) == Topic.GENERIC)


def _listed(names: pl.Series) -> Rows:
    return find(Letters(terms_of(names)).whole_keys(), load_senses(held_out=False).names)[0]


def terms_of(names: pl.Series) -> pl.Series:
    return names.to_frame("name").select(term(pl.col("name")).fill_null("")).to_series()


def twin_town(state: Rows, gazetteer: Gazetteer) -> Rows:
    """The famous town in each state that bears the state's name, as Salzburg does, or -1."""
    places = gazetteer.places
    twin = best_known(places.take(state.clip(0), ["name"])["name"], gazetteer, Kind.TOWN)
    is_twin = (twin >= 0) & (places["state"][twin] == state) & (places["rank"][twin] >= FAMOUS_RANK)
    return np.where(is_twin, twin, -1)


def _typed(place: Rows, gazetteer: Gazetteer) -> Array:
    """How often people type each place, relative to others."""
    rank = gazetteer.places["rank"][place]
    return np.asarray(renown(place, gazetteer) ** 0.65 * _RANK_FACTOR ** rank.astype(float))


def compatriots(place: Rows, gazetteer: Gazetteer, rng: np.random.Generator) -> Rows:
    """For each of these places, a random one of them that is in the same country."""
    country, others = gazetteer.places["country"][place], np.empty_like(place)
    shuffled = place[np.lexsort((rng.random(len(place)), country))]
    others[np.argsort(country, kind="stable")] = shuffled
    return others


def positions_near(
    place: Rows, gazetteer: Gazetteer, rng: np.random.Generator, away_km: Array | float = 0
) -> pl.DataFrame:
    """A position for a photo of each place. Four in five lie within about its extent.

    A town's photos gather nearer its centre, as real ones with its name do. The photo of a county,
    state or country is taken in any of its towns. One with `away_km` is so much further off.
    """
    place = _in_towns(place, gazetteer, rng)
    lat, lon, extent, kind = (
        gazetteer.places[name][place] for name in ("sight_lat", "sight_lon", "extent_km", "kind")
    )
    km = np.where(kind == Kind.TOWN, 3.5 + extent / 5, 0.3 + extent)
    spread = np.where(km > 10, 0.7, 1.1)  # Few photos of a wide area lie far outside it.
    degrees = (km * np.exp(spread * rng.normal(-0.84, 1, len(place))) + away_km) / _KM_PER_DEGREE
    bearing = rng.uniform(0, 2 * np.pi, len(place))
    lon = lon + degrees * np.sin(bearing) / np.cos(np.radians(lat.clip(-85, 85)))
    return pl.DataFrame(
        {"lat": np.clip(lat + degrees * np.cos(bearing), -90, 90), "lon": (lon + 180) % 360 - 180}
    )


def _in_towns(place: Rows, gazetteer: Gazetteer, rng: np.random.Generator) -> Rows:
    """These places, with one of its towns in the stead of each area that has any."""
    places, towns, found = gazetteer.places, slice(len(gazetteer.town_map)), place.copy()
    weight = np.sqrt(places["weight"][towns], dtype=np.float64)
    for level, kind in AREAS.items():
        for area in np.unique(place[places["kind"][place] == kind]):
            if len(own := np.flatnonzero(places[level][towns] == area)):
                found[place == area] = own[drawn((place == area).sum(), weight[own], rng)]
    return found
