"""First names and surnames, from Faker's lists."""

from functools import cache
from importlib import import_module

import polars as pl

from tools.teach_senses.labels import terms

_LOCALES = (
    "en en_US en_GB en_IE en_IN de_DE fr_FR es_ES es_MX it_IT nl_NL pt_BR pt_PT ru_RU ja_JP sv_SE"
)


@cache
def people(part: str) -> pl.DataFrame:
    """Name, word, lists (how many hold it), for the `part` "first_names" or "last_names"."""
    names = pl.Series(
        "name",
        [
            name
            for locale in _LOCALES.split()
            for name in set(
                getattr(import_module(f"faker.providers.person.{locale}").Provider, part)
            )
            if name.isalpha()
        ],
    )
    table = names.to_frame().with_columns(word=terms(names))
    return table.group_by("word").agg(pl.col("name").min(), lists=pl.len()).sort("word")
