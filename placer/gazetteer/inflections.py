"""The case forms of well-known names: "в Москве", "v Praze", "w Krakowie", "Berlins".

`simplemma` lists them for some languages. Its Polish, Finnish and Hungarian dictionaries take
seconds each to load, and its Russian one has few names, so regular endings stand in. The
model-labelled case_forms.tsv has the Polish and Russian forms that both miss.
"""

from pathlib import Path

import polars as pl
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from placer.gazetteer.keys import keys
from placer.gazetteer.kinds import LANGUAGES
from placer.text.tokens import term

CASE_FORMS = Path(__file__).with_name("case_forms.tsv")

# Each dictionary, with the LANGUAGES in which its forms may be common.
_DICTIONARIES = {
    "cs": "cs sk", "sk": "cs sk", "hbs": "sh sl", "sl": "sh sl", "ru": "ru uk", "uk": "ru uk",
    "el": "el", "is": "is", "lt": "lt", "lv": "lv",
}  # fmt: skip
# By languages and their countries: the end of a name, and what its case forms have in its place.
_ENDINGS = {
    ("pl", "PL"): {
        "ów$": "owie owa",
        "([bfmnpswz])a$": "${1}ie ${1}y",
        "([bfmnpsw])o?$": "${1}ie ${1}a",
        "(k|g|ch|l|cz|sz|rz|ż)o?$": "${1}u ${1}a",
        "ń$": "niu nia",
        "(ni|c|l)a$": "${1}i ${1}y",
        "ka$": "ce ki",
        "ce$": "cach",
        "t$": "cie tu",
        "aw$": "awiu awia",
        "ek$": "ku ka",
        "ane$": "anem anego",
    },
    ("fi", "FI"): {
        "nki$": "ngissä ngistä ngin nkiin",
        "rku$": "russa rusta run rkuun",
        "(niem|järv)i$": "${1}ellä ${1}eltä ${1}en",
        "e$": "eella eelta een",
        "([aouyäöi])$": "${1}ssa ${1}sta ${1}lla ${1}n",  # Folding makes -ssä the same as -ssa.
    },
    ("hu", "HU"): {
        "([^aeiouáéíóöőúüű])$": "${1}en ${1}on ${1}ban ${1}ben",
        "([aeóő])$": "${1}n ${1}ban",
    },
    ("tr", "TR"): {"$": "da de dan den"},
    ("de da nb sv", "AT CH DE DK NO SE"): {"([^sßxz])$": "${1}s"},
    ("ru", "BY RU"): {
        "([бвгдзклмнпрстфх])$": "${1}е ${1}а ${1}у",
        "([^и])а$": "${1}е ${1}у",
        "ь$": "е и я ю",
    },
}
# In a name of two words both may change. Each word gets every ending that fits it, since a wrong
# pair of forms spells nothing else. By a script and countries, or anywhere: as in _ENDINGS.
_WORD_ENDINGS = {
    (r"\p{Cyrillic}", ""): {
        "[иыо]й$": "ом ем ого его ому",
        "[ая]я$": "ой ей ую",
        "[иыое]е$": "ых их ом ого",
        "([бвгдзклмнпрстфх])$": "${1}е ${1}а ${1}у ${1}ом",
        "а$": "е ы и у",
        "ь$": "и е я",
        "[иы]$": "ах ых",
        "о$": "е а",
    },
    (r"\p{Latin}", "PL"): {
        "[yi]$": "ym im ego ach",
        "a$": "ej ie y i",
        "ra$": "rze",
        "ka$": "ce kiej",
        "i?e$": "ych ich ym ego ach",
        "ów$": "owie owa",
        "([^aeiouy])o?$": "${1}ie ${1}u ${1}a",
    },
    (r"\p{Latin}", "CZ SK"): {
        "[ýí]$": "ém om ého ím",
        "á$": "é ej",
        "é$": "ých ém ého",
        "y$": "ých ech ách",
        "[ao]$": "ě y a",
        "[eě]$": "ích i",
        "ec$": "ci ce",
        "([^aeiouyáéíýě])$": "${1}ě ${1}i ${1}u ${1}a",
    },
}
_MIN_LETTERS = 4
_MIN_REGULAR_LETTERS = 6  # A shorter guess is too often a word or the name of something else.
# In tenths of a Zipf unit. A case form is hardly more common than its name, and is rare in English.
_FORM_LEAD, _ENGLISH_ZIPF = 3, 30
# A name that is this much more common at home than in English is also a word, as "Essen" is.
_HOME_LEAD = 20
# Among a town's many other names, those of so few letters are mostly words by chance.
_SHORT_NAME = 5
# Russian says "в Греции" more often than "Греция". Streets and parks are named in other cases.
_LOCATIVE, _LOCATIVE_LEAD, _RAREST_ZIPF = "(?:е|ии)$", 6, 35
_is_known = pl.col("fame") >= 40  # A lesser place's name is as often a person's.
_is_famous = pl.col("fame") >= 60  # Other languages have their own names for such places.


