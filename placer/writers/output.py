"""Where results go: standard output, or a file that appears only once it is whole."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from placer.core.scratch import scratch_folder
from placer.errors import PlacerError

PRIVATE = 0o600  # Results hold paths, positions and thumbnails, which are not for other users.


@dataclass(frozen=True)
class Output:
    """A stream that stores text as UTF-8. `path` is None for standard output."""

    stream: BinaryIO
    path: Path | None

    def write(self, text: str) -> None:
        with _explained(self.path):
            self.stream.write(text.encode())
            self.stream.flush()


@contextmanager
def open_output(path: Path | None) -> Iterator[Output]:
    """Open `path`, or standard output. If the block fails, an earlier file stays as it was.

    The file is private, whoever could read the one that it replaces.
    """
    if path is None:
        sys.stdout.flush()
        yield Output(sys.stdout.buffer, None)
        return
    with ExitStack() as stack:
        with _explained(path):
            stream, commit = _begin(path, stack)
        try:
            yield Output(stream, path)
            with _explained(path):
                commit()
        finally:
            with suppress(OSError):  # A full disk fails once more here; the first error counts.
                stream.close()


def _begin(path: Path, stack: ExitStack) -> tuple[BinaryIO, Callable[[], None]]:
    """The stream to write, and the step that makes it final. `stack` removes any draft."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        stream = path.open("wb")
        return stream, stream.close
    target = Path(os.path.realpath(path))
    if target.exists():
        target.open("ab").close()  # Fails now for a file that is read-only, or locked by Excel.
    draft = stack.enter_context(scratch_folder(target.parent)) / "draft"
    draft.touch(PRIVATE)
    stream = draft.open("wb")

    def commit() -> None:
        os.fsync(stream)
        stream.close()
        draft.replace(target)

    return stream, commit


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
