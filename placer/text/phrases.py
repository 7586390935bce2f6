"""The texts of photos as phrases, and those as tokens. A phrase is one tag, title or album name."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import polars as pl

from placer.core.arrays import ranks
from placer.core.store import Array, Rows, spans
from placer.text import bags
from placer.text import tokens as text

MAX_TAGS = 200
MAX_CHARACTERS = 1000  # Of one phrase.
MAX_RUN_WORDS = 4  # A name of more words is found only where it is a whole phrase.


class Field(IntEnum):
    """Where a phrase stands."""

    TAG = 0
    TITLE = 1
    CAPTION = 2
    ALBUM = 3
    POST = 4
    FILE_NAME = 5


_FIELDS = {
    "tags": Field.TAG,
    "title": Field.TITLE,
    "caption": Field.CAPTION,
    "file_words": Field.FILE_NAME,
    "albums": Field.ALBUM,
}
TEXT_COLUMNS = (*_FIELDS, "is_screenshot")  # Those of PHOTOS that `photo_phrases` reads.

_MARK = r"[,;:|()@#!?\n]"
_TOKEN = rf"\p{{L}}[\p{{L}}\p{{M}}'’ʻʼ\u00ad\u200c\u200d]*|\d+|{_MARK}"
_JAPANESE_PARTICLE = r"([\p{Han}\p{Katakana}ー])([のでにへと])"  # It ends a word, as a space would.
_LONG_NAME = r"^(?:[^\s,;]+ ){3,8}[^\s,;]+$"  # Such a phrase may be one name, as any tag may.
# Kinds of neighbouring word that tell a place name from another use of the same word.
CUES = {
    "at": "in at @ near around outside over en em im bei à na nel",
    "route": "to from via leaving visiting nach",
    "article": "the a an my our your his her this",
    "of": "of de di da del du von van",
    "by": "by with mr mrs dr",
    "and": "and und et y",
    "hash": "#",
    "possessive": "s",
    "comma": ",",
    "street": "street st road rd avenue ave lane drive boulevard blvd square hotel house rue calle",
    "sight": "park beach airport station bay lake river valley island castle zoo museum cathedral "
    "bridge harbour harbor city county national state university festival trip downtown",
    "year": " ".join(map(str, range(1900, 2100))),
}
_CUE_OF_WORD = {word: cue for cue, words in enumerate(CUES.values(), 1) for word in words.split()}

# Expressions are built once: for a single photo, that takes as long as running them.
_TEXT, _TOKEN_TEXT = pl.col("text"), pl.col("token")
_TOKENS = (
    text.without_links(_TEXT)
    .str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
    .str.replace_all(_JAPANESE_PARTICLE, "${1} ${2} ")
    .str.replace_all(r"['’]s\b", " s")
    .str.replace_all(r"([a-z]{4})\. ", "${1};")
    .str.extract_all(_TOKEN)
)
_MAY_BE_NAME = pl.when(pl.col("is_whole") | _TEXT.str.contains(_LONG_NAME)).then(_TEXT)
_SPLIT = (
    _TOKENS.alias("tokens"),
    text.term(_MAY_BE_NAME).str.head(bags.MAX_TERM_CHARACTERS).alias("tag"),
    _TEXT.str.contains(":.*=").alias("is_machine_tag"),
)
_WORD = (
    pl.when(~_TOKEN_TEXT.str.contains(rf"^(?:\d{{4}}|{_MARK})"))
    .then(text.words(_TOKEN_TEXT).list.join(""))
    .alias("word")
)
_TRAITS = (
    _TOKEN_TEXT.str.contains(r"^\d").alias("is_number"),
    _TOKEN_TEXT.str.contains(r"^\p{Lu}").alias("capital"),
    _TOKEN_TEXT.str.contains(r"^[A-Z]{2,}$").alias("upper"),
    _TOKEN_TEXT.str.to_lowercase()
    .replace_strict(_CUE_OF_WORD, default=0, return_dtype=pl.UInt8)
    .alias("cue"),
)
# Most texts are plain words between spaces. For those, these give the same several times as fast.
_PLAIN = "^[A-Z]?[a-z]+(?: [A-Z]?[a-z]+)*$"
_PLAIN_SPLIT = (
    _TEXT.str.split(" ").alias("tokens"),
    _MAY_BE_NAME.str.to_lowercase()
    .str.replace_all(" ", "", literal=True)
    .str.head(bags.MAX_TERM_CHARACTERS)
    .alias("tag"),
    _TEXT.is_null().alias("is_machine_tag"),
)
_PLAIN_WORD = _TOKEN_TEXT.str.to_lowercase().alias("word")
_MANY_TEXTS = 500  # Fewer do not repay sorting out the plain ones.


def photo_phrases(photos: pl.DataFrame) -> pl.DataFrame:
    """Row, text, field: the phrases of each photo, with its albums last."""
    found: list[tuple[Rows, pl.Series, Array]] = []
    for name, field in _FIELDS.items():
        texts, row = photos[name], np.arange(photos.height)
        if is_list := isinstance(texts.dtype, pl.List):
            texts = texts.explode(empty_as_null=False, keep_nulls=False)
        if found and not texts.count():
            continue
        if is_list:
            row = row.repeat(np.nan_to_num(photos[name].list.len().to_numpy()).astype(int))
        is_read = texts.is_not_null().to_numpy() & (ranks(row) < MAX_TAGS)
        if name in ("file_words", "albums"):  # A screenshot in a trip's folder is not of the trip.
            is_read &= ~photos["is_screenshot"].fill_null(False).to_numpy()[row]
        found.append((row[is_read], texts.filter(is_read), np.full(is_read.sum(), field)))
    rows, parts, fields = zip(*found, strict=True)
    row = np.concatenate(rows).astype(np.uint32)
    phrases = {"row": row, "text": pl.concat(parts), "field": np.concatenate(fields)}
    return pl.DataFrame(phrases)[np.argsort(row, kind="stable")]


def plain_phrases(texts: pl.Series, field: Field) -> pl.DataFrame:
    """Row, text, field: each of `texts` as one phrase."""
    return texts.to_frame("text").with_row_index("row").with_columns(field=int(field)).drop_nulls()


def tokenise(phrases: pl.DataFrame) -> pl.DataFrame:
    """One row a token, with its phrase's number, row, field and `length` in tokens.

    `word` is the folded token. It is null for a mark, a year or a frame counter, and in a machine
    tag such as "foursquare:venue=12". The first token of a tag or a long name has the whole
    phrase's term in `tag`. `cue` counts the CUES from 1.
    """
    texts, number = bags.numbered(phrases["text"].str.head(MAX_CHARACTERS))
    is_tag = phrases["field"].to_numpy() == Field.TAG
    is_whole = np.bincount(number, is_tag, len(texts)) > 0
    split = _selected(pl.DataFrame({"text": texts, "is_whole": is_whole}), _SPLIT, _PLAIN_SPLIT)
    kept = np.flatnonzero(split["tag"].is_not_null().to_numpy()[number] | ~is_tag)
    number, is_tag = number[kept], is_tag[kept]
    lengths = split["tokens"].list.len().to_numpy().astype(np.int64)
    ends, length = np.cumsum(lengths)[number], lengths[number]
    phrase = np.arange(len(kept)).repeat(length)
    # Each distinct text is cut once, and each distinct token folded once.
    distinct, token = bags.numbered(split["tokens"].explode(empty_as_null=False))
    every = _TOKEN_TEXT, *_TRAITS
    traits = _selected(distinct.to_frame("token"), (*every, _WORD), (*every, _PLAIN_WORD))
    traits = traits[token[spans(ends - length, ends)]]
    is_machine = is_tag & split["is_machine_tag"].to_numpy()[number]
    opens_tag = (is_tag | (length > MAX_RUN_WORDS))[phrase] & (np.diff(phrase, prepend=-1) != 0)
    columns = {
        "row": phrases["row"].to_numpy()[kept[phrase]],
        "field": phrases["field"].to_numpy()[kept[phrase]],
        "phrase": phrase,
        "length": length[phrase],
        "tag": split["tag"][number[phrase]].scatter(np.flatnonzero(~opens_tag), None),
        "word": traits.drop_in_place("word").scatter(np.flatnonzero(is_machine[phrase]), None),
    }
    return traits.hstack(pl.DataFrame(columns))


def _selected(
    frame: pl.DataFrame, columns: Sequence[pl.Expr], for_plain: Sequence[pl.Expr]
) -> pl.DataFrame:
    """Selects `columns`, or `for_plain` in the rows whose first column is plain words."""
    if frame.height < _MANY_TEXTS:
        return frame.select(columns)
    is_plain = frame.to_series().str.contains(_PLAIN)
    both = [frame.filter(~is_plain).select(columns), frame.filter(is_plain).select(for_plain)]
    order = np.argsort(is_plain.to_numpy(), kind="stable")
    return pl.concat(both, rechunk=True)[np.argsort(order)]
