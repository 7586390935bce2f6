"""The terms of each query that the gazetteer or the index knows, and how they were written."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer import bags, text
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import LANGUAGES, Form
from placer.methods.best.arrays import Features, padded, taken
from placer.methods.best.footprints import Footprints, TrainingPhotos
from placer.methods.best.parts import UNSPACED, find_parts
from placer.methods.best.phrases import CUES, Source, tokens
from placer.store import Array, Rows

MAX_RUN_WORDS = 4

_RARE_ZIPF = 2.7  # The lists of other languages than English end about here.


@dataclass(frozen=True)
class Mentions:
    """One row for each distinct term of each query, in the order of the text."""

    query_count: int
    query: Rows
    term: pl.Series
    source: Array
    start: Rows  # In tokens.
    end: Rows
    name: Rows  # The first row in the gazetteer's names, or -1.
    footprint: Rows  # The number in `footprints`, or -1.
    footprints: Footprints
    features: Features
    languages: Array  # For each query and language: how much better it fits than English.


def find_mentions(
    phrases: pl.DataFrame,
    query_count: int,
    gazetteer: Gazetteer,
    training: TrainingPhotos,
    people: pl.Series | None = None,
) -> Mentions:
    """`phrases` has row, text and source. `people` has each query's list of names."""
    phrases = phrases.with_columns(
        whole=text.term(pl.col("text").str.head(bags.MAX_TERM_CHARACTERS))
    )
    phrases = phrases.filter(pl.col("whole").is_not_null() | (pl.col("source") != int(Source.TAG)))
    words = tokens(phrases)
    words = words.hstack(phrases.select("row", "source")[words["phrase"]])
    found = _occurrences(phrases, words, gazetteer)
    if people is not None and people.list.len().sum():
        found = _without_people(found, people)

    terms, numbers = bags.numbered(found["term"])
    term = numbers.to_numpy().astype(np.int64)
    names, lexemes = gazetteer.find(terms)
    footprints, footprint_of = training.look_up(terms)
    is_name = (names >= 0) & (gazetteer.names["form"][names] != Form.CODE)
    is_shared = padded(footprints.owners, footprint_of) > 1.5
    hidden = {
        "inside_name": _inside_longer(found, is_name[term], words.height),
        "inside_term": _inside_longer(found, is_shared[term], words.height),
    }
    languages = _languages(found, lexemes[term], query_count, gazetteer)

    known = np.flatnonzero((names[term] >= 0) | (footprint_of[term] >= 0))
    found, term = found[known], term[known]
    written = _spelling(found, words, gazetteer) | taken(hidden, known)
    firsts, features = _merged(found["row"].to_numpy().astype(np.int64) << 32 | term, written)
    found, term = found[firsts], term[firsts]
    query, source, start, end = (
        found[name].to_numpy().astype(np.int64) for name in ("row", "source", "start", "end")
    )
    features |= _commonness(found["term"], lexemes[term], gazetteer)
    features["query_words"] = np.log1p(np.bincount(words["row"], minlength=query_count))[query]
    return Mentions(
        query_count, query, found["term"], source, start, end, names[term], footprint_of[term],
        footprints, features, languages,
    )  # fmt: skip


