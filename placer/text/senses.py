"""Whether a place's name in a label means the place, or a breed, a dish, a person or the like,
and whether the wording puts the writer there.

A small network reads the name and its neighbours as word vectors, and known compounds are
looked up. `python -m tools.teach_senses` writes the data; docs/senses.md has the method.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from placer.core.arrays import distinct_rows, is_first, sigmoid
from placer.core.columns import (
    Columns,
)
from placer.core.store import Array, Rows, find

FOLDER = Path(__file__).with_name("word_senses")
REACH = 3  # Neighbours read on each side of a name.
ONE = 127  # Stands for 1 in a word vector.
COMPOUND_LOGIT = -5.0  # The most that a name inside a known compound can score.

_MULTIPLIER = 0x9E3779B97F4A7C15  # Odd, so it has an inverse modulo 2**64.
_INVERSE = pow(_MULTIPLIER, -1, 2**64)
# An unknown word is read by its ending: Bade|urlaub, Bus|reise, or the last characters of 周边游.
_ENDING_BYTES = (6, 5, 3)
_WIDE_BYTES, _WIDE_LEAD = 3, 0xE0  # Of one such character in UTF-8.
_SHORTEST_HEAD = 3  # Bytes before such an ending.
_YEAR_DIGITS = 4
_BESIDE = slice(1, 2 + REACH)  # In `Surroundings.rows`: the words before a name, and one after.


class Special(IntEnum):
    """The first rows of the word vectors. Those of the vocabulary follow."""

    NOTHING = 0
    UNKNOWN = 1
    NUMBER = 2
    YEAR = 3


_SPECIALS, _UNKNOWN = len(Special), int(Special.UNKNOWN)  # NumPy is slow to read an enum.


class Topic(IntEnum):
    """What a word is about, where that hints at another sense of a name."""

    NONE = 0
    FILTER = 1
    TEAM = 2
    FOOD = 3
    ANIMAL = 4
    PERSON = 5
    PLANT = 6
    CAR = 7
    REPLICA = 8
    GENERIC = 9  # Of a name that also describes, or that many towns have: "Latin Quarter".


class Letters:
    """Texts, none missing or with a NUL, as one array of bytes.

    Any run of the bytes has a key, so words are joined and split without making new strings.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        ended = np.frombuffer("\0".join([*texts, ""]).encode(), np.uint8)
        ends = np.flatnonzero(ended == 0)
        self.bytes = np.append(ended[ended != 0], np.uint8(0))
        self.offsets = np.append(0, ends - np.arange(len(ends)))

    def has_any(self, is_marked: Array) -> Array:
        """Whether each text has one of the `bytes` that `is_marked` marks."""
        return np.asarray(np.diff(np.flatnonzero(is_marked).searchsorted(self.offsets)) > 0)

    @cached_property
    def _sums(self) -> Array:
        powers = np.full(len(self.bytes), _MULTIPLIER, np.uint64).cumprod()
        sums = np.zeros(len(self.bytes), np.uint64)
        np.cumsum((powers * self.bytes)[:-1], out=sums[1:])
        return sums

    @cached_property
    def _inverses(self) -> Array:
        return np.full(len(self.bytes), _INVERSE, np.uint64).cumprod()

    def keys(self, first: Rows, last: Rows) -> Array:
        """A polynomial hash of the bytes from each `first` up to its `last`."""
        return np.asarray((self._sums[last] - self._sums[first]) * self._inverses[first])

    def whole_keys(self) -> Array:
        """The key of each text."""
        return self.keys(self.offsets[:-1], self.offsets[1:])


@dataclass(frozen=True)
class Senses:
    """The word vectors, look-ups and network. Keys come from `Letters`, in ascending order."""

    words: Array  # Keys of the vocabulary.
    vectors: Array  # A row of bytes for each Special, then for each of `words`.
    topics: Array  # A Topic for each row of `vectors`.
    compounds: Array  # Keys of phrases that are no place.
    names: Array  # Keys of names that have another sense when alone.
    doubts: Array  # For each of `names`: 1 if usually so, a half if often.
    rivals: Array  # For each of `names`: the topic of that sense.
    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: Array
    scale: Array


@cache
def load_senses(held_out: bool = True) -> Senses:
    """Read the shipped data. Without `held_out`, the look-ups omit the held-out phrases."""
    with np.load(FOLDER / "network.npz") as file:
        arrays = dict(file)
    for name in ("words", "vectors", "topics"):
        arrays[name] = np.asarray(np.load(FOLDER / f"{name}.npy", mmap_mode="r"))
    compounds, names = arrays.pop("compounds_held_out"), arrays.pop("names_held_out")
    if not held_out:
        arrays["compounds"] = arrays["compounds"][~compounds]
        arrays |= {name: arrays[name][~names] for name in ("names", "doubts", "rivals")}
    return Senses(**arrays)


