"""The parts of the benchmark. Each prints its rows of the table, by `print_times` or `print_rates`.

A part that imports much has a module of its own, which runs in another process.
"""

import csv
import sys
from collections import Counter
from dataclasses import replace

from tools.benchmarks.bench import Bench
from tools.benchmarks.timing import (
    PLACER,
    RIVAL,
    Command,
    alternate,
    print_rates,
    print_times,
    run_module,
    timed,
)

SERVER_QUERIES = 4_000  # Enough for seconds of work at a server's rate.
SCALE = 10
FIXES_A_PICTURE = 40  # Two million for 50,000 pictures.
# ExifTool's quickest way to the same tags: no maker notes, composite tags or formatting.
EXIFTOOL = ("exiftool", "-r", "-json", "-n", "-fast2", "-e", "-EXIF:all", "-XMP:all", "-IPTC:all")
WORDS = "sunset at the golden gate, san francisco"


def build(bench: Bench) -> None:
    timed(replace(bench, photos=10_000).building())  # Compiles the loops.
    peer = [*RIVAL, "tantivy-build", bench.corpus(), bench.folder / "tantivy"]
    rivals = {"tantivy": peer, "placer index": bench.building()}
    print_times(alternate(rivals, bench.rounds), "tantivy")


def rank(bench: Bench) -> None:
    job = bench.index(), bench.corpus(queries=bench.pictures)
    rivals = {"bm25s": [*RIVAL, "bm25s-rank", *job], "Region ranking": [*RIVAL, "rank", *job]}
    print_rates(alternate(rivals, bench.rounds), "bm25s")


def load(bench: Bench) -> None:
    loading = [*RIVAL, "load", bench.corpus(), bench.url()]
    loaders = {"helpers.bulk": [*loading, "--plain"], "Loading the server": loading}
    print_rates(alternate(loaders, 1), "helpers.bulk")


def server(bench: Bench) -> None:
    url, index = bench.server_index(), bench.index()
    few, many = bench.corpus(queries=SERVER_QUERIES), bench.corpus(queries=bench.pictures)
    timed([*RIVAL, "warm", url, few])
    rivals = {
        "_msearch": [*RIVAL, "msearch", url, few],
        "hauff, server": [*RIVAL, "place", url, few, "hauff"],
        "hauff, embedded": [*RIVAL, "place", index, many, "hauff"],
        "best, embedded": [*RIVAL, "place", index, many, "best"],
    }
    print_rates(alternate(rivals, bench.rounds), "_msearch")


def start(bench: Bench) -> None:
    rivals: dict[str, Command] = {
        "import numpy, polars": [sys.executable, "-c", "import numpy, polars"],
        "placer place WORDS": [*PLACER, "place", WORDS],
        "placer place WORDS --index": [*PLACER, "place", WORDS, "--index", bench.index()],
    }
    alternate(rivals, 1)  # Builds the caches.
    print_times(alternate(rivals, 5 * bench.rounds), "import numpy, polars")


def command(bench: Bench) -> None:
    """A table from file to file, start-up included, beside the warm Python call."""
    index, photos = bench.index(), bench.corpus(queries=bench.pictures)
    files = "--input", photos, "--output", bench.folder / "placed.csv"
    rivals: dict[str, Command] = {
        "placer.place": [*RIVAL, "place", index, photos, "best"],
        "placer place --input": [*PLACER, "place", "--index", index, *files],
    }
    timings = alternate(rivals, bench.rounds)
    whole = timings["placer place --input"]
    timings["placer place --input"] = replace(whole, seconds=whole.seconds / bench.pictures)
    print_rates(timings, "placer.place")


def http(bench: Bench) -> None:
    queries = bench.corpus(queries=max(bench.pictures, SERVER_QUERIES))
    run_module("http_rates", "rates", bench.index(), queries, "--rounds", bench.rounds)


def library(bench: Bench) -> None:
    (pictures, posts), placed = bench.library(), bench.folder / "placed.csv"
    name = f"placer place, {bench.pictures:,} JPEGs"
    rivals: dict[str, Command] = {
        "ExifTool": [*EXIFTOOL, pictures],
        name: [*PLACER, "place", "--input", pictures, "--posts", posts, "--output", placed],
    }
    print_times(alternate(rivals, bench.rounds), "ExifTool")
    with placed.open(encoding="utf-8-sig", newline="") as file:
        print("Statuses:", dict(Counter(row["status"] for row in csv.DictReader(file))))


def timeline(bench: Bench) -> None:
    """The library with a Google Timeline, and with a tenth of that Timeline."""
    (pictures, _), placed = bench.library(), bench.folder / "placed.csv"
    rivals: dict[str, Command] = {"ExifTool": [*EXIFTOOL, pictures]}
    place = *PLACER, "place", "--input", pictures, "--output", placed, "--tracks"
    most = FIXES_A_PICTURE * bench.pictures
    for fixes in (most // SCALE, most):
        name = f"placer place, {bench.pictures:,} JPEGs, {fixes:,} fixes"
        rivals[name] = [*place, bench.timeline(fixes)]
    print_times(alternate(rivals, bench.rounds), "ExifTool")


def apply(bench: Bench) -> None:
    run_module("apply_rate", "--pictures", bench.pictures // 10)  # ExifTool is slow to write.


def download(bench: Bench) -> None:
    run_module("download_time", bench.photos // 8)


def stream(bench: Bench) -> None:
    place = *PLACER, "place", "--index", bench.index(), "--method", "hauff"
    options = "--output", bench.folder / "placed.csv", "--input"
    rivals: dict[str, Command] = {
        f"Placing {rows:,} rows": [*place, *options, bench.corpus(queries=rows)]
        for rows in (bench.photos // 4, bench.photos)
    }
    print_times(alternate(rivals, 1), next(iter(rivals)))


def scale(bench: Bench) -> None:
    sizes = bench, replace(bench, photos=SCALE * bench.photos)
    rivals = {f"Building {each.photos:,} photos": each.building() for each in sizes}
    print_times(alternate(rivals, 1), next(iter(rivals)))


PARTS = (
    build,
    rank,
    load,
    server,
    start,
    command,
    http,
    library,
    timeline,
    apply,
    download,
    stream,
    scale,
)
