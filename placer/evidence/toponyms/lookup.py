"""The toponym candidates of mentions: the places that each may name, with their features."""

import numpy as np
import polars as pl

from placer.core.arrays import best_first, log1p, padded, ranks, sigmoid
from placer.core.features import Features, feature_group, taken
from placer.core.store import Array, Rows
from placer.evidence.footprints import NO_INDEX
from placer.evidence.mentions.finding import MENTION_FEATURES, Mentions, find_mentions
from placer.evidence.places import country_traits, language_fit
from placer.evidence.slots import Meanings
from placer.evidence.toponyms.context import (
    best_elsewhere,
    named_areas,
    named_nearby,
    rival_readings,
)
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Category, Form, Kind, Origin
from placer.text.phrases import Field, plain_phrases
from placer.text.senses import load_senses

PLACES_PER_MENTION = 5

FAMOUS_RANK = 3  # In the built-in list, a place that is known throughout its country.
# How many times likelier each kind of context makes a place. It only decides which are kept.
_BACKING = {
    "county_named": 1000,
    "state_named": 300,
    "near_named": 300,
    "holds_town": 300,
    "country_named": 30,
    "state_shared": 30,
}
_LEAST_BELIEF = 0.005  # Nearly half of all toponym candidates have less, and almost none is right.
_ALTERNATE_SHARE = 0.1  # Of the uses of a place's names. GeoNames lists "Old Town" for Las Vegas.
_IS_USUAL = np.array([form == Form.MAIN or form >= Form.COMMON for form in Form])
_FORMS = {f"form_{each.name.lower()}": int(each) for each in Form if each <= Form.COMMON}
_KINDS = {f"is_{each.name.lower()}": int(each) for each in Kind if each != Kind.TOWN}
_CATEGORIES = {f"is_{each.name.lower()}": int(each) for each in Category if each}
_CODE_ZIPF = 2  # A code in capitals, such as "OR", is about as common as a small town's name.


def find_toponyms(mentions: Mentions, gazetteer: Gazetteer) -> Meanings:
    """Gives up to PLACES_PER_MENTION toponym candidates for each mention, with their features.

    It keeps the places with the largest shares of the name, and favours those whose area or
    neighbour another mention names. It drops those that the word cannot well mean.
    """
    mention, name = gazetteer.candidates(mentions.name)
    place, share = gazetteer.names["place"][name], gazetteer.names["share"][name]
    of_name = name_traits(mentions, mention, name, gazetteer)
    belief = of_name["plausible"] * np.sqrt(share)
    as_place = sigmoid(mentions.features["sense"])[mention] + 0.1
    # A word that is not meant as a town, such as "Sunrise", casts little doubt on other names.
    is_town = gazetteer.places["kind"][place] <= Kind.LANDMARK
    is_word = mentions.features["sense_alone"][mention] < 0
    as_context = belief * np.where(is_town & is_word, as_place.clip(max=1), 1)
    around = named_areas(mentions, mention, place, as_context, gazetteer)
    around |= named_nearby(mentions, mention, place, as_context, gazetteer)
    backing = 1 + sum(factor * around[name] for name, factor in _BACKING.items())
    rows = np.flatnonzero(belief * backing * as_place >= _LEAST_BELIEF)
    order = rows[best_first(mention[rows], (share * backing)[rows])]
    kept = order[ranks(mention[order]) < PLACES_PER_MENTION]
    mention, name, place = mention[kept], name[kept], place[kept]
    country, around = gazetteer.places["country"][place], taken(around, kept)
    features = (
        taken(mentions.features, mention)
        | taken(of_name, kept)
        | around
        | rival_readings(mentions, mention, belief[kept], is_town[kept], around)
        | name_form(mentions.features["words"][mention], name, gazetteer)
        | place_traits(place, gazetteer)
        | country_traits(country, gazetteer)
        | language_fit(mentions.languages, mentions.photo[mention], country, gazetteer)
    )
    return Meanings(mention, place, features)


def toponyms_in(texts: pl.Series, field: Field, gazetteer: Gazetteer) -> tuple[Mentions, Meanings]:
    """The mentions and toponym candidates of plain texts, by the gazetteer alone."""
    phrases = plain_phrases(texts, field)
    mentions = find_mentions(phrases, len(texts), gazetteer, NO_INDEX, load_senses())
    return mentions, find_toponyms(mentions, gazetteer)


def renown(place: Rows, gazetteer: Gazetteer) -> Array:
    """Scores how likely each place is to be meant by its bare name, from its weight and fame.

    The score has no unit, and fame counts for more than weight.
    """
    weight, fame = (gazetteer.places[name][place].astype(np.float64) for name in ("weight", "fame"))
    return np.asarray(weight**0.7 * fame**1.3)


def plausibility(weight: Array, zipf: Array) -> Array:
    """A rough chance that a word of this frequency means a place of this weight."""
    return sigmoid(2 * (np.log10(weight) - zipf + 1.7))


