"""Every name of a place as a term, and the order of namesakes."""

from difflib import get_close_matches

import polars as pl

from placer.core.store import keys
from placer.gazetteer.kinds import Form, Kind
from placer.text.tokens import words

MAX_NAMESAKES = 100

_SHORT_WORDS = {"saint": "st", "sainte": "ste", "sankt": "st", "mount": "mt", "fort": "ft"}
_UNIT_SUFFIX = r"^(\p{Han}{2,})[市県县縣区區町村府都省]$|^(\p{Hangul}{2,})[시군구]$"
_QUALIFIER = r"\s*\(.*\)$|\s+(?:am|an der|im|ob der|upon|on|sur|en) .+$|-(?:upon|on|sur|en)-.+$"
_COMPASS = (
    r"^(?:North|South|East|West|Upper|Lower|Greater) | (?:North|South|East|West)(?: and .*)?$"
)
_UNIT_WORDS = (
    "county", "province", "region", "district", "prefecture", "department", "municipality",
    "borough", "state", "city", "of",
)  # fmt: skip
_FORM_WEIGHTS = {Form.MAIN: 1.0, Form.ALTERNATE: 0.3, Form.SHORTENED: 0.3, Form.CODE: 0.1}


def names(places: pl.DataFrame) -> pl.DataFrame:
    """Key, place, form, words, weight: one row for each distinct term of each place."""
    name = pl.col("name")
    aliases = (
        places.select("place", name="aliases")
        .explode("name", empty_as_null=False)
        # GeoNames writes machine transliterations in lower case. Nobody types them.
        .filter(~name.str.contains(r"^[a-z '`-]*$"))
    )
    is_code = name.str.contains(r"^[A-Z]{2,4}$")
    spelt = pl.concat(
        [
            _spelt(places, Form.MAIN),
            _spelt(aliases.filter(~is_code), Form.ALTERNATE),
            _spelt(aliases.filter(is_code), Form.CODE),
        ]
    )
    parts = [spelt, *_shortened(places, aliases, spelt)]
    if "abbreviations" in places.columns:
        codes = places.select("place", name="abbreviations").explode("name", empty_as_null=False)
        compass = places.filter(pl.col("kind") == int(Kind.COUNTY), name.str.contains(_COMPASS))
        whole = _spelt(compass.with_columns(name.str.replace(_COMPASS, "")), Form.SHORTENED)
        parts += [_spelt(codes, Form.CODE), _without_unit_words(places, spelt), whole]
    terms = (
        pl.concat(parts)
        .select(
            "place",
            "form",
            term=pl.col("words").list.join(""),
            words=pl.col("words").list.len().clip(upper_bound=255).cast(pl.UInt8),
        )
        .filter(pl.col("term").str.len_chars() > 1, pl.col("term").str.contains(r"\p{L}"))
    )
    share = pl.col("form").replace_strict({int(form): w for form, w in _FORM_WEIGHTS.items()})
    # An area's weight is that of all its towns, yet its name often means only the chief one.
    discount = pl.when(pl.col("kind").is_in([Kind.COUNTY, Kind.STATE])).then(0.2).otherwise(1)
    return (
        terms.with_columns(keys(terms["term"]))
        .sort("form", maintain_order=True)
        .unique(["key", "place"], keep="first")
        .join(places.select("place", "weight", "kind"), on="place")
        .select(
            "key",
            pl.col("place").cast(pl.Int32),
            "form",
            "words",
            (pl.col("weight") * share * discount).cast(pl.Float32),
        )
    )


