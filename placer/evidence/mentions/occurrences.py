"""Every stretch of text that may be a term: whole tags, runs of words, pairs of tags, parts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import ranks
from placer.core.store import Array, Rows, spans
from placer.evidence.mentions.parts import find_parts
from placer.gazetteer import Gazetteer
from placer.gazetteer.keys import keys
from placer.text import bags
from placer.text import tokens as text
from placer.text.phrases import MAX_RUN_WORDS, Field

_MAX_OPENERS = 8  # Tags of one photo that are paired with its others.
_WORD, _PHRASE = pl.col("word"), pl.col("phrase")
# The terms that start at each token: its whole tag, itself, and each longer run of words.
_TERMS = (
    pl.col("tag"),
    pl.when(~pl.col("is_number") & (_WORD.str.len_chars() > 1)).then(_WORD),
    *(
        pl.when(_PHRASE.shift(1 - length) == _PHRASE)
        .then(pl.concat_str(_WORD.shift(-step) for step in range(length)))
        .alias(f"run of {length}")
        for length in range(2, MAX_RUN_WORDS + 1)
    ),
)
_IS_TERM = pl.all().is_not_null()


@dataclass(frozen=True)
class Occurrences:
    """Stretches of a batch's tokens, each with its term."""

    term: pl.Series
    start: Rows
    end: Rows
    is_pair: Array  # Whether it is one of two tags that make the term together.
    share: Array  # For a part of a word, its share of the letters; else 0.
    rest_known: Array  # Whether the other letters of that word are a known word or name.

    @property
    def is_part(self) -> Array:
        """Whether each was found inside a longer word."""
        return self.share > 0

    def __getitem__(self, rows: Rows) -> Self:
        _, *arrays = vars(self).values()
        return type(self)(self.term[rows], *(array[rows] for array in arrays))


def find_occurrences(words: pl.DataFrame, gazetteer: Gazetteer) -> Occurrences:
    """The occurrences in a table of tokens, in the order of the text."""
    terms, tokens = words.select(_TERMS), np.arange(words.height)
    flags = terms.select(_IS_TERM)
    lengths = words["length"].to_numpy(), *range(1, MAX_RUN_WORDS + 1)
    found: list[tuple[pl.Series, Rows, Rows, bool, Array | float, Array | bool]] = []
    for term, is_term, length in zip(terms, flags, lengths, strict=True):
        if len(found) < 2 or term.count():
            start = is_term.to_numpy().nonzero()[0]
            found.append((term[start], start, (tokens + length)[start], False, 0.0, False))
    (_, tags, ends, *_), (_, singles, *_) = found[:2]

    if len(short_tags := tags[ends == tags + 1]) > 1:
        term, paired = _pairs(words, short_tags, gazetteer)
        found.append((term, paired, paired + 1, True, 0.0, False))
    if len(searched := singles[words["may_hold_names"].to_numpy()[singles]]):
        word, term, share, rest_known = find_parts(words["word"][searched], gazetteer)
        found.append((term, searched[word], searched[word] + 1, False, share, rest_known))

    columns = zip(*(np.broadcast_arrays(*each[1:]) for each in found), strict=True)
    joined = Occurrences(pl.concat(each[0] for each in found), *map(np.concatenate, columns))
    return joined[np.argsort(joined.start, kind="stable")]


def _pairs(words: pl.DataFrame, tags: Rows, gazetteer: Gazetteer) -> tuple[pl.Series, Rows]:
    """The names that two one-word `tags` of a photo make, once at each of the two tokens.

    Flickr splits "tel aviv" into two tags, and sorts them apart. One "baden" is no Baden-Baden.
    """
    photo = words["row"].to_numpy()
    first = tags[words["opens_names"].to_numpy()[tags]]
    first = first[ranks(photo[first].astype(int)) < _MAX_OPENERS]
    starts, ends = (photo[tags].searchsorted(photo[first], side) for side in ("left", "right"))
    first, second = first.repeat(ends - starts), tags[spans(starts, ends)]
    terms = words["tag"][first] + words["tag"][second]
    names = gazetteer.names.find(keys(terms))
    kept = np.flatnonzero((names >= 0) & (gazetteer.names["words"][names] > 1) & (first != second))
    return terms[np.tile(kept, 2)], np.concatenate([first[kept], second[kept]])


def without_people(found: Occurrences, words: pl.DataFrame, people: pl.Series) -> Occurrences:
    """The occurrences that name none of their photo's `people`.

    In a sentence, any word of a person's name means that person. A tag must be all of it.
    """
    names, name = bags.items(people, "name"), pl.col("name")
    whole = names.select("row", term=text.term(name))
    single = names.select("row", term=text.words(name)).explode("term", empty_as_null=False)
    pairs = pl.DataFrame({"row": words["row"].gather(found.start), "term": found.term}).to_struct()
    is_whole, is_word = (
        pairs.is_in(each.to_struct().implode()).to_numpy() for each in (whole, single)
    )
    in_sentence = words["field"].to_numpy()[found.start] != Field.TAG
    is_named = is_whole & ~found.is_part | is_word & in_sentence
    taken = spans(found.start[is_named], found.end[is_named])
    return found[np.flatnonzero(~np.isin(found.start, taken))]


def is_nested(found: Occurrences, counts: Array, token_count: int) -> Array:
    """Marks each occurrence that lies inside a longer one, as "mexico" does in "new mexico".

    `counts` is a mask of the occurrences that may be the longer one.
    """
    # A pair of tags is a little longer than its word, and a part a little shorter.
    start, end = found.start, found.end * 4 + found.is_pair - found.is_part
    reach, is_outer = np.zeros(token_count, np.int64), counts & ~found.is_part
    np.maximum.at(reach, start[is_outer], end[is_outer])
    from_before = np.append(0, np.maximum.accumulate(reach))
    return np.asarray((from_before[start] >= end) | (reach[start] > end))
