"""The time and peak memory of a gazetteer's build, on an invented dump as large as the world's.

    python -m tools.benchmarks.large_gazetteer [ROWS]

It also compares look-ups with those in the built-in gazetteer. It fails if the build takes more
than 4 GiB. 13 million rows need about 6 GB in the temporary folder.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from tools.benchmarks.timing import timed

ROWS = 13_000_000
MAX_MIB = 4096
_BATCH_ROWS = 250_000
_FEATURES = {
    "P\tPPL": ("", 0.38), "S\tHTL": (" Hotel", 0.1), "S\tCH": (" Church", 0.1),
    "H\tSTM": (" Creek", 0.12), "H\tLK": (" Lake", 0.07), "T\tMT": (" Peak", 0.14),
    "L\tPRK": (" Park", 0.05), "A\tADM3": ("", 0.04),
}  # fmt: skip
_SHARED_NAMES = 0.4  # The share of rows whose name comes from a pool in which a few are common.
_MOST_ALIASES = 60


def generate(path: Path, rows: int) -> None:
    """Write places around real towns. Names repeat, and other names are many for few places."""
    import numpy as np
    import polars as pl

    from placer.gazetteer import sources

    towns, random = sources.towns(), np.random.default_rng(0)
    endings, shares = zip(*_FEATURES.values(), strict=True)
    with path.open("wb") as file:
        for start in range(0, rows, _BATCH_ROWS):
            count = min(_BATCH_ROWS, rows - start)
            near = towns.select("lat", "lon", "state")[random.integers(len(towns), size=count)]
            feature = random.choice(len(shares), count, p=shares)
            common, first, second = (
                towns["name"].gather((random.random(count) ** power * len(towns)).astype(int))
                for power in (3, 1, 1)
            )
            is_shared = pl.Series(random.random(count) < _SHARED_NAMES)
            name = common.zip_with(is_shared, first + " " + second) + pl.Series(endings)[feature]
            alias_count = np.minimum(random.zipf(2, count) - 1, _MOST_ALIASES)
            aliases = [
                ",".join(f"{own} {number}" for number in range(many))
                for own, many in zip(name, alias_count, strict=True)
            ]
            lines = pl.select(
                pl.format(
                    "{}\t{}\t\t{}\t{}\t{}\t{}\t{}\t\t{}" + "\t" * 8,
                    pl.int_range(start, start + count) + 10**8,
                    name,
                    pl.Series(aliases),
                    pl.lit(near["lat"] + random.normal(0, 0.2, count)).clip(-90, 90).round(5),
                    pl.lit(near["lon"] + random.normal(0, 0.2, count)).clip(-180, 180).round(5),
                    pl.Series(list(_FEATURES))[feature],
                    near["state"].str.head(2).fill_null(""),
                    near["state"].str.slice(3).fill_null(""),
                )
            )
            lines.write_csv(file, include_header=False, quote_style="never")


def look_up(paths: list[Path]) -> float:
    """Give the least CPU seconds to find 100,000 toponyms, and list their candidates."""
    import polars as pl

    from placer.gazetteer import open_gazetteer
    from placer.text.tokens import term

    gazetteer = open_gazetteer(paths, downloaded=False)
    names = gazetteer.towns()["name"].sample(100_000, seed=0)
    times = []
    for _ in range(5):
        start = process_time()
        first, _ = gazetteer.find(pl.select(term(pl.lit(names))).to_series())
        gazetteer.candidates(first)
        times.append(process_time() - start)
    return min(times)


def main(rows: int) -> None:
    # Each step has its own process, so that this one stays small.
    start = "import sys; from pathlib import Path; from tools.benchmarks.large_gazetteer import *; "
    opening = (
        "from placer.gazetteer import *; open_gazetteer([Path(sys.argv[1])], downloaded=False)"
    )
    with TemporaryDirectory() as folder:
        os.environ["PLACER_CACHE"], dump = folder, Path(folder, "dump.txt")
        timed([sys.executable, "-c", f"{start}generate(Path(sys.argv[1]), {rows})", dump])
        build = timed([sys.executable, "-c", start + opening, dump])
        ratio = look_up([dump]) / look_up([])
    print(
        f"{rows:,} rows: built in {build.seconds:.0f} s, with a peak of {build.peak_mib:,.0f} MiB"
    )
    print(f"Look-ups take {ratio:.2f} times as long as in the built-in gazetteer.")
    sys.exit(0 if build.peak_mib <= MAX_MIB else f"Over {MAX_MIB:,} MiB.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else ROWS)
