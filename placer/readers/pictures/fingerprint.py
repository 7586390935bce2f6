"""A picture's fingerprint: a hash of a sample of its image data, which metadata edits leave alone.

Results files keep fingerprints. A change to the sampling needs a new prefix, beside this one.
"""

import os
import warnings
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import IO

import xxhash

from placer.readers.files.kinds import is_picture, is_video
from placer.readers.pictures import containers
from placer.readers.pictures.containers import Span

PREFIX = "v1-"  # It also keeps a spreadsheet from taking the hash for a number.
SAMPLE_BYTES = 2**16  # Enough to get past a blank sky or margin, and still one read of the disk.

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")  # MP4 and MOV.
_END_OF_JPEG = b"\xff\xd9"


def fingerprints(paths: Iterable[Path | None]) -> list[str | None]:
    """None for a path that is no picture on disk."""
    return [fingerprint(path) if path and is_picture(path) else None for path in paths]


def fingerprint(path: Path) -> str | None:
    """None if the file cannot be read, or holds no image data."""
    if not os.path.isfile(path):  # noqa: PTH113  Opening a pipe would never return.
        return None
    try:
        with path.open("rb") as file:
            sample = _video_sample(file) if is_video(path) else _sample(file)
    except Exception:  # noqa: BLE001  A damaged file raises many kinds, Pillow's among them.
        return None
    return PREFIX + xxhash.xxh3_64_hexdigest(sample) if sample else None


def _sample(file: IO[bytes]) -> bytes:
    start, size = file.read(12), file.seek(0, os.SEEK_END)
    if start.startswith(b"\xff\xd8"):
        scan = Span(containers.jpeg_scan_start(file) or size, size)
        return scan.read(file, SAMPLE_BYTES).partition(_END_OF_JPEG)[0]  # Trailers come and go.
    if start.startswith(b"\x89PNG"):
        return _first_bytes(file, containers.png_chunks(file), b"IDAT")
    if start.startswith(b"RIFF"):
        return _first_bytes(file, containers.riff_chunks(file), b"VP8 ", b"VP8L", b"ANMF")
    if start.startswith(_TIFF):
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of each odd tag.
            strips = containers.tiff_strips(file)
        if strips:
            return _middle_bytes(file, strips)
    if start[4:8] == b"ftyp":
        boxes = dict(containers.boxes(file, Span(0, size)))
        if start[8:] == b"crx " or b"meta" not in boxes:  # CR3 keeps its metadata outside `mdat`.
            return boxes[b"mdat"].read(file, SAMPLE_BYTES)
        images = containers.heif_images(file, boxes[b"meta"])
        return max(images, key=lambda image: image.size).read(file, SAMPLE_BYTES)
    # The other formats put their metadata first and their pixels last.
    return Span(max(0, size - SAMPLE_BYTES), size).read(file, SAMPLE_BYTES)


def _video_sample(file: IO[bytes]) -> bytes:
    """From the middle of the frames, since many videos start and end in black."""
    start, whole = file.read(8), Span(0, file.seek(0, os.SEEK_END))
    if start[4:] not in _FIRST_BOXES:
        return _middle_bytes(file, [whole])
    boxes = islice(containers.boxes(file, whole), containers.MAX_PARTS)
    return _middle_bytes(file, [span for kind, span in boxes if kind == b"mdat"])


def _first_bytes(file: IO[bytes], chunks: Iterable[tuple[bytes, Span]], *kinds: bytes) -> bytes:
    sample = b""
    for kind, span in chunks:
        if kind in kinds:
            sample += span.read(file, SAMPLE_BYTES - len(sample))
        if len(sample) == SAMPLE_BYTES:
            break
    return sample


def _middle_bytes(file: IO[bytes], strips: list[Span]) -> bytes:
    """Strips are often not compressed, so the first ones of two scans may be the same margin."""
    skip = max(0, sum(strip.size for strip in strips) - SAMPLE_BYTES) // 2
    rest = []
    for start, size in strips:
        if size > skip:
            rest.append((b"", Span(start + skip, size - skip)))
        skip = max(0, skip - size)
    return _first_bytes(file, rest, b"")
