"""The metadata inside picture files. No picture is ever decoded."""

import base64
import json
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

from placer.core.parallel import ordered_map
from placer.errors import PlacerError
from placer.readers.files.kinds import COMMON
from placer.readers.pictures import exiftool
from placer.readers.pictures.exif import TAGS, read_exif
from placer.readers.pictures.iptc import read_iptc
from placer.readers.pictures.metadata import Metadata, MetadataError
from placer.readers.pictures.xmp import read_xmp

UNREADABLE = "picture is empty, damaged or no picture"
NEEDS_EXIFTOOL = f"to read inside HEIC and RAW files, {exiftool.INSTALL_HINT}"

# Not `Image.open`, which refuses a large panorama for pixels that are never loaded here.
_OPENERS: dict[bytes, Callable[[IO[bytes]], Image.Image]] = {
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"\x89PNG": PngImagePlugin.PngImageFile,
    b"RIFF": WebPImagePlugin.WebPImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
}
_PHOTOSHOP_IPTC, _TIFF_IPTC = 0x0404, 0x83BB
_EXIFTOOL_OPTIONS = [
    *("-json", "-binary", "-n", "-MIMEType", "-Error", "-XMP", "-IPTC"),
    *(f"-EXIF:{name}" for names in TAGS.values() for name in names.values()),
]


@dataclass
class Embedded:
    blocks: list[Metadata] = field(default_factory=list)  # The most trusted first.
    problem: str = ""  # Why some of them, or all, are missing.


def read_embedded(paths: Sequence[Path]) -> list[Embedded]:
    """Pillow is many times faster, so ExifTool gets only what it leaves, in batches."""
    found: dict[Path, Embedded | None] = {}
    left = []
    with warnings.catch_warnings(record=True, action="always") as complaints:
        for path in paths:
            found[path] = _with_pillow(path)
            # Pillow warns and gives up at a damaged tag. A real position may lie beyond it.
            if found[path] is None or complaints:
                left.append(path)
                complaints.clear()
    is_installed = bool(left) and exiftool.is_installed()
    if is_installed:
        for share in ordered_map(_with_exiftool, exiftool.shares(left)):
            found.update(share)

    def failure(path: Path) -> Embedded:
        is_tried = is_installed or path.suffix.lower() in COMMON
        return Embedded(problem=UNREADABLE if is_tried else NEEDS_EXIFTOOL)

    return [found[path] or failure(path) for path in paths]


def _from_blocks(xmp: bytes, exif: dict[str, Any], iptc: bytes) -> Embedded:
    embedded = Embedded([read_exif(exif)])
    if iptc:
        embedded.blocks.append(read_iptc(iptc))
    if xmp := xmp.strip(b"\0 \r\n"):
        try:
            embedded.blocks.insert(0, read_xmp(xmp))
        except MetadataError as error:
            embedded.problem = f"embedded {error}"
    return embedded


def _with_pillow(path: Path) -> Embedded | None:
    try:
        if not path.is_file():  # Opening a pipe would never return.
            return Embedded(problem=UNREADABLE)
        if path.suffix.lower() not in COMMON:
            return None
        with path.open("rb") as file:
            blocks = _pillow_blocks(file)
    except PermissionError:
        return Embedded(problem="no permission to read the picture")
    except Exception:  # noqa: BLE001  Pillow raises many kinds on a damaged file.
        return None
    return blocks and _from_blocks(*blocks)


def _pillow_blocks(file: IO[bytes]) -> tuple[bytes, dict[str, Any], bytes] | None:
    start = file.read(4)
    file.seek(0)
    opener = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)
    if opener is None:
        return None
    image = opener(file)
    iptc = image.info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b"")
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        iptc = image.tag_v2._tagdata.get(_TIFF_IPTC, b"")  # Often typed as numbers: take its bytes.
    elif isinstance(image, PngImagePlugin.PngImageFile):
        image.info.update(_png_text(file))
    xmp = image.info.get("xmp", b"")
    return xmp.encode() if isinstance(xmp, str) else bytes(xmp), dict(_exif_tags(image)), iptc


def _exif_tags(image: Image.Image) -> Iterator[tuple[str, Any]]:
    exif = Image.Image.getexif(image)  # PNG's own method would decode the picture.
    if not exif and any(data.startswith(b"Exif") for _, data in getattr(image, "applist", [])):
        warnings.warn("Pillow passed over a damaged EXIF header", stacklevel=1)
    for directory, names in TAGS.items():
        tags = exif if directory is None else exif.get_ifd(directory)
        for number, name in names.items():
            if number in tags:
                value = tags[number]
                # Pillow takes all text as Latin-1, though most programs write UTF-8.
                yield name, value.encode("latin-1") if isinstance(value, str) else value


def _png_text(file: IO[bytes]) -> dict[Any, Any]:
    """Metadata may follow the pixels, where Pillow looks only after decoding them."""
    file.seek(8)
    stream = PngImagePlugin.PngStream(file)
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        start = file.tell()
        if kind == b"IEND" or not kind.isalpha():
            break
        if kind in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
            stream.call(kind, start, length)
        file.seek(start + length + 4)
    return stream.im_info


def _with_exiftool(paths: Sequence[Path]) -> dict[Path, Embedded]:
    named = {path.absolute(): path for path in paths}
    reply = exiftool.run([*_EXIFTOOL_OPTIONS, *map(str, named)])
    try:
        records = json.loads(reply.stdout.decode(errors="replace") or "[]", parse_float=str)
    except ValueError:
        raise PlacerError(f"ExifTool's reply is not JSON: {exiftool.INSTALL_HINT} again") from None
    found = {}
    for record in records:
        path = named.get(Path(record["SourceFile"]))
        kind = record.get("MIMEType", "")
        if path and "Error" not in record and (kind.startswith("image/") or "photoshop" in kind):
            tags = {name: _decoded(value) for name, value in record.items()}
            xmp, iptc = (_as_bytes(tags.get(name, "")) for name in ("XMP", "IPTC"))
            found[path] = _from_blocks(xmp, tags, iptc)
    return found


def _decoded(value: Any) -> Any:
    """ExifTool sends whatever is not UTF-8 in base 64."""
    if isinstance(value, str) and value.startswith("base64:"):
        return base64.b64decode(value.removeprefix("base64:"))
    return value


def _as_bytes(value: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()
