"""Write a seeded, invented corpus for measuring speed and memory. It says nothing of accuracy.

At 3.2M photos it has the shape of the 2012 paper's: about 21.5M tags, 1.1M of them distinct, in
about 1,800 regions. Example: python -m tools.make_corpus corpus.tsv --photos 32000000
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import typer
from scipy.spatial import KDTree
from wordfreq import top_n_list

from placer.core.store import Array
from placer.gazetteer import open_gazetteer

BATCH = 200_000
PHOTOS_AN_OWNER = 36
TOWNS = 40_000
MEAN_TAGS = 7.85  # Before a photo's repeats are dropped.
UNTAGGED = 0.1
FIRST_DAY_SECONDS, SPAN_SECONDS = 1_100_000_000, 220_000_000


class Corpus:
    def __init__(self, photos: int, seed: int) -> None:
        self._photos, self._seed = photos, seed
        towns = open_gazetteer().towns().sort("population", "name", "lat", descending=True)
        self._towns = towns.head(TOWNS)
        self._tree = KDTree(self._towns.select("lat", "lon").to_numpy())
        self._words = pl.Series(top_n_list("en", 50_000)).str.extract("^([a-z]{2,})$").drop_nulls()
        owners = photos // PHOTOS_AN_OWNER + 1
        self._homes = _zipf(np.random.default_rng(seed), owners, TOWNS, 1.05, 12)

    def batches(self, count: int, stream: int = 0) -> Iterator[pl.DataFrame]:
        """Another `stream` gives other photos from the same world, to serve as queries."""
        for first in range(0, count, BATCH):
            random = np.random.default_rng([self._seed, stream, first])
            yield self._batch(random, min(BATCH, count - first))

    def _batch(self, random: np.random.Generator, size: int) -> pl.DataFrame:
        owner = _zipf(random, size, len(self._homes), 0.8, 30)
        trips = _zipf(random, size, TOWNS, 1.05, 12)
        town = np.where(random.random(size) < 0.55, self._homes[owner], trips)
        reach_degrees = random.lognormal(-0.5, 1.2, size)
        lat, lon = (
            self._towns[axis].to_numpy()[town] + random.normal(0, reach_degrees)
            for axis in ("lat", "lon")
        )
        # Words name the town at hand, so that they pass for places, as real ones do.
        town = np.asarray(self._tree.query(np.column_stack([lat, lon]), workers=-1)[1])
        seconds = FIRST_DAY_SECONDS + random.integers(SPAN_SECONDS, size=size)
        return pl.DataFrame(
            {
                "id": random.integers(10**9, 10**11, size),
                "user": pl.Series(owner + 10**7).cast(pl.String) + "@N00",
                "taken": pl.from_epoch(pl.Series(seconds)).dt.to_string("%Y-%m-%dT%H:%M:%S"),
                "lat": lat.clip(-89, 89).round(6),
                "lon": ((lon + 180) % 360 - 180).round(6),
                "accuracy": random.integers(11, 17, size),
                "tags": self._tags(random, owner, town),
                "title": self._titles(random, town),
            }
        )

    def _tags(self, random: np.random.Generator, owner: Array, town: Array) -> pl.Series:
        """A tag is the town's name, a local one, one of the owner's own, or a general word."""
        sizes = random.geometric(1 / MEAN_TAGS * (1 - UNTAGGED), len(town))
        sizes[random.random(len(town)) < UNTAGGED] = 0
        row = np.repeat(np.arange(len(town)), sizes)
        kind = random.choice(4, len(row), p=[0.1, 0.2, 0.12, 0.58])
        local = (town[row] + 1) * 10**4 + _zipf(random, len(row), 10**4, 2.9, 2)
        personal = 10**9 + owner[row] * 100 + _zipf(random, len(row), 100, 2.6, 1)
        general = _zipf(random, len(row), 10**7, 1.54, 60)
        tags = self._spelt(np.choose(kind, [general, local, personal, general]))
        names = self._towns["name"].str.replace_all(",", "").gather(town[row])
        return _joined(names.zip_with(pl.Series(kind == 0), tags), row, len(town), ",")

    def _titles(self, random: np.random.Generator, town: Array) -> pl.Series:
        """A few words, or the camera's file name."""
        sizes = random.geometric(0.3, len(town)) * (random.random(len(town)) < 0.6)
        row = np.repeat(np.arange(len(town)), sizes)
        words = self._spelt(_zipf(random, len(row), 10**6, 1.25, 3))
        names = self._towns["name"].gather(town[row])
        chosen = names.zip_with(pl.Series(random.random(len(row)) < 0.08), words)
        files = "IMG_" + pl.Series(random.integers(10**4, size=len(town))).cast(pl.String)
        return _joined(chosen, row, len(town), " ").fill_null(files)

    def _spelt(self, numbers: Array) -> pl.Series:
        """Low numbers are English words by frequency, and high ones compounds of two."""
        second, first = np.divmod(numbers, len(self._words))
        endings = self._words.gather(second * 7919 % len(self._words))
        stems = self._words.gather(first)
        return stems.zip_with(pl.Series(second == 0), stems + endings)


def _zipf(random: np.random.Generator, size: int, ranks: int, slope: float, shift: float) -> Array:
    """Ranks from 0, with chances in proportion to (rank + shift) to the power −slope."""
    low, high = shift ** (1 - slope), (ranks + shift) ** (1 - slope)
    drawn = random.uniform(min(low, high), max(low, high), size) ** (1 / (1 - slope)) - shift
    return np.asarray(drawn.astype(np.int64).clip(0, ranks - 1))


def _joined(items: pl.Series, row: Array, rows: int, separator: str) -> pl.Series:
    listed = pl.DataFrame({"row": row, "item": items}).unique(maintain_order=True)
    texts = listed.group_by("row", maintain_order=True).agg(pl.col("item").str.join(separator))
    return pl.repeat(None, rows, dtype=pl.String, eager=True).scatter(texts["row"], texts["item"])


def write(path: Path, batches: Iterator[pl.DataFrame]) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        for number, batch in enumerate(batches):
            batch.write_csv(file, separator="\t", include_header=number == 0)
    partial.replace(path)


def main(output: Path, photos: int = 3_200_000, seed: int = 0, queries: int = 0) -> None:
    """With --queries N, write N other photos of the same world instead, without positions."""
    batches = Corpus(photos, seed).batches(queries or photos, stream=int(queries > 0))
    write(output, (batch.drop("lat", "lon") if queries else batch for batch in batches))


if __name__ == "__main__":
    typer.run(main)
