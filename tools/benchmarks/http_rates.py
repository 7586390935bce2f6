"""`placer serve` on loopback: python -m tools.benchmarks.http_rates rates|soak --help"""

import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from uuid import uuid4

import polars as pl
import typer

import placer
from placer.api.inputs import photo_batches
from placer.server.app import GENERATION_HEADER
from placer.writers.contract import rounded
from tools.benchmarks.timing import PLACER, Timing, print_rates, timed

CLIENTS, BATCH = 32, 1000
SAMPLES = 6  # Of the service's memory, in each half of a soak.
MOST_GROWTH = 1.15  # From the first half's peak to the lowest of the last samples.

app = typer.Typer(add_completion=False)

Heard = Callable[[bytes, int, str, bytes], None]  # A request, and its status, generation and body.


class Service(NamedTuple):
    port: int
    pid: int

    def resident_mib(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024

    def load(
        self, bodies: Sequence[bytes], clients: int, seconds: float, heard: Heard | None = None
    ) -> float:
        """Requests a second, from clients that each send the next when the last is answered."""
        started = time.perf_counter()

        def client(number: int) -> int:
            done, turns = 0, cycle(bodies[number::clients] or bodies)
            with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
                while time.perf_counter() < started + seconds:
                    body = next(turns)
                    connection.request("POST", "/place", body, {"content-type": "application/json"})
                    answer = connection.getresponse()
                    content = answer.read()
                    if heard:
                        heard(body, answer.status, answer.getheader(GENERATION_HEADER, ""), content)
                    elif answer.status != 200:
                        raise RuntimeError(content)
                    done += 1
            return done

        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(client, range(clients))) / (time.perf_counter() - started)


@contextmanager
def serving(index: str, method: str) -> Iterator[Service]:
    command = [*PLACER, "serve", "--index", index, "--method", method, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if line.startswith("Serving on"):
                    break
                print(line, end="", file=sys.stderr)
            else:
                sys.exit("the service did not start")
            yield Service(int(line.rpartition(":")[2]), process.pid)
        finally:
            process.terminate()


def read_queries(path: Path) -> pl.DataFrame:
    photos = pl.concat(photo_batches(path, placer.Reading(), placer.Tally()))
    return photos.select("id", "user", "tags", "title")


def as_bodies(photos: pl.DataFrame, size: int) -> list[bytes]:
    return [json.dumps({"photos": part.to_dicts()}).encode() for part in photos.iter_slices(size)]


@app.command()
def rates(
    index: str, queries: Path, method: str = "best", seconds: float = 3, rounds: int = 3
) -> None:
    """Batches beside the Python call, and 32 clients beside one. QUERIES has 1,000 or more rows."""
    photos = read_queries(queries)
    photos = photos.head(photos.height // BATCH * BATCH)
    batches, singles = as_bodies(photos, BATCH), as_bodies(photos, 1)
    with placer.Placer(index, method) as opened, serving(index, method) as service:

        def call() -> float:
            started, done, turns = time.perf_counter(), 0, cycle(photos.iter_slices(BATCH))
            while time.perf_counter() < started + seconds:
                done += opened.place(next(turns)).height
            return done / (time.perf_counter() - started)

        rivals: dict[str, Callable[[], float]] = {
            "Python, batches of 1,000": call,
            "HTTP, batches of 1,000": lambda: BATCH * service.load(batches, 1, seconds),
            "HTTP, 1 photo, 1 client": lambda: service.load(singles, 1, seconds),
            "HTTP, 1 photo, 32 clients": lambda: service.load(singles, CLIENTS, seconds),
        }
        # The first round loads compiled code and warms caches.
        runs = [[rate() for rate in rivals.values()] for _ in range(rounds + 1)][1:]
        peak = service.resident_mib()
    medians = [Timing(1 / median(column), peak) for column in zip(*runs, strict=True)]
    timings = list(zip(rivals, medians, strict=True))
    for pair in timings[:2], timings[2:]:
        print_rates(dict(pair), pair[0][0])


@app.command()
def soak(
    train: Path, queries: Path, server: str = "", method: str = "best", seconds: float = 60
) -> None:
    """32 clients, with a rebuild in the middle. Fails on a wrong answer or a leak."""
    photos = read_queries(queries).head(BATCH)
    bodies = as_bodies(photos, 2)
    statuses, memory = Counter[int](), []
    answers: defaultdict[str, defaultdict[bytes, set[bytes]]] = defaultdict(
        lambda: defaultdict(set)
    )

    def heard(body: bytes, status: int, generation: str, content: bytes) -> None:
        statuses.update([status])
        answers[generation][body].add(content)

    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as background:
        index = f"{server}/placer-soak-{uuid4().hex[:8]}" if server else f"{folder}/index"
        other = Path(folder, "other.csv")
        training = pl.concat(photo_batches(train, placer.Reading(), placer.Tally()))
        tags = pl.col("tags").list.join(",")
        training.select("id", "user", "lat", "lon", tags).gather_every(2).write_csv(other)
        timed([*PLACER, "index", train, "--index", index])
        try:
            expected = [_positions(photos, index, method)]
            with serving(index, method) as service:
                load = background.submit(service.load, bodies, CLIENTS, seconds, heard)
                for sample in range(2 * SAMPLES):
                    if sample == SAMPLES:
                        rebuild = "index", str(other), "--index", index, "--replace"
                        rebuilding = subprocess.Popen([*PLACER, *rebuild, "--no-keep-previous"])
                    time.sleep(seconds / (2 * SAMPLES))
                    memory.append(service.resident_mib())
                load.result()
                rebuilding.wait()
            expected.append(_positions(photos, index, method))
        finally:
            placer.delete(index)
    print("Statuses:", dict(statuses), "Generations:", len(answers))
    print("Resident MiB:", *(f"{mib:.0f}" for mib in memory))
    if set(statuses) != {200} or len(answers) != len(expected):
        sys.exit("a request failed, or the rebuild was not served in time")
    if min(memory[-3:]) > MOST_GROWTH * max(memory[:SAMPLES]):
        sys.exit("the service's memory grew")
    for heard_there, right in zip(answers.values(), expected, strict=True):
        contents = (content for each in heard_there.values() for content in each)
        results = (result for content in contents for result in json.loads(content)["results"])
        if any(right[result["id"]] != (result["lat"], result["lon"]) for result in results):
            sys.exit("an answer was not that of the generation which it named")
    print("Every answer was that of the generation which it named")


def _positions(photos: pl.DataFrame, index: str, method: str) -> dict[str, Any]:
    results = rounded(placer.place(photos, index=index, method=method))
    return {row[0]: row[1:] for row in results.select("id", "lat", "lon").rows()}


if __name__ == "__main__":
    app()
