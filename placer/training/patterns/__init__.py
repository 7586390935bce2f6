"""Model-labelled patterns of labels and captions, in several languages."""

from pathlib import Path

import polars as pl
from wordfreq import top_n_list

from placer.core.store import keys

UNSPACED = ("ja", "zh")  # These languages put no space between a name and a word.

_HELD_OUT_ONE_IN = 5
_COMMON_WORDS = 8000  # Of a language. A word that a list lacks is seldom among them.


def occasions() -> pl.DataFrame:
    """Word, language, held_out: words that stand beside a place's name, such as "honeymoon".

    The scorer of word senses never sees the held-out ones, so the ranker learns its errors.
    """
    words = _read("occasions")
    common = [w for each in words["language"].unique() for w in top_n_list(each, _COMMON_WORDS)]
    is_rare = ~words["word"].str.to_lowercase().is_in(common)
    return words.with_columns(held_out=is_rare & (keys(words["word"]) % _HELD_OUT_ONE_IN == 0))


def wordings() -> pl.DataFrame:
    """Template, presence, language: the chance that a photo with these words was taken at X.

    P stands for another place.
    """
    return _read("wordings")


def _read(name: str) -> pl.DataFrame:
    return pl.read_csv(Path(__file__).with_name(f"{name}.tsv"), separator="\t", quote_char=None)
