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

from placer.training.patterns import UNSPACED, occasions, wordings
from tools.teach_senses.people import people
from tools.teach_senses.phrases import read
from tools.teach_senses.places import places

_SLOT = re.compile(r"(?<![A-Za-z])[XPWFMYN](?![A-Za-zÀ-ÿ])")
_COMMON_WORDS = 8000


def templates() -> pl.DataFrame:
    """Template, kind, language, presence: the patterns, and X beside each word that suits it."""
    words, side = read(Path(__file__).with_name("place_words.tsv")), pl.col("side")
    taught = (
        occasions().remove("held_out").select("word", side=pl.lit("either"), language="language")
    )
    words = pl.concat([words, taught]).unique(maintain_order=True)
    pairs = [
        words.filter(side != without).select(
            template=pl.format(pattern, "word"), kind=pl.lit("word"), language="language"
        )
        for pattern, without in (("X {}", "before"), ("{} X", "after"))
    ]
    pairs += [
        each.filter(pl.col("language").is_in(UNSPACED)).with_columns(
            pl.col("template").str.replace(" ", "")
        )
        for each in pairs
    ]
    labels = pl.concat([read(Path(__file__).with_name("templates.tsv")), *pairs])
    worded = wordings().with_columns(kind=pl.lit("wording"))
    labels = labels.join(worded, on="template", how="anti", maintain_order="left")
    return pl.concat([labels.with_columns(presence=1.0), worded], how="diagonal")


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
    script = {"ru": "ru", "ja": "ja", "zh": "ja"}.get(language, "latin")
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
