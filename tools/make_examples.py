"""Write the example corpus: real places, invented people, photos, posts and weather.

python tools/make_examples.py examples
"""

import gzip
import math
import random
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

# A town, its country and its mean temperature in January and July; then three of its sights.
ATLAS = """
Lisbon,Portugal,11,23|Alfama,38.712,-9.130|Belém Tower,38.692,-9.216|Rossio,38.714,-9.139
Porto,Portugal,10,20|Ribeira,41.141,-8.613|Serralves,41.160,-8.660|Clérigos,41.146,-8.615
Paris,France,5,20|Eiffel Tower,48.858,2.294|Louvre,48.861,2.336|Montmartre,48.887,2.343
London,England,5,19|Big Ben,51.501,-0.125|Tower Bridge,51.506,-0.075|Camden,51.541,-0.146
Perth,Scotland,3,15|Scone Palace,56.423,-3.438|Kinnoull Hill,56.391,-3.398|Tay,56.397,-3.426
Rome,Italy,8,25|Colosseum,41.890,12.492|Trastevere,41.889,12.470|Pantheon,41.899,12.477
München,Germany,0,19|Marienplatz,48.137,11.576|Nymphenburg,48.158,11.503|Isar,48.130,11.584
Tromsø,Norway,-4,12|Fjellheisen,69.635,18.995|Polaria,69.644,18.950|Telegrafbukta,69.632,18.905
New York,USA,1,25|Central Park,40.782,-73.965|Times Square,40.758,-73.986|Dumbo,40.703,-73.989
San Francisco,USA,11,16|Golden Gate,37.820,-122.478|Alcatraz,37.827,-122.423|Castro,37.761,-122.435
Seattle,USA,5,19|Space Needle,47.620,-122.349|Pike Place,47.609,-122.342|Alki,47.581,-122.406
Vancouver,Canada,4,18|Stanley Park,49.302,-123.142|Gastown,49.284,-123.109|Kitsilano,49.274,-123.154
Cusco,Peru,13,10|Sacsayhuamán,-13.509,-71.982|San Blas,-13.515,-71.974|Qorikancha,-13.520,-71.975
Cape Town,South Africa,21,12|Table Mountain,-33.957,18.403|Bo-Kaap,-33.921,18.415|Clifton,-33.94,18.375
Tokyo,Japan,5,26|Shibuya,35.660,139.701|Asakusa,35.715,139.797|東京タワー,35.659,139.745
Kyoto,Japan,5,27|Gion,35.004,135.775|Arashiyama,35.013,135.678|Fushimi Inari,34.967,135.773
Sydney,Australia,23,13|Bondi,-33.891,151.277|Opera House,-33.857,151.215|Manly,-33.797,151.288
Perth,Australia,25,13|Kings Park,-31.961,115.832|Cottesloe,-31.994,115.751|Swan Bells,-31.959,115.858
"""  # noqa: E501
SUBJECTS = (
    *("sunset", "street", "night", "food", "friends", "dog", "cat", "flowers", "rain", "coffee"),
    *("market", "train", "sky", "door", "bicycle", "portrait", "holiday", "birthday", "garden"),
    *("music", "window", "clouds", "tree", "boat", "breakfast", "museum", "bus", "shadow"),
)
PLACE_POSTS = ("Just arrived in {}", "Lovely morning in {}", "Dinner in {} tonight", "Hello {}!")
IDLE_POSTS = ("Too much {} today", "Thinking about {} again", "New blog post about {}")
NEWS_POSTS = ("Big news from {}", "Wish I were in {}")


@dataclass(frozen=True)
class Town:
    name: str
    country: str
    january_celsius: float
    july_celsius: float
    sights: list[tuple[str, float, float]]


def read_town(line: str) -> Town:
    (name, country, january, july), *sights = (part.split(",") for part in line.split("|"))
    positions = [(sight, float(lat), float(lon)) for sight, lat, lon in sights]
    return Town(name, country, float(january), float(july), positions)


TOWNS = [read_town(line) for line in ATLAS.strip().splitlines()]
Row = dict[str, object]


