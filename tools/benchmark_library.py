"""Time `placer place` on a generated library and Twitter archive, against ExifTool reading it.

    python tools/benchmark_library.py FOLDER [--photos 50000] [--rounds 3]

FOLDER keeps the library for the next run with the same size and seed.
"""

import argparse
import csv
import io
import json
import os
import random
import statistics
import subprocess
import sys
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

from PIL import ExifTags, Image

PHOTOS_PER_TRIP = 100
POSTS_PER_PHOTO = 2
POSTS_PER_PART = 25_000
FIRST_DAY, SPAN = datetime(2008, 1, 1), timedelta(days=16 * 365)
WORDS = (
    "sunset street market bridge museum coffee dinner rain harbour portrait flowers night train "
    "garden river birthday church window morning crowd bicycle hotel walk clouds festival dog"
)
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
    'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag>{}</rdf:Bag></dc:subject>'
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


@dataclass(frozen=True)
class Moment:
    trip: int
    time: datetime
    lat: float
    lon: float
    words: list[str]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float


def moments(photos: int, per_photo: int, town_share: float, seed: int) -> Iterator[Moment]:
    """Three-day trips to large towns. One seed gives the same trips for photos and posts."""
    from placer.gazetteer import open_gazetteer  # Here, to keep the timing process small.

    towns = open_gazetteer().towns().sort("population", "name", "lat").tail(2000).to_dicts()
    trips = -(-photos // PHOTOS_PER_TRIP)
    visited = random.Random(seed).choices(towns, k=trips)
    chance = random.Random(f"{seed} {per_photo}")
    for number in range(photos * per_photo):
        trip = number // (PHOTOS_PER_TRIP * per_photo)
        town = visited[trip]
        when = FIRST_DAY + SPAN * (trip / trips) + timedelta(days=chance.uniform(0, 3))
        words = chance.sample(WORDS.split(), chance.randint(2, 6))
        words += [town["name"]] * (chance.random() < town_share)
        yield Moment(trip, when, town["lat"], town["lon"], words)


def write_pictures(folder: Path, photos: int, seed: int) -> None:
    """Half name their town, and one in ten has a position."""
    image = Image.new("RGB", (64, 48), "teal")
    for number, moment in enumerate(moments(photos, 1, 0.5, seed)):
        exif = Image.Exif()
        exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Example", "One"
        taken = f"{moment.time:%Y:%m:%d %H:%M:%S}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        if number % 10 == 0:
            exif.get_ifd(ExifTags.IFD.GPSInfo).update(
                {
                    ExifTags.GPS.GPSLatitudeRef: "NS"[moment.lat < 0],
                    ExifTags.GPS.GPSLatitude: (abs(moment.lat), 0, 0),
                    ExifTags.GPS.GPSLongitudeRef: "EW"[moment.lon < 0],
                    ExifTags.GPS.GPSLongitude: (abs(moment.lon), 0, 0),
                }
            )
        keywords = "".join(f"<rdf:li>{escape(word)}</rdf:li>" for word in moment.words)
        album = folder / f"{moment.time:%Y}" / f"Roll {moment.trip:04}"
        album.mkdir(parents=True, exist_ok=True)
        image.save(album / f"IMG_{number:06}.jpg", exif=exif, xmp=XMP.format(keywords).encode())


def write_archive(path: Path, photos: int, seed: int) -> None:
    tweets = [
        {
            "tweet": {
                "id_str": str(10**17 + number),
                "created_at": f"{moment.time:%a %b %d %H:%M:%S +0000 %Y}",
                "full_text": f"More of the {' and '.join(moment.words)} today",
                "entities": {"hashtags": [], "urls": []},
            }
        }
        for number, moment in enumerate(moments(photos, POSTS_PER_PHOTO, 0.1, seed))
    ]
    parts = [("account", 0, json.dumps([{"account": {"accountId": "1", "username": "example"}}]))]
    for part, start in enumerate(range(0, len(tweets), POSTS_PER_PART)):
        parts.append(("tweets", part, json.dumps(tweets[start : start + POSTS_PER_PART], indent=2)))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part, body in parts:
            suffix = f"-part{part}" if part else ""
            archive.writestr(f"data/{name}{suffix}.js", f"window.YTD.{name}.part{part} = {body}")
    path.write_bytes(buffer.getvalue())


def timed(command: list[str], output: Path) -> Timing:
    with output.open("wb") as file, output.with_suffix(".log").open("wb") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=file, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed: see {output.with_suffix('.log')}")
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def compare(folder: Path, photos: int, rounds: int) -> None:
    pictures, placed = str(folder / "Pictures"), folder / "placed.csv"
    placer = [str(Path(sys.executable).with_name("placer")), "place"]
    commands = {
        "placer": [
            *placer,
            *("--input", pictures, "--posts", str(folder / "twitter.zip"), "--output", str(placed)),
        ],
        # Its quickest way to the same tags: no maker notes, composite tags or formatting.
        "ExifTool": [
            *("exiftool", "-r", "-json", "-n", "-fast2", "-e"),
            *("-EXIF:all", "-XMP:all", "-IPTC:all", pictures),
        ],
    }
    timed([*placer, "Lisbon"], folder / "warm.out")  # Fills the caches of a first run.
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            timings[name].append(timed(command, folder / f"{name}.out"))
    with placed.open(encoding="utf-8-sig", newline="") as file:
        statuses = Counter(row["status"] for row in csv.DictReader(file))
    if {statuses.total(), len(json.loads((folder / "ExifTool.out").read_bytes()))} != {photos}:
        sys.exit(f"a program missed some of the {photos:,} photos: see the logs in {folder}")
    print(f"{photos:,} photos, {photos * POSTS_PER_PHOTO:,} posts: {dict(statuses)}")
    medians = {
        name: statistics.median(run.seconds for run in runs) for name, runs in timings.items()
    }
    for name, runs in timings.items():
        each = ", ".join(f"{run.seconds:.1f}" for run in runs)
        peak = max(run.peak_mib for run in runs)
        print(f"{name}: median {medians[name]:.1f} s ({each}), peak {peak:,.0f} MiB")
    print(f"placer / ExifTool: {medians['placer'] / medians['ExifTool']:.2f}")


def generate(folder: Path, photos: int, seed: int) -> None:
    write_pictures(folder / "Pictures", photos, seed)
    write_archive(folder / "twitter.zip", photos, seed)  # Last: it marks the folder as complete.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = options.folder.absolute() / f"library-{options.photos}-{options.seed}"
    if not (folder / "twitter.zip").exists():
        # Apart, because a child's peak memory counts that of the process that started it.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(generate, folder, options.photos, options.seed).result()
    compare(folder, options.photos, options.rounds)


if __name__ == "__main__":
    main()
