"""Invented photos: each a label, and a position that suits it."""

import numpy as np
import polars as pl

from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.schemas import PHOTOS, conform
from placer.training.typed.names import drawn_languages, typed_names
from placer.training.typed.places import (
    CITY_PEOPLE,
    best_known,
    compatriots,
    doubts,
    drawn,
    is_generic,
    place_weights,
    positions_near,
    twin_town,
)
from placer.training.typed.texts import Writer, held_out_phrases

# For each way to draw a place: what a label names, and how often. An "unrelated" name is that of
# another place, as on a replica, on a poster, or among the tags of a whole trip. An "album" is
# named for the place's state or country, and a "trip" is an album named for another of its towns.
# A "sight" is a landmark elsewhere, whose name a park or a church of this town also bears.
_FORMS: dict[str, dict[str, float]] = {
    "best-known town of its name": {"name": 7},
    "well-known town": {
        "name state": 1.5, "name country": 2, "name state country": 1, "name county": 0.3,
        "state": 1, "state country": 0.5, "country": 1.5, "": 5,
        "name unrelated": 0.5, "unrelated name": 0.5, "unrelated country": 0.2, "name album": 1,
        "name trip": 2.5, "name code": 0.7, "sight name": 1.2,
    },
    "city": {"name": 3.5},
    "any town": {
        "name": 0.3, "name state": 1.2, "name code": 0.6, "name state country": 0.5,
        "name country": 0.5,
    },
    "lesser town of its name": {
        "name state": 1.5, "name state country": 0.4, "name county": 0.2, "name country": 0.3,
        "name album": 1, "name code": 0.8,
    },
    "namesake of a famous town": {"name country": 0.8, "name state": 0.3, "name code": 0.4},
    "town in a state that is named for a city": {"name state": 0.7, "name state country": 0.4},
    "town that its state is named for": {"name state": 0.9},
    "landmark": {"name": 9, "name town": 1.5, "name country": 0.7, "name state": 0.4},
    "wide landmark": {"name": 1.8},
    "listed area": {"name": 2.8, "name country": 0.2},
}  # fmt: skip
_JOINTS = [", ", ", ", " "]
_TRIP_JOINTS = [" and ", " and ", " & ", " - ", " to ", " und ", " et ", " y "]  # For two places.
# The share of listed places in an album that is named for another place of their country. So many
# again are in one of their own city, of their state and of their country.
_IN_TRIP = 0.05
_IN_SUBFOLDER = 0.6  # The share of those in such an album that lie in a folder within it.
_IN_OWN_ALBUM = 0.6  # The share of labels with no name that lie in the album of their town.
# The share of labels that name a place where the photo was not taken. A little-known name with no
# area beside it often stands for something that the gazetteer lacks.
_MISLEADING, _MISLEADING_IF_OBSCURE = 0.005, 0.08
_MISLEADING_IF_WORD = 0.6  # For a name that is usually something else, with no cue such as "in".
_MISLEADING_IF_GENERIC = 0.5  # With any cue.
_IN_SIGHT_KM, _AWAY_KM = 45, 700  # How far off a writer is, for "towards X" and for "back from X".


