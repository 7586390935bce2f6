"""The layout of an index folder, and its replacement by one rename."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from uuid import uuid4

from placer.core.engine import FORMAT, Manifest
from placer.errors import NoIndexError, PlacerError

POINTER = "placer-index.json"  # Names the generation that serves.
_LOCK = "placer-index.lock"  # Also marks the folder as placer's, from the start of its first build.
_GENERATION = "placer-generation-"
_PRIVATE = 0o700  # An index holds owners, positions and words.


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
    folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise PlacerError(f"another build is writing {folder}: wait for it to end") from None
    with lock:
        try:
            _remove_unused(folder)  # What a killed build left would take the space needed now.
            generation = folder / f"{_GENERATION}{uuid4().hex}"
            generation.mkdir(_PRIVATE)
            yield generation
        finally:
            _remove_unused(folder)


def publish(generation: Path, manifest: Manifest, shared: bool) -> None:
    with (generation / POINTER).open("w") as file:
        json.dump({"generation": generation.name, "manifest": asdict(manifest)}, file, indent=2)
        file.flush()
        os.fsync(file)
    _set_access(generation.parent, shared)
    (generation / POINTER).replace(generation.parent / POINTER)


def _set_access(folder: Path, shared: bool) -> None:
    """Lets only the owner read the index, or else everyone. Other files in the folder stay."""
    generations = list(folder.glob(f"{_GENERATION}*"))
    contents = [path for generation in generations for path in generation.rglob("*")]
    for path in [*contents, *generations, folder / _LOCK, folder]:
        with suppress(OSError):  # A folder of another user's, or a disk that has no modes.
            mode, readable = path.stat().st_mode, 0o055 if path.is_dir() else 0o044
            path.chmod(mode | readable if shared else mode & ~0o077)


def _remove_unused(folder: Path) -> None:
    pointer = (folder / POINTER).read_bytes() if (folder / POINTER).exists() else b""
    for generation in folder.glob(f"{_GENERATION}*"):
        if generation.name.encode() not in pointer:
            # Windows keeps files that a reader has mapped; the next build removes them.
            shutil.rmtree(generation, ignore_errors=True)
