"""Write an invented GeoNames dump, for benchmarks: python -m tools.make_dump 2000000 dump.zip"""

import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import typer

from placer.gazetteer import sources

_BATCH_ROWS = 250_000
_FEATURES = {
    "P\tPPL": ("", 0.38), "S\tHTL": (" Hotel", 0.1), "S\tCH": (" Church", 0.1),
    "H\tSTM": (" Creek", 0.12), "H\tLK": (" Lake", 0.07), "T\tMT": (" Peak", 0.14),
    "L\tPRK": (" Park", 0.05), "A\tADM3": ("", 0.04),
}  # fmt: skip
_SHARED_NAMES = 0.4  # The share of rows whose name comes from a pool in which a few are common.
_MOST_ALIASES = 60


def main(rows: int, path: Path) -> None:
    """Write places around real towns. Names repeat, and other names are many for few places."""
    towns, random = sources.towns(), np.random.default_rng(0)
    endings, shares = zip(*_FEATURES.values(), strict=True)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("allCountries.txt", "w", force_zip64=True) as file,
    ):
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
            file.write(lines.write_csv(include_header=False, quote_style="never").encode())


if __name__ == "__main__":
    typer.run(main)
