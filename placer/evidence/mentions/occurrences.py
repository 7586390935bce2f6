"""Every stretch of text that may be a term: whole tags, runs of words, pairs of tags, parts."""

import numpy as np
import polars as pl

from placer.core.store import Array
from placer.evidence.mentions.parts import find_parts
from placer.gazetteer import Gazetteer
from placer.text import bags
from placer.text import tokens as text
from placer.text.phrases import Field

MAX_RUN_WORDS = 4

_MAX_OPENERS = 8  # Tags of one photo that are paired with its others.
_COLUMNS = "row", "field", "start", "end", "term"


def find_occurrences(words: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """One row for each stretch of `words` that may be a term, in the order of the text.

    The columns are row, field, start, end, term and is_pair, and for a part of a word also share
    and rest_known.
    """
    word, phrase, start = pl.col("word"), pl.col("phrase"), pl.col("start")
    tags = words.filter(pl.col("tag").is_not_null()).with_columns(
        end=start + pl.col("length"), term="tag"
    )
    is_single = ~pl.col("is_number") & (word.str.len_chars() > 1)
    singles = words.filter(is_single).with_columns(end=start + 1, term=word)
    runs = [
        words.with_columns(
            end=start + length,
            term=pl.when(phrase == phrase.shift(1 - length)).then(
                pl.concat_str(word.shift(-step) for step in range(length))
            ),
        )
        for length in range(2, MAX_RUN_WORDS + 1)
    ]
    parts = find_parts(singles.filter("may_hold_names")["word"].unique(), gazetteer)
    parts = singles.drop("term").join(parts, on="word", maintain_order="left_right")
    found = [
        *(run.select(_COLUMNS) for run in (tags, singles, *runs)),
        _pairs(tags.filter(length=1), gazetteer),
        parts.select(*_COLUMNS, "share", "rest_known"),
    ]
    joined = pl.concat(found, how="diagonal").drop_nulls("term").sort("start", maintain_order=True)
    return joined.with_columns(pl.col("is_pair").fill_null(False))


def _pairs(tags: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """Two tags of one photo that make a name: Flickr splits "tel aviv", and sorts it apart."""
    openers = tags.filter("opens_names").filter(pl.int_range(pl.len()).over("row") < _MAX_OPENERS)
    pairs = openers.select(_COLUMNS).join(
        tags.select(_COLUMNS), on="row", maintain_order="left_right"
    )
    pairs = pairs.with_columns(term=pl.col("term") + pl.col("term_right"), is_pair=True)
    names, _ = gazetteer.find(pairs["term"])
    pairs = pairs.filter((names >= 0) & (gazetteer.names["words"][names] > 1))
    seconds = pairs.with_columns(start="start_right", end="end_right")
    return pl.concat([pairs, seconds]).select(*_COLUMNS, "is_pair")


def without_people(found: pl.DataFrame, people: pl.Series) -> pl.DataFrame:
    """The occurrences that name none of their photo's `people`.

    In a sentence, any word of a person's name means that person. A tag must be all of it.
    """
    names, name = bags.items(people, "name"), pl.col("name")
    whole = names.select("row", term=text.term(name))
    words = names.select("row", term=text.words(name)).explode("term", empty_as_null=False)
    pair = pl.struct("row", "term")
    is_whole, is_word = (pair.is_in(named.to_struct().implode()) for named in (whole, words))
    in_sentence = pl.col("field") != int(Field.TAG)
    named = found.filter(is_whole & pl.col("share").is_null() | is_word & in_sentence)
    tokens = named.select(pl.int_ranges("start", "end").explode(empty_as_null=False)).to_series()
    return found.filter(~pl.col("start").cast(pl.Int64).is_in(tokens.implode()))


def is_nested(found: pl.DataFrame, counts: Array, token_count: int) -> Array:
    """Whether a longer occurrence that `counts` holds each one: "new mexico" hides "mexico"."""
    start, is_part = found["start"].to_numpy(), found["share"].is_not_null().to_numpy()
    # A pair of tags is a little longer than its word, and a part a little shorter.
    end = found["end"].to_numpy().astype(np.int64) * 4 + found["is_pair"].to_numpy() - is_part
    reach = np.zeros(token_count, np.int64)
    np.maximum.at(reach, start[counts & ~is_part], end[counts & ~is_part])
    from_before = np.append(0, np.maximum.accumulate(reach))
    return np.asarray((from_before[start] >= end) | (reach[start] > end))
