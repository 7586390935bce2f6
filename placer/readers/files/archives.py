"""Zip and tar archives: listing them, and unpacking chosen files into a temporary folder."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.opening import DAMAGE, File, check_expansion, unreadable

Entry = tuple[PurePosixPath, Callable[[], IO[bytes]]]

OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_archive(file: File) -> bool:
    head = file.head(512)
    return head[257:262] == b"ustar" or (head.startswith(b"PK\x03\x04") and not is_workbook(file))


def is_workbook(file: File) -> bool:
    head = file.head(128)
    if not head.startswith(b"PK\x03\x04"):
        return head.startswith(OLD_EXCEL)
    with file.open() as stream, zipfile.ZipFile(stream) as zipped:
        return b"opendocument" in head or "xl/workbook.xml" in zipped.namelist()


def names_in(archive: File) -> Iterator[PurePosixPath]:
    return (name for name, _ in _entries(archive))


def unpack(
    archive: File, folder: Path, is_wanted: Callable[[PurePosixPath], bool], tally: Tally
) -> list[PurePosixPath]:
    """Write the wanted files under `folder`, and give the names of all. Links are not followed."""
    names = []
    for name, open_entry in _entries(archive):
        target = folder / name
        if ".." in name.parts or not target.is_relative_to(folder):
            tally.skip("file whose name leads out of its archive", f"{archive.label}/{name}")
            continue
        names.append(name)
        if is_wanted(name):
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with open_entry() as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            except RuntimeError as error:  # A password, or a method of packing that Python lacks.
                raise PlacerError(
                    f"cannot unpack {archive.label}/{name} ({str(error).rpartition('> ')[2]}): "
                    "unpack the archive yourself, and give the folder"
                ) from None
            except DAMAGE as error:
                raise unreadable(f"{archive.label}/{name}", error) from None
    return names


def _entries(archive: File) -> Iterator[Entry]:
    is_zip = archive.head(2) == b"PK"
    for count, (name, opener) in enumerate(
        _zip_entries(archive) if is_zip else _tar_entries(archive)
    ):
        if count > limits.ARCHIVE_MEMBERS or len(name.parts) > limits.FOLDER_DEPTH:
            raise PlacerError(
                f"{archive.label} is over the limit of {limits.ARCHIVE_MEMBERS:,} files or "
                f"{limits.FOLDER_DEPTH} levels of folders: unpack the part that you need"
            )
        yield name, opener


def _zip_entries(archive: File) -> Iterator[Entry]:
    with archive.open() as stream, zipfile.ZipFile(stream) as zipped:
        files = [info for info in zipped.infolist() if not info.is_dir()]
        # zipfile never gives more than the stated size, so the statement can be trusted.
        total = sum(info.file_size for info in files)
        check_expansion(total, archive.path.stat().st_size, archive.label)
        for info in files:
            yield PurePosixPath(info.filename.replace("\\", "/")), partial(zipped.open, info)


def _tar_entries(archive: File) -> Iterator[Entry]:
    with archive.open() as stream, tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
        total = 0
        for info in tar:
            total += info.size
            check_expansion(total, archive.path.stat().st_size, archive.label)
            if info.isfile():
                yield PurePosixPath(info.name), partial(_content, tar, info)


def _content(tar: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    content = tar.extractfile(info)
    assert content is not None  # True of every regular file.
    return content
