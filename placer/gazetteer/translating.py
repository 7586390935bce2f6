"""The names of places in another language.

Countries come from CLDR, and states from ISO 3166-2. The built-in list does not say which of a
town's or a landmark's names is in which language, so word frequencies tell.
"""

import gettext
import re
from functools import cache

import numpy as np
import polars as pl
import pycountry
from babel import Locale, UnknownLocaleError
from babel.languages import get_official_languages

from placer.core.store import Array
from placer.errors import UsageError
from placer.gazetteer.cache import open_gazetteer
from placer.gazetteer.kinds import LANGUAGES, Kind
from placer.gazetteer.records import built_in_records
from placer.text.tokens import words

_SAME_DEGREES = 0.3  # Between a row of the list and the place that it became.
_GAP = re.compile("[ -]")
_RARE_ZIPF = 2.5  # It stands for a word that a language's list lacks.
# In Zipf units: over English or the usual name, and behind the language that uses a name most.
_LEAD, _TIE = 0.5, 0.3
# In these languages the script tells.
_SCRIPTS = {
    "ar": r"\p{Arabic}",
    "el": r"\p{Greek}",
    "he": r"\p{Hebrew}",
    "ja": r"[\p{Katakana}\p{Hiragana}]",
    "ko": r"\p{Hangul}",
    "ru": r"(?i)^[а-яё -]+$",
    "th": r"\p{Thai}",
    "zh": r"^\p{Han}+$",
}


def locale_of(language: str) -> Locale:
    """Reads a code such as `de` or `pt-BR`."""
    try:
        return Locale.parse(language.strip().replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise UsageError(f"language cannot be {language!r}: give a code, such as de") from None


def in_language(results: pl.DataFrame, language: str) -> pl.DataFrame:
    """RESULTS with each built-in place's name in `language`, where it has one."""

    def translated(lines: pl.Series) -> pl.Series:
        """Each line ends with its country."""
        found = {}
        for line in lines.drop_nulls().unique():
            parts = line.split(", ")
            names = _names_in(parts[-1], language) if parts[-1] in _codes() else {}
            found[line] = ", ".join(names.get(part, part) for part in parts)
        return lines.replace(found)

    def each(lines: pl.Expr) -> pl.Expr:
        return lines.map_batches(translated, pl.String, is_elementwise=True)

    country = pl.coalesce("country", pl.col("place").str.split(", ").list.last(), pl.lit(""))
    return results.with_columns(
        each(pl.col("place")),
        each(pl.col("country")),
        *(
            each(pl.col(level) + ", " + country).str.replace(", [^,]*$", "")
            for level in ("state", "city", "location")
        ),
        pl.col("alternatives").list.eval(pl.element().struct.with_fields(each(pl.field("place")))),
    )


@cache
def _names_in(country: str, language: str) -> dict[str, str]:
    """The names that differ in `language`, of the places in a country, by their usual names."""
    code, locale = _codes()[country], locale_of(language)
    own = {country: locale.territories.get(code, country)}
    towns = set(_listed().filter(country=code, kind=int(Kind.TOWN))["name"])
    # The area around a town may have a longer name, which does not suit the town: "Prague-East".
    states = {
        name: spelt
        for name, spelt in _of_states(code, locale).items()
        if name not in towns or len(_GAP.findall(spelt)) <= len(_GAP.findall(name))
    }
    return _of_listed(code, locale.language) | states | own


@cache
def _codes() -> dict[str, str]:
    return {name: code for code, name in Locale("en").territories.items()}


def _bearers(names: list[str], code: str) -> pl.DataFrame:
    """The built-in places of a country that answer to each name, with its `number` in `names`."""
    gazetteer = open_gazetteer(downloaded=False)
    number, rows = gazetteer.named(pl.Series(names, dtype=pl.String))
    found = gazetteer.places.take(rows, ["name", "kind", "rank", "lat", "lon", "country"])
    ids = gazetteer.places.take(found["country"].to_numpy().clip(0), ["id"])["id"]
    return found.with_columns(number=number).filter(ids == f"area:{code}")


def _of_states(code: str, locale: Locale) -> dict[str, str]:
    """ISO's own spelling is in the country's language, so it serves only for that one."""
    tags = [str(locale), locale.language, f"{locale.language}_{locale.territory or 'CN'}"]
    catalogue = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, tags, fallback=True)
    is_native = get_official_languages(code, de_facto=True)[:1] == (locale.language,)
    names = [each.name for each in pycountry.subdivisions if each.country_code == code]
    states = _bearers(names, code).filter(kind=int(Kind.STATE))
    states = states.filter(pl.col("name").is_unique(), pl.col("number").is_unique())
    return {
        name: re.split(r"\s*[\[(/;]", spelt)[0]
        for name, number in states["name", "number"].iter_rows()
        if (spelt := catalogue.gettext(names[number])) != names[number] or is_native
        if spelt not in locale.territories.values()  # Georgia, the state, has the country's names.
    }


def _of_listed(code: str, language: str) -> dict[str, str]:
    listed = _listed().filter(country=code)
    found = _bearers(listed["name"].to_list(), code)
    own = listed[found["number"]]
    degrees = (found["lat"] - own["lat"]).abs() + (found["lon"] - own["lon"]).abs()
    others = pl.concat_list("name", "aliases") if language != "en" else pl.concat_list("name")
    names = (
        own.select(found["name"], other=others)
        .filter((found["rank"] > 0) & (found["kind"] == own["kind"]) & (degrees < _SAME_DEGREES))
        .explode("other", empty_as_null=False)
    )
    if script := _SCRIPTS.get("zh" if (language, code) == ("ja", "JP") else language):
        names = names.filter(pl.col("other").str.contains(script))
    elif language != "en":
        leads = pl.Series(_leads(names["other"], names["name"], language))
        is_short_form = pl.col("other").str.contains(r"\p{Lu}{2}")
        names = names.with_columns(lead=leads).filter(pl.col("lead") >= _LEAD, ~is_short_form)
        names = names.sort(pl.col("name") != pl.col("other"), -pl.col("lead"), maintain_order=True)
    return dict(names["name", "other"].unique("name", keep="first").iter_rows())


@cache
def _listed() -> pl.DataFrame:
    return pl.concat(built_in_records())


def _leads(names: pl.Series, usual: pl.Series, language: str) -> Array:
    """How much more `language` uses each name's words than English does.

    It is 0 for a name that is another language's, unless this one prefers it to the `usual` name.
    """
    if language not in LANGUAGES:
        return np.zeros(len(names))
    zipfs, column = _zipfs(names), LANGUAGES.index(language)
    own, is_word = zipfs[:, column], ~(names + usual).str.contains(r"\W").to_numpy()
    is_preferred = is_word & (own >= _zipfs(usual)[:, column] + _LEAD)
    return np.where(is_preferred | (own >= zipfs.max(axis=1) - _TIE), own - zipfs[:, 0], 0)


def _zipfs(names: pl.Series) -> Array:
    """By name and language: the sum of its words' Zipf frequencies."""
    zipfs, gazetteer = np.zeros((len(names), len(LANGUAGES))), open_gazetteer(downloaded=False)
    each = names.to_frame("word").select(words(pl.col("word"))).with_row_index("name")
    each = each.explode("word", empty_as_null=False)
    np.add.at(
        zipfs,
        each["name"].to_numpy(),
        gazetteer.zipfs(gazetteer.find(each["word"])[1]).clip(_RARE_ZIPF),
    )
    return zipfs
