"""Placer beside its peers, on a generated corpus: python -m tools.benchmarks FOLDER"""

import csv
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tools import search_server
from tools.benchmarks.timing import (
    PLACER,
    RIVAL,
    Command,
    alternate,
    print_rates,
    print_times,
    timed,
)

QUERIES, SERVER_QUERIES = 50_000, 4_000
SCALE = 10
PHOTOS_A_PICTURE = 64  # The library is this much smaller than the corpus.
# ExifTool's quickest way to the same tags: no maker notes, composite tags or formatting.
EXIFTOOL = ("exiftool", "-r", "-json", "-n", "-fast2", "-e", "-EXIF:all", "-XMP:all", "-IPTC:all")
WORDS = "sunset at the golden gate, san francisco"


class Part(StrEnum):
    BUILD = "build"
    RANK = "rank"
    START = "start"
    LOAD = "load"
    SERVER = "server"
    SCALE = "scale"
    STREAM = "stream"
    LIBRARY = "library"


@dataclass(frozen=True)
class Bench:
    folder: Path
    photos: int
    rounds: int

    def corpus(self, photos: int, *, queries: int = 0) -> Path:
        path = self.folder / f"corpus-{photos}-{queries}.tsv"
        if not path.exists():
            make = sys.executable, "-m", "tools.make_corpus"
            timed([*make, path, "--photos", photos, "--queries", queries])
        return path

    def building(self, photos: int) -> Command:
        return [*PLACER, "index", self.corpus(photos), "--index", self.folder / f"index-{photos}"]

    def index(self) -> Path:
        folder = self.folder / f"index-{self.photos}"
        if not folder.exists():
            timed(self.building(self.photos))
        return folder

    def queries(self, count: int) -> Path:
        return self.corpus(self.photos, queries=count)

    def build(self) -> None:
        timed(self.building(10_000))  # Compiles the loops.
        peer = [*RIVAL, "tantivy-build", self.corpus(self.photos), self.folder / "tantivy"]
        rivals = {"tantivy": peer, "placer index": self.building(self.photos)}
        print_times(alternate(rivals, self.rounds), "tantivy")

    def rank(self) -> None:
        job = self.index(), self.queries(QUERIES)
        rivals = {"bm25s": [*RIVAL, "bm25s-rank", *job], "region ranking": [*RIVAL, "rank", *job]}
        print_rates(alternate(rivals, self.rounds), "bm25s")

    def start(self) -> None:
        rivals: dict[str, Command] = {
            "import numpy, polars": [sys.executable, "-c", "import numpy, polars"],
            "placer place": [*PLACER, "place", WORDS],
            "placer place --index": [*PLACER, "place", WORDS, "--index", self.index()],
        }
        alternate(rivals, 1)  # Builds the caches.
        print_times(alternate(rivals, 5 * self.rounds), "import numpy, polars")

    def load(self, url: str) -> None:
        load = [*RIVAL, "load", self.corpus(self.photos), url]
        loaders = {"helpers.bulk": [*load, "--plain"], "placer's loader": load}
        print_rates(alternate(loaders, 1), "helpers.bulk")

    def server(self, url: str) -> None:
        """Needs the index that `load` leaves."""
        few, many = self.queries(SERVER_QUERIES), self.queries(QUERIES)
        rivals = {
            "_msearch": [*RIVAL, "msearch", url, few],
            "hauff, server": [*RIVAL, "place", url, few, "hauff"],
            "hauff, embedded": [*RIVAL, "place", self.index(), many, "hauff"],
            "best, embedded": [*RIVAL, "place", self.index(), many, "best"],
        }
        print_rates(alternate(rivals, self.rounds), "_msearch")

    def scale(self) -> None:
        sizes = self.photos, SCALE * self.photos
        rivals = {f"{photos:,} photos": self.building(photos) for photos in sizes}
        print_times(alternate(rivals, 1), next(iter(rivals)))

    def stream(self) -> None:
        place = *PLACER, "place", "--index", self.index(), "--method", "hauff"
        options = "--output", self.folder / "placed.csv", "--input"
        rivals: dict[str, Command] = {
            f"placing {rows:,} rows": [*place, *options, self.queries(rows)]
            for rows in (self.photos // 4, self.photos)
        }
        print_times(alternate(rivals, 1), next(iter(rivals)))

    def library(self) -> None:
        count = self.photos // PHOTOS_A_PICTURE
        folder, placed = self.folder / f"library-{count}", self.folder / "placed.csv"
        pictures, posts = folder / "Pictures", folder / "twitter.zip"
        if not posts.exists():
            timed([sys.executable, "-m", "tools.make_library", folder, "--photos", count])
        place = *PLACER, "place", "--input", pictures, "--posts", posts, "--output", placed
        rivals: dict[str, Command] = {"ExifTool": [*EXIFTOOL, pictures], "placer place": place}
        print_times(alternate(rivals, self.rounds), "ExifTool")
        with placed.open(encoding="utf-8-sig", newline="") as file:
            print(dict(Counter(row["status"] for row in csv.DictReader(file))))


def main(
    folder: Annotated[Path, typer.Argument(help="Keeps the corpora and indexes between runs.")],
    part: Annotated[list[Part] | None, typer.Option(help="Repeats. Default: all.")] = None,
    photos: int = 3_200_000,
    rounds: int = 3,
    server: Annotated[str | None, typer.Option(help="Default: start one.")] = None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(folder, photos, rounds)
    with ExitStack() as stack:
        for each in part or Part:
            if each in (Part.LOAD, Part.SERVER):
                server = server or stack.enter_context(search_server.running(heap="3g"))[0].url
                getattr(bench, each)(f"{server}/placer-benchmark")
            else:
                getattr(bench, each)()


typer.run(main)
