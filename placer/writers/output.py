"""Where results go: standard output, or a file that appears only once it is whole."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from placer.errors import PlacerError


@dataclass(frozen=True)
class Output:
    """Takes text, and stores it as UTF-8. `path` is None for standard output."""

    stream: BinaryIO
    path: Path | None

    def write(self, text: str) -> None:
        with _explained(self.path):
            self.stream.write(text.encode())
            self.stream.flush()


@contextmanager
def open_output(path: Path | None) -> Iterator[Output]:
    """If the block fails, an earlier file at `path` stays as it was."""
    if path is None:
        sys.stdout.flush()
        yield Output(sys.stdout.buffer, None)
        return
    with _explained(path):
        stream, commit, draft = _begin(path)
    try:
        yield Output(stream, path)
        with _explained(path):
            commit()
    finally:
        with suppress(OSError):  # A full disk fails once more here; the first error is the one.
            stream.close()
        if draft:
            draft.unlink(missing_ok=True)


def _begin(path: Path) -> tuple[BinaryIO, Callable[[], None], Path | None]:
    """Gives the stream, the step that makes it final, and the draft file behind it."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        stream = path.open("wb")
        return stream, stream.close, None
    target = Path(os.path.realpath(path))
    if target.exists():
        target.open("ab").close()  # Fails now for a file that is read-only, or locked by Excel.
    draft = target.with_name(f".placer-{secrets.token_hex(6)}.part")
    stream = draft.open("xb")
    with suppress(OSError):  # There may be no old file, or no modes on this file system.
        shutil.copymode(target, draft)

    def commit() -> None:
        os.fsync(stream)
        stream.close()
        draft.replace(target)

    return stream, commit, draft


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, as `head` does: no fault to report.
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        cause = "its folder does not exist" if missing else str(error.strerror or error).lower()
        raise PlacerError(
            f"cannot write {path or 'the results'}: {cause}; mend that, or choose another --output"
        ) from None
