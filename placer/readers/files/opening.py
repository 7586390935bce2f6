"""Opening a file, plain or compressed, and reading it whole or in blocks of lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeVar

from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.encodings import encoding_of

T = TypeVar("T")

HEAD_BYTES = 1 << 16
_NOT_ASCII = bytes(range(128, 256))
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


@contextmanager
def _open_zstd(packed: IO[bytes]) -> Iterator[Any]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.open(packed) as stream:
            yield stream
    except zstd.ZstdError as error:
        raise OSError(str(error)) from None


_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstd,
}


class UnusableFileError(PlacerError):
    """A file that is not what was asked for. In a folder of other files, it can be skipped."""


@dataclass(frozen=True)
class File:
    """Bytes at `path`, which messages call `label`: they may have come out of an archive."""

    path: Path
    label: str

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path, str(path))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed content. Any failure to read it becomes a PlacerError."""
        try:
            with self.path.open("rb") as packed:
                start = packed.peek(8)
                for magic, decompressor in _DECOMPRESSORS.items():
                    if start.startswith(magic):
                        with decompressor(packed) as stream:
                            yield io.BufferedReader(_Guarded(stream, packed, self.label))
                        return
                yield packed
        except DAMAGE as error:
            raise unreadable(self.label, error) from None

    def head(self, size: int = HEAD_BYTES) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def content(self) -> bytes:
        with self.open() as stream:
            too_large = self.path.stat().st_size > limits.DOCUMENT_BYTES
            content = bytearray()
            while not too_large and (block := stream.read(limits.MIB)):
                content += block
                too_large = len(content) > limits.DOCUMENT_BYTES
        if too_large:
            raise PlacerError(
                f"{self.label} is over the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB "
                "for one document: split it, or save it as CSV or JSON lines"
            )
        return bytes(content)

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8, perhaps with invalid bytes, in blocks of whole lines."""
        # Latin-1 maps each byte to itself, which spares UTF-8 being decoded and encoded again.
        is_wide = self._encoding == "utf_16"
        outer, inner = ("utf_16", "utf_8") if is_wide else ("latin_1", "latin_1")
        encoding = "utf_8" if is_wide else None
        with self.open() as stream:
            text = io.TextIOWrapper(stream, outer, errors="replace")
            while block := text.read(limits.BLOCK_BYTES):
                content = (block + text.readline(2 * limits.LINE_BYTES)).encode(inner)
                _check_lines(content, self.label)
                # The first accent, which shows the encoding, may come after any number of rows.
                if not content.isascii():
                    encoding = encoding or encoding_of(_first_accents(content)) or "utf_8"
                    if encoding != "utf_8":
                        content = content.decode(encoding, errors="replace").encode()
                content = content.removeprefix(codecs.BOM_UTF8)
                yield content if content.endswith(b"\n") else content + b"\n"

    def first_lines(self) -> list[str]:
        """Enough of the text to recognise it by. The last line may be cut short."""
        text = self.head().decode(self._encoding or "ascii", errors="replace")
        return io.StringIO(text.removeprefix("\ufeff"), newline=None).read().split("\n")

    def mentions(self, key: str) -> bool:
        """Whether a JSON key stands near the start, in UTF-8 or UTF-16."""
        return bool(re.search(rb'"%s"\s*:' % key.encode(), self.head().replace(b"\0", b"")))

    def is_text(self) -> bool:
        return self._encoding is not None and not re.search("[\0-\6]", self.first_lines()[0])

    @cached_property
    def _encoding(self) -> str | None:
        head = self.head()
        if len(head) == HEAD_BYTES:  # Do not end within a character.
            head = (
                re.sub(rb"(?s).[\xd8-\xdb]$", b"", head)
                if b"\0" in head
                else head.rstrip(_NOT_ASCII)
            )
        return encoding_of(head)


class _Guarded(io.RawIOBase):
    """A decompressed stream that stops at a bomb."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes], label: str) -> None:
        self._stream, self._packed, self._label = stream, packed, label

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        check_expansion(self._stream.tell(), self._packed.tell(), self._label)
        buffer[: len(data)] = data
        return len(data)


def check_expansion(unpacked_bytes: int, packed_bytes: int, label: str) -> None:
    if unpacked_bytes > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * packed_bytes):
        raise PlacerError(
            f"{label} unpacks to over {limits.EXPANSION} times its size, as archive bombs do: "
            "if you trust it, unpack it yourself"
        )


def unreadable(label: str, error: Exception) -> PlacerError:
    if isinstance(error, FileNotFoundError):
        return PlacerError(f"{label} does not exist: check the path")
    if isinstance(error, OSError) and error.strerror:
        return PlacerError(f"cannot read {label} ({error.strerror}): check the path and its rights")
    cause = str(error).partition("\n")[0]
    return PlacerError(f"{label} is damaged or cut short ({cause}): download or save it again")


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _first_accents(content: bytes) -> bytes:
    start = len(content) - len(content.lstrip(bytes(range(128))))
    start = content.rfind(b"\n", 0, start) + 1
    return content[start : content.find(b"\n", start + HEAD_BYTES) + 1 or None]


def _check_lines(content: bytes, label: str) -> None:
    start = 0
    while len(content) - start > limits.LINE_BYTES:
        start = content.rfind(b"\n", start, start + limits.LINE_BYTES + 1) + 1
        if not start:
            raise PlacerError(
                f"{label} has a line over the limit of {limits.LINE_BYTES // limits.MIB} MiB: "
                "give a file with one record a line"
            )
