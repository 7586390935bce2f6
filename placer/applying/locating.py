"""From a row of results to its picture on disk."""

import os
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from placer.applying.moved import MovedLibrary
from placer.readers.files.kinds import is_picture
from placer.readers.pictures.fingerprint import fingerprint
from placer.readers.pictures.metadata import MetadataError

NOT_FOUND = "no picture on disk"
ANOTHER = "another picture has its name now, or its pixels were edited; place it again"
SEVERAL = "the library has several copies of the picture under other names; place it again"


class Locator:
    """Finds pictures where the `path` cells say or, given a `library`, only in that folder."""

    def __init__(self, cells: Iterable[str | None], library: Path | None) -> None:
        paths = filter(None, map(local_path, cells))
        self._library = MovedLibrary(library, paths) if library else None
        # Two paths may name one file.
        self._real_folder: Callable[[Path], Path] = lru_cache(maxsize=None)(Path.resolve)

    def by_name(self, cell: str | None) -> Path | None:
        path = local_path(cell)
        if path and self._library:
            path = self._library.new_path(path)
        # Unlike Path's method, this is false for a name that is too long or out of reach.
        return self._real(path) if path and is_picture(path) and os.path.isfile(path) else None  # noqa: PTH113

    def find(self, cell: str | None, wanted: str | None) -> Path:
        """The picture with that fingerprint, if the row has one. Raises MetadataError for none."""
        path = self.by_name(cell)
        if path and (not wanted or fingerprint(path) == wanted):
            return path
        if self._library and wanted and (old := local_path(cell)):
            copies = self._library.with_fingerprint(wanted, old.name)
            if len(copies) > 1:
                raise MetadataError(SEVERAL)
            if copies:
                return self._real(copies[0])
        raise MetadataError(ANOTHER if path else NOT_FOUND)

    def _real(self, path: Path) -> Path:
        return self._real_folder(path.parent) / path.name


def local_path(cell: str | None) -> Path | None:
    """From a file: URI, or an absolute path."""
    cell = cell or ""
    if cell.lower().startswith("file://"):
        rest = cell[len("file://") :].removeprefix("localhost")
        if os.name == "nt":  # /C:/photo.jpg, or server/share/photo.jpg.
            cell = unquote(rest[1:] if rest.startswith("/") else f"//{rest}")
        else:
            cell = os.fsdecode(unquote_to_bytes(rest))
    return path if (path := Path(cell)).is_absolute() else None
