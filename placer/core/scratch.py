"""Temporary folders that only their user can read, and that do not outlast a killed run."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

_PREFIX = ".placer-scratch-"
_LOCK = ".lock"  # The system releases it when the process ends, however that happens.
_LOCKED = ".locked"  # Made once the lock is held, so that a new folder never looks abandoned.


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A folder in `parent`, or in the system's temporary folder, which is removed afterwards."""
    from filelock import FileLock

    remove_abandoned(parent)
    with TemporaryDirectory(prefix=_PREFIX, dir=parent) as name:
        folder = Path(name)
        lock = FileLock(folder / _LOCK, thread_local=False)
        with suppress(OSError, NotImplementedError):  # Some network disks have no locks.
            lock.acquire()
            (folder / _LOCKED).touch()
        try:
            yield folder
        finally:
            lock.release()


def remove_abandoned(parent: Path | None = None) -> None:
    """Remove the scratch folders that no running process holds."""
    for marker in (parent or Path(gettempdir())).glob(f"{_PREFIX}*/{_LOCKED}"):
        from filelock import FileLock

        with suppress(OSError):  # This includes the timeout on a lock that is held.
            FileLock(marker.with_name(_LOCK)).acquire(blocking=False).lock.release()
            shutil.rmtree(marker.parent)