def _occurrences(phrases: pl.DataFrame, words: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """Row, source, start, end, term: whole tags, runs of words, and parts of words."""
    word, phrase, start = pl.col("word"), pl.col("phrase"), pl.col("start")
    words = words.with_row_index("start")
    is_tag = pl.col("source") == int(Source.TAG)
    is_machine_tag = phrases.select(is_tag & pl.col("text").str.contains(r":.*=")).to_series()
    tags = words.filter(is_tag, phrase.is_first_distinct())
    lengths = np.bincount(words["phrase"], minlength=phrases.height).astype(np.uint32)
    tags = tags.with_columns(
        end=start + lengths[tags["phrase"].to_numpy()], term=phrases["whole"].gather(tags["phrase"])
    )
    words = words.filter(~is_machine_tag.gather(words["phrase"]))
    singles = words.filter(~pl.col("is_number"), word.str.len_chars() > 1).with_columns(
        end=start + 1
    )
    runs = [
        words.with_columns(
            end=start + length,
            term=pl.when(phrase == phrase.shift(1 - length)).then(
                pl.concat_str(word.shift(-step) for step in range(length))
            ),
        )
        for length in range(2, MAX_RUN_WORDS + 1)
    ]
    parts = singles.join(
        _parts(singles["word"].unique(), gazetteer), on="word", maintain_order="left_right"
    )
    columns = "row", "source", "start", "end", "term"
    found = [
        *(run.select(columns) for run in (tags, singles.with_columns(term=word), *runs)),
        parts.select(*columns, "share", "rest_known"),
    ]
    return pl.concat(found, how="diagonal").drop_nulls("term").sort("start", maintain_order=True)


def _parts(words: pl.Series, gazetteer: Gazetteer) -> pl.DataFrame:
    """An ordinary word is not searched: "landscape" says nothing of a Cape."""
    names, lexemes = gazetteer.find(words)
    english = gazetteer.zipfs(lexemes)[:, 0]
    is_ordinary = (english > _RARE_ZIPF) & (names < 0) & ~words.str.contains(UNSPACED).to_numpy()
    return find_parts(words.filter(~is_ordinary), gazetteer)


def _without_people(found: pl.DataFrame, people: pl.Series) -> pl.DataFrame:
    """In a sentence, any word of a person's name means that person. A tag must be all of it."""
    names = bags.items(people, "name")
    whole = names.select("row", term=text.term(pl.col("name")))
    words = names.select("row", term=text.words(pl.col("name"))).explode(
        "term", empty_as_null=False
    )
    in_tag = pl.col("source") == int(Source.TAG)
    pair = pl.struct("row", "term")
    is_whole, is_word = (pair.is_in(named.to_struct().implode()) for named in (whole, words))
    starts = found.filter(is_whole).select(
        pl.int_ranges("start", "end").explode(empty_as_null=False)
    )
    within_name = pl.col("start").cast(pl.Int64).is_in(starts.to_series().implode())
    return found.filter(~(within_name | is_word & ~in_tag))


def _inside_longer(found: pl.DataFrame, counts: Array, token_count: int) -> Array:
    """Whether a longer occurrence that `counts` holds each one: "new mexico" hides "mexico"."""
    start, end = found["start"].to_numpy(), found["end"].to_numpy()
    is_part = found["share"].is_not_null().to_numpy()
    reach = np.zeros(token_count + 1, end.dtype)
    np.maximum.at(reach, start[counts & ~is_part], end[counts & ~is_part])
    from_before = np.append(0, np.maximum.accumulate(reach))
    return np.asarray((from_before[start] >= end) | (reach[start] + is_part > end))


def _spelling(found: pl.DataFrame, words: pl.DataFrame, gazetteer: Gazetteer) -> Features:
    start, end = (found[name].to_numpy().astype(np.int64) for name in ("start", "end"))
    phrase, capital, cue = (words[name].to_numpy() for name in ("phrase", "capital", "cue"))
    before = np.where(np.append(phrase, -1)[start - 1].astype(int) == phrase[start], start - 1, -1)
    after = np.where(np.append(phrase, -1)[end].astype(int) == phrase[start], end, -1)
    is_part = found["share"].is_not_null().to_numpy()
    in_tag = found["source"].to_numpy() == Source.TAG
    capital = capital & (words["source"].to_numpy() != Source.TAG)  # Flickr keeps no case in tags.
    length = np.bincount(phrase)[phrase[start]]
    distinct, numbers = bags.numbered(words["word"].fill_null(""))
    english = gazetteer.zipfs(gazetteer.find(distinct)[1])[numbers.to_numpy(), 0]
    cue_before, cue_after = padded(cue, before), padded(cue, after)
    return {
        "whole_tag": in_tag & (end - start == length) & ~is_part,
        "in_tag": in_tag & ~is_part,
        "in_text": ~in_tag & ~is_part,
        "is_part": is_part,
        "part_share": found["share"].fill_null(0).to_numpy(),
        "part_rest_known": found["rest_known"].fill_null(False).to_numpy(),
        "words": np.minimum(end - start, MAX_RUN_WORDS),
        "share_of_phrase": (end - start) / length,
        "text_words": np.log(length) * ~in_tag,
        "capital": capital[start] & capital[end - 1],
        "upper": words["upper"].to_numpy()[start] & (end - start == 1),
        "capitals_in_phrase": np.bincount(phrase, capital)[phrase[start]] / length,
        "capital_before": padded(capital, before),
        "capital_after": padded(capital, after),
        "opens": (before < 0) & (length > 1),
        "closes": (after < 0) & (length > 1),
        "rarer_end": np.minimum(english[start], english[end - 1]),
        "commoner_end": np.maximum(english[start], english[end - 1]),
        **{f"after_{name}": cue_before == number for number, name in enumerate(CUES, 1)},
        **{f"before_{name}": cue_after == number for number, name in enumerate(CUES, 1)},
    }


def _merged(keys: Rows, written: Features) -> tuple[Rows, Features]:
    """The first occurrence of each key, with the most that any of its occurrences shows."""
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[group] != np.arange(len(keys)))
    written["stands_free"] = ~written["inside_name"] & ~written["is_part"]
    for values in (merged := {name: np.array(values) for name, values in written.items()}).values():
        np.maximum.at(values, firsts[group[repeats]], values[repeats])
    firsts.sort()
    return firsts, taken(merged, firsts)


