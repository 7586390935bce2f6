"""Titles, captions and tags: one spelling, with no markup and no camera boilerplate."""

import html
from itertools import product
from unicodedata import normalize

import polars as pl

from placer.readers.values.rows import each_distinct, mend, only

# All but the common letters that NFC leaves alone: Latin, Cyrillic, kana, Han and Hangul.
_MAY_COMPOSE = r"[^\x00-\u02ff\u0400-\u0482\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff\uac00-\ud7a3]"
# A UTF-8 lead byte and a continuation byte, each read as Latin-1 or cp1252.
_MOJIBAKE = r"[Â-ô][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]|Ã "
_BOILERPLATE = (
    r"(?i)^(?:_?(?:img|dsc[nf]?|dcp|pict|cimg|imgp|mvi|pxl|gopr|dji|sam|mg|p)[-_ ]?[0-9][-_0-9]{2,}"
    r"(?:\.[a-z0-9]{3,4})?|[a-z <>]*digital (?:still )?camera[ >]*|sony dsc|minolta dsc|untitled"
    r"|default|exif_jpeg_\w+|samsung(?: csc| camera pictures)?|dcim[\\/]?[0-9]+\w*(?:[\\/]\S*)?)$"
)
_BLOCK_TAG = r"(?i)</?(?:p|br|div|li|ul|ol|blockquote|h[1-6]|tr|td)\b[^<>]*>"


def tidy(texts: pl.Series) -> pl.Series:
    """Trimmed NFC text without mojibake or a spreadsheet's formula guard; null if empty."""
    texts = texts.cast(pl.String)
    texts = _repaired(texts)
    return only(texts != "", texts)


def trimmed(texts: pl.Series) -> pl.Series:
    """Text without spaces around it, or the apostrophe that keeps it from being a formula."""
    texts = texts.str.strip_chars()
    guard = r"^'('*\s*[-=+@])"
    return mend(texts, texts.str.starts_with("'"), lambda odd: odd.str.replace(guard, "${1}"))


def without_boilerplate(texts: pl.Series) -> pl.Series:
    return only(~texts.str.contains(_BOILERPLATE), texts)


def tag_lists(tags: pl.Series, separator: str | None = None) -> pl.Series:
    """Lists of tidy tags, from lists or from cells that hold several."""
    if isinstance(tags.dtype, pl.List | pl.Array):
        lists = tags.cast(pl.List(pl.String))
        # The unit separator is in no text, and lets one code path serve both forms.
        return tag_lists(lists.list.join("\x1f"), "\x1f")
    texts = _repaired(tags.cast(pl.String))
    if separator is None:
        separator = ","
        texts = mend(texts, texts.str.contains(r"[;|\n]|^\["), _with_commas)
    gaps = [a + b for a, b in product([separator, " ", "\t"], repeat=2) if separator in (a, b)]
    is_loose = texts.str.contains("|".join(map(pl.escape_regex, gaps)))
    is_loose |= texts.str.starts_with(separator) | texts.str.ends_with(separator)
    texts = mend(texts, is_loose, lambda cells: _without_gaps(cells, separator))
    return only(texts != "", texts).str.split(separator)


def _without_gaps(cells: pl.Series, separator: str) -> pl.Series:
    gap = rf"\s*(?:{pl.escape_regex(separator)}\s*)+"
    inner = cells.str.replace_all(f"^{gap}|{gap}$", "")
    return inner.str.replace_all(gap, separator.replace("$", "$$"))


def from_html(texts: pl.Series) -> pl.Series:
    """The text of HTML. Only paragraphs and line breaks part words."""
    return mend(texts, texts.str.contains("[<&]"), _strip_markup)


def _strip_markup(texts: pl.Series) -> pl.Series:
    plain = texts.str.replace_all(_BLOCK_TAG, " ").str.replace_all(r"</?[a-zA-Z][^<>]*>", "")
    plain = mend(plain, plain.str.contains(r"&#?\w+;"), each_distinct(html.unescape))
    return plain.str.replace_all(r"\s+", " ").str.strip_chars()


def _with_commas(cells: pl.Series) -> pl.Series:
    """Cells with commas between their tags. A list as Python or JSON prints it is read too."""
    is_printed = cells.str.contains(r"""^\[\s*(?:u?["'].*["']\s*)?\]$""")
    quotes = r"""^\[\s*(?:u?["'])?|["']?\s*\]$|["']\s*,?\s*u?["']"""
    cells = mend(cells, is_printed, lambda lists: lists.str.replace_all(quotes, ","))
    return cells.str.replace_all(r"[;|\n]", ",")


def _repaired(texts: pl.Series) -> pl.Series:
    texts = mend(texts, texts.str.len_bytes() != texts.str.len_chars(), _one_spelling)
    return trimmed(texts)


def _one_spelling(texts: pl.Series) -> pl.Series:
    # Garbled text that was then decomposed, as macOS does to names, shows only once composed.
    texts = mend(texts, texts.str.contains(_MAY_COMPOSE), lambda odd: odd.str.normalize("NFC"))
    texts = mend(texts, texts.str.contains(_MOJIBAKE), each_distinct(_fix_encoding))
    return texts.str.replace_all("\u00a0", " ", literal=True)


def _fix_encoding(text: str) -> str:
    import ftfy

    return normalize("NFC", ftfy.fix_encoding(text))