def sense_features(
    words: Columns, start: Rows, end: Rows, terms: Array, senses: Senses | None = None
) -> dict[str, Array]:
    """Features of the names `terms`, each in the tokens of `words` from `start` up to `end`.

    - `sense`: the logit that the name, in its phrase, means the place.
    - `sense_alone`: the same, were the name the whole phrase.
    - `in_compound`: 1 inside a known compound that is no place, or beside a word for a replica.
    - `is_generic`: 1 for a name that is listed as Topic.GENERIC.
    - `unexplained`: how far the neighbours bring `sense` below `sense_alone`.
    - `away`: the chance that the wording puts the writer elsewhere, as "flight to" does.
    - `rival_words`: log count of words in the photo's other phrases that suit another sense.
    - `team_words`: the same for that topic, for any name.
    - `filter_words`, `food_words`, `replica_words`: the same, in all the photo's phrases.
    """
    senses = senses or load_senses()
    found = Surroundings(words, start, end, terms, senses.words)
    (listed,) = find(found.name_keys, senses.names)
    doubts = np.where(listed >= 0, senses.doubts[listed], 0)
    (alone, _), (logits, away) = _logits(senses, found.rows, found.traits(doubts))
    # "Big Ben jigsaw" and "drawing of Rome" are as good as compounds, with any name.
    is_replica = (senses.topics[found.rows[:, _BESIDE]] == Topic.REPLICA).any(axis=1)
    in_compound = found.in_any(senses.compounds) | is_replica
    logits = np.where(in_compound, np.minimum(logits, COMPOUND_LOGIT), logits)
    in_photo, in_phrase = found.topic_counts(senses.topics)
    counts = in_photo - in_phrase
    rivals = np.where(listed >= 0, senses.rivals[listed], senses.topics[found.rows[:, 0]])
    features = {
        "sense": logits,
        "sense_alone": alone,
        "in_compound": in_compound,
        "is_generic": rivals == Topic.GENERIC,
        "unexplained": np.maximum(alone - logits, 0),
        "away": sigmoid(away),
        "rival_words": np.log1p(counts[np.arange(len(counts)), rivals]),
        "team_words": np.log1p(counts[:, Topic.TEAM]),
        "filter_words": np.log1p(in_photo[:, Topic.FILTER]),
        "food_words": np.log1p(in_photo[:, Topic.FOOD]),
        "replica_words": np.log1p(in_photo[:, Topic.REPLICA]),
    }
    return {name: values.astype(np.float32) for name, values in features.items()}


