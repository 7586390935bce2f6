"""What 50 query-time settings of `hauff` cost, in evaluations of the same photos.

    python -m tools.benchmarks.tune_cost $DATA

Start-up and the building of the index are left out of both, since they would hide the ratio.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import placer

GRID: dict[str, list[float]] = {
    "smoothing": [100, 300, 1000, 3000, 10_000],
    "photo_smoothing": [5, 30, 100, 1000, 10_000],
    "max_spread": [0.1, 1],
}
NO_GRID = placer.IndexSettings(grids=())  # As `tune` builds it for hauff.
MAX_EVALUATIONS = 15


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least of three runs, since the first loads the compiled loops."""
    times = []
    for _ in range(3):
        start = process_time()
        work()
        times.append(process_time() - start)
    return min(times)


def main(data: Path) -> None:
    with TemporaryDirectory() as folder:
        parts = placer.Splitting(validation_share=0.2, test_share=0)
        train, held = placer.split(data / "world/train.tsv.gz", folder, settings=parts)["path"]
        index, every = Path(folder, "index"), placer.Search(sample=10**6, per_owner=10**6)
        build = cpu_seconds(lambda: placer.index(train, index, settings=NO_GRID))
        one = cpu_seconds(lambda: placer.evaluate(held, index=index, methods=["hauff"]))
        fifty = cpu_seconds(lambda: placer.tune(train, validation=held, vary=GRID, search=every))
    ratio = (fifty - build) / one
    print(
        f"CPU seconds: index {build:.2f}, evaluate {one:.2f}, tune {fifty:.2f}; ratio {ratio:.1f}"
    )
    sys.exit(0 if ratio <= MAX_EVALUATIONS else f"Over {MAX_EVALUATIONS} evaluations.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
