"""ExifTool, a separate program: it reads what Pillow cannot, and writes into pictures."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from placer.errors import PlacerError

INSTALL_HINT = (
    "install ExifTool (`apt install libimage-exiftool-perl`, `brew install exiftool`, "
    "or from exiftool.org)"
)


def is_installed() -> bool:
    return shutil.which("exiftool") is not None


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
