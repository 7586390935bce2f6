"""The terms of each query that the gazetteer or the index knows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import Features, padded, taken
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Form
from placer.methods.best.footprints import Footprints, TrainingPhotos
from placer.methods.best.occurrences import find_occurrences, inside_longer, without_people
from placer.methods.best.phrases import tokens
from placer.methods.best.wording import commonness, language_leads, spelling
from placer.text.bags import numbered


@dataclass(frozen=True)
class Mentions:
    """One row for each distinct term of each query, in the order of the text."""

    query: Rows
    source: Rows
    phrase: Rows
    start: Rows  # In tokens.
    end: Rows
    term: pl.Series
    name: Rows  # The first row in the gazetteer's names, or -1.
    footprint: Rows  # The number in `footprints`, or -1.
    features: Features
    query_count: int
    footprints: Footprints
    languages: Array  # For each query and language: how much better it fits than English.


def find_mentions(
    phrases: pl.DataFrame,
    query_count: int,
    gazetteer: Gazetteer,
    training: TrainingPhotos,
    people: pl.Series | None = None,
) -> Mentions:
    """`phrases` has row, text and source. `people` has each query's list of names."""
    words = tokens(phrases, gazetteer)
    found = find_occurrences(words, gazetteer)
    if people is not None and people.list.len().sum():
        found = without_people(found, people)

    terms, term = numbered(found["term"])
    names, lexemes = gazetteer.find(terms)
    footprints, footprint_of = training.look_up(terms)
    languages = language_leads(found, lexemes[term], query_count, gazetteer)
    known = np.flatnonzero(((names >= 0) | (footprint_of >= 0))[term])
    found, term = found[known], term[known]

    is_name = (names >= 0) & (gazetteer.names["form"][names] != Form.CODE)
    is_shared = padded(footprints.owners, footprint_of) > 1.5
    written = spelling(found, words)
    written["inside_name"] = inside_longer(found, is_name[term], words.height)
    written["inside_term"] = inside_longer(found, is_shared[term], words.height)
    written["stands_free"] = ~written["inside_name"] & ~written["is_part"]
    firsts, features = _merged(found["row"].to_numpy().astype(np.int64) << 32 | term, written)
    found, term = found[firsts], term[firsts]

    query, source, start, end = (
        found.select("row", "source", "start", "end").cast(pl.Int64).to_numpy().T
    )
    features |= commonness(found["term"], lexemes[term], gazetteer)
    features["query_words"] = np.log1p(np.bincount(words["row"], minlength=query_count))[query]
    where = query, source, words["phrase"].to_numpy()[start], start, end
    what = found["term"], names[term], footprint_of[term], features
    return Mentions(*where, *what, query_count, footprints, languages)


def _merged(keys: Rows, written: Features) -> tuple[Rows, Features]:
    """The first occurrence of each key, with the most that any of its occurrences shows."""
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[group] != np.arange(len(keys)))
    repeated = firsts[group[repeats]]
    for values in written.values():
        higher = np.flatnonzero(values[repeats] > values[repeated])
        if len(higher):
            np.maximum.at(values, repeated[higher], values[repeats[higher]])
    firsts.sort()
    return firsts, taken(written, firsts)