def inflected(named: pl.DataFrame, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Give place and name for each case form. `named` has place, name, is_main, fame, country."""
    forms = _one_word_forms(named, lexicon), _two_word_forms(named), _written_forms(named)
    return pl.concat(forms).sort("place", "name")


def _written_forms(named: pl.DataFrame) -> pl.DataFrame:
    """Place and name for the rows of CASE_FORMS."""
    fitting = named.join(pl.read_csv(CASE_FORMS, separator="\t"), on=["name", "country"])
    forms = fitting.select("place", name=pl.col("forms").str.split("|"))
    return forms.explode("name", empty_as_null=False)


def _two_word_forms(named: pl.DataFrame) -> pl.DataFrame:
    """Place and name for the forms of "Нижний Новгород", "Zielona Góra" and the like."""
    found = []
    for (script, countries), rules in _WORD_ENDINGS.items():
        pairs = named.filter(pl.col("country").is_in(countries.split()) | (not countries))
        two_words = rf"^(?<first>{script}{{3,}})[ -](?<second>{script}{{3,}})$"
        pairs = pairs.select("place", pl.col("name").str.extract_groups(two_words).struct.unnest())
        pairs = pairs.drop_nulls().unique()
        for word in "first", "second":
            changes = [(end, each) for end, endings in rules.items() for each in endings.split()]
            forms = pl.concat_list(word, *(pl.col(word).str.replace(*each) for each in changes))
            pairs = pairs.with_columns(forms.list.unique()).explode(word, empty_as_null=False)
        found.append(pairs.select("place", name=pl.concat_str("first", "second", separator=" ")))
    return pl.concat(found).join(named, on=["place", "name"], how="anti")


def _one_word_forms(named: pl.DataFrame, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Place and name for the forms that are not also ordinary words."""
    named = named.filter(pl.col("name").str.contains(r"^\p{Lu}\w+$")).unique()
    named = named.hstack(_frequencies(named["name"], lexicon).select(pl.all().name.prefix("name_")))
    forms = pl.concat([_listed_forms(named), _regular_forms(named)], how="diagonal")
    forms = forms.hstack(_frequencies(forms["form"], lexicon))
    zipf, name_zipf, name_english = pl.col("zipf"), pl.col("name_zipf"), pl.col("name_english")
    is_sure = _is_famous & pl.col("is_main") & (pl.col("name").str.len_chars() >= _MIN_LETTERS)
    # Where texts use a form, it has to be plain that they use it for the name.
    is_native = pl.col("languages").str.split(" ").list.contains(pl.col("language"))
    is_native &= pl.col("english") < _ENGLISH_ZIPF
    is_locative = pl.col("is_only_name") & _is_known & pl.col("form").str.contains(_LOCATIVE)
    is_locative &= zipf <= name_zipf.clip(_RAREST_ZIPF) + _LOCATIVE_LEAD
    is_no_word = (
        (
            (pl.col("name").str.len_chars() > _SHORT_NAME)
            | pl.col("is_main")
            | _is_famous & pl.col("is_listed")
        )
        & (is_sure | (zipf <= name_zipf + _FORM_LEAD))
        & (is_sure | pl.col("is_listed") | (name_english > 0))
        & ~(pl.col("is_genitive") & (name_zipf > name_english + _HOME_LEAD))
    )
    forms = forms.filter((zipf == 0) | is_native & (is_locative | is_no_word))
    return forms.select("place", name="form")


def _listed_forms(named: pl.DataFrame) -> pl.DataFrame:
    """Look the names up, but for those that are also listed in lower case, as ordinary words.

    A form that `is_only_name` belongs to no other word either.
    """
    wanted, rows = set(named["name"]), []
    for dictionary, languages in _DICTIONARIES.items():
        lemmas = DefaultDictionaryFactory(cache_max_size=0).get_dictionary(dictionary)
        rows += [
            (name, form, languages, form.lower() not in lemmas)
            for form in lemmas
            if form[0].isupper() and (name := lemmas[form]) in wanted
            if len(form) >= _MIN_LETTERS and lemmas.get(form.lower()) != name.lower()
        ]
    forms = pl.DataFrame(rows, ["name", "form", "languages", "is_only_name"], orient="row")
    return named.join(forms, on="name").with_columns(is_listed=True, is_genitive=False)


def _regular_forms(named: pl.DataFrame) -> pl.DataFrame:
    """Inflect the names of a language's countries, and its own names for places abroad."""
    forms = pl.concat(
        named.filter(
            pl.col("country").is_in(countries.split())
            | pl.col("name_language").is_in(languages.split()) & _is_famous,
            pl.col("name").str.contains(end),
        ).with_columns(
            form=pl.col("name").str.replace(end, ending),
            languages=pl.lit(languages),
            is_listed=False,
            is_genitive=ending.endswith("s"),
        )
        for (languages, countries), rules in _ENDINGS.items()
        for end, endings in rules.items()
        for ending in endings.split()
    )
    return forms.filter(pl.col("form").str.len_chars() >= _MIN_REGULAR_LETTERS)


def _frequencies(texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Give the `language` that uses each text most, its `zipf` there, and that in `english`."""
    zipfs, languages = pl.col("zipfs").cast(pl.List(pl.Int16)), pl.col("languages")
    terms = texts.to_frame("text").select(term(pl.col("text")).fill_null("")).to_series()
    return (
        keys(terms)
        .to_frame()
        .join(lexicon, on="key", how="left", maintain_order="left")
        .select(
            language=languages.list.get(zipfs.list.arg_max()).replace_strict(
                dict(enumerate(LANGUAGES)), default=""
            ),
            zipf=zipfs.list.max(),
            english=zipfs.list.get(languages.list.arg_min()) * languages.list.contains(0),
        )
        .fill_null(0)
    )
