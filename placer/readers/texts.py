"""Titles, captions and tags: one spelling, with no markup and no camera boilerplate."""

import html

import polars as pl

from placer.readers.rows import each_distinct, mend, only

_UNTIDY = r"[^ -~]|^[ ']| $"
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
    return _blanked(mend(texts, texts.str.contains(_UNTIDY), _repair), "^$")


def without_boilerplate(texts: pl.Series) -> pl.Series:
    return _blanked(texts, _BOILERPLATE)


def tag_lists(tags: pl.Series, separator: str | None = None) -> pl.Series:
    """Lists of tidy tags, from lists or from cells that hold several."""
    if isinstance(tags.dtype, pl.List | pl.Array):
        lists = tags.cast(pl.List(pl.String))
        # The unit separator is in no text, and lets one code path serve both forms.
        return tag_lists(lists.list.join("\x1f"), "\x1f")
    texts = tags.cast(pl.String)
    if separator is None:
        separator = ","
        texts = mend(texts, texts.str.contains(r"[;|\n]|^\["), _with_commas)
    mark = pl.select(pl.lit(separator).str.escape_regex()).item()
    texts = mend(texts, texts.str.contains(r"[^ -~\x1f]|^'"), _repair)
    loose = rf"(?:^|{mark})(?:\s|{mark})|(?:\s|{mark})$|\s{mark}"
    texts = mend(
        texts,
        texts.str.contains(loose),
        lambda cells: (
            cells.str.replace_all(rf"\s*(?:{mark}\s*)+", separator.replace("$", "$$"))
            .str.strip_chars()
            .str.strip_prefix(separator)
            .str.strip_suffix(separator)
        ),
    )
    return _blanked(texts, "^$").str.split(separator)


def from_html(texts: pl.Series) -> pl.Series:
    """The text of HTML. Only paragraphs and line breaks part words."""
    return mend(texts, texts.str.contains("[<&]"), _strip_markup)


def _strip_markup(texts: pl.Series) -> pl.Series:
    plain = texts.str.replace_all(_BLOCK_TAG, " ").str.replace_all(r"</?[a-zA-Z][^<>]*>", "")
    plain = mend(plain, plain.str.contains(r"&#?\w+;"), each_distinct(html.unescape))
    return plain.str.replace_all(r"\s+", " ").str.strip_chars()


def _with_commas(cells: pl.Series) -> pl.Series:
    """Also reads a list as Python or JSON prints it."""
    is_printed = cells.str.contains(r"""^\[\s*(?:u?["'].*["']\s*)?\]$""")
    quotes = r"""^\[\s*(?:u?["'])?|["']?\s*\]$|["']\s*,?\s*u?["']"""
    cells = mend(cells, is_printed, lambda lists: lists.str.replace_all(quotes, ","))
    return cells.str.replace_all(r"[;|\n]", ",")


def _repair(texts: pl.Series) -> pl.Series:
    texts = mend(texts, texts.str.contains(_MOJIBAKE), each_distinct(_fix_encoding))
    return texts.str.normalize("NFC").str.strip_chars().str.replace(r"^'([-=+@])", "${1}")


def _fix_encoding(text: str) -> str:
    import ftfy

    return ftfy.fix_encoding(text)


def _blanked(texts: pl.Series, pattern: str) -> pl.Series:
    return only(~texts.str.contains(pattern), texts)
