"""A name that recurs for years among photos from elsewhere is a child or a pet, not a city."""

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.ranking.decide import Choice
from placer.ranking.library.people import names_used
from placer.ranking.library.pins import Pins

_FEWEST_DAYS = 300  # Between the first use and the last.
_FEWEST_MONTHS = 2  # That show the name elsewhere. They must be twice those that show it there.
_ELSEWHERE_KM = 150
_DAY_TRIP_KM = 500  # Nobody goes further from home for a single day, time after time.
_LONE_DAY = 0.4  # What such a day counts for, beside a position that shows the name elsewhere.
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
        spread_km=words.spread_km,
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
    day = pl.col("day")
    is_lone = day.n_unique().over(*_NAME, "month") == 1
    months = (
        used.with_columns(
            day=table["reading"].gather(row) // 24,
            is_there=from_name <= _ELSEWHERE_KM,
            is_elsewhere=from_name > _ELSEWHERE_KM,
            is_remote=from_home > _DAY_TRIP_KM,
        )
        .drop_nulls("day")
        .with_columns(month=day // 30)
        .filter((day.max() - day.min()).over(_NAME) >= _FEWEST_DAYS)
        .with_columns(
            against=pl.max_horizontal("is_elsewhere", _LONE_DAY * (is_lone & pl.col("is_remote")))
        )
        .group_by(*_NAME, "month")
        .agg(pl.col("is_there").any(), pl.col("against").max() * ~pl.col("is_there").any())
    )
    against = pl.col("against").sum().round(3)
    is_person = (against >= _FEWEST_MONTHS) & (against >= 2 * pl.col("is_there").sum())
    people = months.group_by(_NAME).agg(is_person=is_person).filter("is_person")
    return alone.join(people, on=_NAME, nulls_equal=True).select("row", name="term")
