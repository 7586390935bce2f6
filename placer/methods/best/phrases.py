"""The texts of photos, cut into words that keep what their spelling and neighbours tell."""

from enum import IntEnum

import polars as pl

from placer import bags, text

MAX_TAGS = 200
MAX_CHARACTERS = 1000  # Of one text.


class Source(IntEnum):
    TAG = 0
    TITLE = 1
    CAPTION = 2
    ALBUM = 3
    POST = 4
    HOME = 5


_MARK = r"[,;:|()@#!?\n]"
_TOKEN = rf"\p{{L}}[\p{{L}}\p{{M}}'’ʻʼ\u00ad\u200c\u200d]*|\d+|{_MARK}"
# Kinds of neighbour that tell a place name from another use of the same word.
CUES = {
    "at": "in at @ near around outside over en em im bei à na nel",
    "route": "to from via leaving visiting nach",
    "article": "the a an my our your his her this",
    "of": "of de di da del du von van",
    "by": "by with and mr mrs dr",
    "hash": "#",
    "comma": ",",
    "street": "street st road rd avenue ave lane drive boulevard blvd square hotel house rue calle",
    "sight": "park beach airport station bay lake river valley island castle zoo museum cathedral "
    "bridge harbour harbor city county national state university festival trip downtown",
}
_CUE_OF_WORD = {word: cue for cue, words in enumerate(CUES.values(), 1) for word in words.split()}


def photo_phrases(photos: pl.DataFrame) -> pl.DataFrame:
    """Row, text, source: each photo's texts in turn."""
    texts = {
        Source.TAG: bags.items(photos["tags"].list.head(MAX_TAGS), "text"),
        Source.TITLE: photos.select(text="title").with_row_index("row"),
        Source.CAPTION: photos.select(text="caption").with_row_index("row"),
        Source.ALBUM: bags.items(photos["albums"].list.head(MAX_TAGS), "text"),
    }
    phrases = pl.concat(part.with_columns(source=int(source)) for source, part in texts.items())
    return phrases.drop_nulls().sort("row", maintain_order=True)


def plain_phrases(texts: pl.Series, source: Source) -> pl.DataFrame:
    return (
        texts.to_frame("text").with_row_index("row").with_columns(source=int(source)).drop_nulls()
    )


def tokens(phrases: pl.DataFrame) -> pl.DataFrame:
    """Phrase, word, and how it is written. A mark, a year or a frame counter has no word."""
    spaced = (
        text.without_links(pl.col("text").str.head(MAX_CHARACTERS))
        .str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
        .str.replace_all(r"['’]s\b", " s")
        .str.replace_all(r"(\w{4})\. ", "${1};")
    )
    found = bags.items(phrases.select(spaced.str.extract_all(_TOKEN)).to_series(), "token")
    distinct, numbers = bags.numbered(found["token"])
    token, word = pl.col("token"), text.words(pl.col("token")).list.join("")
    traits = distinct.to_frame().select(
        word=pl.when(~token.str.contains(rf"^(?:\d{{4}}|{_MARK})")).then(word),
        is_number=token.str.contains(r"^\d"),
        capital=token.str.contains(r"^\p{Lu}"),
        upper=token.str.contains(r"^\p{Lu}{2,}$"),
        cue=token.str.to_lowercase().replace_strict(_CUE_OF_WORD, default=0, return_dtype=pl.UInt8),
    )
    return traits[numbers].with_columns(phrase=found["row"])
