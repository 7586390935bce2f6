"""Photograph the review page for the docs. Its photos, words and estimates are all invented.

python tools/review_screenshot.py docs/review.png [FOLDER]

FOLDER, if given, keeps the page and its pictures. Needs Chromium on PATH or in PLACER_TEST_BROWSER.
"""

import io
import math
import os
import random
import shutil
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from placer.schemas import CHANCE_KM, PHOTOS, RESULTS, conform
from placer.writers.formats import open_writer

# Day, title, place, latitude, longitude, radius, evidence. With no radius, a position is real.
TRIP = """
0|Cliffs in the evening|Lisbon District, Portugal|38.85|-9.27|46|cliffs:tag,portugal:tag
0|Lighthouse at the cape|Colares, Portugal|38.781|-9.47|19|cabo:title,farol:tag,sintra:post
0|Palace above the clouds|Sintra, Portugal|38.788|-9.391|1.2|pena:tag,sintra:tag
0|Ice cream stop|Cascais, Portugal|38.697|-9.421|3.4|cascais:title
0|Walking home|||||
1|Ferry across the river|Setúbal, Portugal|38.52|-8.89|14|sado:tag,ferry:title
1|Hills of Arrábida|Azeitão, Portugal|38.48|-8.99|6.5|arrábida:title
1|Harbour|Sesimbra, Portugal|38.444|-9.101||
2|Roofs of Alfama|Alfama, Lisbon, Portugal|38.712|-9.13|0.6|alfama:title,lisboa:tag
2|The tower at low tide|Belém, Lisbon, Portugal|38.692|-9.216|0.3|torre de belém:tag
2|From the castle|Lisbon, Portugal|38.714|-9.133|0.5|castelo:tag,lisboa:tag
"""
CAPES = [
    {"lat": 38.414, "lon": -9.216, "place": "Cabo Espichel, Portugal", "probability": 0.11},
    {"lat": 39.359, "lon": -9.408, "place": "Peniche, Portugal", "probability": 0.05},
]
PALETTES = [  # The sky's top, its bottom, and the nearest hill.
    ((74, 84, 140), (255, 182, 128), (46, 36, 66)),
    ((72, 140, 200), (236, 232, 214), (24, 72, 84)),
    ((150, 190, 214), (250, 240, 220), (44, 92, 62)),
    ((226, 120, 104), (255, 222, 160), (92, 44, 58)),
]


def landscape(number: int) -> Image.Image:
    rng, (width, height) = random.Random(number), (1200, 800)
    top, bottom, hill = (Image.new("RGB", (width, height), tone) for tone in PALETTES[number % 4])
    picture = Image.composite(bottom, top, Image.linear_gradient("L").resize((width, height)))
    ImageDraw.Draw(picture).circle((rng.uniform(250, 950), 300), 62, (255, 246, 222))
    for ridge in range(4):
        phase, mask = rng.uniform(0, 9), Image.new("L", (width, height))
        crest = [
            (
                x,
                400
                + 95 * ridge
                + 48 * math.sin(x / 190 + phase)
                + 14 * math.sin(x / 53 * phase / 6),
            )
            for x in range(0, width + 1, 4)
        ]
        ImageDraw.Draw(mask).polygon([*crest, (width, height), (0, height)], 70 + 50 * ridge)
        picture = Image.composite(hill, picture, mask)
    return picture


def invented_row(number: int, line: str, folder: Path) -> dict[str, Any]:
    day, title, place, lat, lon, radius, evidence = line.split("|")
    path = folder / f"IMG_{4410 + number}.jpg"
    landscape(number).save(path)
    terms = [item.split(":") for item in evidence.split(",") if item]
    chances = {f"p_{km}km": km / (km + float(radius) / 4) for km in CHANCE_KM if radius}
    return chances | {
        "id": f"Portugal/{path.name}",
        "file": str(path),
        "path": path.as_uri(),
        "title": title,
        "taken": datetime(2019, 6, 14, 9, 5) + timedelta(days=int(day), minutes=47 * number),
        "precision": "second",
        "albums": ["Portugal"],
        "tags": [term for term, source in terms if source == "tag"],
        "status": "placed" if radius else "known" if lat else "unknown",
        "place": place or None,
        "lat": float(lat) if lat else None,
        "lon": float(lon) if lon else None,
        "radius_km": float(radius) if radius else None,
        "evidence": [{"term": term, "source": source} for term, source in terms],
        "alternatives": CAPES if "cape" in title else [],
    }


def write_page(folder: Path) -> Path:
    rows = [invented_row(*line, folder) for line in enumerate(TRIP.strip().splitlines())]
    frame = pl.DataFrame(rows, schema={**PHOTOS, **RESULTS, "file": pl.String})
    with open_writer(folder / "review.html") as writer:
        writer.write(conform(frame, RESULTS), conform(frame.with_columns(path="file"), PHOTOS))
    return folder / "review.html"


def photograph(html: Path, target: Path) -> None:
    chromium = os.environ.get("PLACER_TEST_BROWSER") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1360, "height": 830}, offline=True)
        page.goto(html.as_uri())
        page.wait_for_selector("body:not([aria-busy])")
        for key in "rjaa":
            page.keyboard.press(key)
        page.get_by_role("option", name="Lighthouse").click()
        page.keyboard.press("-")
        page.wait_for_timeout(3500)  # Until the last message has faded.
        shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    shot.save(target, optimize=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(sys.argv[2] if len(sys.argv) > 2 else scratch).absolute()
        folder.mkdir(exist_ok=True)
        photograph(write_page(folder), Path(sys.argv[1]))


if __name__ == "__main__":
    main()
