"""Finds the mentions in a batch of texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import best_rows, distinct_rows, log1p, padded
from placer.core.columns import (
    Columns,
    is_given,
    list_sizes,
    sizes,
    text_array,
    text_series,
)
from placer.core.features import Features, feature_group, taken
from placer.core.store import Array, Rows
from placer.evidence.footprints import Footprints, IndexFootprints
from placer.evidence.mentions.occurrences import (
    Occurrences,
    find_occurrences,
    is_nested,
    without_people,
)
from placer.evidence.mentions.wording import (
    commonness,
    is_ordinary,
    language_leads,
    shape,
    spelling,
    tone,
)
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Form
from placer.text.phrases import Field, tokenise
from placer.text.senses import Senses, sense_features

_ORDINARY_ZIPF = 2.2  # A word that is commoner in English is not searched for names inside it.
_FIELD_NAMES = text_array([field.name.lower().replace("_", " ") for field in Field])


@dataclass(frozen=True)
class Mentions:
    """One row for each distinct known term of each photo, in the order of the text."""

    photo: Rows
    field: Rows
    phrase: Rows
    start: Rows  # The first token, counted through the whole batch.
    end: Rows
    term: Array
    name: Rows  # The term's first row in the gazetteer's names, or -1.
    footprint: Rows  # The term's row in `footprints`, or -1.
    features: Features  # MENTION_FEATURES.
    photo_count: int
    footprints: Footprints
    index: IndexFootprints
    languages: Array  # By photo and language: how much better it fits the words than English.

    @property
    def labels(self) -> Columns:
        """Term, source: how results name each mention."""
        return {"term": self.term, "source": _FIELD_NAMES[self.field]}


def find_mentions(
    phrases: Columns,
    photo_count: int,
    gazetteer: Gazetteer,
    index: IndexFootprints,
    senses: Senses,
    people: pl.Series | None = None,
) -> Mentions:
    """Finds the terms in `phrases` that the gazetteer or index knows, with their features.

    `phrases` has the columns row (the photo), text and field. `people` lists the names of each
    photo's people, which are not read as places.
    """
    words = _looked_up(tokenise(phrases), gazetteer)
    found, terms = find_occurrences(words, gazetteer)
    if people is not None and list_sizes(people).any():
        found = without_people(found, terms, words, people)

    photo, field, phrase = words["row"], words["field"], words["phrase"]
    names, lexemes = gazetteer.find(terms)
    footprints, footprint_of = index.look_up(terms)
    # Most runs of words are in no list, and need not be spelt out.
    is_listed = (names >= 0) | (lexemes >= 0) | (footprint_of >= 0)
    names, lexemes, footprint_of = names[is_listed], lexemes[is_listed], footprint_of[is_listed]
    spelt, found = terms.filter(is_listed).to_numpy(), found.of_terms(is_listed)
    shapes, term = shape(spelt), found.term
    is_name = (names >= 0) & (gazetteer.names["form"][names] != Form.CODE)
    inside_name = is_nested(found, is_name[term], len(photo))
    # The words of "Los Angeles" do not make a text Spanish.
    free = np.where(inside_name & ~found.is_part, -1, lexemes[term])
    languages = language_leads(
        found, photo[found.start], free, taken(shapes, term), photo_count, gazetteer
    )
    known = np.flatnonzero(((names >= 0) | (footprint_of >= 0))[term])
    found, term = found[known], term[known]

    is_shared = padded(footprints.owners, footprint_of) > 1.5
    written = spelling(found, words) | setting(found, photo, inside_name[known], is_shared[term])
    written |= word_sense(found, spelt[term], words, names[term] >= 0, senses) | tone(found, words)
    keys = photo[found.start] << 33 | term.astype(np.int64) << 1 | _is_echo(found, written)
    firsts, features = _merged(keys, written)
    found, term = found[firsts], term[firsts]

    features |= commonness(lexemes[term], gazetteer) | taken(shapes, term)
    where = photo[found.start], field[found.start], phrase[found.start], found.start, found.end
    what = spelt[term], names[term], footprint_of[term], features
    return Mentions(*where, *what, photo_count, footprints, index, languages)


@feature_group("inside_name inside_term stands_free photo_words")
def setting(found: Occurrences, photo: Rows, inside_name: Array, is_shared: Array) -> Features:
    """Marks the occurrences inside a longer place name, or a longer term of several owners.

    It also gives the photo's number of words, on a log scale. `photo` runs by token;
    `inside_name` and `is_shared` by occurrence.
    """
    return {
        "inside_name": inside_name,
        "inside_term": is_nested(found, is_shared, len(photo)),
        "stands_free": ~inside_name & ~found.is_part,
        "photo_words": log1p(np.bincount(photo))[photo[found.start]],
    }


@feature_group(
    "sense sense_alone in_compound is_generic unexplained away",
    "{rival,team,filter,food,replica}_words",
)
def word_sense(
    found: Occurrences, terms: Array, words: Columns, is_name: Array, senses: Senses
) -> Features:
    """Whether each place name means the place in its phrase. Other terms have zeros."""
    rows = np.flatnonzero(is_name)
    of_names = sense_features(words, found.start[rows], found.end[rows], terms[rows], senses)
    features = {name: np.zeros(len(is_name), np.float32) for name in of_names}
    for name, values in of_names.items():
        features[name][rows] = values
    return features


_GROUPS = spelling, tone, setting, word_sense, commonness, shape
MENTION_FEATURES = ("is_repeated", *(name for group in _GROUPS for name in group.names))


def _looked_up(words: Columns, gazetteer: Gazetteer) -> Columns:
    """Adds each token's frequency in English, and some marks.

    They say if it has several letters, is ordinary, or may hold or open a name.
    """
    number = words["spelling"]
    rows = np.full(number.max(initial=0) + 2, -1)
    rows[number] = np.arange(len(number))
    distinct = padded(words["word"], rows, None)
    distinct[~is_given(distinct)] = ""
    names, lexemes = gazetteer.find(text_series(distinct))
    zipfs = gazetteer.zipfs(lexemes)
    english = zipfs[:, 0]
    traits = {
        "english": english,
        "is_long": sizes(distinct) > 1,
        "is_ordinary": is_ordinary(zipfs),
        # "Landscape" says nothing of a Cape, nor "Manchester" of Chester.
        "may_hold_names": np.where(
            names >= 0, gazetteer.names["words"][names] > 1, english < _ORDINARY_ZIPF
        ),
        "opens_names": (lexemes >= 0) & gazetteer.words["opens_names"][lexemes],
    }
    return words | taken(traits, number)


def _is_echo(found: Occurrences, written: Features) -> Array:
    """Marks a name that repeats the one before its comma, as the state in "New York, New York"."""
    is_echo, before = np.zeros(len(found.term), bool), written["before_comma"]
    if len(after := np.flatnonzero(written["after_comma"] & written["stands_free"])):
        expected = (found.end[before] + 1) << 32 | found.term[before]
        is_echo[after] = np.isin(found.start[after] << 32 | found.term[after], expected)
    return is_echo


def _merged(keys: Rows, features: Features) -> tuple[Rows, Features]:
    """One row for each key, each feature's maximum over the key's rows, and if it `is_repeated`.

    That row is the first outside any longer name: the state in "Kansas City, Kansas".
    """
    rows, (firsts, group) = np.arange(len(keys)), distinct_rows(keys)
    is_free = features["stands_free"]
    features = features | {"is_repeated": np.bincount(group, is_free)[group] > 1}
    if len(firsts) == len(keys):
        return rows, features
    firsts = best_rows(rows, group, is_free, len(firsts))
    repeats, kept = np.flatnonzero(firsts[group] != rows), np.sort(firsts)
    merged, repeated = taken(features, kept), kept.searchsorted(firsts[group[repeats]])
    for name, values in features.items():
        np.maximum.at(merged[name], repeated, values[repeats])
    return kept, merged
