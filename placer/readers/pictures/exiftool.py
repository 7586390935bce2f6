"""ExifTool, a separate program: it reads what Pillow cannot, and writes into pictures."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from placer.core.parallel import worker_count
from placer.errors import PlacerError

T = TypeVar("T")

FEWEST_FILES = 32  # Starting ExifTool costs as much as reading about so many.
INSTALL_HINT = (
    "install ExifTool (`apt install libimage-exiftool-perl`, `brew install exiftool`, "
    "or from exiftool.org)"
)


def is_installed() -> bool:
    return shutil.which("exiftool") is not None


def shares(files: Sequence[T]) -> list[Sequence[T]]:
    """The work divided between the cores, of which one ExifTool uses one."""
    size = max(FEWEST_FILES, -(-len(files) // worker_count()))
    return [files[start : start + size] for start in range(0, len(files), size)]


def run(
    arguments: Sequence[str], *, config: str = "", folder: Path | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Name files by absolute path, so that none is an option. The user's own config is not loaded.

    Arguments go in one a line, which has no limit of length and keeps Unicode on Windows. A name
    with a line break would be two arguments there, so it goes on the command line.
    """
    unsafe = [argument for argument in arguments if "\n" in argument or "\r" in argument]
    lines = [os.fsencode(argument) for argument in arguments if argument not in unsafe]
    command = [shutil.which("exiftool") or "exiftool", "-config", config, "-@", "-", *unsafe]
    command += ["-common_args", "-charset", "filename=utf8"]
    try:
        return subprocess.run(
            command, input=b"\n".join(lines), capture_output=True, cwd=folder, check=False
        )
    except OSError as error:
        raise PlacerError(f"cannot run ExifTool ({error.strerror}): {INSTALL_HINT}") from None
