"""Scores the geocoder on the built-in landmarks and on random towns, as typed and misspelt.

python -m tools.benchmarks.geocoder
"""

import random
import time
from string import ascii_lowercase

import numpy as np
import polars as pl
import typer

from placer.core.geo.distance import haversine_km
from placer.errors import UnknownPlaceError
from placer.gazetteer import Gazetteer, open_gazetteer
from placer.gazetteer.geocoding import geocode
from placer.gazetteer.packages import LANDMARKS
from placer.gazetteer.records import read_list
from placer.text.tokens import term

_SLACK_KM = 3  # Two records of one place may lie this far apart, beyond its extent.


def landmarks(gazetteer: Gazetteer) -> pl.DataFrame:
    """Name, area, lat, lon, extent_km: every row of the built-in list, with its country."""
    files = (path for path in sorted(LANDMARKS.glob("*.tsv")) if path.stem != "towns")
    areas = gazetteer.places.take(len(gazetteer.town_map) + np.arange(len(gazetteer.areas)))
    country = ("area:" + pl.col("country")).replace_strict(areas["id"], areas["name"], default="")
    return pl.concat(map(read_list, files)).select("name", "lat", "lon", "extent_km", area=country)


def towns(gazetteer: Gazetteer, count: int, seed: int) -> pl.DataFrame:
    """The same for random towns, each with its state or its country by the toss of a coin.

    A town that `has_namesake` in that area is typed just as another is, so only one can be first.
    """
    rng = np.random.default_rng(seed)
    every = gazetteer.places.take(np.arange(len(gazetteer.town_map)))
    drawn = every.with_columns(
        (pl.len().over(term(pl.col("name")), level) > 1).alias(f"twice_in_{level}")
        for level in ("state", "country")
    )[rng.choice(len(every), count, replace=False)]
    by_state = (rng.random(count) < 0.5) & (drawn["state"] >= 0).to_numpy()
    area = gazetteer.places.take(np.where(by_state, drawn["state"], drawn["country"]), ["name"])
    has_namesake = np.where(by_state, drawn["twice_in_state"], drawn["twice_in_country"])
    return drawn.select(
        *("name", "lat", "lon", "extent_km"),
        area=area["name"],
        by_state=by_state,
        has_namesake=has_namesake,
    )


def misspelt(places: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The places with one letter of each name replaced by another."""
    rng = random.Random(seed)

    def changed(name: str) -> str:
        at = rng.choice([at for at, letter in enumerate(name) if letter.isalpha()] or [0])
        return name[:at] + rng.choice(ascii_lowercase) + name[at + 1 :]

    typed = places.with_columns(name=pl.Series(map(changed, places["name"])), meant="name")
    return typed.filter(term(pl.col("name")) != term(pl.col("meant")))


def scored(places: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """Adds the first match's name as `found`, whether it `is_right` and `is_sure`, and the `ms`."""
    rows = []
    for place in places.iter_rows(named=True):
        started = time.perf_counter()
        try:
            first = geocode(f"{place['name']}, {place['area']}", gazetteer)[0]
        except UnknownPlaceError:
            first = None
        ms = (time.perf_counter() - started) * 1000
        is_right = first and (
            haversine_km(first.lat, first.lon, place["lat"], place["lon"])
            <= place["extent_km"] + _SLACK_KM
        )
        rows.append((first and first.name, bool(is_right), bool(first and first.is_sure), ms))
    columns = {"found": pl.String, "is_right": bool, "is_sure": bool, "ms": float}
    return places.hstack(pl.DataFrame(rows, columns, orient="row"))


def main(count: int = 5000, seed: int = 2) -> None:
    """Prints a line for each set. The rules were shaped on seed 1, so report another."""
    gazetteer = open_gazetteer(downloaded=False)
    sets = {"Landmarks": landmarks(gazetteer), "Towns": towns(gazetteer, count, seed)}
    sets |= {f"{name}, one letter wrong": misspelt(each, seed) for name, each in sets.items()}
    results = {name: scored(places, gazetteer) for name, places in sets.items()}
    results["Towns typed with their state"] = results["Towns"].filter("by_state")
    results["Towns with no namesake in that area"] = results["Towns"].remove("has_namesake")
    for name, each in results.items():
        right, sure, ms = (each[column].to_numpy() for column in ("is_right", "is_sure", "ms"))
        print(
            f"{name} ({len(ms):,}): first match right {right.mean():.1%}, "
            f"sure and right {(sure & right).mean():.1%}, sure and wrong {(sure & ~right).sum()}; "
            f"median {np.median(ms):.0f} ms, 99% within {np.quantile(ms, 0.99):.0f} ms"
        )


if __name__ == "__main__":
    typer.run(main)
