"""A name that recurs for years among photos from elsewhere is a child or a pet, not a city."""

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.ranking.decide import Choice
from placer.ranking.library.homes import DAY_TRIP_KM
from placer.ranking.library.people import names_used
from placer.ranking.library.pins import Pins

_FEWEST_DAYS = 300  # Between the first use and the last.
_FEWEST_MONTHS = 2  # That show the name elsewhere. They must be twice those that show it there.
_ELSEWHERE_KM = 150
_LONE_DAY = 0.4  # What a lone day far from home counts for, beside GPS from elsewhere.
_TRIP_GAP_DAYS = 3  # Days with a name that are no further apart may be one trip.
_NAME = "user", "term"


def recurring_names(
    table: pl.DataFrame, choice: Choice, words: Pins, beside: Pins, homes: Pins
) -> pl.DataFrame:
    """Row, name: the photos that such a name alone has placed. "Florence, Italy" stays a city.

    `beside` has each photo's real position, or that of its device within a day.
    """
    asked = table["lat"].is_null().arg_true().to_numpy()
    terms = choice.reasons.group_by("photo").agg(count=pl.col("term").n_unique())
    is_alone = np.zeros(table.height, bool)
    is_alone[asked[terms.filter(count=1)["photo"].to_numpy()]] = True
    alone = table.select(
        "row",
        "user",
        term=pl.Series(words.term.tolist(), dtype=pl.String),
        there_lat=words.lat,
        there_lon=words.lon,
        spread_km=2 * words.spread_km,  # A country's edge lies well outside its radius.
    ).filter(is_alone & words.is_placed)
    names = alone.unique(_NAME, keep="first").drop("row").rename({"term": "name"})
    if names.is_empty():
        return pl.DataFrame(schema={"row": pl.UInt32, "name": pl.String})
    used = names_used(table, names).unique(["row", "term"])
    row, there = used["row"].to_numpy(), used["there_lat", "there_lon"].to_numpy().T
    from_name, from_home = (
        haversine_km(each.lat[row], each.lon[row], *there) - used["spread_km"].to_numpy()
        for each in (beside, homes)
    )
    day, is_there = pl.col("day"), pl.col("is_there")
    used = used.with_columns(
        day=table["reading"].gather(row) // 24,
        is_there=from_name <= _ELSEWHERE_KM,
        is_elsewhere=from_name > _ELSEWHERE_KM,
        is_remote=from_home > DAY_TRIP_KM,
    )
    days = (
        used.drop_nulls("day")
        .filter((day.max() - day.min()).over(_NAME) >= _FEWEST_DAYS)
        .group_by(*_NAME, "day", "there_lat", "there_lon", "spread_km")
        .agg(pl.col("is_there", "is_elsewhere", "is_remote").any())
        .sort("day")
    )
    is_lone = (pl.min_horizontal(day.diff(), -day.diff(-1)) > _TRIP_GAP_DAYS).over(_NAME)
    is_odd = is_lone & (pl.col("is_remote") | pl.col("others_elsewhere"))
    months = (
        _with_other_devices(days, table)
        .with_columns(
            against=pl.max_horizontal("is_elsewhere", _LONE_DAY * is_odd),
            is_there=is_there | (pl.col("others_there") & ~pl.col("is_elsewhere")),
        )
        .group_by(*_NAME, day // 30)
        .agg(is_there.any(), pl.col("against").max() * ~is_there.any())
    )
    against = pl.col("against").sum().round(3)
    is_person = (against >= _FEWEST_MONTHS) & (against >= 2 * pl.col("is_there").sum())
    people = months.group_by(_NAME).agg(is_person=is_person).filter("is_person")
    return alone.join(people, on=_NAME, nulls_equal=True).select("row", name="term")


def _with_other_devices(days: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Adds whether any device of the owner's was at the name's place that day, or elsewhere."""
    fixes = table.filter("is_fix").select(
        "user", pl.col("lat", "lon").round(1), day=pl.col("reading") // 24
    )
    pairs = days.with_row_index("row").join(fixes.unique(), on=["user", "day"], nulls_equal=True)
    km = haversine_km(*pairs["lat", "lon", "there_lat", "there_lon"].to_numpy().T)
    is_there = km - pairs["spread_km"].to_numpy() <= _ELSEWHERE_KM
    there, elsewhere = (
        np.bincount(pairs["row"], each, days.height) > 0 for each in (is_there, ~is_there)
    )
    return days.with_columns(others_there=there, others_elsewhere=elsewhere)
