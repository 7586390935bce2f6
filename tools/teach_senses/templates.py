"""True labels, made by filling the patterns of templates.tsv.

X is the place, P another place, W any common word, F a first name, M a month, Y a year and
N a small number.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from babel import Locale
from wordfreq import top_n_list

from tools.teach_senses.people import people
from tools.teach_senses.phrases import read
from tools.teach_senses.places import places

_SLOT = re.compile(r"(?<![A-Za-z])[XPWFMYN](?![A-Za-zÀ-ÿ])")
_COMMON_WORDS = 8000


def templates() -> pl.DataFrame:
    """Template, kind, language: the patterns, and X beside each word that suits a place."""
    words, side = read(Path(__file__).with_name("place_words.tsv")), pl.col("side")
    pairs = [
        words.filter(side != without).select(
            template=pl.format(pattern, "word"), kind=pl.lit("word"), language="language"
        )
        for pattern, without in (("X {}", "before"), ("{} X", "after"))
    ]
    return pl.concat([read(Path(__file__).with_name("templates.tsv")), *pairs])


def filled(patterns: pl.DataFrame, times: int, random: np.random.Generator) -> pl.DataFrame:
    """Text, name, and the columns of `patterns`: each pattern filled so many times."""
    parts = []
    for (language,), part in patterns.partition_by("language", as_dict=True).items():
        repeated = pl.concat([part] * times)
        slots = _slots(language, 3 * len(repeated), random)
        rows = [_fill(pattern, slots) for pattern in repeated["template"]]
        parts.append(pl.DataFrame(rows, ["text", "name"], orient="row").hstack(repeated))
    return pl.concat(parts)


def drawn_places(script: str, count: int, random: np.random.Generator) -> pl.DataFrame:
    named = places().filter(script=script)
    return named[random.choice(len(named), count, p=named["weight"] / named["weight"].sum())]


def _fill(pattern: str, slots: dict[str, Iterator[str]]) -> tuple[str, str]:
    name = next(slots["P"])
    return _SLOT.sub(lambda slot: name if slot[0] == "X" else next(slots[slot[0]]), pattern), name


def _slots(language: str, count: int, random: np.random.Generator) -> dict[str, Iterator[str]]:
    script = language if language in ("ru", "ja") else "latin"
    language = "en" if language == "other" else language
    choices = {
        "W": [word for word in top_n_list(language, _COMMON_WORDS)[100:] if word.isalpha()],
        "F": people("first_names").filter(pl.col("lists") > 2)["name"].to_list(),
        "M": list(Locale(language).months["stand-alone"]["wide"].values()),
        "Y": [str(year) for year in range(1995, 2027)],
        "N": [f"{number:02}" for number in range(1, 13)],
    }
    slots = {slot: iter(random.choice(words, count).tolist()) for slot, words in choices.items()}
    return slots | {"P": iter(drawn_places(script, count, random)["name"].to_list())}
