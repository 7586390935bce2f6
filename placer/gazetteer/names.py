"""Every name of a place as a term, and the order of a toponym's candidates."""

from difflib import get_close_matches

import polars as pl

from placer.gazetteer.fame import AREA_DISCOUNT
from placer.gazetteer.keys import keys
from placer.gazetteer.kinds import Form, Kind, Origin
from placer.text.tokens import words

MAX_CANDIDATES = 100

_SHORT_WORDS = {"saint": "st", "sainte": "ste", "sankt": "st", "mount": "mt", "fort": "ft"}
_UNIT_SUFFIX = r"^(\p{Han}{2,})[市県县縣区區町村府都省]$|^(\p{Hangul}{2,})[시군구]$"
_LONG_WORDS = {"st": "saint", "mt": "mount", "ft": "fort"}
_DISAMBIGUATION = r"\s*\(.*\)$|, .+$"  # "Mercury (Nevada)", "Paris, Texas".
_QUALIFIER = r"\s+(?:am|an der|im|ob der|upon|on|sur|en) .+$|-(?:upon|on|sur|en)-.+$"
_DESIGNATION = (
    r" (?:National|State|Provincial) (?:Historical |Historic |Marine )?"
    r"(?:Park|Monument|Memorial|Seashore|Lakeshore|Recreation Area|Site|Reserve|Preserve)"
    r"(?: and (?:Preserve|Reserve))?$"
)
_COMPASS = (
    r"^(?:North|South|East|West|Upper|Lower|Greater) | (?:North|South|East|West)(?: and .*)?$"
)
_UNIT_WORDS = (
    "county", "province", "region", "district", "prefecture", "department", "municipality",
    "borough", "state", "city", "of",
)  # fmt: skip
# How often a place goes by each form, from the best form to the worst.
_FORM_WEIGHTS = {
    Form.MAIN: 1.0,
    Form.COMMON: 1.0,
    Form.ALTERNATE: 0.3,
    Form.SHORTENED: 0.3,
    Form.INFLECTED: 0.3,
    Form.CODE: 0.1,
}
_FORM_ORDER = pl.col("form").replace_strict({int(form): n for n, form in enumerate(_FORM_WEIGHTS)})


def names(places: pl.DataFrame) -> pl.DataFrame:
    """Key, place, form, words, is_title: one row for each distinct term of each place.

    A title is the main name, with or without what tells it from other places of that name.
    """
    name, origin = pl.col("name"), pl.col("origin")
    is_geonames = origin.is_in([Origin.GEONAMES, Origin.DUMP])
    aliases = (
        places.select("place", "origin", "kind", name="aliases")
        .explode("name", empty_as_null=False)
        # GeoNames writes machine transliterations in lower case. Nobody types them.
        .remove(is_geonames & name.str.contains(r"^[a-z '`-]*$"))
    )
    is_code, is_listed = name.str.contains(r"^[A-Z]{2,4}$"), origin == int(Origin.BUILT_IN)
    titles = [_spelt(places, Form.MAIN), _cut(places, _DISAMBIGUATION)]
    spelt = pl.concat(
        [
            titles[0],
            _spelt(aliases.filter(~is_code, is_listed), Form.COMMON),
            _spelt(aliases.filter(~is_code, ~is_listed), Form.ALTERNATE),
            _spelt(aliases.filter(is_code), Form.CODE),
        ]
    )
    others = [spelt.slice(places.height), *_shortened(places, aliases, spelt)]
    if "abbreviations" in places.columns:
        codes = places.select("place", name="abbreviations").explode("name", empty_as_null=False)
        whole = _cut(places.filter(kind=int(Kind.COUNTY)), _COMPASS)
        others += [_spelt(codes, Form.CODE), _without_unit_words(places, spelt), whole]
    return _keyed(pl.concat(titles + others), sum(map(len, titles)))


def inflected_names(forms: pl.DataFrame) -> pl.DataFrame:
    """Give the same for case forms, from their place and name."""
    return _keyed(_spelt(forms, Form.INFLECTED), 0)


