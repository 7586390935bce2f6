"""Features of the words themselves: how they are written, how common they are, their language."""

import numpy as np

from placer.core.arrays import distinct_rows, is_first, log1p, padded
from placer.core.columns import Columns
from placer.core.features import Features, feature_group, taken
from placer.core.store import Array, Rows
from placer.evidence.mentions.occurrences import Occurrences
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import LANGUAGES
from placer.text.phrases import CUES, MAX_RUN_WORDS, TONES, Field
from placer.text.senses import Letters

_UNLISTED_ZIPF = 2.0  # In English, for a word that its list lacks.
_COMMON_ZIPF, _COMMONEST_ZIPF = 4.0, 8.0  # The first takes in some 7,000 words.
_ZIPF_STEP = 0.1  # The gazetteer rounds to this.
_LEAST_LEAD = 0.5  # Zipf units. A smaller difference between two lists is noise.
_TWO_LETTERS = np.log(2.5)  # As `shape` gives a size. So short a word is in every language.
_LAST_ASCII = 127


@feature_group(
    "whole_tag in_{tag,text,album} is_pair pair_rarity pair_has_name words",
    "is_part part_share part_rest_known",
    "share_of_phrase text_words capital upper capitals_in_phrase capital_{before,after}",
    "opens closes {rarer,commoner}_end",
    *(f"{{after,before}}_{cue}" for cue in CUES),
)
def spelling(found: Occurrences, words: Columns) -> Features:
    """How each occurrence is written: its field, length, capitals and neighbouring cues."""
    start, end, is_part, is_pair = found.start, found.end, found.is_part, found.is_pair
    phrase, capital, upper, cue, english = (
        words[name] for name in ("phrase", "capital", "upper", "cue", "english")
    )
    before = np.where(np.append(phrase, -1)[start - 1] == phrase[start], start - 1, -1)
    after = np.where(np.append(phrase, -1)[end] == phrase[start], end, -1)
    in_tag = words["field"][start] == Field.TAG
    length = words["length"][start]
    cue_before, cue_after = padded(cue, before), padded(cue, after)
    return {
        "whole_tag": in_tag & (end - start == length) & ~is_part & ~is_pair,
        "in_tag": in_tag & ~is_part & ~is_pair,
        "in_text": ~in_tag & ~is_part,
        "in_album": words["field"][start] == Field.ALBUM,
        "is_pair": is_pair,
        "pair_rarity": is_pair * (_COMMONEST_ZIPF - english[start]),
        # Two ordinary tags, such as "white" and "house", may spell a name by chance.
        "pair_has_name": is_pair & ~words["is_ordinary"][start],
        "is_part": is_part,
        "part_share": found.share,
        "part_rest_known": found.rest_known,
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


@feature_group("before_pin", *(f"tone_{name}" for name in TONES))
def tone(found: Occurrences, words: Columns) -> Features:
    """Whether each occurrence's phrase has a word of each of the TONES, and a venue after it."""
    phrase = words["phrase"]
    has_tone = np.zeros((1 + len(TONES), phrase.max(initial=0) + 1), bool)
    has_tone[words["tone"], phrase] = True
    rows = has_tone[1:].take(phrase[found.start], axis=1)
    features = {f"tone_{name}": row for name, row in zip(TONES, rows, strict=True)}
    return features | {"before_pin": words["before_pin"][found.start]}


@feature_group("letters has_digit not_latin")
def shape(terms: Array) -> Features:
    """Each term's size in bytes as a logarithm, and whether it has a digit or is beyond ASCII."""
    spelt = Letters(terms.tolist())
    return {
        "letters": np.log(np.diff(spelt.offsets).clip(1)),  # The ʻokina folds to nothing.
        "has_digit": spelt.has_any((spelt.bytes >= ord("0")) & (spelt.bytes <= ord("9"))),
        "not_latin": spelt.has_any(spelt.bytes > _LAST_ASCII),
    }


@feature_group("english foreign{,_third,_tenth} languages plural possessive participle")
def commonness(lexemes: Rows, gazetteer: Gazetteer) -> Features:
    """How common each term is as a word, in English, its inflections and other languages.

    A name is about as common in every language, and a word is not.
    """
    firsts, number = distinct_rows(lexemes)
    zipfs = gazetteer.zipfs(distinct := lexemes[firsts])
    english, others = zipfs[:, 0], np.sort(zipfs[:, 1:], axis=1)
    features = {
        "english": english,
        "foreign": others[:, -1],
        "foreign_third": others[:, -3],
        "foreign_tenth": others[:, -10],
        "languages": log1p(np.count_nonzero(zipfs, axis=1)),
    }
    for ending in ("plural", "possessive", "participle"):
        inflected = np.where(distinct >= 0, gazetteer.words[ending][distinct] / 10, 0)
        features[ending] = np.where(inflected > 0, np.maximum(inflected - english + 4, 0), 0)
    return taken(features, number)


def is_ordinary(zipfs: Array) -> Array:
    """Marks the common words of English, from their Zipf frequencies by word and language.

    A name is about as common in ten other languages.
    """
    english = zipfs[:, :1]
    rivals = np.count_nonzero(zipfs[:, 1:] > english - _LEAST_LEAD + _ZIPF_STEP / 2, axis=1)
    return np.asarray((english[:, 0] >= _COMMON_ZIPF) & (rivals < 10))


def language_leads(
    found: Occurrences,
    photo: Rows,
    lexemes: Rows,
    shapes: Features,
    photo_count: int,
    gazetteer: Gazetteer,
) -> Array:
    """Sums, by photo and language, how much higher the words' Zipf is there than in English.

    `photo`, `lexemes` (rows of the gazetteer's words, or -1) and `shapes` run by occurrence. A word
    that is rarer in a language counts for nothing, since many people tag in two languages.
    """
    is_word = (found.end - found.start == 1) & (lexemes >= 0) & (shapes["letters"] > _TWO_LETTERS)
    used = np.flatnonzero(is_word & (~found.is_part | shapes["not_latin"]))
    pairs = np.sort(photo[used] << 32 | lexemes[used])
    photo, lexeme = np.divmod(pairs[is_first(pairs)], 1 << 32)
    firsts, number = distinct_rows(lexeme)
    zipfs = gazetteer.zipfs(lexeme[firsts])
    leads = (zipfs - np.maximum(zipfs[:, :1], _UNLISTED_ZIPF) - _LEAST_LEAD).take(number, 0)
    word, language = np.nonzero(leads > 0)
    cells = photo[word] * len(LANGUAGES) + language
    sums = np.bincount(cells, leads[word, language], photo_count * len(LANGUAGES))
    return sums.reshape(photo_count, len(LANGUAGES)).astype(np.float32)
