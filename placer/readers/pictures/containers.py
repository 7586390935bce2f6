"""Where the parts of a picture file lie. Nothing here decodes them."""

import struct
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

MAX_PARTS = 100_000  # A damaged file must not be walked a few bytes at a time.

START_OF_SCAN = 0xDA
_NO_PIXELS = (b"Exif", b"mime", b"uri ")


class Span(NamedTuple):
    start: int
    size: int

    def read(self, file: IO[bytes], most: int) -> bytes:
        file.seek(self.start)
        return file.read(max(0, min(self.size, most)))


def jpeg_segments(file: IO[bytes]) -> Iterator[tuple[int, Span]]:
    """Each marker with its data, up to that of the first scan, which follows all metadata."""
    start = 2
    for _ in range(MAX_PARTS):
        file.seek(start)
        if len(header := file.read(4)) < 4:
            return
        if header[0] != 0xFF or header[1] in (0, 0xFF):  # Decoders pass over padding too.
            start += 1
            continue
        size = max(0, int.from_bytes(header[2:]) - 2)
        yield header[1], Span(start + 4, size)
        if header[1] == START_OF_SCAN:
            return
        start += 4 + size


def jpeg_scan_start(file: IO[bytes]) -> int | None:
    scans = (span.start for marker, span in jpeg_segments(file) if marker == START_OF_SCAN)
    return next(scans, None)


def png_chunks(file: IO[bytes]) -> Iterator[tuple[bytes, Span]]:
    file.seek(8)
    while len(header := file.read(8)) == 8:
        size, kind = struct.unpack(">I4s", header)
        if kind == b"IEND" or not kind.isalpha():
            return
        yield kind, (span := Span(file.tell(), size))
        file.seek(span.start + size + 4)


def riff_chunks(file: IO[bytes]) -> Iterator[tuple[bytes, Span]]:
    file.seek(12)
    while len(header := file.read(8)) == 8 and header[:1].isalpha():
        kind, size = struct.unpack("<4sI", header)
        yield kind, (span := Span(file.tell(), size))
        file.seek(span.start + size + size % 2)


def tiff_directory(file: IO[bytes], offset: int | None = None) -> "ImageFileDirectory_v2":
    """The tags of a TIFF file or an EXIF block at `offset`, or its first. Each decodes on use."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    file.seek(0)
    header = file.read(16)
    # Pillow knows a BigTIFF's header in one byte order only.
    known = b"II+\0" + header[4:] if is_big_tiff(header) else b"II*\0" + header[4:8]
    tags = ImageFileDirectory_v2(known, prefix=header[:2])
    file.seek(tags.next if offset is None else offset)
    tags.load(file)
    return tags


def tiff_strips(file: IO[bytes]) -> list[Span]:
    """The strips or tiles of the largest image. A RAW file's first image is often a preview."""
    from PIL.TiffImagePlugin import (
        STRIPBYTECOUNTS,
        STRIPOFFSETS,
        SUBIFD,
        TILEBYTECOUNTS,
        TILEOFFSETS,
    )

    first = tiff_directory(file)
    others = (tiff_directory(file, offset) for offset in first.get(SUBIFD, ())[:8])
    images = [
        list(map(Span, tags.get(offsets, ()), tags.get(sizes, ())))
        for tags in (first, *others)
        for offsets, sizes in ((STRIPOFFSETS, STRIPBYTECOUNTS), (TILEOFFSETS, TILEBYTECOUNTS))
    ]
    return max(images, key=lambda strips: sum(strip.size for strip in strips))


def is_big_tiff(start: bytes) -> bool:
    return start.startswith((b"II+\0", b"MM\0+"))


def boxes(file: IO[bytes], inside: Span) -> Iterator[tuple[bytes, Span]]:
    """The boxes of an ISO media file, such as HEIC, AVIF and CR3, each without its header."""
    start, end = inside.start, inside.start + inside.size
    while start + 8 <= end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size or end - start
        yield kind, Span(file.tell(), start + size - file.tell())
        start += max(size, 8)


def heif_images(file: IO[bytes], meta: Span) -> list[Span]:
    """The coded images and tiles that a `meta` box lists. Metadata lies between them."""
    found = dict(boxes(file, Span(meta.start + 4, meta.size - 4)))
    info = found[b"iinf"]
    skip = 6 if info.read(file, 1) == b"\0" else 8
    metadata = set()
    for _, entry in boxes(file, Span(info.start + skip, info.size - skip)):
        fields = entry.read(file, 14)
        end = 6 if fields[0] == 2 else 8
        if fields[end + 2 : end + 6] in _NO_PIXELS:
            metadata.add(int.from_bytes(fields[4:end]))
    return [span for item, span in _heif_extents(file, found[b"iloc"]) if item not in metadata]


def _heif_extents(file: IO[bytes], locations: Span) -> Iterator[tuple[int, Span]]:
    def number(size: int) -> int:
        return int.from_bytes(file.read(size))

    file.seek(locations.start)
    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(min(number(id_size), MAX_PARTS)):
        item, is_elsewhere = number(id_size), number(2 if version else 0) & 15
        number(2)  # The data reference.
        base = number(base_size)
        for _ in range(number(2) if length_size else 0):
            number(index_size if version else 0)
            span = Span(base + number(offset_size), number(length_size))
            if file.tell() > locations.start + locations.size:
                return
            if not is_elsewhere:
                yield item, span