def _keyed(spelt: pl.DataFrame, title_count: int) -> pl.DataFrame:
    terms = spelt.select(
        pl.col("place").cast(pl.Int32),
        "form",
        term=pl.col("words").list.join(""),
        words=pl.col("words").list.len().clip(upper_bound=255).cast(pl.UInt8),
        is_title=pl.int_range(pl.len()) < title_count,
    ).filter(pl.col("term").str.len_chars() > 1, pl.col("term").str.contains(r"\p{L}"))
    terms = terms.with_columns(keys(terms["term"])).drop("term")
    return _best_forms(terms.with_columns(pl.col("is_title").any().over("key", "place")))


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


def ranked(rows: pl.DataFrame, traits: pl.DataFrame) -> pl.DataFrame:
    """Give `names` to the places that merging has kept, and sort them by key, the weightiest first.

    Each gets the number of `candidates` that its toponym has, and its `share` of their weight.
    """
    form, weight = pl.col("form"), pl.col("weight")
    records = traits.select("row", "is_kept", "origin")[rows["place"]]
    is_listed = pl.col("origin") == int(Origin.BUILT_IN)
    demoted = pl.when(is_listed).then(int(Form.COMMON)).otherwise(int(Form.ALTERNATE))
    rows = (
        rows.hstack(records)
        .drop_nulls("row")
        .select(
            "key",
            place="row",
            form=pl.when(~pl.col("is_kept"), form == int(Form.MAIN))
            .then(demoted)
            .otherwise(form)
            .cast(pl.UInt8),
            words="words",
        )
        .pipe(_best_forms)
    )
    places = traits.select("kind", "rank", "weight").filter(traits["is_kept"])[rows["place"]]
    share = form.replace_strict({int(each): share for each, share in _FORM_WEIGHTS.items()})
    is_plain_area = pl.col("kind").is_in([Kind.COUNTY, Kind.STATE]) & (pl.col("rank") == 0)
    discount = pl.when(is_plain_area).then(AREA_DISCOUNT).otherwise(1)
    return (
        rows.hstack(places)
        .select(*rows.columns, (weight * share * discount).cast(pl.Float32))
        .sort("key", "weight", "place", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("key") < MAX_CANDIDATES)
        .with_columns(
            candidates=pl.len().over("key").cast(pl.UInt8), share=weight / weight.sum().over("key")
        )
        .drop("weight")
    )


def _best_forms(rows: pl.DataFrame) -> pl.DataFrame:
    ordered = rows.sort(_FORM_ORDER, maintain_order=True)
    return ordered.unique(["key", "place"], keep="first", maintain_order=True)


def without_designation(name: pl.Expr) -> pl.Expr:
    """Shorten Yosemite National Park to Yosemite."""
    return name.str.replace(_DESIGNATION, "")


def _spelt(named: pl.DataFrame, form: Form) -> pl.DataFrame:
    return named.select("place", form=pl.lit(int(form), pl.UInt8), words=words(pl.col("name")))


def _cut(named: pl.DataFrame, pattern: str, rest: str = "") -> pl.DataFrame:
    """Shorten the names that match `pattern`, by putting `rest` in place of the match."""
    name = pl.col("name")
    cut = named.filter(name.str.contains(pattern)).select("place", name.str.replace(pattern, rest))
    return _spelt(cut, Form.SHORTENED)


def _shortened(
    places: pl.DataFrame, aliases: pl.DataFrame, spelt: pl.DataFrame
) -> list[pl.DataFrame]:
    """St Louis for Saint Louis, 鎌倉 for 鎌倉市, Yosemite for Yosemite National Park."""
    is_landmark = pl.col("kind") == int(Kind.LANDMARK)
    landmarks = places.filter(is_landmark)
    return [
        _with_first_word(spelt, _SHORT_WORDS),
        _with_first_word(spelt.join(landmarks, on="place", how="semi"), _LONG_WORDS),
        _cut(aliases.remove(is_landmark), _UNIT_SUFFIX, "${1}${2}"),
        _cut(places.remove(is_landmark), _QUALIFIER),
        _cut(landmarks, "^The "),
        _cut(landmarks, _DESIGNATION),
        _cut(landmarks, " National Park(?: and Preserve)?$", " NP"),
    ]


def _with_first_word(spelt: pl.DataFrame, changes: dict[str, str]) -> pl.DataFrame:
    first, rest = pl.col("words").list.first(), pl.col("words").list.slice(1)
    return spelt.filter(first.is_in(list(changes)), rest.list.len() > 0).with_columns(
        form=pl.lit(int(Form.SHORTENED), pl.UInt8),
        words=pl.concat_list(first.replace(changes), rest),
    )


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