def _commonness(terms: pl.Series, lexemes: Rows, gazetteer: Gazetteer) -> Features:
    distinct, number = np.unique(lexemes, return_inverse=True)
    zipfs = gazetteer.zipfs(distinct)
    english, others = zipfs[:, 0], np.sort(zipfs[:, 1:], axis=1)
    features = {
        "english": english,
        "foreign": others[:, -1],
        "foreign_third": others[:, -3],
        "foreign_tenth": others[:, -10],
        "languages": np.log1p(np.count_nonzero(zipfs, axis=1)),
    }
    for ending in ("plural", "possessive", "participle"):
        inflected = np.where(distinct >= 0, gazetteer.words[ending][distinct] / 10, 0)
        features[ending] = np.where(inflected > 0, np.maximum(inflected - english + 4, 0), 0)
    return taken(features, number) | {
        "letters": np.log(terms.str.len_bytes().to_numpy()),
        "has_digit": terms.str.contains(r"\d").to_numpy(),
        "not_latin": (terms.str.len_bytes() > terms.str.len_chars()).to_numpy(),
    }


def _languages(found: pl.DataFrame, lexemes: Rows, query_count: int, gazetteer: Gazetteer) -> Array:
    """Only a word's lead over English counts, since many people tag in two languages."""
    is_word = found.select(
        pl.col("end") - pl.col("start") == 1,
        whole=pl.col("share").is_null()
        | (pl.col("term").str.len_bytes() > pl.col("term").str.len_chars()),
        long=pl.col("term").str.len_bytes() > 2,
    ).to_numpy().all(axis=1) & (lexemes >= 0)
    pairs = np.unique(found["row"].to_numpy()[is_word].astype(np.int64) << 32 | lexemes[is_word])
    zipfs = gazetteer.zipfs(pairs & 0xFFFFFFFF)
    leads = zipfs - np.maximum(zipfs[:, :1], _RARE_ZIPF - 0.7) - 0.5
    word, language = np.nonzero(leads > 0)
    cells = (pairs[word] >> 32) * len(LANGUAGES) + language
    sums = np.bincount(cells, leads[word, language], query_count * len(LANGUAGES))
    return sums.reshape(query_count, len(LANGUAGES)).astype(np.float32)
