"""What `best` needs to know of each term: where its owners took their photos."""

from itertools import pairwise

import numpy as np
import polars as pl
from numba import njit

from placer.core.geo import spots
from placer.core.geo.spots import BACKGROUND
from placer.core.store import Array
from placer.indexing.places import Places
from placer.indexing.spill import run_starts
from placer.text import bags
from placer.text import tokens as text

MAX_CHARACTERS = 200  # Of a title or caption. Later words are seldom about the place.
_LEAST_SHARE = 1 / 60  # Of a term's owners, in a spot. It bounds the number of spots.
_LEAST_BACKGROUND_SHARE = 1 / 2000
_HOLDERS_AT_ONCE = 200_000  # Each takes 150 bytes while it is summed up.
_HOUSEHOLD = 3
_LEAST_OWNERS = 0.2
# Numbers of four digits or more are years and frame counters.
_WORD = r"\p{L}[\p{L}\p{M}]*|\d+|[,;:|()]"
_NO_WORD = r"^(?:\d{4,}|[,;:|()])$"


def footprint_terms(photos: pl.DataFrame) -> pl.DataFrame:
    """Row and term: what a photo holds for `best` beside its modelled terms. Repeats are fine."""
    tags = bags.items(photos["tags"], "text").filter(pl.col("text").str.contains(" ", literal=True))
    phrases = [
        tags.filter(~pl.col("text").str.contains("=", literal=True)),
        bags.items(photos["albums"], "text"),
        *(photos.select(text=name).with_row_index("row") for name in ("title", "caption")),
    ]
    return _word_runs(pl.concat(phrases).drop_nulls())


def _word_runs(phrases: pl.DataFrame) -> pl.DataFrame:
    """Runs of one to three words, joined as tags are."""
    distinct, numbers = bags.numbered(phrases["text"])
    plain = text.fold(text.without_links(pl.col("text").str.head(MAX_CHARACTERS)))
    lists = distinct.to_frame().select(plain.str.extract_all(_WORD)).to_series()
    word, phrase = pl.col("word"), pl.col("row")
    words = bags.items(lists, "word").with_columns(pl.when(~word.str.contains(_NO_WORD)).then(word))
    runs = [pl.when(word.str.contains(r"^\D")).then(word)] + [
        pl.when(phrase == phrase.shift(-last)).then(
            pl.concat_str(word.shift(-step) for step in range(last + 1))
        )
        for last in (1, 2)
    ]
    terms = pl.concat(words.select(phrase=phrase, term=run).drop_nulls() for run in runs)
    return phrases.select("row", phrase=numbers).join(terms, on="phrase").drop("phrase")


def footprints(offsets: Array, places: Places, names: pl.Series) -> pl.Series:
    """Each term's packed spots. Term i is held by the `places` from `offsets[i]` to the next."""
    firsts = run_starts(np.diff(offsets), _HOLDERS_AT_ONCE).tolist()
    runs = (
        _packed(offsets[first : end + 1], places, names[first:end])
        for first, end in pairwise([*firsts, len(names)])
    )
    return pl.concat([pl.Series(dtype=pl.Binary), *runs])


def _packed(offsets: Array, places: Places, names: pl.Series) -> pl.Series:
    rows, terms = slice(offsets[0], offsets[-1]), np.arange(len(names)).repeat(np.diff(offsets))
    weights = _owner_shares(offsets - offsets[0], places.owner[rows], places.owner_count)
    owners = np.bincount(terms, weights, len(names))
    is_background = (names == BACKGROUND).to_numpy()
    share = np.where(is_background, _LEAST_BACKGROUND_SHARE, _LEAST_SHARE)
    least = np.maximum(owners * share, _LEAST_OWNERS)
    found = spots.summarise(terms, places.lat[rows], places.lon[rows], weights, least)
    return spots.pack(*found, len(names))


@njit(cache=True, nogil=True)
def _owner_shares(offsets: Array, owners: Array, owner_count: int) -> Array:
    """An owner's photos of a term weigh 1 together, so that a bulk upload is one vote.

    Photos with no owner, who is the last, may be anyone's: n of them weigh √n. So do all photos
    in the index of one household, where counting owners would say nothing.
    """
    shares = np.empty(len(owners))
    photos = np.zeros(owner_count, np.int32)
    for term in range(len(offsets) - 1):
        start, end = offsets[term], offsets[term + 1]
        for at in range(start, end):
            photos[owners[at]] += 1
        for at in range(start, end):
            count = photos[owners[at]]
            is_open = owners[at] == owner_count - 1 or owner_count <= _HOUSEHOLD + 1
            shares[at] = 1 / (np.sqrt(count) if is_open else count)
        for at in range(start, end):
            photos[owners[at]] = 0
    return shares
