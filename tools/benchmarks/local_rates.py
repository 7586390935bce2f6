"""Photos a second on real data: python -m tools.benchmarks.local_rates $DATA SERVER_URL"""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tools.benchmarks.timing import PLACER, RIVAL, Command, alternate, print_rates, print_times


def main(data: Path, server: str, rounds: int = 3) -> None:
    """Leaves the index `placer-local` on the server."""
    train, test = (data / "local" / f"{name}.tsv.gz" for name in ("train", "test"))
    with TemporaryDirectory() as folder:
        engines = {"server": f"{server}/placer-local", "embedded": folder}
        builds: dict[str, Command] = {
            f"index, {name}": [*PLACER, "index", train, "--index", index]
            for name, index in engines.items()
        }
        print_times(alternate(builds, 1), "index, server")
        rivals: dict[str, Command] = {
            f"{method}, {name}": [*RIVAL, "place", index, test, method]
            for method in ("hauff", "best")
            for name, index in engines.items()
        }
        print_rates(alternate(rivals, rounds), "hauff, server")


if __name__ == "__main__":
    typer.run(main)
