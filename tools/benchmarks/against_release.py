"""`best` beside the first release: python -m tools.benchmarks.against_release $DATA"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tools.benchmarks.timing import Command, alternate, print_rates, print_times

RELEASE = "c3686c2"
_ROOT = Path(__file__).parents[2]
_CALLS = Path(__file__).with_name("calls.py")


def main(data: Path, library: Path | None = None, rounds: int = 3) -> None:
    """With --library, also time the words of that photo folder, repeated to 50,000 photos."""
    with TemporaryDirectory() as scratch:
        old, new = (
            ("env", "-C", tree, f"PYTHONPATH={tree}", sys.executable)
            for tree in (_release(Path(scratch)), _ROOT)
        )

        def pair(*arguments: object) -> dict[str, Command]:
            return {RELEASE: (*old, *arguments), "placer": (*new, *arguments)}

        photos, posts = data.resolve() / "world/train.tsv.gz", data.resolve() / "posts/posts.tsv.gz"
        alternate(pair("-m", "placer", "place", "oslo"), 1)  # Builds both gazetteers.
        print("Start-up, with one photo")
        print_times(alternate(pair("-m", "placer", "place", "bergen, norway"), 3 * rounds), RELEASE)
        print("One photo a call")
        calls = {
            RELEASE: (*old, _CALLS, "verb", photos),
            "an open Placer": (*new, _CALLS, "open", photos),
            "the same, with 20,000 posts": (*new, _CALLS, "open", photos, posts),
        }
        print_rates(alternate(calls, rounds), RELEASE)
        print("A batch of Flickr photos")
        print_rates(alternate(pair(_CALLS, "batch", photos), rounds), RELEASE)
        if library:
            print("A library's words")
            print_rates(alternate(pair(_CALLS, "library", library.resolve()), rounds), RELEASE)


def _release(folder: Path) -> Path:
    archive = folder / "release.tar"
    git = "git", "archive", "--output", archive, RELEASE, "placer", "mappings"
    subprocess.run(git, cwd=_ROOT, check=True)
    shutil.unpack_archive(archive, folder)
    shutil.move(folder / "mappings", folder / "placer")
    return folder


if __name__ == "__main__":
    typer.run(main)
