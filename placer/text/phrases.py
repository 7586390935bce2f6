"""The texts of photos as phrases, and those as tokens. A phrase is one tag, title or album name."""

import re
import unicodedata
from enum import IntEnum
from itertools import repeat

import numpy as np
import polars as pl

from placer.core.arrays import is_first, padded, ranks
from placer.core.columns import (
    Columns,
    as_frame,
    distinct_texts,
    is_given,
    list_sizes,
    marked,
    sizes,
    text_array,
)
from placer.core.features import taken
from placer.core.store import Array, spans
from placer.schemas import PHOTOS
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
_FIELD_OF_COLUMN = np.array(list(_FIELDS.values()))
TEXT_COLUMNS = (*_FIELDS, "is_screenshot")  # Those of PHOTOS that `photo_phrases` reads.

PIN = "📍"  # What follows it in a caption is the venue. Apps write "@ " for it.
_MARK = rf"[,;:|()@#!?\n{PIN}]"
_TOKEN = rf"\p{{L}}[\p{{L}}\p{{M}}'’ʻʼ\u00ad\u200c\u200d]*|\d+|{_MARK}"
# A Japanese or Chinese particle ends a word, as a space would.
_PARTICLE = r"([\p{Han}\p{Katakana}ー])([のでにへと在的到去])"
_LONG_NAME = r"^(?:[^\s,;]+ ){3,8}[^\s,;]+$"  # Such a phrase may be one name, as any tag may.
# Kinds of neighbouring word that tell a place name from another use of the same word.
CUES = {
    "at": f"in at @ {PIN} near around outside over en em im bei à na nel i w we v ve в на 在 "
    "chez bij hos",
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
# Kinds of word, anywhere in a phrase, that tell talk about a place from a label of it.
TONES = {
    "pin": PIN,
    "question": "?",
    "own": "i i'm i've i'd we we're we've my our me us",
    "other": "you you're your he she they his her their who anyone everyone rt",
    "present": "here arrived landed hello morning tonight today now",
    "plan": "tomorrow next will i'll we'll going heading headed soon wish would if",
    "past": "was were last ago yesterday miss left had",
    "statement": "is are be has have that it it's but not don't can about",
}
_AT_CUE, _PIN_TONE = 1 + list(CUES).index("at"), 1 + list(TONES).index("pin")


def _numbered(kinds: dict[str, str]) -> dict[str, int]:
    """The number of each word's kind, counted from 1."""
    numbers = {word: n for n, words in enumerate(kinds.values(), 1) for word in words.split()}
    return numbers | {word.replace("'", "’"): number for word, number in numbers.items()}


_KINDS_OF_WORD = {"cue": _numbered(CUES), "tone": _numbered(TONES)}


# Expressions are built once: for a single photo, that takes as long as running them.
_TEXT = pl.col("text")
_MAY_BE_NAME = pl.when(pl.col("is_tag") | _TEXT.str.contains(_LONG_NAME)).then(_TEXT)
_CUT = {
    "tokens": text.without_links(_TEXT)
    .str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
    .str.replace_all(_PARTICLE, "${1} ${2} ")
    .str.replace_all("@ ", PIN, literal=True)
    .str.replace_all(r"['’]s\b", " s")
    .str.replace_all(r"([a-z]{4})\. ", "${1};")
    .str.extract_all(_TOKEN),
    "tag": text.term(_MAY_BE_NAME).str.head(bags.MAX_TERM_CHARACTERS),
    "is_machine": _TEXT.str.contains(":.*="),
}
_FOLDED = text.joined(_TEXT)
# Most texts are one word of a to z or one number, which is its own token and term.
_PLAIN = re.compile("[a-z]{1,40}|[0-9]{1,40}")
_NOT_PLAIN = re.compile("[^a-z]")
_NO_WORD = re.compile(rf"\d{{4}}|{_MARK}")
_UPPER = re.compile("[A-Z]{2,}")


def photo_phrases(photos: pl.DataFrame) -> Columns:
    """Row, text, field: the phrases of each photo, with its albums last."""
    texts: list[str | None] = []
    counts = np.ones((len(_FIELDS), photos.height), int)
    for name, count in zip(_FIELDS, counts, strict=True):
        cells = photos[name]
        if isinstance(PHOTOS[name], pl.List):
            count[:] = list_sizes(cells)
            if count.any():
                texts += cells.explode(empty_as_null=False, keep_nulls=False).to_list()
        else:
            texts += cells.to_list()
    cell = np.arange(counts.size).repeat(counts.ravel())
    column, row = np.divmod(cell, photos.height)
    phrases = {"row": row, "text": text_array(texts), "field": _FIELD_OF_COLUMN[column]}
    # A screenshot in a trip's folder is not of the trip.
    is_screenshot = photos["is_screenshot"].to_numpy().astype(bool)[row]
    is_of_file = (phrases["field"] == Field.FILE_NAME) | (phrases["field"] == Field.ALBUM)
    is_read = is_given(phrases["text"]) & (ranks(cell) < MAX_TAGS) & ~(is_screenshot & is_of_file)
    order = row.argsort(kind="stable")
    return taken(phrases, order[is_read[order]])


def plain_phrases(texts: pl.Series, field: Field) -> Columns:
    """Row, text, field: each of `texts` as one phrase."""
    given = text_array(texts.to_list())
    rows = np.flatnonzero(is_given(given))
    return {"row": rows, "text": given[rows], "field": np.full(len(rows), field)}


def tokenise(phrases: Columns) -> Columns:
    """One row a token, with its phrase's number, row, field and `length` in tokens.

    `word` is the folded token. It is missing for a mark, a year or a frame counter, and in a
    machine tag such as "foursquare:venue=12". The first token of a tag or a long name has the whole
    phrase's term in `tag`. `cue` and `tone` count the CUES and TONES from 1. Tokens that are
    written alike share a number in `spelling`, which is -1 where there is no word. `before_pin`
    marks those whose text goes on with a venue.
    """
    # Each distinct text is cut once, and each distinct token folded once.
    texts, number = distinct_texts(phrases["text"])
    is_tag = phrases["field"] == Field.TAG
    for row in np.flatnonzero(sizes(texts) > MAX_CHARACTERS):
        texts[row] = texts[row][:MAX_CHARACTERS]
    is_any_tag = np.bincount(number, is_tag, len(texts)) > 0
    tokens, cut = _cut(texts, is_any_tag)
    distinct, token = distinct_texts(tokens)
    traits, tags = _traits(distinct), cut["tag"]
    kept = np.flatnonzero(is_given(tags)[number] | ~is_tag)
    number, is_tag = number[kept], is_tag[kept]
    start, length = cut["start"][number], cut["length"][number]
    phrase, token = np.arange(len(kept)).repeat(length), token[spans(start, start + length)]
    found, is_machine = taken(traits, token), is_tag & cut["is_machine"][number]
    has_word = is_given(traits["word"])[token] & ~is_machine[phrase]
    found["word"][~has_word] = None
    opens_tag = (is_tag | (length > MAX_RUN_WORDS))[phrase] & is_first(phrase)
    # The venue after a pin is a label of its own, whatever was said before it.
    part = (is_first(phrase) | (found["tone"] == _PIN_TONE)).cumsum() - 1
    return found | {
        "row": phrases["row"][kept[phrase]],
        "field": phrases["field"][kept[phrase]],
        "phrase": part,
        "spelling": np.where(has_word, token, -1),
        "length": np.bincount(part)[part],
        "before_pin": part < part[length.cumsum()[phrase] - 1],
        "tag": padded(tags, np.where(opens_tag, number[phrase], -1), None),
    }


def follows_at(words: Columns) -> Array:
    """Marks the tokens of `tokenise` that follow a word such as "at", or "at the"."""
    at = np.append([-1, -1], np.where(words["cue"] == _AT_CUE, words["phrase"], -1))
    return np.asarray((at[1:-1] == words["phrase"]) | (at[:-2] == words["phrase"]))


def _cut(texts: Array, is_tag: Array) -> tuple[Array, Columns]:
    """The tokens of all `texts`; and each text's start and length in them, tag and is_machine.

    Plain texts are spared the steps that would change nothing.
    """
    tokens = text_array([each.strip(" ") for each in texts])
    start, length = np.arange(len(texts)), np.ones(len(texts), int)
    tags, is_machine = tokens.copy(), np.zeros(len(texts), bool)
    tags[~is_tag], is_plain = None, marked(_PLAIN.fullmatch, tokens)
    if len(others := np.flatnonzero(~is_plain)):
        cut = as_frame({"text": texts[others], "is_tag": is_tag[others]}).select_seq(**_CUT)
        length[others] = cut["tokens"].list.len().to_numpy()
        start[is_plain] = np.arange(count := len(texts) - len(others))
        start[others] = count + length[others].cumsum() - length[others]
        tokens = np.append(tokens[is_plain], cut["tokens"].explode(empty_as_null=False).to_numpy())
        tags[others], is_machine[others] = cut["tag"].to_numpy(), cut["is_machine"].to_numpy()
    return tokens, {"start": start, "length": length, "tag": tags, "is_machine": is_machine}


def _traits(tokens: Array) -> Columns:
    """The columns of `tokenise` that depend on the token alone."""
    words, (is_number, capital, upper) = tokens.copy(), np.zeros((3, len(tokens)), bool)
    rows = np.flatnonzero(marked(_NOT_PLAIN.search, tokens))
    others = tokens[rows]
    initials = text_array([unicodedata.category(each[0]) for each in others])
    is_number[rows], capital[rows] = initials == "Nd", initials == "Lu"
    upper[rows], words[rows] = marked(_UPPER.fullmatch, others), [each.lower() for each in others]
    kinds = {
        name: np.fromiter(map(numbers.get, words.tolist(), repeat(0)), np.uint8, len(words))
        for name, numbers in _KINDS_OF_WORD.items()
    }
    is_word = ~marked(_NO_WORD.match, others)
    words[rows[~is_word]] = None
    # Lower case is all the folding that the letters and digits of ASCII need.
    is_folded = marked(str.isascii, others) & marked(str.isalnum, others)
    if len(rest := rows[is_word & ~is_folded]):
        words[rest] = as_frame({"text": tokens[rest]}).select_seq(_FOLDED)[:, 0].to_numpy()
    marks = {"is_number": is_number, "capital": capital, "upper": upper}
    return {"token": tokens, "word": words, **marks, **kinds}