def with_translations(areas: pl.DataFrame, subdivisions: pl.DataFrame) -> pl.DataFrame:
    """Give each area the names and code of the ISO subdivision with which it shares a name."""
    main, joined = _spelt(areas, Form.MAIN), pl.col("words").list.join("").alias("term")
    own = (
        pl.concat([main, _without_unit_words(areas, main)])
        .join(areas.filter(pl.col("kind") != int(Kind.COUNTRY)), on="place")
        .select("place", "country", "kind", joined)
    )
    theirs = subdivisions.with_columns(words=words(pl.col("name"))).select(
        "iso", joined, country=pl.col("iso").str.head(2)
    )
    exact = own.join(theirs, on=["country", "term"]).select("place", "iso").unique()
    states = own.filter(kind=int(Kind.STATE)).join(exact, on="place", how="anti")
    pairs = pl.concat([exact, _alike(states, theirs.join(exact, on="iso", how="anti"))])
    # Moscow is a city and a province. Where a name fits both, neither can be told.
    pairs = pairs.unique().filter(pl.len().over("place") == 1)
    code = pl.col("iso").first().str.extract_all(r"-[A-Z]{2,3}$")
    translations = pairs.join(subdivisions, on="iso").group_by("place")
    return areas.update(
        translations.agg(aliases=pl.col("name").sort(), abbreviations=code), on="place"
    )


def _alike(states: pl.DataFrame, subdivisions: pl.DataFrame) -> pl.DataFrame:
    """Place, iso, where the spelling is close: Sicily and Sicilia."""
    by_country = {
        country: dict(names.select("term", "iso").sort("iso").iter_rows())
        for (country,), names in subdivisions.group_by("country")
    }
    pairs = [
        (place, by_country[country][match])
        for place, country, term in states.select("place", "country", "term").iter_rows()
        for match in get_close_matches(term, by_country.get(country, {}), n=1, cutoff=0.7)
    ]
    found = pl.DataFrame(pairs, {"place": pl.UInt32, "iso": pl.String}, orient="row").unique()
    return found.filter(pl.len().over("iso") == 1)


def ranked(rows: pl.DataFrame) -> pl.DataFrame:
    """Sort by key, the weightiest namesake first, and add how many there are and each's share."""
    weight = pl.col("weight")
    return (
        rows.sort("key", "weight", "place", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("key") < MAX_NAMESAKES)
        .with_columns(
            namesakes=pl.len().over("key").cast(pl.UInt8), share=weight / weight.sum().over("key")
        )
        .drop("weight")
    )


def _spelt(named: pl.DataFrame, form: Form) -> pl.DataFrame:
    return named.select("place", form=pl.lit(int(form), pl.UInt8), words=words(pl.col("name")))


def _shortened(
    places: pl.DataFrame, aliases: pl.DataFrame, spelt: pl.DataFrame
) -> list[pl.DataFrame]:
    """St Louis for Saint Louis, 鎌倉 for 鎌倉市, Stratford for Stratford-upon-Avon."""
    name, first = pl.col("name"), pl.col("words").list.first()
    abbreviated = spelt.filter(first.is_in(list(_SHORT_WORDS))).with_columns(
        words=pl.concat_list(first.replace(_SHORT_WORDS), pl.col("words").list.slice(1))
    )
    cuts = [(aliases, _UNIT_SUFFIX, "${1}${2}"), (places, _QUALIFIER, "")]
    return [abbreviated] + [
        _spelt(
            named.filter(name.str.contains(cut)).select("place", name.str.replace(cut, rest)),
            Form.SHORTENED,
        )
        for named, cut, rest in cuts
    ]


def _without_unit_words(areas: pl.DataFrame, spelt: pl.DataFrame) -> pl.DataFrame:
    """Drop "County", "Provincia di" and whatever else many areas of one country share."""
    word = pl.col("words")
    each = (
        spelt.with_row_index("name")
        .join(areas.select("place", "country", "kind"), on="place", maintain_order="left")
        .filter(pl.col("kind") != int(Kind.COUNTRY))
        .with_columns(peers=pl.col("place").n_unique().over("country", "kind"))
        .explode("words", empty_as_null=False)
    )
    users = pl.col("place").n_unique().over("country", "kind", "words")
    return (
        each.filter((users < 5) | (users < pl.col("peers") * 0.12), ~word.is_in(_UNIT_WORDS))
        .group_by("name", maintain_order=True)
        .agg(pl.col("place").first(), word)
        .select("place", form=pl.lit(int(Form.SHORTENED), pl.UInt8), words=word)
    )
