"""How common each word is in ordinary language, from `wordfreq`."""

import polars as pl
from wordfreq import get_frequency_list

from placer.gazetteer.keys import keys
from placer.gazetteer.kinds import LANGUAGES
from placer.text.tokens import fold, words

_WORDS_PER_LANGUAGE = 30_000
_ENGLISH_WORDS = 150_000
# Common nouns take a plural, people a possessive, and verbs a participle. Places take few.
_ENDINGS = {"plural": "e?s", "possessive": "'s", "participle": "(?:ing|ed)"}


def lexicon(large_places: pl.Series) -> pl.DataFrame:
    """By key: a word's `languages` and `zipfs`, and the frequency of its English inflections.

    `opens_names` marks the first of the two words of a name in `large_places`.
    Frequencies are in tenths of a Zipf unit: 30 is once in a million words.
    """
    lists = [_frequencies(index) for index in range(len(LANGUAGES))]
    entries = pl.concat(
        frame.filter(~pl.col("word").str.contains("'"))
        .group_by(fold(pl.col("word")), maintain_order=True)
        .first()
        for frame in lists
    )
    table = entries.group_by("word").agg(languages="language", zipfs="zipf")
    for name, ending in _ENDINGS.items():
        stems = pl.concat(
            lists[0].select(pl.col("word").str.extract(f"^(.+{lazy}){ending}$"), "zipf")
            for lazy in ("", "?")
        )
        inflected = stems.group_by("word").agg(pl.col("zipf").max().alias(name))
        table = table.join(inflected, on="word", how="left")
    names = large_places.to_frame("name").select(words(pl.col("name"))).to_series()
    openers = names.filter(names.list.len() == 2).list.first()
    opens_names = table["word"].is_in(openers.implode())
    return (
        table.with_columns(keys(table["word"]), opens_names=opens_names)
        .drop("word")
        .fill_null(0)
        .sort("key")
    )


def _frequencies(language: int) -> pl.DataFrame:
    english = language == 0
    # Band n holds the words whose frequency is n centibels below 1.
    bands = get_frequency_list(LANGUAGES[language], "large" if english else "small")
    get_frequency_list.cache_clear()
    return (
        pl.DataFrame({"word": bands}, {"word": pl.List(pl.String)})
        .with_row_index("band")
        .explode("word", empty_as_null=False)
        .head(_ENGLISH_WORDS if english else _WORDS_PER_LANGUAGE)
        .select(
            "word",
            language=pl.lit(language, pl.UInt8),
            zipf=((900 - pl.col("band")) // 10).cast(pl.UInt8),
        )
    )
