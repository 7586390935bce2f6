"""Write a seeded, invented library of small JPEGs and a Twitter archive, for measuring speed."""

import io
import json
import random
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

import typer
from PIL import ExifTags, Image

from placer.gazetteer import open_gazetteer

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


def moments(photos: int, per_photo: int, town_share: float, seed: int) -> Iterator[Moment]:
    """Three-day trips to large towns. One seed gives the same trips for photos and posts."""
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


def write_pictures(folder: Path, photos: int, seed: int, *, geotagged: bool = True) -> None:
    """Half name their town, and if `geotagged`, one in ten has a position."""
    image = Image.new("RGB", (64, 48), "teal")
    for number, moment in enumerate(moments(photos, 1, 0.5, seed)):
        exif = Image.Exif()
        exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Example", "One"
        taken = f"{moment.time:%Y:%m:%d %H:%M:%S}"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        if geotagged and number % 10 == 0:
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


def main(folder: Path, photos: int = 50_000, seed: int = 1) -> None:
    write_pictures(folder / "Pictures", photos, seed)
    write_archive(folder / "twitter.zip", photos, seed)  # Last: it marks the folder as complete.


if __name__ == "__main__":
    typer.run(main)
