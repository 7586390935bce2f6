"""What sort of place a feature code or a kind word means, and how wide such a place is."""

from typing import NamedTuple

import polars as pl

from placer.gazetteer.kinds import Category, Kind


class Sort(NamedTuple):
    """`codes` matches GeoNames' "class.code", and `words` matches words in lower case."""

    kind: Kind
    category: Category
    extent_km: float
    codes: str
    words: str


def _landmark(category: Category, extent_km: float, codes: str, words: str) -> Sort:
    return Sort(Kind.LANDMARK, category, extent_km, codes, words)


# The first that matches holds. Each extent is a typical one for a little-known place.
_SORTS = (
    Sort(Kind.COUNTRY, Category.NONE, 500, r"A\.(?:PCL.*|TERR)", "^country"),
    Sort(Kind.STATE, Category.NONE, 150, r"A\.ADM1", "^(?:adm1st|state$|province$)"),
    Sort(Kind.COUNTY, Category.NONE, 30, r"A\.ADM2", "^county$"),
    _landmark(Category.QUARTER, 1, r"P\.PPLX", "quarter|neighbou?rhood|suburb|historic district"),
    _landmark(Category.VENUE, 1.5, r"S\.AIR.", "airport|airfield|air base"),
    _landmark(Category.VENUE, 1, r"L\.AMUS|S\.(?:UNIV|ZOO|RECR|RECG)",
              "(?:theme|amusement|water) park|zoo|university|college|campus|circuit|speedway"),
    _landmark(Category.VENUE, 0.3, r"S\.(?:R?STN|RSTP|MTRO|BUS..|STDM|THTR|OPRA|MKT|FY.?|MAR)",
              r"\w*station|stadium|arena|venue|theatre|opera|market|aquarium|terminal"),
    _landmark(Category.BUSINESS, 0.3, r"S\.(?:HTL|RSRT|REST|RET|MALL|BANK|CSNO|GHSE|HSTS|FRM.?)",
              "hotel|hostel|inn|restaurant|cafe|pub|shop|mall|casino|winery|embassy|listing"),
    _landmark(Category.BUILDING, 0.3, r"S\..*|R\.(?:ST|TNL.*)|P\.PPL[HQW]",
              "structure|monument|memorial|museum|worship|church|cathedral|abbey|temple|mosque|"
              "synagogue|castle|palace|ruin|bridge|tower|lighthouse|square|street|school|edu|"
              "courthouse|house|hall|library|hospital|^building"),
    _landmark(Category.REGION, 5, r"A\..*", "adm3rd|township|municipality"),
    _landmark(Category.ISLAND, 20, r"T\.(?:ISLS|ATOL)", "island group|islands|archipelago"),
    _landmark(Category.ISLAND, 2, r"T\.ISL.*", "island|isle"),
    _landmark(Category.REGION, 50, r"L\.RGN.?|T\.(?:DSRT|PLAT|ERG)", "region|desert|geoarea"),
    _landmark(Category.REGION, 15, r"L\.(?:AREA|CST)|T\.(?:PEN|PLN|UPLD|DLTA)|R\..*",
              "adm2nd|district|coast|peninsula|plateau|plain|delta|road|trail"),
    Sort(Kind.TOWN, Category.NONE, 1, r"P\..*",
         "^(?:city|town|village|hamlet|settlement|commune|populated place)"),
    _landmark(Category.PARK, 10, r"L\.RES.?", "national (?:park|forest)|wilderness"),
    _landmark(Category.PARK, 3, r"V\..*", "(?:state|provincial) park|reserve|forest|woods"),
    _landmark(Category.PARK, 1, r"L\.(?:PRK|CMN)", "park|gardens?"),
    _landmark(Category.MOUNTAIN, 20, r"T\.(?:MTS|HLLS|PKS)", "range|mountains|mountainrange|hills"),
    _landmark(Category.WATER, 100, r"H\.GULF", "gulf|sea"),
    _landmark(Category.WATER, 15, r"H\.(?:STM.*|CNL.*|STRT|FJD|SD)", "river|canal|strait|fjord"),
    _landmark(Category.WATER, 0.5, r"H\.(?:FLLS|SPNG|SPNT|GYSR|PND)",
              "waterfall|falls|geyser|pond"),
    _landmark(Category.MOUNTAIN, 3, r"H\.GLCR|T\.(?:VAL.?|CNYN|GRGE)", "glacier|valley|canyon"),
    _landmark(Category.WATER, 2, r"H\..*|T\.(?:BCH.?|CAPE|PT|HDLD)",
              "lake|loch|reservoir|waterbody|bodyofwater|bay|lagoon|channel|swamp|beach|cape"),
    _landmark(Category.MOUNTAIN, 2, r"T\..*",
              "mount|mountain|summit|peak|volcano|hill|ridge|pass|gap|cliff|cave|resort"),
    _landmark(Category.NONE, 2, r"L\..*", "area"),
)  # fmt: skip
_UNKNOWN = Sort(Kind.LANDMARK, Category.NONE, 1, "", "")
_TABLE = pl.DataFrame(
    [(int(sort.kind), int(sort.category), float(sort.extent_km)) for sort in (*_SORTS, _UNKNOWN)],
    {"kind": pl.UInt8, "category": pl.UInt8, "extent_km": pl.Float32},
    orient="row",
)
# A table may give a feature code without its class. These are the usual ones.
_BARE_CODES = {"^(PPL|STLMT)": "P", "^(ADM|PCL)": "A", "^(AIR|RSTN|BUST)": "S", "^(ISL|MT)": "T"}


def sorts_of_codes(codes: pl.Series) -> pl.DataFrame:
    """Give kind, category, extent_km and `has_kind` for GeoNames' codes, such as "H.LK"."""
    return _described(_first_match(codes, [f"^(?:{sort.codes})$" for sort in _SORTS]))


def sorts_of_words(kinds: pl.Series, names: pl.Series) -> pl.DataFrame:
    """Give the same for kind words. Where a kind says nothing, words of the name may tell."""
    patterns = [rf"\b(?:{sort.words})\b" for sort in _SORTS]
    codes = kinds
    for start, feature_class in _BARE_CODES.items():
        codes = codes.str.replace(start, feature_class + ".${1}")
    plain = kinds.str.to_lowercase().str.replace(r"^.*:", "").str.replace_all("_", " ")
    stated = _first_match(codes, [f"^(?:{sort.codes})$" for sort in _SORTS]).fill_null(
        _first_match(plain.str.replace("populatedplace", "town"), patterns)
    )
    # "Country Club" is no country, and "City Hall" no town.
    of_landmarks = [
        each if sort.kind == Kind.LANDMARK else "$^"
        for each, sort in zip(patterns, _SORTS, strict=True)
    ]
    guessed = _first_match(names.str.to_lowercase().str.replace(r"[,(].*", ""), of_landmarks)
    return _described(stated.fill_null(guessed)).with_columns(has_kind=stated.is_not_null())


def _first_match(texts: pl.Series, patterns: list[str]) -> pl.Series:
    """Give the number of the first pattern that each text matches, or null."""
    distinct = texts.drop_nulls().unique().to_frame("text")
    matches = (
        pl.when(pl.col("text").str.contains(pattern)).then(number)
        for number, pattern in enumerate(patterns)
    )
    found = distinct.with_columns(number=pl.coalesce(matches))
    return texts.to_frame("text").join(found, on="text", how="left", maintain_order="left")[
        "number"
    ]


def _described(numbers: pl.Series) -> pl.DataFrame:
    return _TABLE[numbers.fill_null(len(_SORTS))].with_columns(has_kind=numbers.is_not_null())
