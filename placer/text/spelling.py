"""From a folded term back to the words that the user wrote."""

import re
from collections.abc import Iterable
from itertools import accumulate
from unicodedata import normalize

import polars as pl

from placer.text import tokens

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 12  # In one term.


def spelling(term: str, texts: Iterable[str | None]) -> str:
    """A term as one of the user's `texts` has it: "São Paulo" for "saopaulo". Else the term."""
    text = " ".join(normalize("NFC", ", ".join(filter(None, texts))).split())
    words = list(_WORD.finditer(text))
    spelt = pl.Series([word[0] for word in words], dtype=pl.String)
    folded = pl.select(tokens.fold(pl.lit(spelt))).to_series().to_list()
    for first in range(len(words)):
        for last, joined in enumerate(accumulate(folded[first : first + _MOST_WORDS]), first):
            if joined == term:
                return text[words[first].start() : words[last].end()]
    return term
