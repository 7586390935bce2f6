"""Small libraries, written as rows. Times are hours from noon of one summer day."""

from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import polars as pl

from placer import Library, Placer, Tally
from placer.core.geo.distance import haversine_km
from placer.readers.library_file import from_document
from placer.readers.tracks.fixes import FIXES
from placer.schemas import conform
from tests.corpora import photo_table

NOON = datetime(2021, 6, 12, 12)
DAY, WEEK = 24, 168
PORTO, OSLO = {"lat": 41.1496, "lon": -8.611}, {"lat": 59.9139, "lon": 10.7522}
LISBON, BERLIN = {"lat": 38.71, "lon": -9.14}, {"lat": 52.52, "lon": 13.405}
LEEDS, BRISTOL = {"lat": 53.8008, "lon": -1.5491}, {"lat": 51.4545, "lon": -2.5879}
MOMENTS = -2.1, -0.6, 0.25, 2.4, 3.3, 5.9  # Uneven, so that only one shift lines them up.


def photo(name, hours=0, folder=None, **fields):
    taken = None if hours is None else NOON + timedelta(hours=hours)
    filed = {"path": f"/Pictures/{folder}/{name}.jpg", "albums": str(folder).split("/")[::-1]}
    return {"id": name, "taken": taken, **(filed if folder else {}), **fields}


def camera(name, hours=0, folder="Camera", **fields):
    return photo(name, hours, folder, camera="Optik D70", **fields)


def phone(hours, spot, folder="Phone", **fields):
    return photo(f"phone {hours:g}", hours, folder, **{"camera": "Acme 5"} | spot | fields)


def living_in(spot, weeks):
    return [phone(WEEK * week, spot) for week in weeks]


def north_of(spot, km):
    return spot | {"lat": spot["lat"] + km / 111.2}


def track(path, points, **fields):
    """`points` are pairs of hours in UTC and a spot."""
    rows = [
        {
            "track": str(Path("/Pictures", path)),
            "segment": 0,
            "time": NOON + timedelta(hours=hours),
            **spot,
        }
        for hours, spot in points
    ]
    return conform(pl.DataFrame(rows).with_columns(**fields), FIXES)


def walk(path, start, first=-3, last=6, **fields):
    """Due north at 4 km/h, with a fix every five minutes. It passes `start` at noon UTC."""
    hours = [step / 12 for step in range(12 * first, 12 * last + 1)]
    return track(path, [(each, north_of(start, 4 * each)) for each in hours], **fields)


@cache
def _placer():
    return Placer()


def library_of(*photos, tracks=(), **stated):
    """`stated` is as in placer.toml."""
    fixes = pl.concat([FIXES.to_frame(), *tracks])
    file = from_document(stated, "placer.toml")
    return Library(photo_table(list(photos)), fixes, file, (Path("/Pictures"),))


def placed(*photos, **library):
    """The results by id, and under "notes" what the run says."""
    results = _placer().place(library_of(*photos, **library), tally=(tally := Tally()))
    return {row["id"]: row for row in results.to_dicts()} | {"notes": "\n".join(tally.notes)}


def is_at(result, spot, km=10):
    is_placed = result["status"] == "placed"
    return is_placed and haversine_km(result["lat"], result["lon"], spot["lat"], spot["lon"]) < km


def is_written_at(result, spot, km=10):
    return result["write"] and is_at(result, spot, km)


def is_suggested_at(result, spot, km=10):
    return result["held"] == "suggested" and not result["write"] and is_at(result, spot, km)


def sources(result):
    return [reason["source"] for reason in result["evidence"]]
