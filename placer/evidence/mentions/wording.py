"""Features of the words themselves: how they are written, how common they are, their language."""

import numpy as np
import polars as pl

from placer.core.arrays import padded
from placer.core.features import Features, feature_group, taken
from placer.core.store import Array, Rows
from placer.evidence.mentions.occurrences import MAX_RUN_WORDS
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import LANGUAGES
from placer.text.phrases import CUES, Field

_UNLISTED_ZIPF = 2.0  # In English, for a word that its list lacks.
_LEAST_LEAD = 0.5  # Zipf units. A smaller difference between two lists is noise.


@feature_group(
    "whole_tag in_tag in_text is_pair is_part part_share part_rest_known words share_of_phrase",
    "text_words capital upper capitals_in_phrase capital_{before,after} opens closes",
    "{rarer,commoner}_end",
    *(f"{{after,before}}_{cue}" for cue in CUES),
)
def spelling(found: pl.DataFrame, words: pl.DataFrame) -> Features:
    """How each occurrence is written: its field, length, capitals and neighbouring cues."""
    start, end = (found[name].to_numpy().astype(np.int64) for name in ("start", "end"))
    phrase, capital, upper, cue, english = (
        words[name].to_numpy() for name in ("phrase", "capital", "upper", "cue", "english")
    )
    before = np.where(np.append(phrase, -1)[start - 1] == phrase[start], start - 1, -1)
    after = np.where(np.append(phrase, -1)[end] == phrase[start], end, -1)
    is_part, is_pair = found["share"].is_not_null().to_numpy(), found["is_pair"].to_numpy()
    in_tag = found["field"].to_numpy() == Field.TAG
    capital = capital & (words["field"].to_numpy() != Field.TAG)  # Flickr keeps no case in tags.
    length = words["length"].to_numpy()[start]
    cue_before, cue_after = padded(cue, before), padded(cue, after)
    features = {
        "whole_tag": in_tag & (end - start == length) & ~is_part & ~is_pair,
        "in_tag": in_tag & ~is_part & ~is_pair,
        "in_text": ~in_tag & ~is_part,
        "is_pair": is_pair,
        "is_part": is_part,
        "part_share": found["share"].fill_null(0).to_numpy(),
        "part_rest_known": found["rest_known"].fill_null(False).to_numpy(),
        "words": np.minimum(end - start, MAX_RUN_WORDS),
        "share_of_phrase": (end - start) / length,
        "text_words": np.log(length) * ~in_tag,
        "capital": capital[start] & capital[end - 1],
        "upper": upper[start] & (end - start == 1),
        "capitals_in_phrase": np.bincount(phrase, capital)[phrase[start]] / length,
        "capital_before": padded(capital, before),
        "capital_after": padded(capital, after),
        "opens": (before < 0) & (length > 1),
        "closes": (after < 0) & (length > 1),
        "rarer_end": np.minimum(english[start], english[end - 1]),
        "commoner_end": np.maximum(english[start], english[end - 1]),
        **{f"after_{name}": cue_before == number for number, name in enumerate(CUES, 1)},
        **{f"before_{name}": cue_after == number for number, name in enumerate(CUES, 1)},
    }
    return {name: np.array(values) for name, values in features.items()}


@feature_group(
    "english foreign{,_third,_tenth} languages plural possessive participle",
    "letters has_digit not_latin",
)
def commonness(terms: pl.Series, lexemes: Rows, gazetteer: Gazetteer) -> Features:
    """How common each term is as a word, in English, its inflections and other languages.

    A name is about as common in every language, and a word is not.
    """
    distinct, number = np.unique(lexemes, return_inverse=True)
    zipfs = gazetteer.zipfs(distinct)
    english, others = zipfs[:, 0], np.sort(zipfs[:, 1:], axis=1)
    features = {
        "english": english,
        "foreign": others[:, -1],
        "foreign_third": others[:, -3],
        "foreign_tenth": others[:, -10],
        "languages": np.log1p(np.count_nonzero(zipfs, axis=1)),
    }
    for ending in ("plural", "possessive", "participle"):
        inflected = np.where(distinct >= 0, gazetteer.words[ending][distinct] / 10, 0)
        features[ending] = np.where(inflected > 0, np.maximum(inflected - english + 4, 0), 0)
    size = terms.str.len_bytes()
    return taken(features, number) | {
        "letters": np.log(size.to_numpy()),
        "has_digit": terms.str.contains("[0-9]").to_numpy(),
        "not_latin": (size > terms.str.len_chars()).to_numpy(),
    }


def language_leads(
    found: pl.DataFrame, lexemes: Rows, photo_count: int, gazetteer: Gazetteer
) -> Array:
    """By photo and language: how much commoner the words are in it than in English.

    A word that is rarer there counts for nothing, since many people tag in two languages.
    """
    size = pl.col("term").str.len_bytes()
    is_whole = pl.col("share").is_null() | (size > pl.col("term").str.len_chars())
    is_word = found.select((pl.col("end") - pl.col("start") == 1) & is_whole & (size > 2))
    used = is_word.to_series().to_numpy() & (lexemes >= 0)
    pairs = pl.Series(found["row"].to_numpy()[used].astype(np.int64) << 32 | lexemes[used])
    photo, lexeme = np.divmod(pairs.unique().sort().to_numpy(), 1 << 32)
    distinct, number = np.unique(lexeme, return_inverse=True)
    zipfs = gazetteer.zipfs(distinct)
    leads = (zipfs - np.maximum(zipfs[:, :1], _UNLISTED_ZIPF) - _LEAST_LEAD)[number]
    word, language = np.nonzero(leads > 0)
    cells = photo[word] * len(LANGUAGES) + language
    sums = np.bincount(cells, leads[word, language], photo_count * len(LANGUAGES))
    return sums.reshape(photo_count, len(LANGUAGES)).astype(np.float32)
