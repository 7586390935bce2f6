"""`placer apply` beside ExifTool, each making sidecars: python -m tools.benchmarks.apply_rate"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import typer

from placer.readers.pictures.fingerprint import fingerprints
from tools.benchmarks.timing import PLACER, Command, Timing, print_times, timed
from tools.make_library import write_pictures

# ExifTool's own way to a sidecar that starts from the picture's metadata, with a position.
EXIFTOOL = ("exiftool", "-q", "-r", "-ext", "jpg", "-o", "%d%f.%e.xmp")
POSITION = ("-XMP:GPSLatitude=38.6916", "-XMP:GPSLongitude=-9.216")


def write_results(library: Path, table: Path) -> None:
    paths = sorted(library.rglob("*.jpg"))
    rows = pl.DataFrame(
        {"path": [path.as_uri() for path in paths], "fingerprint": fingerprints(paths)}
    )
    rows.with_columns(
        status=pl.lit("placed"), lat=38.6916, lon=-9.216, radius_km=5.0, decision=pl.lit("accepted")
    ).write_csv(table)


def time_sidecars(command: Command, library: Path, pictures: int) -> Timing:
    """Checks that the command made every sidecar, and deletes them again."""
    timing = timed(command)
    sidecars = list(library.rglob("*.xmp"))
    if len(sidecars) != pictures:
        raise SystemExit(f"{command[0]} made {len(sidecars):,} sidecars of {pictures:,}")
    for sidecar in sidecars:
        sidecar.unlink()
    return timing


def main(pictures: int = 5000) -> None:
    with TemporaryDirectory() as name:
        library, table = Path(name, "Pictures"), Path(name, "placed.csv")
        os.environ["PLACER_STATE"] = str(Path(name, "state"))
        write_pictures(library, pictures, seed=1, geotagged=False)
        write_results(library, table)
        commands: dict[str, Command] = {
            "exiftool": [*EXIFTOOL, *POSITION, library],
            "placer apply": [*PLACER, "apply", table, "--write"],
        }
        runs = {who: time_sidecars(commands[who], library, pictures) for who in commands}
    print_times(runs, "exiftool")


if __name__ == "__main__":
    typer.run(main)
