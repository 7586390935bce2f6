"""The common words of the main languages."""

import polars as pl
from wordfreq import get_frequency_list

from placer.text.tokens import term

# How many words of each language are known. German joins words, and Russian inflects them.
WORDS = {
    "en": 45_000, "de": 22_000, "fr": 13_000, "es": 13_000, "it": 12_000, "nl": 10_000,
    "pt": 10_000, "ru": 20_000, "ja": 14_000, "zh": 25_000, "pl": 14_000, "sv": 16_000,
    "cs": 6_000, "da": 2_000, "nb": 2_000, "fi": 2_000, "tr": 2_000, "ko": 1_500,
}  # fmt: skip


def common_words() -> pl.DataFrame:
    """Word (folded), spelling, and a column of Zipf frequencies for each language."""
    entries = pl.concat(_common(language) for language in WORDS).with_columns(
        word=term(pl.col("spelling"))
    )
    entries = entries.drop_nulls().sort("zipf", descending=True, maintain_order=True)
    zipfs = entries.pivot("language", index="word", values="zipf", aggregate_function="max")
    # The encoder knows German nouns by their capital.
    spelling = pl.col("spelling")
    spelt = pl.when(language="de").then(spelling.str.to_titlecase()).otherwise(spelling)
    return (
        entries.unique("word", keep="first", maintain_order=True)
        .select("word", spelling=spelt)
        .join(zipfs.select("word", *WORDS).fill_null(0), on="word", maintain_order="left")
    )


def _common(language: str) -> pl.DataFrame:
    # Band n holds the words whose frequency is n centibels below 1.
    bands = pl.DataFrame({"spelling": get_frequency_list(language)}, {"spelling": pl.List(str)})
    return (
        bands.with_row_index("band")
        .explode("spelling", empty_as_null=False)
        .filter(pl.col("spelling").str.contains(r"^[\p{L}\p{M}]+$"))
        .head(WORDS[language])
        .select("spelling", language=pl.lit(language), zipf=9 - pl.col("band") / 100)
    )