def invented_photos(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS labelled with a place and some of its areas, among other words or alone."""
    forms = [(draw, form, n) for draw, each in _FORMS.items() for form, n in each.items()]
    draws, parts, shares = map(np.array, zip(*forms, strict=True))
    chosen = rng.choice(len(forms), count, p=shares / shares.sum())
    place, weights = np.zeros(count, int), place_weights(gazetteer)
    for draw, each in weights.items():
        place[draws[chosen] == draw] = drawn((draws[chosen] == draw).sum(), each, rng)
    twin = twin_town(gazetteer.places["state"][place], gazetteer)
    # Such a state's name by itself stands for the town.
    place = np.where(np.char.startswith(parts[chosen], "state") & (twin >= 0), twin, place)
    languages = drawn_languages(place, gazetteer, rng)
    labels = typed_names(place, gazetteer, rng, languages)
    sights = gazetteer.places.take(drawn(count, weights["landmark"], rng), ["name"])["name"]
    labels = labels.with_columns(unrelated=labels["name"][rng.permutation(count)], sight=sights)
    writer, written = Writer(gazetteer, rng), []
    for form, names, language in zip(parts[chosen], labels.to_dicts(), languages, strict=True):
        named = list(filter(None, map(names.get, form.split())))
        # "New York, New York" is usual, but no other part is said twice.
        named = named if form == "name state" else list(dict.fromkeys(named))
        joints = _JOINTS + _TRIP_JOINTS * ("unrelated" in form and "name" in form)
        text = str(rng.choice(joints)).join(named)
        written.append(writer.around(text, names["unrelated"], language))
    texts, is_alone = pl.DataFrame(written), parts[chosen] == "name"
    rank, population = (gazetteer.places[name][place] for name in ("rank", "population"))
    is_obscure = (rank == 0) & (population < CITY_PEOPLE)
    as_word = doubts(labels["name"]) ** 2 * _MISLEADING_IF_WORD * ~texts["has_cue"].to_numpy()
    as_word = np.where(is_generic(labels["name"]), _MISLEADING_IF_GENERIC, as_word)
    chance = np.maximum(as_word, _MISLEADING_IF_OBSCURE * is_obscure)
    misleads = rng.random(count) < np.maximum(chance * is_alone, _MISLEADING)
    presence = texts["presence"].to_numpy()
    away_km = np.where(presence < 0.5, _AWAY_KM, _IN_SIGHT_KM) * rng.lognormal(0, 1, count)
    away_km *= rng.random(count) > presence
    trips = _albums(place, parts[chosen], gazetteer, rng)
    truth = positions_near(
        np.where(misleads, rng.permutation(place), place), gazetteer, rng, away_km
    )
    photos = labelled(texts["text"], truth, rng)
    subfolders = pl.Series([writer.around("", "", language).text for language in languages])
    is_inside = trips.is_not_null() & pl.Series(rng.random(count) < _IN_SUBFOLDER)
    albums = pl.concat_list("albums", pl.when(is_inside).then(subfolders), trips)
    return photos.with_columns(albums.list.drop_nulls())


def _albums(place: Rows, forms: Array, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.Series:
    """The album around some of the labels of these `forms`: a place's name, mostly with a year."""
    places, count = gazetteer.places, len(place)
    town = gazetteer.nearest_towns(places["lat"][place], places["lon"][place])
    is_named = np.char.startswith(forms, "name") & (places["rank"][place] > 0)
    options = [
        (forms == "", _IN_OWN_ALBUM, place),
        (forms == "name album", 0.6, places["state"][place]),
        (forms == "name album", 1, places["country"][place]),
        (forms == "name trip", 1, compatriots(place, gazetteer, rng)),
        (is_named, _IN_TRIP, compatriots(place, gazetteer, rng)),
        (is_named, _IN_TRIP, gazetteer.town_map["city"][town]),
        (is_named, _IN_TRIP, places["state"][place]),
        (is_named, _IN_TRIP, places["country"][place]),
    ]
    is_drawn = [may & (rng.random(count) < share) for may, share, _ in options]
    named = np.select(is_drawn, [rows for *_, rows in options], -1)
    years = pl.Series(rng.integers(1970, 2030, count)).cast(pl.String)
    years = (" " + years).set(pl.Series(rng.random(count) < 0.3), "")
    return (typed_names(named.clip(0), gazetteer, rng)["name"] + years).set(
        pl.Series(named < 0), None
    )


def written_photos(repeats: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS labelled with the phrases that the scorer of word senses has not seen.

    One that means a place was taken at the best-known place of its name, and any other anywhere.
    """
    phrases = pl.concat([held_out_phrases()] * repeats)
    place = best_known(phrases["name"], gazetteer)
    phrases, place = phrases.filter(place >= 0), place[place >= 0]
    anywhere = drawn(len(place), place_weights(gazetteer)["well-known town"], rng)
    place = np.where(phrases["is_place"].to_numpy(), place, anywhere)
    return labelled(phrases["text"], positions_near(place, gazetteer, rng), rng)


def labelled(texts: pl.Series, positions: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS at `positions`, with each text as their title, album or tags, in capitals or not."""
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
    return conform(labels.hstack(positions), PHOTOS)
