"""Labels as people type them, made up from the gazetteer: real photos show them too seldom."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from wordfreq import top_n_list

from placer.core.arrays import best_rows, padded
from placer.core.store import Array, Rows, find
from placer.evidence.toponyms.lookup import FAMOUS_RANK, is_usual, renown
from placer.gazetteer import Gazetteer, sources
from placer.gazetteer.kinds import AREAS, Form, Kind
from placer.gazetteer.names import without_designation
from placer.gazetteer.records import built_in_records
from placer.schemas import PHOTOS, conform
from placer.text.senses import Letters, load_senses
from placer.text.tokens import term

PHRASES = Path(__file__).with_name("phrases")

# For each way to draw a place: what a label names, and how often. A "stray" is the name of some
# other place, as on a replica, on a poster, or among the tags of a whole trip.
_FORMS: dict[str, dict[str, float]] = {
    "best-known town of its name": {"name": 7},
    "well-known town": {
        "name state": 1.5, "name country": 2, "name state country": 1, "name county": 0.3,
        "state": 1, "state country": 0.5, "country": 1.5, "": 5,
        "name stray": 0.5, "stray name": 0.5, "stray country": 0.2,
    },
    "any town": {"name": 0.3, "name state": 1.5, "name state country": 0.5, "name country": 0.5},
    "lesser town of its name": {"name state": 1.5, "name state country": 0.4, "name county": 0.2},
    "town in a state that is named for a city": {"name state": 0.7, "name state country": 0.4},
    "landmark": {"name": 7, "name town": 1.5, "name country": 0.7, "name state": 0.4},
    "listed area": {"name": 1.2, "name country": 0.2},
}  # fmt: skip
_JOINTS = [", ", ", ", " "]
_TRIP_JOINTS = [" and ", " and ", " & ", " - ", " to ", " und ", " et ", " y "]  # For two places.
# People write in their own language wherever they travel.
_LANGUAGES = {"en": 0.6, "de": 0.12, "fr": 0.08, "es": 0.08, "it": 0.04, "nl": 0.04, "pt": 0.04}
_OTHER_NAME = 0.4  # The share of places that go by another of their names.
_IN_PHRASE = 0.33  # The share of labels that take the place of the name in a written phrase.
_RANK_FACTOR = 1.8  # With each rank of the built-in list, a place is typed so much more often.
# The share of listed places in an album that is named for another place of their country. So many
# again are in one of their own city, of their state and of their country.
_IN_TRIP = 0.05
_IN_OWN_ALBUM = 0.6  # The share of labels with no name that lie in the album of their town.
_WITH_YEAR = 0.2  # As albums are named.
# The share of labels that name a place where the photo was not taken. A little-known name with no
# area beside it often stands for something that the gazetteer lacks.
_MISLEADING, _MISLEADING_IF_OBSCURE = 0.005, 0.08
_MISLEADING_IF_WORD = 0.6  # For a name that is also an ordinary word, with no cue such as "in".
_AT_HOME = 0.45  # An assumption: no corpus at hand states its owners' homes.
_KM_PER_DEGREE = 111
_SIGHT = "sight_lat", "sight_lon"


def invented_photos(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS labelled with a place and some of its areas, among ordinary words or alone."""
    forms = [(draw, form, n) for draw, each in _FORMS.items() for form, n in each.items()]
    draws, parts, shares = map(np.array, zip(*forms, strict=True))
    chosen = rng.choice(len(forms), count, p=shares / shares.sum())
    place = np.zeros(count, int)
    for draw, weights in _weights(gazetteer).items():
        place[draws[chosen] == draw] = _drawn((draws[chosen] == draw).sum(), weights, rng)
    twin = _twin_town(gazetteer.places["state"][place], gazetteer)
    # Such a state's name by itself stands for the town.
    place = np.where(np.char.startswith(parts[chosen], "state") & (twin >= 0), twin, place)
    labels = _names(place, gazetteer, rng)
    labels = labels.with_columns(stray=labels["name"].gather(rng.permutation(count)))
    vocabularies = [_ordinary_words(language, gazetteer) for language in _LANGUAGES]
    frames, texts, is_bare = _frames(), [], []
    for form, names in zip(parts[chosen], labels.to_dicts(), strict=True):
        named = dict.fromkeys(filter(None, map(names.get, form.split())))
        joints = _JOINTS + _TRIP_JOINTS * ("stray" in form and "name" in form)
        text = str(rng.choice(joints)).join(named)
        if text and rng.random() < _IN_PHRASE:
            texts.append(text.join(frames[rng.integers(len(frames))]))
            is_bare.append(False)
            continue
        words = vocabularies[rng.choice(len(vocabularies), p=list(_LANGUAGES.values()))]
        filler = " ".join(
            rng.choice(words, rng.choice([0, 0, 1, 2]) if text else rng.integers(1, 4))
        )
        link = str(rng.choice([", ", " in ", " at "])) if filler and text else ""
        year = str(rng.integers(1970, 2030)) * (rng.random() < _WITH_YEAR)
        texts.append(" ".join([filler + link + text, year][:: rng.choice([1, -1])]).strip())
        is_bare.append(link in ("", ", ") and not year)
    is_listed, is_alone = gazetteer.places["rank"][place] > 0, parts[chosen] == "name"
    is_word = is_alone & is_bare & _are_words(labels["name"])
    misleads = rng.random(count) < np.select(
        [is_word, is_alone & ~is_listed], [_MISLEADING_IF_WORD, _MISLEADING_IF_OBSCURE], _MISLEADING
    )
    trips = _albums(place, parts[chosen], gazetteer, rng)
    photos = _labelled(
        pl.Series(texts), np.where(misleads, rng.permutation(place), place), gazetteer, rng
    )
    return photos.with_columns(pl.concat_list("albums", trips).list.drop_nulls())


