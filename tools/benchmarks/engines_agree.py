"""Checks that `hauff` gives the same positions on a search server as on the embedded engine.

    python -m tools.benchmarks.engines_agree $DATA http://127.0.0.1:9200

Where the two differ, the embedded engine's 64-bit scores must show a tie.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast
from uuid import uuid4

import numpy as np
import polars as pl

from placer.api.indexing import index
from placer.api.inputs import owned_posts, photo_batches
from placer.contract import Engine, Floats
from placer.core.tally import Tally
from placer.engines.elastic import writer
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import open_engine
from placer.papers.hauff import Hauff
from placer.readers.options import Reading

LEAST_SAME = 0.995
TIE = 1e-5  # In the log probability: about one step of a 32-bit score.


class Agreement(NamedTuple):
    run: str
    photos: int
    same: int
    widest_gap: float  # How much worse than the best any choice of the server's is.

    @property
    def holds(self) -> bool:
        return self.same >= LEAST_SAME * self.photos and self.widest_gap <= TIE


@dataclass
class Audited:
    """The server's engine, with each of its choices scored again by the embedded one."""

    server: Engine
    embedded: Engine
    gaps: list[float] = field(default_factory=lambda: [0.0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self.server, name)

    def rank_regions(
        self, bags: pl.DataFrame, partition: str, smoothing: float, log_prior: Floats, top: int
    ) -> pl.DataFrame:
        chosen = self.server.rank_regions(bags, partition, smoothing, log_prior, top)
        exact = self.embedded.rank_regions(bags, partition, smoothing, log_prior, len(log_prior))
        self._note(chosen, exact, "region")
        return chosen

    def rank_photos(self, bags: pl.DataFrame, smoothing: float) -> pl.DataFrame:
        chosen = self.server.rank_photos(bags, smoothing)
        best = self.embedded.rank_photos(bags, smoothing)
        differing = best.join(chosen, on=["query", "id"], how="anti")
        bags = bags.join(differing, on="query", how="semi")
        holders = self.embedded.photo_counts(bags.select("term", "region").unique())
        gain = (pl.col("weight") * pl.col("boost").log1p()).sum()
        loss = pl.first("total") * (pl.first("length") + smoothing).log()
        exact = (
            bags.with_columns(total=pl.col("weight").sum().over("query"))
            .join(holders, on=["term", "region"])
            .group_by("query", "id")
            .agg(score=gain - loss)
        )
        self._note(chosen, exact, "id")
        return chosen

    def _note(self, chosen: pl.DataFrame, exact: pl.DataFrame, key: str) -> None:
        best = exact.group_by("query").agg(best=pl.max("score"))
        rescored = best.join(chosen.select("query", key), on="query", how="left").join(
            exact, on=["query", key], how="left"
        )
        self.gaps += (rescored["best"] - rescored["score"]).fill_null(np.inf).to_list()


def agreements(data: Path, server_url: str) -> Iterator[Agreement]:
    climate = min((data / "climate").rglob("*v4*.dat"))
    posts = [data / "posts/posts.tsv.gz"]
    runs: dict[str, dict[str, tuple[Hauff, list[Path]]]] = {
        "local": {
            "test": (Hauff(), []),
            "test, no geo filter": (Hauff(geo_filter=False), []),
        },
        "world": {
            "no posts": (Hauff(), []),
            "posts": (Hauff(), posts),
            "posts, no geo filter": (Hauff(geo_filter=False), posts),
            "posts, linear mix": (Hauff(mix="linear"), posts),
            "posts, population": (Hauff(prior=("population",)), posts),
            "posts, climate": (Hauff(prior=("climate",), climate=climate), posts),
            "posts, both priors": (Hauff(prior=("population", "climate"), climate=climate), posts),
        },
    }
    for training, tests in {"local": "local/test.tsv.gz", "world": "posts/photos.tsv.gz"}.items():
        photos = pl.concat(photo_batches([data / tests], Reading(), Tally()))
        url = f"{server_url}/agreement-{uuid4().hex[:8]}"
        with TemporaryDirectory() as folder:
            try:
                for location in (folder, url):
                    index(data / training / "train.tsv.gz", location, cluster=Cluster(shards=3))
                for name, (method, paths) in runs[training].items():
                    owned = owned_posts(paths, photos["user"], Reading(), Tally())
                    yield _compare(f"{training}: {name}", method, photos, owned, url, folder)
            finally:
                writer.remove(url)


def _compare(
    run: str, method: Hauff, photos: pl.DataFrame, posts: pl.DataFrame, url: str, folder: str
) -> Agreement:
    with closing(open_engine(url)) as server, closing(open_engine(folder)) as embedded:
        audited = Audited(server, embedded)
        one, other = (
            method.prepare(engine, posts, Tally()).place(photos)
            for engine in (cast("Engine", audited), embedded)
        )
    same = int(((one["lat"] == other["lat"]) & (one["lon"] == other["lon"])).sum())
    # The linear mix ranks outside the engine, so nothing can excuse a difference there.
    is_unexplained = same < photos.height and method.mix == "linear"
    return Agreement(run, photos.height, same, np.inf if is_unexplained else max(audited.gaps))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("server_url")
    all_hold = True
    print("| Run | Photos | Same position | Widest score gap |\n|---|---|---|---|")
    for found in agreements(**vars(parser.parse_args())):
        print(f"| {found.run} | {found.photos:,} | {found.same:,} | {found.widest_gap:.1g} |")
        all_hold &= found.holds
    sys.exit(0 if all_hold else "The engines disagree.")


if __name__ == "__main__":
    main()
