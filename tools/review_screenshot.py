"""Photograph `placer review` for the docs. The photos and their words are invented.

python -m tools.review_screenshot docs/review.png [--width 1360 --height 830]

Needs Chromium on PATH or in PLACER_TEST_BROWSER.
"""

import io
import math
import os
import random
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from PIL import ExifTags, Image, ImageDraw
from playwright.sync_api import sync_playwright

from placer.reviewing.cache import Cache
from tools.benchmarks.review_start import started
from tools.make_library import XMP

# The keywords of each day's photos.
TRIP = [
    ["Cabo da Roca,lighthouse", "Sintra,palace", "Cascais,ice cream", "cliffs", "dinner"],
    ["Setúbal,ferry", "hills", "Sesimbra,harbour"],
    ["Alfama,roofs", "Torre de Belém", "Lisbon,castle"],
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


def write_trip(album: Path) -> None:
    album.mkdir(parents=True)
    shots = [(day, keywords) for day, photos in enumerate(TRIP) for keywords in photos]
    for number, (day, keywords) in enumerate(shots):
        taken = datetime(2019, 6, 14, 9, 5) + timedelta(days=day, minutes=67 * number)
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %X}"
        xmp = XMP.format("".join(f"<rdf:li>{word}</rdf:li>" for word in keywords.split(",")))
        landscape(number).save(album / f"IMG_{4410 + number}.jpg", exif=exif, xmp=xmp.encode())


def photograph(address: str, width: int, height: int) -> bytes:
    chromium = os.environ.get("PLACER_TEST_BROWSER") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(address)
        page.wait_for_selector("body:not([aria-busy])")
        for key in "ra":
            page.keyboard.press(key)
        page.wait_for_selector("#saving:text-is('Saved')")
        page.keyboard.press("-")
        page.wait_for_timeout(3500)  # Until the last message has faded.
        return page.screenshot()


def main(target: Path, width: int = 1360, height: int = 830) -> None:
    with TemporaryDirectory() as scratch:
        os.environ["PLACER_STATE"] = scratch
        write_trip((library := Path(scratch, "Pictures").resolve()) / "Portugal")
        with started(library, {}, "") as address:
            shot = photograph(address, width, height)
        shutil.rmtree(Cache([library]).folder)
    Image.open(io.BytesIO(shot)).convert("RGB").save(target, optimize=True)


if __name__ == "__main__":
    typer.run(main)