def _are_words(names: pl.Series) -> Array:
    """Whether each name is listed as one that usually means something else when alone."""
    senses = load_senses(held_out=False)
    (listed,) = find(Letters(_terms(names)).whole_keys(), senses.names)
    return np.asarray(padded(senses.doubts, listed) > 0.5)


def _terms(names: pl.Series) -> pl.Series:
    return names.to_frame("name").select(term(pl.col("name")).fill_null("")).to_series()


def _compatriots(place: Rows, gazetteer: Gazetteer, rng: np.random.Generator) -> Rows:
    """For each of these places, a random one of them that is in the same country."""
    country, others = gazetteer.places["country"][place], np.empty_like(place)
    shuffled = place[np.lexsort((rng.random(len(place)), country))]
    others[np.argsort(country, kind="stable")] = shuffled
    return others


def _albums(place: Rows, forms: Array, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.Series:
    """The album around some of the labels of these `forms`: a place's name, mostly with a year."""
    places, count = gazetteer.places, len(place)
    town = gazetteer.nearest_towns(places["lat"][place], places["lon"][place])
    is_named = np.char.startswith(forms, "name") & (places["rank"][place] > 0)
    options = [
        (forms == "", _IN_OWN_ALBUM, place),
        (is_named, _IN_TRIP, _compatriots(place, gazetteer, rng)),
        (is_named, _IN_TRIP, gazetteer.town_map["city"][town]),
        (is_named, _IN_TRIP, places["state"][place]),
        (is_named, _IN_TRIP, places["country"][place]),
    ]
    drawn = [may & (rng.random(count) < share) for may, share, _ in options]
    named = np.select(drawn, [rows for *_, rows in options], -1)
    years = pl.Series(rng.integers(1970, 2030, count)).cast(pl.String)
    years = (" " + years).set(pl.Series(rng.random(count) < 0.3), "")
    return (_names(named.clip(0), gazetteer, rng)["name"] + years).set(pl.Series(named < 0), None)


def written_photos(repeats: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS labelled with the phrases that the scorer of word senses has not seen.

    One that means a place was taken at the best-known place of its name, and any other anywhere.
    """
    phrases = pl.concat([_held_out_phrases()] * repeats)
    place = best_known(phrases["name"], gazetteer)
    phrases, place = phrases.filter(place >= 0), place[place >= 0]
    anywhere = _drawn(len(place), _weights(gazetteer)["well-known town"], rng)
    place = np.where(phrases["is_place"].to_numpy(), place, anywhere)
    return _labelled(phrases["text"], place, gazetteer, rng)


def _held_out_phrases() -> pl.DataFrame:
    files = sorted(PHRASES.glob("*.tsv"))
    phrases = pl.concat(pl.read_csv(path, separator="\t", quote_char=None) for path in files)
    return phrases.filter("held_out")


def _frames() -> list[list[str]]:
    """The text before and after the name, in each written phrase that means a place."""
    phrases = _held_out_phrases().filter("is_place", pl.col("text") != pl.col("name"))
    cut = (text.split(name, 1) for text, name in phrases["text", "name"].rows() if name in text)
    # A case ending fits no other name.
    return [ends for ends in cut if not re.match("[a-zа-я]", ends[1])]


def best_known(names: pl.Series, gazetteer: Gazetteer, kind: Kind = Kind.COUNTRY) -> Rows:
    """The most typed place of each name, up to this kind, or -1."""
    first, _ = gazetteer.find(_terms(names))
    name, row = gazetteer.candidates(first)
    place = gazetteer.names["place"][row]
    rows = np.flatnonzero(gazetteer.places["kind"][place] <= kind)
    scores = _typed(place, gazetteer) * np.where(is_usual(gazetteer.names["form"][row]), 1, 0.1)
    return padded(place, best_rows(rows, name[rows], scores[rows], len(names)), -1)


def _twin_town(state: Rows, gazetteer: Gazetteer) -> Rows:
    """The famous town in each state that bears the state's name, as Salzburg does, or -1."""
    places = gazetteer.places
    twin = best_known(places.take(state.clip(0), ["name"])["name"], gazetteer, Kind.TOWN)
    is_twin = (twin >= 0) & (places["state"][twin] == state) & (places["rank"][twin] >= FAMOUS_RANK)
    return np.where(is_twin, twin, -1)


def _typed(place: Rows, gazetteer: Gazetteer) -> Array:
    """How often people type each place, relative to others."""
    rank = gazetteer.places["rank"][place]
    return np.asarray(renown(place, gazetteer) ** 0.65 * _RANK_FACTOR ** rank.astype(float))


def invented_homes(
    photos: pl.DataFrame, gazetteer: Gazetteer, rng: np.random.Generator
) -> pl.Series:
    """For each photo the name of a town near it, of one in its country, or of any photo's."""
    lat, lon, count = photos["lat"].to_numpy(), photos["lon"].to_numpy(), photos.height
    lat = np.clip(lat + rng.normal(0, 0.08, count) * rng.lognormal(0, 1, count), -90, 90)
    own = gazetteer.town_map["city"][gazetteer.nearest_towns(lat, lon)]
    compatriots = _compatriots(own, gazetteer, rng)
    draw = rng.random(count)
    towns = np.select(
        [draw < _AT_HOME, draw < _AT_HOME + 0.25], [own, compatriots], rng.permutation(own)
    )
    names = _names(towns, gazetteer, rng).with_columns(form=rng.integers(5, size=count))
    form = pl.col("form")
    parts = (
        pl.when(form < 4).then("name"),
        pl.when(form < 2).then("state"),
        pl.when(form > 2).then("country"),
    )
    return names.select(pl.concat_str(parts, separator=", ", ignore_nulls=True)).to_series()


def _weights(gazetteer: Gazetteer) -> dict[str, Array]:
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
    states = np.flatnonzero(places["kind"] == Kind.STATE)
    named_for_city = states[_twin_town(states, gazetteer) >= 0]
    return {
        "town in a state that is named for a city": is_town
        * np.isin(places["state"], named_for_city)
        * weight,
        "best-known town of its name": is_town * known * share,
        "well-known town": is_town * known,
        "any town": is_town * weight**0.6,
        "lesser town of its name": is_town * weight * lesser,
        "landmark": (places["kind"] == Kind.LANDMARK) * known * share,
        "listed area": (places["kind"] > Kind.LANDMARK) * places["rank"] ** 2,
    }


def _drawn(count: int, weights: Array, rng: np.random.Generator) -> Rows:
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _ordinary_words(language: str, gazetteer: Gazetteer) -> Array:
    """Common words of a language, but for the names of areas and of listed places."""
    words = pl.Series(top_n_list(language, 9000)[150:])
    name, _ = gazetteer.find(words)
    place, places = gazetteer.names["place"][name], gazetteer.places
    is_place = (name >= 0) & ((places["rank"][place] > 0) | (places["kind"][place] > Kind.COUNTY))
    return words.filter(~is_place).to_numpy()


@cache
def _other_names() -> pl.DataFrame:
    """Id, aliases: GeoNames' names of towns in other scripts, or with accents."""
    foreign = pl.col("aliases").list.filter(pl.element().str.contains(r"[^\x00-\x7f]"))
    towns = sources.towns().select(foreign, id="geonames:" + pl.col("geonameid").cast(pl.String))
    return towns.select("id", "aliases")


def _names(place: Rows, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """A name for each place, and the names of its town, county, state and country."""
    places = gazetteer.places
    town = gazetteer.nearest_towns(places["lat"][place], places["lon"][place])
    around = {"town": gazetteer.town_map["city"][town]} | {n: places[n][place] for n in AREAS}
    names = places.take(place, ["id", "name", *_SIGHT]).with_columns(
        pl.when(pl.Series(rows >= 0)).then(places.take(rows.clip(0), ["name"])["name"]).alias(level)
        for level, rows in around.items()
    )
    listed = pl.concat(built_in_records()).select(
        sight_lat="lat", sight_lon="lon", listed=pl.concat_list("name", "aliases")
    )
    joined = names.join(_other_names(), on="id", how="left", maintain_order="left").join(
        listed.unique(_SIGHT, keep="none"), on=_SIGHT, how="left", maintain_order="left"
    )
    is_listed = pl.Series((places["rank"][place] > 0) & (rng.random(len(place)) < 0.8))
    others = pl.coalesce(pl.when(is_listed).then("listed"), "aliases")
    # Most of a list's names are in other scripts, and most of those that are typed are not.
    latin = others.list.filter(pl.element().str.contains(r"^\p{Latin}"))
    is_latin = pl.Series(rng.random(len(place)) < 0.6) & (latin.list.len() > 0)
    others = pl.when(is_latin).then(latin).otherwise(others)
    # The first names of a list are the local and the common ones.
    pick = (pl.Series(rng.random(len(place)) ** 2) * others.list.len()).cast(pl.Int64)
    other = pl.when(pl.Series(rng.random(len(place)) < _OTHER_NAME)).then(
        others.list.get(pick, null_on_oob=True)
    )
    name, is_short = pl.coalesce(other, "name"), pl.Series(rng.random(len(place)) < 0.6)
    return joined.select(
        *around, name=pl.when(is_short).then(without_designation(name)).otherwise(name)
    )


def _labelled(
    texts: pl.Series, place: Rows, gazetteer: Gazetteer, rng: np.random.Generator
) -> pl.DataFrame:
    """PHOTOS near each place, with its text as their title, album or tags, in capitals or not."""
    count, text = len(texts), pl.col("text")
    is_lower, is_joined = (pl.Series(rng.random(count) < share) for share in (0.25, 0.1))
    field = pl.Series(rng.choice(["title", "albums", "tags"], count, p=[0.35, 0.2, 0.45]))
    text = pl.when(is_lower).then(text.str.to_lowercase()).otherwise(text)
    tags = pl.when(is_joined).then(text.str.replace_all(" ", "")).otherwise(text).str.split(",")
    labels = texts.to_frame("text").select(
        title=pl.when(field == "title").then(text),
        albums=pl.when(field == "albums").then(pl.concat_list(text)),
        tags=pl.when(field == "tags").then(tags),
    )
    return conform(labels.hstack(_near(place, gazetteer, rng)), PHOTOS)


def _near(place: Rows, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """A position for a photo of each place. Four in five lie within about its extent.

    The photo of a county, state or country is taken in any of its towns.
    """
    place = _in_towns(place, gazetteer, rng)
    lat, lon, extent, kind = (
        gazetteer.places[name][place] for name in ("sight_lat", "sight_lon", "extent_km", "kind")
    )
    km = np.where(kind == Kind.TOWN, 3 + extent / 1.5, 0.3 + extent)
    spread = np.where(extent > 10, 0.7, 1.1)  # Few photos of a wide area lie far outside it.
    degrees = km * np.exp(spread * rng.normal(-0.84, 1, len(place))) / _KM_PER_DEGREE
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
                found[place == area] = own[_drawn((place == area).sum(), weight[own], rng)]
    return found
