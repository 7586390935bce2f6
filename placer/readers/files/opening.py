"""Opening a file, plain or compressed, and reading it whole or in blocks of lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import polars as pl

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers import limits
from placer.readers.files.encodings import LEGACY, encoding_of

T = TypeVar("T")

HEAD_BYTES = 1 << 16
_SAMPLE_LINES = 200  # Plenty to tell an encoding by, and quick to decode in each candidate.
_MOST_CONTROLS = 0.01  # Random bytes have about three times this share of control characters.
_DOCUMENTS = {
    "a PDF file": (b"%pdf",),
    "an RTF file": (b"{\\rtf",),
    "HTML or XML": (b"<?x", b"<!", b"<html", b"<svg", b"<x:xmpmeta"),
}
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
    encoding: str | None = field(default=None, kw_only=True)  # The user's word, if not UTF-8.

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path, str(path))

    @classmethod
    def of_pipe(cls, pipe: Path, copy: Path) -> "File":
        """Copy a pipe to a file, since readers look at the start before they read the whole."""
        try:
            with pipe.open("rb") as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            raise unreadable(str(pipe), error) from None
        return cls(copy, str(pipe))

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

    def blocks(self, tally: Tally | None = None) -> Iterator[bytes]:
        """The text as UTF-8, perhaps with invalid bytes, in blocks of whole lines.

        `tally` gets a note if the file is in another encoding, or has bytes that fit none.
        """
        self._refuse_bomb()
        encoding = wide = self._wide_encoding()
        # Latin-1 maps each byte to itself, which spares UTF-8 being decoded and encoded again.
        outer, inner = (wide, "utf_8") if wide else ("latin_1", "latin_1")
        with self.open() as stream:
            text = io.TextIOWrapper(stream, outer, errors="replace")
            while block := text.read(limits.BLOCK_BYTES):
                content = (block + text.readline(2 * limits.LINE_BYTES)).encode(inner)
                _check_lines(content, self.label)
                if not wide and not content.isascii():
                    encoding = encoding or self._encoding_of(content)
                    content = self._as_utf_8(content, encoding, tally)
                elif wide and "\ufffd" in block:
                    self._note_undecodable(wide, tally)
                if tally and encoding not in (None, "utf_8"):
                    tally.note(f"Read {self.label} as {encoding}; --encoding names another")
                content = content.removeprefix(codecs.BOM_UTF8)
                yield content if content.endswith(b"\n") else content + b"\n"

    def first_lines(self) -> list[str]:
        """Enough of the text to recognise it by. The last line may be cut short."""
        return self._start.split("\n")

    def mentions(self, key: str) -> bool:
        """Whether a JSON key stands near the start, in UTF-8 or UTF-16."""
        return bool(re.search(rb'"%s"\s*:' % key.encode(), self.head().replace(b"\0", b"")))

    def is_text(self) -> bool:
        controls = re.compile("[\0-\6]")
        is_noisy = len(controls.findall(self._start)) > _MOST_CONTROLS * len(self._start) + 1
        return not is_noisy and not controls.search(self.first_lines()[0])

    def _as_utf_8(self, content: bytes, encoding: str, tally: Tally | None) -> bytes:
        try:
            if encoding != "utf_8":
                return content.decode(encoding).encode()
            pl.Series([content]).cast(pl.String)  # It checks ten times as fast as Python does.
        except (UnicodeDecodeError, pl.exceptions.ComputeError):
            self._note_undecodable(encoding, tally)
        return content if encoding == "utf_8" else content.decode(encoding, "replace").encode()

    def _note_undecodable(self, encoding: str, tally: Tally | None) -> None:
        if tally:
            tally.note(
                f"{self.label} has bytes that are not {encoding}, so the words with them are "
                "garbled: give its real encoding as --encoding"
            )

    def _refuse_bomb(self) -> None:
        """Unpack the start of a compressed file, so that a bomb is refused before any parsing."""
        with self.open() as stream:
            guarded = getattr(stream, "raw", None)
            while isinstance(guarded, _Guarded) and guarded.is_near_start():
                if not stream.read(limits.MIB):
                    break

    @cached_property
    def _start(self) -> str:
        head = self.head()
        whole_lines = head if len(head) < HEAD_BYTES else head.rpartition(b"\n")[0]
        text = head.decode(self._wide_encoding() or self._encoding_of(whole_lines), "replace")
        return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()

    def _wide_encoding(self) -> str | None:
        """The encoding, if it is one in which lines cannot be found before decoding."""
        if self.head(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf_16"
        return self.encoding if self.encoding and "\n".encode(self.encoding) != b"\n" else None

    def _encoding_of(self, lines: bytes) -> str:
        """The encoding of whole lines. Only those that are not valid UTF-8 can show another."""
        accented = islice((line for line in io.BytesIO(lines) if not line.isascii()), _SAMPLE_LINES)
        sample = b"".join(
            line for line in accented if line.decode(errors="ignore").encode() != line
        )
        return (sample and (self.encoding or encoding_of(sample, LEGACY))) or "utf_8"


class _Guarded(io.RawIOBase):
    """A decompressed stream that stops at a bomb."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes], label: str) -> None:
        self._stream, self._packed, self._label = stream, packed, label

    def readable(self) -> bool:
        return True

    def is_near_start(self) -> bool:
        """Whether so little is read that the fixed allowance is the limit, not the ratio."""
        return self._packed.tell() * limits.EXPANSION <= limits.EXPANSION_FREE_BYTES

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


def _check_lines(content: bytes, label: str) -> None:
    start = 0
    while len(content) - start > limits.LINE_BYTES:
        start = content.rfind(b"\n", start, start + limits.LINE_BYTES + 1) + 1
        if not start:
            raise PlacerError(
                f"{label} has a line over the limit of {limits.LINE_BYTES // limits.MIB} MiB: "
                "give a file with one record a line"
            )


def refuse_document(file: File) -> None:
    """Stop at text that is surely no table, so that nobody is told to name its columns."""
    start = file.head(64).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    for kind, starts in _DOCUMENTS.items():
        if start.startswith(starts):
            raise UnusableFileError(
                f"{file.label} is {kind}, which placer does not read: give pictures, a table, or "
                "an export in the JSON format"
            )
