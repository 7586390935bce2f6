"""Invented photos whose words spell a place's name by accident."""

import numpy as np
import polars as pl
from wordfreq import top_n_list

from placer.core.arrays import padded
from placer.core.store import Array, Rows, find
from placer.evidence.mentions.wording import is_ordinary
from placer.evidence.toponyms.lookup import FAMOUS_RANK, is_usual
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import LANGUAGES, MAX_RANK, Category, Kind
from placer.schemas import PHOTOS, conform
from placer.text.senses import Letters, Special, Topic, load_senses
from placer.training.typed.names import SPEAKERS, drawn_languages, typed_names
from placer.training.typed.photos import labelled
from placer.training.typed.places import (
    best_known,
    doubts,
    drawn,
    place_weights,
    positions_near,
    terms_of,
)
from placer.training.typed.texts import Writer, ordinary_words, sometimes_dated

_WORDS = 30_000  # Of each language.
_DATED, _AMID_WORDS = 0.3, 0.5
# The Zipf frequency of a place's name is this, plus the logarithm of its share of the people in its
# country. In a language that is not spoken there, so many people stand for the country.
_ZIPF_OF_ALL, _PEOPLE_ABROAD, _PEOPLE_A_WEIGHT = 6.7, 1e9, 1000
_MISLEADING_TAGS, _SELDOM = 0.5, 0.015


