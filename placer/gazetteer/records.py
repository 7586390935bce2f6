"""The sources that add to GeoNames' towns, each read as batches of RECORDS."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.gazetteer.categories import sorts_of_codes, sorts_of_words
from placer.gazetteer.fame import CHOSEN_FAME, fame_of_stated, town_extent_km
from placer.gazetteer.kinds import NATURAL, Category, Kind, Origin
from placer.gazetteer.packages import LANDMARKS
from placer.readers.files.sources import is_data, open_sources
from placer.readers.reference.geonames import is_geonames, read_dump
from placer.readers.reference.place_table import read_place_table
from placer.readers.values import rows
from placer.text.tokens import term

RECORDS = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "aliases": pl.List(pl.String()),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "kind": pl.UInt8(),
        "category": pl.UInt8(),
        "origin": pl.UInt8(),
        "population": pl.UInt32(),
        "fame": pl.Float32(),
        "rank": pl.UInt8(),
        "extent_km": pl.Float32(),
        "has_kind": pl.Boolean(),  # Whether the source states it. If not, it is a guess.
        "has_extent": pl.Boolean(),
        "country": pl.String(),  # GeoNames' codes, or null.
        "state": pl.String(),
    }
)
_DEFAULTS = {"population": 0, "rank": 0, "has_extent": False, "country": None, "state": None}
_MAX_POPULATION = 50_000_000
_MAX_EXTENT_KM = 3000  # The Sahara. Whatever is wider has no position.
_SPOT_KM = 1
_MAX_BUILDING_KM = 20  # A table that states more for a building has measured something else.
# The better known a lake or a park, the wider it tends to be, from this fame upwards.
_FAME_OF_TYPICAL_EXTENT = 5
# Former areas, and those too large to have one position.
_LEFT_OUT_CODES = r"^(?:ADM[12]H|PCLH|ZN|CONT|OCN|SEA)$"
_CALL_SIGN = r"^[KWC][A-Z]{2,3}-(?:AM|FM|TV|LP|LD|CD|DT)\b"
# An encyclopaedia gives positions to much that is no place.
_NO_PLACE = "|".join(
    [
        _CALL_SIGN,
        r"^[KW][A-Z]{3}$|\b(?:FM|TV|Radio)$|^Radio |^(?:HMS|USS|SS|MV|German submarine) ",
        r"^(?:\w+ )?(?:1\d|20)\d\d(?:[–-]\d+)? \D| (?:19|20)\d\d$|\bFlight \d",
        r"^(?:\w+ )?(?:Battles?|Siege|Lists?|History|Timeline|Geology|Geography|Economy|Treaty|"
        r"Death|Murder|Killing|Assassination|Shooting|Sinking|Capture|Raid|Bombing|Action|Diocese|"
        r"Archdiocese) (?:of|on|at) |^(?:Operation|Typhoon) |^National Register of ",
        r"\b(?:elections?|referendum|constituency|electoral|massacre|bombings?|shootings?|attacks?|"
        r"earthquake|eruption|disaster|crash|accident|incident|riots?|protests?|offensive|"
        r"campaign|ambush|uprising|season|people|language|derby)\b",
        r"\b(?:War|League|Championships?|Cup|Olympics|Grand Prix|Conference|Organi[sz]ation|"
        r"Agency|F\.?C\.?)$",
    ]
)
_NO_PLACE_KINDS = r"(?i)^(?:event|incident|battle|person|satellite|camera|continent|ocean)$"


def read_list(path: Path) -> pl.DataFrame:
    """Read one file of the built-in list as it is written. Towns have no kind and no town."""
    cells = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
    return cells.cast(
        {"lat": pl.Float64, "lon": pl.Float64, "extent_km": pl.Float64, "fame": pl.UInt8}
    )


def listed_records(listed: pl.DataFrame) -> pl.DataFrame:
    """Turn rows of the built-in list into RECORDS."""
    if "kind" not in listed:
        listed = listed.with_columns(kind=pl.lit("town"), town=pl.lit(None, pl.String))
    parts = "country", term(pl.col("name")), term(pl.col("town"))
    return _conformed(
        listed.with_columns(
            sorts_of_words(listed["kind"], listed["name"]).drop("extent_km"),
            id=pl.concat_str(pl.lit("placer"), *parts, separator=":", ignore_nulls=True),
            aliases=pl.col("other_names").str.split("|").fill_null([]),
            origin=int(Origin.BUILT_IN),
            fame=fame_of_stated(listed["fame"]),
            rank="fame",
            has_extent=True,
        )
    )


def built_in_records() -> list[pl.DataFrame]:
    """Read the built-in list: its towns, then its landmarks."""
    towns = LANDMARKS / "towns.tsv"
    landmarks = (read_list(path) for path in sorted(LANDMARKS.glob("*.tsv")) if path != towns)
    return [listed_records(read_list(towns)), listed_records(pl.concat(landmarks))]


def file_records(path: Path, tally: Tally) -> Iterator[pl.DataFrame]:
    """Read a GeoNames dump or a table of places, packed or not, in one pass."""
    is_empty = True
    for records in _read(path, tally):
        is_empty &= records.is_empty()
        yield records
    if is_empty:
        raise PlacerError(f"{path} holds no place with a name and a position: check its rows")


def _read(path: Path, tally: Tally) -> Iterator[pl.DataFrame]:
    with open_sources([path], is_data, tally) as (source,):
        files = source.data_files()
        # GeoNames packs a readme with each dump.
        if dumps := [file for file in files if is_geonames(file)]:
            for file in dumps:
                yield from (_dump_records(batch, tally) for batch in read_dump(file, tally))
            return
        for file in files:
            for batch in read_place_table(file, tally):
                yield _table_records(batch, rows.Origin(file.label, batch[rows.ROW], tally))


def main_terms(path: Path, tally: Tally) -> pl.Series:
    """Read the terms of the main names of the towns and landmarks in a dump or a table."""
    terms = (
        records.filter(pl.col("kind") <= int(Kind.LANDMARK)).select(term=term(pl.col("name")))
        for records in file_records(path, tally)
    )
    return pl.concat(terms).to_series().drop_nulls()


def _dump_records(places: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    code = pl.col("feature_code").fill_null("")
    kept = places.remove(
        code.str.contains(_LEFT_OUT_CODES) | pl.col("name").str.contains(_CALL_SIGN)
    )
    tally.skip("GeoNames row that is no photo's place", count=places.height - kept.height)
    codes = kept.select(pl.concat_str("feature_class", code, separator=".")).to_series()
    records = kept.with_columns(
        sorts_of_codes(codes),
        id="geonames:" + pl.col("geonameid").cast(pl.String),
        aliases="alternatenames",
        origin=int(Origin.DUMP),
        fame=pl.col("alternatenames").list.len() + 1,
        state=pl.concat_str("country", "admin1", separator="."),
    )
    return _conformed(records.with_columns(extent_km=_guessed_extent_km(pl.col("fame"))))


def _table_records(places: pl.DataFrame, source: rows.Origin) -> pl.DataFrame:
    if "fame" in places:
        is_no_place = places["name"].str.contains(_NO_PLACE)
        is_no_place |= places["kind"].str.contains(_NO_PLACE_KINDS).fill_null(False)
        is_no_place |= (places["extent_km"] > _MAX_EXTENT_KM * 2).fill_null(False)
        source.skip("row that is no photo's place, such as an event or a list", is_no_place)
        places = places.filter(~is_no_place)
        by_names = pl.col("other_names").list.len() + 1
        fame = pl.lit(fame_of_stated(places["fame"])).fill_null(by_names)
        origin, guess_km = Origin.TABLE_WITH_FAME, _guessed_extent_km(pl.col("fame"))
    else:
        fame, origin = pl.lit(CHOSEN_FAME), Origin.TABLE
        # A user who lists "River Cottage" means that spot, whatever its name suggests.
        spot_km = pl.col("extent_km").clip(upper_bound=_SPOT_KM)
        guess_km = pl.when("has_kind").then(_guessed_extent_km(pl.lit(1))).otherwise(spot_km)
    stated = pl.col("stated_km").clip(upper_bound=_MAX_EXTENT_KM)
    is_built = pl.col("category").is_in([Category.BUILDING, Category.VENUE, Category.BUSINESS])
    has_extent = (~is_built | (stated <= _MAX_BUILDING_KM)) & stated.is_not_null()
    records = places.rename({"extent_km": "stated_km"}).with_columns(
        sorts_of_words(places["kind"], places["name"]),
        id=pl.format("table:{},{}:{}", pl.col("lat").round(4), pl.col("lon").round(4), "name"),
        aliases="other_names",
        origin=int(origin),
        fame=fame,
        population=pl.col("population").fill_null(0),
    )
    return _conformed(
        records.with_columns(
            has_extent=has_extent,
            extent_km=pl.when(has_extent).then(stated).otherwise(guess_km),
        )
    )


def _guessed_extent_km(fame: pl.Expr) -> pl.Expr:
    """Guess an extent from a town's population, or from what is typical of the sort of place."""
    growth = (fame / _FAME_OF_TYPICAL_EXTENT).clip(1).sqrt()
    return (
        pl.when(pl.col("kind") == int(Kind.TOWN))
        .then(town_extent_km(pl.col("population")))
        .when(pl.col("category").is_in(NATURAL))
        .then(pl.col("extent_km") * growth)
        .otherwise("extent_km")
    )


def _conformed(records: pl.DataFrame) -> pl.DataFrame:
    missing = {name: pl.lit(value) for name, value in _DEFAULTS.items() if name not in records}
    return (
        records.with_columns(**missing)
        .with_columns(pl.col("population").clip(0, _MAX_POPULATION))
        .select(RECORDS.names())
        .cast(RECORDS)
    )
