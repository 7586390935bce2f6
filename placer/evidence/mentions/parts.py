"""Names and words inside longer ones: yosemitefalls, 東京タワー."""

import polars as pl

from placer.gazetteer import Gazetteer

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"

_MIN_LETTERS = 4  # Of a part, in a script that has spaces.
_MAX_LETTERS = 40  # Of a word that is searched.
_MAX_UNSPACED = 8  # Characters of a part, in a script that has none.


def find_parts(words: pl.Series, gazetteer: Gazetteer) -> pl.DataFrame:
    """Word, term, share, rest_known: the known names and words inside the distinct `words`.

    `share` is the part's share of the letters, and `rest_known` whether the others are known too.
    """
    length = pl.col("word").str.len_chars().cast(pl.Int64)
    frame = words.to_frame("word").with_columns(length=length)
    unspaced = pl.col("word").str.contains(_UNSPACED)
    joined = frame.filter(~unspaced, length.is_between(_MIN_LETTERS + 3, _MAX_LETTERS))
    found = [_ends(joined, gazetteer)]
    if (runs := frame.filter(unspaced, length > 2)).height:
        found.append(_insides(runs, gazetteer))
    share = pl.col("term").str.len_chars() / length
    return (
        pl.concat(found)
        .with_columns(share=share)
        .unique(["word", "term"], keep="first")
        .sort("word", "term")
    )


def _ends(words: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """At each end of each word: the longest name, and the longest word with a known rest."""
    word, cut = pl.col("word"), pl.col("cut")
    cuts = words.with_columns(cut=pl.int_ranges(2, pl.col("length") - 1)).explode(
        "cut", empty_as_null=False
    )
    heads = _looked_up(cuts.select("word", term=word.str.head(cut)), gazetteer).reverse()
    tails = _looked_up(cuts.select("word", term=word.str.slice(cut)), gazetteer)
    found = []
    for end, rest in (heads, tails.reverse()), (tails, heads.reverse()):
        parts = end.with_columns(rest_known=rest["is_name"] | rest["is_word"])
        parts = parts.filter(pl.col("term").str.len_chars() >= _MIN_LETTERS)
        for wanted in pl.col("is_name"), pl.col("is_word") & pl.col("rest_known"):
            found.append(parts.filter(wanted).filter(word.is_first_distinct()))  # noqa: PERF401
    return pl.concat(found).select("word", "term", "rest_known")


def _insides(words: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """The names and words in unspaced text, but for those in a longer one: 東京都 hides 京都."""
    start, end = pl.col("start"), pl.col("end")
    pieces = (
        words.with_columns(start=pl.int_ranges(pl.col("length").clip(0, _MAX_LETTERS) - 1))
        .explode("start", empty_as_null=False)
        .with_columns(
            end=pl.int_ranges(pl.min_horizontal(start + _MAX_UNSPACED, "length"), start + 1, -1)
        )
        .explode("end", empty_as_null=False)
        .with_columns(term=pl.col("word").str.slice(start, end - start))
    )
    pieces = _looked_up(pieces, gazetteer)
    outermost = end > end.cum_max().shift(fill_value=0).over("word")
    found = pl.concat(pieces.filter(kind).filter(outermost) for kind in ("is_name", "is_word"))
    return found.filter(pl.col("term") != pl.col("word")).select("word", "term", rest_known=True)


def _looked_up(pieces: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    names, words = gazetteer.find(pieces["term"])
    return pieces.with_columns(is_name=names >= 0, is_word=words >= 0)
