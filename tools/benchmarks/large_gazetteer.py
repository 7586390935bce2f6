"""What the gazetteer costs, with an invented GeoNames dump.

    python -m tools.benchmarks.large_gazetteer build [--rows 13000000]
    python -m tools.benchmarks.large_gazetteer speed [--rows 2000000] [--peer PROGRAM]

`build` measures the build of a dump as large as the world's, and fails over 4 GiB. It needs about
6 GB in the temporary folder. `speed` times a first run, a start and a batch of photos: with and
without the dump, and beside PROGRAM, the `placer` command of another release.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tools.benchmarks.timing import PLACER, Command, alternate, print_times, timed

MAX_MIB = 4096
PHOTOS = 50_000
WORDS = "sunset at the golden gate, san francisco"
_BATCH_ROWS = 250_000
_FEATURES = {
    "P\tPPL": ("", 0.38), "S\tHTL": (" Hotel", 0.1), "S\tCH": (" Church", 0.1),
    "H\tSTM": (" Creek", 0.12), "H\tLK": (" Lake", 0.07), "T\tMT": (" Peak", 0.14),
    "L\tPRK": (" Park", 0.05), "A\tADM3": ("", 0.04),
}  # fmt: skip
_SHARED_NAMES = 0.4  # The share of rows whose name comes from a pool in which a few are common.
_MOST_ALIASES = 60

app = typer.Typer(add_completion=False)


@app.command()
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


def _generated(folder: Path, rows: int) -> Path:
    """Write the dump in another process, since a child's peak memory includes this one's."""
    dump = folder / "dump.txt"
    timed([sys.executable, "-m", "tools.benchmarks.large_gazetteer", "generate", dump, rows])
    return dump


def _placing(program: Command, cache: Path) -> Command:
    """Give the start of a `place` command with its own cache, which sees no downloads."""
    return ["env", f"PLACER_CACHE={cache}", f"PLACER_STATE={cache}", *program, "place"]


@app.command()
def build(rows: int = 13_000_000) -> None:
    """Report the time and peak memory of the first run with the dump."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        run = timed([*_placing(PLACER, folder), WORDS, "--gazetteer", _generated(folder, rows)])
        gib = sum(file.stat().st_size for file in folder.glob("places-*/*/*")) / 2**30
    print(
        f"{rows:,} rows: {run.seconds:.0f} s, peak {run.peak_mib:,.0f} MiB, {gib:.1f} GiB on disk"
    )
    sys.exit(0 if run.peak_mib <= MAX_MIB else f"Over {MAX_MIB:,} MiB.")


@app.command()
def speed(rows: int = 2_000_000, peer: Path | None = None, rounds: int = 3) -> None:
    """Report each time as a ratio to that of the built-in gazetteer."""
    programs: dict[str, Command] = {"built-in": PLACER} | ({"peer": [peer]} if peer else {})
    with TemporaryDirectory() as name:
        folder = Path(name)
        commands = {key: _placing(program, folder / key) for key, program in programs.items()}
        print("First run")
        print_times(alternate({key: [*run, WORDS] for key, run in commands.items()}, 1), "built-in")

        photos = folder / "photos.tsv"
        timed([sys.executable, "-m", "tools.make_corpus", photos, "--queries", PHOTOS])
        large = [*commands["built-in"], "--gazetteer", _generated(folder, rows)]
        commands[f"with {rows:,} rows"] = large
        batch = ["--input", photos, "--output", folder / "placed.csv"]
        for title, task in ("Start-up", [WORDS]), (f"{PHOTOS:,} photos", batch):
            runs = {key: [*run, *task] for key, run in commands.items()}
            alternate(runs, 1)  # This builds and compiles what the later rounds find cached.
            print(title)
            print_times(alternate(runs, rounds), "built-in")


if __name__ == "__main__":
    app()
