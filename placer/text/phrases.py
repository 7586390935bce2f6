"""The texts of photos as phrases, and those as tokens. A phrase is one tag, title or album name."""

from enum import IntEnum

import numpy as np
import polars as pl

from placer.text import bags
from placer.text import tokens as text

MAX_TAGS = 200
MAX_CHARACTERS = 1000  # Of one phrase.


class Field(IntEnum):
    """Where a phrase stands."""

    TAG = 0
    TITLE = 1
    CAPTION = 2
    ALBUM = 3
    POST = 4


_MARK = r"[,;:|()@#!?\n]"
_TOKEN = rf"\p{{L}}[\p{{L}}\p{{M}}'’ʻʼ\u00ad\u200c\u200d]*|\d+|{_MARK}"
# Kinds of neighbouring word that tell a place name from another use of the same word.
CUES = {
    "at": "in at @ near around outside over en em im bei à na nel",
    "route": "to from via leaving visiting nach",
    "article": "the a an my our your his her this",
    "of": "of de di da del du von van",
    "by": "by with and mr mrs dr",
    "hash": "#",
    "possessive": "s",
    "comma": ",",
    "street": "street st road rd avenue ave lane drive boulevard blvd square hotel house rue calle",
    "sight": "park beach airport station bay lake river valley island castle zoo museum cathedral "
    "bridge harbour harbor city county national state university festival trip downtown",
    "year": " ".join(map(str, range(1900, 2100))),
}
_CUE_OF_WORD = {word: cue for cue, words in enumerate(CUES.values(), 1) for word in words.split()}


def photo_phrases(photos: pl.DataFrame) -> pl.DataFrame:
    """Row, text, field: the phrases of each photo, in the order of `Field`."""
    # A screenshot in a trip's folder was not taken there.
    albums = pl.when(pl.col("is_screenshot").ne_missing(True)).then("albums").list.head(MAX_TAGS)
    texts = {
        Field.TAG: bags.items(photos["tags"].list.head(MAX_TAGS), "text"),
        Field.TITLE: photos.select(text="title").with_row_index("row"),
        Field.CAPTION: photos.select(text="caption").with_row_index("row"),
        Field.ALBUM: bags.items(photos.select(albums).to_series(), "text"),
    }
    phrases = pl.concat(part.with_columns(field=int(field)) for field, part in texts.items())
    return phrases.drop_nulls().sort("row", maintain_order=True)


def plain_phrases(texts: pl.Series, field: Field) -> pl.DataFrame:
    """Row, text, field: each of `texts` as one phrase."""
    return texts.to_frame("text").with_row_index("row").with_columns(field=int(field)).drop_nulls()


def tokenise(phrases: pl.DataFrame) -> pl.DataFrame:
    """One row a token, numbered by `start`, with its phrase's number, row, field and `length`.

    `word` is the folded token, or null for a mark, a year or a frame counter. A tag's first token
    has the whole tag's term in `tag`. `cue` counts the CUES from 1.
    """
    texts, number = bags.numbered(phrases["text"].str.head(MAX_CHARACTERS))
    spaced = (
        text.without_links(pl.col("text"))
        .str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
        .str.replace_all(r"['’]s\b", " s")
        .str.replace_all(r"([a-z]{4})\. ", "${1};")
    )
    is_tag = pl.col("field") == int(Field.TAG)
    tagged = np.bincount(number, phrases["field"].to_numpy() == Field.TAG, len(texts)) > 0
    split = texts.to_frame().select(
        token=spaced.str.extract_all(_TOKEN),
        tag=text.term(pl.when(pl.Series(tagged)).then(pl.col("text"))).str.head(
            bags.MAX_TERM_CHARACTERS
        ),
        is_machine_tag=pl.col("text").str.contains(":.*="),
    )
    found = (
        phrases.select("row", "field")
        .hstack(split[number])
        .filter(pl.col("tag").is_not_null() | ~is_tag)
        .with_columns(phrase=pl.int_range(pl.len()), length=pl.col("token").list.len())
        .explode("token", empty_as_null=False)
        .with_row_index("start")
    )
    distinct, number = bags.numbered(found["token"])
    is_first = pl.col("phrase").diff().ne_missing(0)
    return found.hstack(_traits(distinct)[number]).with_columns(
        tag=pl.when(is_tag & is_first).then("tag"), is_machine_tag=is_tag & pl.col("is_machine_tag")
    )


def _traits(distinct: pl.Series) -> pl.DataFrame:
    token, word = pl.col("token"), text.words(pl.col("token")).list.join("")
    return distinct.to_frame().select(
        word=pl.when(~token.str.contains(rf"^(?:\d{{4}}|{_MARK})")).then(word),
        is_number=token.str.contains(r"^\d"),
        capital=token.str.contains(r"^\p{Lu}"),
        upper=token.str.contains(r"^[A-Z]{2,}$"),
        cue=token.str.to_lowercase().replace_strict(_CUE_OF_WORD, default=0, return_dtype=pl.UInt8),
    )
