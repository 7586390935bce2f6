"""Writes that a kill or a power cut leaves either whole or not begun."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from placer.readers.pictures.metadata import MetadataError

T = TypeVar("T")
R = TypeVar("R")

Stamp = tuple[int, int, int] | None  # None: no such file.
WRITERS = 16  # They wait on the disk, which serves many flushes in about the time of one.


def stamp(path: Path) -> Stamp:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def digest(content: bytes | Path) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def create(path: Path, content: bytes | Path) -> None:
    """Write a new, private file through to the disk."""
    with open(path, "xb", opener=open_private) as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            with content.open("rb") as source:
                shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())


def replace(
    path: Path,
    content: bytes | Path,
    *,
    temporary: Path,
    expected: Stamp,
    like: Path,
    mtime_ns: int | None,
) -> None:
    """Swap in `content`, with the owner and permissions of `like`, if `path` is as `expected`."""
    try:
        create(temporary, content)
        _copy_access(like, temporary, with_attributes=like == path)
        if mtime_ns is None:
            os.utime(temporary)
        else:
            os.utime(temporary, ns=(temporary.stat().st_atime_ns, mtime_ns))
        refuse_if_changed(path, expected)
        temporary.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def refuse_if_changed(path: Path, expected: Stamp) -> None:
    if stamp(path) != expected:
        raise MetadataError("another program changed the file meanwhile; run again")


def flush_folder(folder: Path) -> None:
    """Make its new names last. Windows and some network disks have no way to ask for that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def attempt_each(function: Callable[[T], R], items: Iterable[T]) -> list[R | Exception]:
    """In parallel. One file's failure is its result, and stops no other."""

    def attempt(item: T) -> R | Exception:
        try:
            return function(item)
        except (OSError, MetadataError) as error:
            return error

    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(attempt, items))


def reason(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def _copy_access(source: Path, target: Path, *, with_attributes: bool) -> None:
    """As far as it goes: only root gives files away, and FAT disks have no permissions."""
    status = source.stat()
    if hasattr(os, "chown"):
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(target, *owner)
    with suppress(OSError):
        if with_attributes:
            shutil.copystat(source, target)
        else:
            target.chmod(status.st_mode & 0o666 | 0o200)
