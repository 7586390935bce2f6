"""The accuracy table of docs/best.md: python -m tools.benchmarks.accuracy $DATA"""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import typer

import placer
from placer.readers.photos import read_photos

WITHIN = [f"within_{km}km" for km in (1, 10, 100, 1000)]
# Training set, test set, method and the column that is withheld.
RUNS = [
    (None, "world", "best", None),
    ("world", "world", "best", None),
    ("world", "world", "hauff", None),
    ("local", "local", "best", None),
    ("local", "local", "hauff", None),
    ("local", "world", "best", None),
    (None, "world", "best", "tags"),
    (None, "world", "best", "title"),
    (None, "local", "best", None),
]


def main(data: Path, ranker: Path | None = None) -> None:
    with TemporaryDirectory() as scratch:
        for name in ("world", "local"):
            placer.index(data / name / "train.tsv.gz", Path(scratch, name))
        for training, test, method, withheld in RUNS:
            files = [data / test / "test.tsv.gz"]
            photos = pl.concat(read_photos(files, placer.Reading(), placer.Tally()))
            report = placer.evaluate(
                photos.drop(withheld or []),
                index=training and Path(scratch, training),
                methods=[placer.Best(ranker=ranker) if method == "best" else method],
            )
            without = f" without {withheld}" if withheld else ""
            print(f"{training} → {test}{without}, {method}:", line(report.measures[method]))


def line(measures: dict[str, float]) -> str:
    shares = " / ".join(f"{100 * measures[name]:.1f}" for name in WITHIN)
    rest = "median_km", "coverage", "within_radius", "ece_100km", "confident_share"
    return "; ".join(
        [shares, *(f"{name} {measures[name]:.3f}" for name in rest if name in measures)]
    )


if __name__ == "__main__":
    typer.run(main)