class Surroundings:
    """The words around each name, as the network reads them.

    `rows` has the rows of the word vectors for each name, then its left neighbours from the
    nearest on, then its right ones. The rest of a token that holds a name is a neighbour too.
    """

    def __init__(
        self, words: Columns, start: Rows, end: Rows, terms: Array, vocabulary: Array
    ) -> None:
        start, end = start.astype(np.int64), end.astype(np.int64)
        texts = np.where(words["spelling"] >= 0, words["word"], words["token"])
        names = Letters(terms)
        self._letters, self._vocabulary = Letters(texts), vocabulary
        self._start, self._end, self.name_keys = start, end, names.whole_keys()
        offsets = self._letters.offsets
        self._tokens = self._word_rows(offsets[:-1], offsets[1:])
        opens_phrase, opens_photo = is_first(words["phrase"]), is_first(words["row"])
        self._phrases, self._photos = opens_phrase.cumsum() - 1, opens_photo.cumsum() - 1
        bounds = np.append(np.flatnonzero(opens_phrase), len(texts))
        lowest, highest = bounds[self._phrases[start]], bounds[self._phrases[start] + 1]

        first, last = offsets[start], offsets[end]
        sizes = names.offsets[1:] - names.offsets[:-1]
        longer = np.flatnonzero(last - first > sizes)
        tokens, parts = (map(str.encode, each) for each in (texts[start[longer]], terms[longer]))
        places = np.fromiter(map(bytes.find, tokens, parts), int)
        inside = longer[places >= 0]
        first[inside] += places[places >= 0]
        last[inside] = first[inside] + sizes[inside]

        self.rows = np.zeros((len(start), 1 + 2 * REACH), np.int64)
        self.rows[:, 0] = self._known(self.name_keys)
        # Most tags are a name alone, and need no more.
        self.accompanied = some = np.flatnonzero(
            (first > offsets[lowest]) | (last < offsets[highest])
        )
        start, end, first, last = start[some], end[some], first[some], last[some]
        cut_left, cut_right = first > offsets[start], last < offsets[end]
        steps = np.arange(1, REACH + 1)
        left = (start + cut_left)[:, None] - steps
        right = (end - cut_right)[:, None] + steps
        lowest, highest = lowest[some, None], highest[some, None]
        self._present = np.hstack([left >= lowest, right <= highest])
        left, right = np.maximum(left, lowest), np.minimum(right, highest)
        self._firsts = np.column_stack([first, offsets[left]])
        self._lasts = np.column_stack([last, offsets[right]])
        self.rows[some, 1:] = self._tokens[np.hstack([left, right - 1])] * self._present
        self.rows[some[cut_left], 1] = self._word_rows(offsets[start][cut_left], first[cut_left])
        self.rows[some[cut_right], 1 + REACH] = self._word_rows(
            last[cut_right], offsets[end][cut_right]
        )
        self._joined = np.zeros(len(self.rows), bool)
        self._joined[some] = cut_left | cut_right

    def traits(self, doubts: Array) -> Array:
        """The network's other inputs: several words, part of a token, and listed as doubtful."""
        return np.column_stack([self._end - self._start > 1, self._joined, doubts])

    def in_any(self, compounds: Array) -> Array:
        """Whether each name and one or more neighbours make one of `compounds`."""
        left, right = np.ones((2, len(self._present), 1 + REACH), bool)
        left[:, 1:], right[:, 1:] = self._present[:, :REACH], self._present[:, REACH:]
        windows = left[:, :, None] & right[:, None, :]
        windows[:, 0, 0] = False
        name, before, after = np.nonzero(windows)
        keys = self._letters.keys(self._firsts[name, before], self._lasts[name, after])
        found = np.zeros(len(self.rows), bool)
        found[self.accompanied[name[find(keys, compounds)[0] >= 0]]] = True
        return found

    def topic_counts(self, topics: Array) -> tuple[Array, Array]:
        """For each name and Topic, how many words of its photo and of its phrase are on it."""
        topic = topics[self._tokens]
        topical = np.flatnonzero(topic)

        def counts(groups: Rows) -> Array:
            cells = groups[topical] * len(Topic) + topic[topical]
            size = (groups.max(initial=0) + 1) * len(Topic)
            return np.bincount(cells, minlength=size).reshape(-1, len(Topic))[groups[self._start]]

        return counts(self._photos), counts(self._phrases)

    def _known(self, keys: Array) -> Rows:
        (rows,) = find(keys, self._vocabulary)
        return np.where(rows >= 0, rows + _SPECIALS, _UNKNOWN)

    def _word_rows(self, first: Rows, last: Rows) -> Rows:
        """The row of the word vectors for each run of bytes."""
        if not len(first):
            return first
        rows = self._known(self._letters.keys(first, last))
        for size in _ENDING_BYTES:
            long = np.flatnonzero((rows == _UNKNOWN) & (last - first >= size + _SHORTEST_HEAD))
            if size == _WIDE_BYTES:
                long = long[self._letters.bytes[last[long] - size] >= _WIDE_LEAD]
            if len(long):
                rows[long] = self._known(self._letters.keys(last[long] - size, last[long]))
        initial = self._letters.bytes[first]
        number = np.where(last - first == _YEAR_DIGITS, Special.YEAR, Special.NUMBER)
        return np.where((initial >= ord("0")) & (initial <= ord("9")), number, rows)


def _logits(senses: Senses, rows: Rows, traits: Array) -> tuple[Array, Array]:
    """The logits of each name alone and in its phrase, by output (sense, away) and name.

    Every sum is of whole numbers that its type holds exactly, so no batch changes a bit.
    """
    width = senses.vectors.shape[1]
    name, neighbours, others = np.split(senses.hidden, [width, width * rows.shape[1]])

    def output(hidden: Array) -> Array:
        total = hidden.clip(0, np.inf).astype(np.float64) @ senses.output
        return np.asarray(total * senses.scale + senses.output_bias)

    # Names repeat, so each is read once with each set of its traits.
    steps = np.rint(traits * ONE)
    keys = rows[:, 0] << 24 | steps.astype(np.int64) @ [1, 1 << 8, 1 << 16]
    firsts, number = distinct_rows(keys)
    hidden = senses.vectors.take(rows[firsts, 0], 0).astype(np.float32) @ name
    hidden += steps[firsts].astype(np.float32) @ others + senses.hidden_bias
    alone = output(hidden)[number]
    some = np.flatnonzero(rows[:, 1] | rows[:, 1 + REACH])
    vectors = senses.vectors.take(rows[some, 1:], 0).reshape(len(some), len(neighbours))
    logits = alone.copy()
    logits[some] = output(hidden[number[some]] + vectors.astype(np.float32) @ neighbours)
    return alone.T, logits.T