def photo(dice: random.Random, town: Town, day: datetime, care: float) -> Row:
    """`care` is how likely the owner is to name a place."""
    sight, lat, lon = dice.choice(town.sights)
    names = [name for name in (sight, town.name) if dice.random() < care]
    names += [town.country] if dice.random() < care / 2 else []
    subjects = dice.sample(SUBJECTS, dice.randint(0, 3))
    titles = [f"IMG_{dice.randrange(10_000):04}", *subjects[:1], *names[:1]]
    return {
        "taken": day + timedelta(minutes=dice.randrange(8 * 60, 20 * 60)),
        "lat": round(dice.gauss(lat, 0.002), 4),
        "lon": round(dice.gauss(lon, 0.002), 4),
        "tags": ",".join(names + subjects),
        "title": dice.choice(titles),
    }


def post(dice: random.Random, town: Town, day: datetime) -> Row:
    forms, subject = dice.choices(
        [
            (PLACE_POSTS, town.name),
            (IDLE_POSTS, dice.choice(SUBJECTS)),
            (NEWS_POSTS, dice.choice(TOWNS).name),
        ],
        weights=[4, 5, 1],
    )[0]
    time = day + timedelta(minutes=dice.randrange(-24 * 60, 48 * 60))
    return {"time": time, "text": dice.choice(forms).format(subject)}


def people(dice: random.Random, role: str, count: int, care: float) -> list[pl.DataFrame]:
    """The photos and the posts of `count` people, on four outings each."""
    photos, posts = [], []
    for number in range(count):
        user, home = f"{role}{number:03}", dice.choice(TOWNS)
        _, lat, lon = home.sights[0]
        profile = {"home": f"{home.name}, {home.country}", "home_lat": lat, "home_lon": lon}
        for town in (home, home, *dice.sample(TOWNS, 2)):
            day = datetime(2019, 1, 3) + timedelta(days=dice.randrange(360))
            shots = [photo(dice, town, day, care) for _ in range(dice.randint(1, 4))]
            photos += [{"user": user, **shot, **profile} for shot in shots]
            posts += [{"user": user, **post(dice, town, day)} for _ in range(3)]
    ids = pl.format(f"{role}-{{}}", pl.row_index().cast(pl.String).str.zfill(4)).alias("id")
    return [pl.DataFrame(photos).select(ids, pl.all()), pl.DataFrame(posts).sort("user", "time")]


def climate() -> tuple[str, str]:
    """One station a town in the GHCN-Monthly v4 layout: the .inv text and the .dat text."""
    stations, records = [], []
    for number, town in enumerate(TOWNS):
        station, (_, lat, lon) = f"XX{number:09}", town.sights[0]
        stations.append(f"{station} {lat:8.4f} {lon:9.4f} {10:6.1f} {f'EXAMPLE_{number}':30}\n")
        mean = (town.january_celsius + town.july_celsius) / 2
        swing = town.january_celsius - mean
        months = (mean + swing * math.cos(month * math.pi / 6) for month in range(12))
        values = "".join(f"{round(celsius * 100):5}   " for celsius in months)
        records.append(f"{station}2019TAVG{values}\n")
    return "".join(stations), "".join(records)


def as_tsv(table: pl.DataFrame, zone: str = "") -> bytes:
    return table.write_csv(separator="\t", datetime_format=f"%Y-%m-%dT%H:%M:%S{zone}").encode()


def write(folder: Path) -> None:
    dice = random.Random(2012)
    # Over 5,000 photos, so that the quadtree splits under its default limit.
    train, _ = people(dice, "train", 560, care=0.7)
    test, posts = people(dice, "test", 30, care=0.45)
    stations, records = climate()
    files = {
        "train.tsv.gz": gzip.compress(as_tsv(train.drop("^home.*$")), mtime=0),
        "test.tsv": as_tsv(test),
        "posts.tsv": as_tsv(posts, zone="Z"),
        "photos.tsv": as_tsv(test.head(10).drop("lat", "lon")),
        "climate.inv": stations.encode(),
        "climate.dat": records.encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
