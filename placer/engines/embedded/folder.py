"""The layout of an index folder, and its replacement by one rename."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from uuid import uuid4

from placer.core.engine import FORMAT, Manifest
from placer.errors import NoIndexError, PlacerError

POINTER = "placer-index.json"  # Names the generation that serves.
_LOCK = "placer-index.lock"  # Also marks the folder as placer's, from the start of its first build.
_GENERATION = "placer-generation-"


def damaged(folder: Path) -> PlacerError:
    return PlacerError(f"the index in {folder} is damaged: build it again with `placer index`")


def current(folder: Path) -> tuple[Path, Manifest]:
    """The generation that serves."""
    if not (folder / POINTER).is_file():
        raise NoIndexError(f"no index in {folder}: build one with `placer index`")
    try:
        pointer = json.loads((folder / POINTER).read_bytes())
        if pointer["manifest"]["format"] > FORMAT:
            raise PlacerError(f"the index in {folder} is from a newer placer: upgrade placer")
        return folder / pointer["generation"], Manifest(**pointer["manifest"])
    except (ValueError, KeyError, TypeError):
        raise damaged(folder) from None


def check_target(folder: Path) -> None:
    is_ours = (folder / _LOCK).is_file() or (folder / POINTER).is_file()
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise PlacerError(f"{folder} exists and is no placer index: name a new or empty folder")


@contextmanager
def new_generation(folder: Path) -> Iterator[Path]:
    """A folder to fill and `publish`. Whichever generations do not serve afterwards are removed."""
    from filelock import FileLock, Timeout

    check_target(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise PlacerError(f"another build is writing {folder}: wait for it to end") from None
    with lock:
        try:
            yield folder / f"{_GENERATION}{uuid4().hex}"
        finally:
            _remove_unused(folder)


def publish(generation: Path, manifest: Manifest) -> None:
    with (generation / POINTER).open("w") as file:
        json.dump({"generation": generation.name, "manifest": asdict(manifest)}, file, indent=2)
        file.flush()
        os.fsync(file)
    (generation / POINTER).replace(generation.parent / POINTER)


def _remove_unused(folder: Path) -> None:
    pointer = (folder / POINTER).read_bytes() if (folder / POINTER).exists() else b""
    for generation in folder.glob(f"{_GENERATION}*"):
        if generation.name.encode() not in pointer:
            # Windows keeps files that a reader has mapped; the next build removes them.
            shutil.rmtree(generation, ignore_errors=True)