def word_photos(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS taken anywhere, each with one word that also names a place, as "Wedding" does.

    It stands alone, in a phrase, or in a list of keywords.
    """
    words = pl.concat(_homographs(language, gazetteer) for language in SPEAKERS)
    chosen, writer = words[drawn(count, words["weight"].to_numpy(), rng)], Writer(gazetteer, rng)
    texts = pl.Series(
        writer.chatter(word.title(), language, str(rng.choice([" ", ", "])))
        if rng.random() < _AMID_WORDS
        else sometimes_dated(word.title(), _DATED, rng)
        for word, language in chosen["word", "language"].rows()
    )
    anywhere = drawn(count, place_weights(gazetteer)["well-known town"], rng)
    return labelled(texts, positions_near(anywhere, gazetteer, rng), rng)


def _homographs(language: str, gazetteer: Gazetteer) -> pl.DataFrame:
    """Word, language, weight: words that name a place, and how often each means no place."""
    words, places = pl.Series("word", top_n_list(language, _WORDS)), gazetteer.places
    place = best_known(words, gazetteer)
    words, place = words.filter(place >= 0), place[place >= 0]
    number, country = LANGUAGES.index(language), places["country"][place]
    firsts, lexemes = gazetteer.find(terms_of(words))
    zipf = gazetteer.zipfs(lexemes)[:, number]
    is_spoken = gazetteer.of_country("languages", country) >> number & 1
    people = np.where(is_spoken, places["population"][country].clip(1), _PEOPLE_ABROAD)
    size = np.maximum(_PEOPLE_A_WEIGHT * places["weight"][place], places["population"][place])
    excess = zipf - _ZIPF_OF_ALL - np.log10(size / people)
    # The names of well-known places are as common as words, so only a list can tell those.
    word, name = gazetteer.candidates(firsts)
    is_theirs = gazetteer.names["place"][name] == place[word]
    is_theirs &= is_usual(gazetteer.names["form"][name])
    is_known = (places["rank"][place] > 0) | (places["kind"][place] > Kind.COUNTY)
    is_known &= np.bincount(word, is_theirs) > 0
    as_word = np.where(is_known, 0, excess - 0.5).clip(0, 1)
    weight = (
        np.maximum(as_word, (doubts(words) > 0.5) * np.where(is_known, 15, 3))
        * SPEAKERS[language] ** 0.5
    )
    return words.to_frame().with_columns(language=pl.lit(language), weight=weight)


def venue_photos(
    count: int, gazetteer: Gazetteer, larger: Gazetteer, rng: np.random.Generator
) -> pl.DataFrame:
    """PHOTOS pinned to landmarks that only the `larger` gazetteer has.

    A town's name within theirs may or may not be the town that they lie in.
    """
    place = drawn(count, place_weights(larger)["landmark"], rng)
    names = larger.places.take(place, ["name"])["name"]
    is_new = gazetteer.find(terms_of(names))[0] < 0
    writer = Writer(gazetteer, rng)
    captions = pl.Series(
        "caption", [writer.pinned(each) for each in names.filter(is_new)], pl.String
    )
    return conform(positions_near(place[is_new], larger, rng).with_columns(captions), PHOTOS)


def borrowed_photos(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS whose label may borrow a place's name, as a band, a restaurant or a replica does.

    Labels that look alike and mean the place stand beside them, so that only the wording tells.
    """
    weights, places = place_weights(gazetteer), gazetteer.places
    towns, landmarks = weights["best-known town of its name"], weights["landmark"]
    # Restaurants everywhere are named for famous towns and for the most famous monuments.
    is_monument = (places["category"] == Category.BUILDING) & (places["rank"] == MAX_RANK)
    famous = towns * (places["rank"] > FAMOUS_RANK) + landmarks * is_monument
    # The places, the assumed chance that the label misleads, and its template.
    kinds = [
        (towns, 0.2, "{name} {pin} {word} {more}"),
        (towns, _SELDOM, "{word} {more} in {name} {pin} {venue}"),
        (famous, 0.45, "{food} {pin} {name} {more}"),
        (famous, _SELDOM, "{food} in {name}"),
        (famous, _SELDOM, "{word} {more} {pin} {name}"),
        (landmarks * ~is_monument, _SELDOM, "{food} {pin} {name}"),
        (landmarks, 0.6, "{name} {link} {more} {replica}"),
    ]
    foods, replicas = (_topic_words(topic) for topic in (Topic.FOOD, Topic.REPLICA))
    writer, parts, each = Writer(gazetteer, rng), [], count // len(kinds) + 1
    for known, chance, template in kinds:
        place = drawn(each, known, rng)
        languages = drawn_languages(place, gazetteer, rng)
        fields = typed_names(place, gazetteer, rng, languages).select(
            "name", food=rng.choice(foods, each), replica=rng.choice(replicas, each)
        )
        texts = pl.Series(map(writer.filled, [template] * each, languages, fields.to_dicts()))
        anywhere = drawn(each, weights["well-known town"], rng)
        place = np.where(rng.random(each) < chance, anywhere, place)
        parts.append(labelled(texts, positions_near(place, gazetteer, rng), rng))
    return pl.concat(parts)


def tagged_photos(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """PHOTOS whose tags often name a place where they were not taken, among ordinary tags.

    Some have two ordinary words that spell a name, as "white" and "house" do. The others have a
    word for a replica, which casts doubt on a landmark, but not on a town.
    """
    weights, fillers = place_weights(gazetteer), pl.Series(ordinary_words("en", gazetteer))
    landmarks, towns = weights["landmark"], weights["best-known town of its name"]
    known = (landmarks + towns) ** 0.5
    pairs = _of_ordinary_words(np.unique(drawn(20 * count, known, rng)), fillers, gazetteer)
    pairs = pairs[drawn(count // 3, known[pairs], rng)] if len(pairs) else pairs
    copied = drawn(count - len(pairs), 2 * landmarks / landmarks.sum() + towns / towns.sum(), rng)
    replicas = rng.choice(_topic_words(Topic.REPLICA), len(copied)).tolist()
    tags = _names(pairs, gazetteer).str.split(" ").to_list()
    tags += zip(_names(copied, gazetteer), replicas, strict=True)
    tags = [
        sorted([*each, *fillers[rng.integers(len(fillers), size=rng.integers(4))]]) for each in tags
    ]
    anywhere = drawn(count, weights["well-known town"], rng)
    may_mislead = np.append(np.ones(len(pairs), bool), landmarks[copied] > 0)
    misleads = may_mislead & (rng.random(count) < _MISLEADING_TAGS)
    place = np.where(misleads, anywhere, np.append(pairs, copied))
    return conform(positions_near(place, gazetteer, rng).with_columns(tags=pl.Series(tags)), PHOTOS)


def _names(place: Rows, gazetteer: Gazetteer) -> pl.Series:
    return gazetteer.places.take(place, ["name"])["name"].str.to_lowercase()


def _of_ordinary_words(place: Rows, words: pl.Series, gazetteer: Gazetteer) -> Rows:
    """The places whose name is two of the commonest `words`."""
    ordinary = words.filter(is_ordinary(gazetteer.zipfs(gazetteer.find(words)[1])))
    spelt = (
        _names(place, gazetteer).str.split(" ").list.eval(pl.element().is_in(ordinary.implode()))
    )
    return np.compress(spelt.list.all() & (spelt.list.len() == 2), place)


def _topic_words(topic: Topic) -> Array:
    english, senses = pl.Series(top_n_list("en", _WORDS)), load_senses()
    (rows,) = find(Letters(english).whole_keys(), senses.words)
    return english.filter(padded(senses.topics[len(Special) :], rows) == topic).to_numpy()
