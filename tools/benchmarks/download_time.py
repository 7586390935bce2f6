"""`placer download` from a folder, beside only parsing the dump.

python -m tools.benchmarks.download_time ROWS
"""

import os
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tools.benchmarks.timing import PLACER, Command, alternate, print_times, timed

_GENERATE = "from tools.benchmarks.large_gazetteer import *; generate(Path(sys.argv[1]), {})"
_PARSE = (
    "import polars, sys, zipfile; text = zipfile.ZipFile(sys.argv[1]).read('allCountries.txt');"
    "polars.read_csv(text, separator='\\t', has_header=False, quote_char=None, infer_schema=False)"
)


def main(rows: int) -> None:
    with TemporaryDirectory() as folder:
        dump, packed = Path(folder, "allCountries.txt"), Path(folder, "allCountries.zip")
        timed([sys.executable, "-c", _GENERATE.format(rows), dump])
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(dump, dump.name)
        os.environ.update(PLACER_STATE=f"{folder}/state", PLACER_CACHE=f"{folder}/cache")
        rivals: dict[str, Command] = {
            "Unzipping and parsing": [sys.executable, "-c", _PARSE, packed],
            f"placer download, {rows:,} places": [*PLACER, "download", "--from", folder],
        }
        print_times(alternate(rivals, 1), "Unzipping and parsing")


if __name__ == "__main__":
    typer.run(main)
