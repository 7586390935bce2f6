"""Texts cut into tokens, and the place of a name among them."""

from itertools import accumulate

import numpy as np
import polars as pl

from placer.core.store import Rows
from placer.text import tokens as text

MARKS = ",;:|()@#!?\n"
_TOKEN = rf"\p{{L}}[\p{{L}}\p{{M}}'’ʻʼ\u00ad\u200c\u200d]*|\d+|[{MARKS}]"


def tokenised(texts: pl.Series) -> pl.DataFrame:
    """Row, phrase, token, word: each text as the only phrase of a photo."""
    spaced = (
        pl.col("text")
        .str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
        .str.replace_all(r"['’]s\b", " s")
    )
    token = pl.col("token")
    word = pl.when(~token.str.contains(rf"^(?:\d{{4}}|[{MARKS}])")).then(text.words(token))
    return (
        texts.to_frame("text")
        .select(token=spaced.str.extract_all(_TOKEN))
        .with_row_index("row")
        .explode("token", empty_as_null=False)
        .with_columns(phrase="row", word=word.list.join(""))
    )


def terms(names: pl.Series) -> pl.Series:
    return names.to_frame("name").select(text.term(pl.col("name"))).to_series()


def located(texts: pl.Series, names: pl.Series) -> tuple[pl.DataFrame, Rows, Rows, pl.Series]:
    """The arguments of `sense_features` for one name in each text."""
    words, wanted = tokenised(texts), terms(names)
    phrases = words.group_by("row", maintain_order=True).agg(pl.coalesce("word", "token"))
    spans, before = [], 0
    for phrase, term in zip(phrases["word"].to_list(), wanted, strict=True):
        start, end = _span(phrase, term)
        spans.append((before + start, before + end))
        before += len(phrase)
    starts, ends = np.array(spans).T
    return words, starts, ends, wanted


def _span(words: list[str], term: str) -> tuple[int, int]:
    joined, edges = "".join(words), [0, *accumulate(map(len, words))]
    for start, edge in enumerate(edges):
        if joined.startswith(term, edge) and edge + len(term) in edges:
            return start, edges.index(edge + len(term))
    first = joined.index(term)
    return sum(edge <= first for edge in edges) - 1, sum(edge < first + len(term) for edge in edges)
