"""The timed jobs of the benchmark, one a process. Each imports only what it needs."""

import csv
import gc
import shutil
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from timeit import repeat, timeit
from typing import TYPE_CHECKING

import typer

from tools.benchmarks.timing import REPORT

if TYPE_CHECKING:
    import polars as pl

SMOOTHING = 10_000.0
TANTIVY_HEAP_BYTES = 1 << 30
TIMED_PASSES = 5
WARM_PASSES = 6  # A server is warm once so many passes in a row have gained under 3%.

app = typer.Typer(pretty_exceptions_enable=False)


@app.command()
def tantivy_build(corpus: Path, folder: Path) -> None:
    import tantivy

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    schema = tantivy.SchemaBuilder()
    for field in ("tags", "title"):
        schema.add_text_field(field, index_option="freq")
    writer = tantivy.Index(schema.build(), str(folder)).writer(TANTIVY_HEAP_BYTES)
    with corpus.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter="\t")
        header = next(rows)
        tags, title = header.index("tags"), header.index("title")
        for row in rows:
            writer.add_document(tantivy.Document(tags=row[tags], title=row[title]))
    writer.commit()
    writer.wait_merging_threads()


@app.command()
def rank(index: str, queries: Path) -> None:
    import numpy as np

    from placer.contract import QUADTREE
    from placer.engines.locations import open_engine

    engine, (bags, _) = open_engine(index), _bags(index, queries)
    prior = np.zeros(engine.manifest.partitions[QUADTREE])
    _report(
        lambda: engine.rank_regions(bags, QUADTREE, SMOOTHING, prior, 1), bags["query"].n_unique()
    )


@app.command()
def bm25s_rank(index: Path, queries: Path) -> None:
    import bm25s
    import numpy as np

    from placer.core.parallel import worker_count
    from placer.core.store import Table
    from placer.engines.embedded.folder import current

    terms = Table(current(index)[0] / "terms")
    modelled = np.flatnonzero(terms["count"])
    sizes = np.diff(terms.offsets("quadtree_regions"))[modelled]
    tokens = np.repeat(np.arange(len(modelled)), sizes).repeat(terms["quadtree_counts"])
    regions = terms["quadtree_regions"].repeat(terms["quadtree_counts"])
    documents = np.split(tokens[np.argsort(regions)], np.cumsum(np.bincount(regions))[:-1])
    vocabulary = {term: n for n, term in enumerate(terms.take(modelled, ["term"])["term"])}
    peer = bm25s.BM25(backend="numba")
    peer.index(([each.tolist() for each in documents], vocabulary), show_progress=False)
    asked = _bags(str(index), queries)[0].group_by("query").agg("term")["term"].to_list()
    _report(
        lambda: peer.retrieve(asked, k=1, n_threads=worker_count(), show_progress=False), len(asked)
    )


@app.command()
def place(index: str, queries: Path, method: str) -> None:
    """The whole verb, from a table in memory to named results."""
    import placer

    # Placer remembers the terms of its last photos, so each pass gets them in another order.
    photos = _photos(queries)
    turns = iter([photos.sample(fraction=1, shuffle=True, seed=n) for n in range(1 + TIMED_PASSES)])
    _report(lambda: placer.place(next(turns), index=index, method=method), photos.height)


@app.command()
def msearch(url: str, queries: Path) -> None:
    """Its terms are looked up and filtered beforehand."""
    from tools.benchmarks.server_peers import plain_msearch

    bags, photos = _bags(url, queries)
    _report(lambda: plain_msearch(url, bags, SMOOTHING), photos)


@app.command()
def warm(url: str, queries: Path) -> None:
    """Search until the server has merged its segments, and gets no quicker for either rival.

    Java compiles its hot code as it runs.
    """
    import placer
    from tools.benchmarks.server_peers import is_merging, plain_msearch

    while is_merging(url):
        time.sleep(1)
    (bags, _), photos = _bags(url, queries), _photos(queries)
    for work in (
        lambda: placer.place(photos, index=url, method="hauff"),
        lambda: plain_msearch(url, bags, SMOOTHING),
    ):
        times = [timeit(work, number=1) for _ in range(WARM_PASSES + 1)]
        while min(times[-WARM_PASSES:]) < 0.97 * min(times[:-WARM_PASSES]):
            times.append(timeit(work, number=1))


@app.command()
def load(corpus: Path, url: str, plain: bool = False) -> None:
    """From built tables to a searchable index."""
    from placer import Cluster, IndexSettings, Reading, Tally
    from placer.engines.elastic.writer import write
    from placer.indexing.build import build_tables
    from placer.readers.photos import read_photos
    from tools.benchmarks.server_peers import plain_bulk

    tally = Tally()
    with build_tables(read_photos([corpus], Reading(), tally), IndexSettings(), tally) as tables:
        started = time.perf_counter()
        if plain:
            seconds = plain_bulk(url, tables)
        else:
            write(url, tables, Cluster(), tally)
            seconds = time.perf_counter() - started
        print(REPORT, seconds / tally.read["photos"])


@app.command()
def parse_dump(dump: Path) -> None:
    import polars as pl

    with zipfile.ZipFile(dump) as archive:
        text = archive.read("allCountries.txt")
    pl.read_csv(text, separator="\t", has_header=False, quote_char=None, infer_schema=False)


def _photos(queries: Path) -> "pl.DataFrame":
    import polars as pl

    from placer import Reading, Tally
    from placer.readers.photos import read_photos

    return pl.concat(read_photos([queries], Reading(), Tally())).drop("lat", "lon")


def _bags(index: str, queries: Path) -> "tuple[pl.DataFrame, int]":
    """What hauff asks the engine, and for how many photos."""
    import polars as pl

    from placer import Hauff
    from placer.engines.locations import open_engine
    from placer.papers.hauff.mixing import LogMix
    from placer.papers.hauff.queries import Queries
    from placer.schemas import POSTS

    engine, photos = open_engine(index), _photos(queries)
    terms = Queries(engine, POSTS.to_frame(), Hauff()).kept(photos)
    boost = LogMix(engine, Hauff()).boost(SMOOTHING)
    return terms.select(
        pl.col("row").alias("query"), "term", pl.lit(1.0).alias("weight"), boost
    ), photos.height


def _report(work: Callable[[], object], units: int) -> None:
    work()  # Loads compiled code and warms caches, for placer and peer alike.
    print(REPORT, median(repeat(work, number=1, repeat=TIMED_PASSES, setup=gc.enable)) / units)


if __name__ == "__main__":
    app()