@feature_group("plausible plausible_abroad renown renown_share rival_odds rank_lead")
def name_traits(mentions: Mentions, mention: Rows, name: Rows, gazetteer: Gazetteer) -> Features:
    """Measures how well known each place is, against the word's other uses and its other places.

    Row i pairs `mention[i]` with `name[i]`, a row of the gazetteer's names. `plausible` is a rough
    chance that the word means a place like this, and not an ordinary word.
    """
    written, places = mentions.features, gazetteer.places
    place, form = gazetteer.names["place"][name], gazetteer.names["form"][name]
    usual = is_usual(form)
    # Ordinary words in a row are a tenth as common as the rarer one.
    as_phrase = np.maximum(written["english"], written["rarer_end"] - 1)
    zipf = np.where(written["words"] > 1, as_phrase, written["english"])[mention]
    # Amid other words, "de" and "la" are no codes, though they are rare in English.
    is_amid = ~(written["whole_tag"] | written["closes"])[mention] & ~usual
    zipf = np.maximum(zipf, written["foreign"][mention] * is_amid * ~written["not_latin"][mention])
    zipf = np.where(written["upper"][mention] & (form == Form.CODE), _CODE_ZIPF, zipf)
    known = renown(place, gazetteer) * np.where(usual, 1, _ALTERNATE_SHARE)
    as_town = known * (places["kind"][place] <= Kind.LANDMARK)
    share = as_town / (np.bincount(mention, as_town)[mention] + 1)
    weight = places["weight"][place] * np.where(form == Form.ALTERNATE, _ALTERNATE_SHARE, 1)
    plausible = plausibility(weight, zipf)
    plausible *= np.where(written["stands_free"][mention], 1, 0.2)
    # Fame alone makes a listed place's usual name believable, however common the word is.
    is_famous = (places["rank"][place] >= FAMOUS_RANK) & usual
    sense = sigmoid(written["sense"][mention]) * written["stands_free"][mention]
    plausible = np.maximum(plausible, is_famous * sense)
    rank = places["rank"][place] * usual
    rival = best_elsewhere(mention, np.arange(len(place)), rank, np.ones(len(place), bool))
    return {
        "rival_odds": np.log((1 - share + 1e-3) / (share + 1e-3)),
        "rank_lead": rank.astype(np.float32) - padded(rank, rival),
        "plausible": plausible,
        "plausible_abroad": usual
        * plausibility(places["weight"][place], written["foreign"][mention]),
        "renown_share": share,
        "renown": sigmoid(2 * (np.log10(known) - zipf + 0.7)) * share,
    }


def is_usual(form: Array) -> Array:
    """Whether people commonly write each name for its place."""
    return np.asarray(_IS_USUAL[form])


@feature_group(
    "form_{main,alternate,shortened,code,common} share log_share toponyms name_words split_name"
)
def name_form(words: Array, name: Rows, gazetteer: Gazetteer) -> Features:
    """Describes each row of the gazetteer's names: its form, and how many places share the name.

    `words` is the number of words that the mention was written in.
    """
    names = gazetteer.names
    # Training photos hold too few inflected names, which are as good as the common ones.
    form, share = np.minimum(names["form"][name], Form.COMMON), names["share"][name]
    return {
        **{label: form == code for label, code in _FORMS.items()},
        "share": share,
        "log_share": np.log(share + 1e-5),
        "toponyms": np.log(names["candidates"][name].astype(np.float32)),
        "name_words": np.minimum(names["words"][name], 4),
        "split_name": words > names["words"][name],
    }


@feature_group(
    "is_{landmark,county,state,country} population fame rank weight extent from_{dump,table}",
    "is_{building,venue,business,quarter,park,mountain,water,island,region}",
)
def place_traits(place: Rows, gazetteer: Gazetteer) -> Features:
    """What kind of place each is, how large and how famous, and where it is listed."""
    kind, category, origin, population, fame, rank, weight, extent = (
        gazetteer.places[name][place]
        for name in (
            "kind",
            "category",
            "origin",
            "population",
            "fame",
            "rank",
            "weight",
            "extent_km",
        )
    )
    return {
        **{label: kind == code for label, code in _KINDS.items()},
        **{label: category == code for label, code in _CATEGORIES.items()},
        "population": log1p(population),
        "fame": np.log(fame),
        # The places in a user's own table were chosen one by one, as the built-in ones were.
        "rank": np.where(origin == Origin.TABLE, FAMOUS_RANK, rank),
        "weight": np.log(weight),
        "extent": np.log(extent),
        "from_dump": origin == Origin.DUMP,
        "from_table": origin == Origin.TABLE_WITH_FAME,
    }


TOPONYM_FEATURES = (
    MENTION_FEATURES
    + name_traits.names
    + named_areas.names
    + named_nearby.names
    + rival_readings.names
    + name_form.names
    + place_traits.names
    + country_traits.names
    + language_fit.names
)
