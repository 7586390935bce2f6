"""The metadata inside picture files. No picture is ever decoded."""

import base64
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

from placer.core.parallel import ordered_map
from placer.errors import PlacerError
from placer.readers.files.kinds import COMMON
from placer.readers.pictures import containers, exiftool
from placer.readers.pictures.exif import TAGS, read_exif
from placer.readers.pictures.fingerprint import fingerprint
from placer.readers.pictures.iptc import read_iptc
from placer.readers.pictures.metadata import Metadata, MetadataError
from placer.readers.pictures.xmp import read_xmp

UNREADABLE = "picture is empty, damaged or no picture"
DAMAGED = "part of the picture's metadata is damaged"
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
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"  # Then a GUID, a length and an offset.
_IPTC_START = re.compile(rb"\x1c[\x01\x02]")
_EXIFTOOL_OPTIONS = [
    *("-json", "-binary", "-n", "-MIMEType", "-Error", "-XMP", "-IPTC"),
    *(f"-EXIF:{name}" for names in TAGS.values() for name in names.values()),
]


@dataclass
class Raw:
    """A picture's metadata as it is stored."""

    xmp: bytes = b""
    exif: dict[str, Any] = field(default_factory=dict)  # By ExifTool's names.
    iptc: bytes = b""
    extended_xmp: bytes = b""  # What did not fit in a JPEG's one segment.


@dataclass
class Embedded:
    blocks: list[Metadata] = field(default_factory=list)  # The most trusted first.
    problem: str = ""  # Why some of them, or all, are missing.
    raw: Raw = field(default_factory=Raw)


def read_embedded(paths: Sequence[Path], *, keep_raw: bool = False) -> list[Embedded]:
    """Pillow is many times faster, so ExifTool gets only what it leaves, in batches.

    Raw metadata can be megabytes a picture, so it is kept only on request.
    """
    found: dict[Path, Embedded | None] = {}
    left = []
    with warnings.catch_warnings(record=True, action="always") as complaints:
        for path in paths:
            found[path] = embedded = _with_pillow(path, keep_raw)
            # Pillow warns and gives up at a damaged tag. A real position may lie beyond it.
            if embedded and complaints:
                embedded.problem = DAMAGED
            if embedded is None or complaints:
                left.append(path)
                complaints.clear()
    is_installed = bool(left) and exiftool.is_installed()
    if is_installed:
        for share in ordered_map(_with_exiftool, exiftool.shares(left)):
            found.update((path, _parsed(raw, keep_raw)) for path, raw in share.items())

    def failure(path: Path) -> Embedded:
        is_tried = is_installed or path.suffix.lower() in COMMON
        return Embedded(problem=UNREADABLE if is_tried else NEEDS_EXIFTOOL)

    return [found[path] or failure(path) for path in paths]


def _parsed(raw: Raw, keep_raw: bool) -> Embedded:
    embedded = Embedded([read_exif(raw.exif)], raw=raw if keep_raw else Raw())
    if raw.iptc:
        embedded.blocks.append(read_iptc(raw.iptc))
    raw.xmp = raw.xmp.strip(b"\0 \r\n")
    if raw.xmp:
        try:
            embedded.blocks.insert(0, read_xmp(raw.xmp))
        except MetadataError as error:
            embedded.problem = f"embedded {error}"
    return embedded


def _with_pillow(path: Path, keep_raw: bool) -> Embedded | None:
    try:
        if not path.is_file():  # Opening a pipe would never return.
            return Embedded(problem=UNREADABLE)
        if path.suffix.lower() not in COMMON:
            return None
        with path.open("rb") as file:
            raw = _pillow_raw(file)
    except PermissionError:
        return Embedded(problem="no permission to read the picture")
    except Exception:  # noqa: BLE001  Pillow raises many kinds on a damaged file.
        return None
    return _parsed(raw, keep_raw) if raw else None


def _pillow_raw(file: IO[bytes]) -> Raw | None:
    start = file.read(4)
    file.seek(0)
    opener = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)
    if opener is None:
        return None
    image = opener(file)
    xmp, iptc = b"", image.info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b"")
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        iptc = image.tag.tagdata.get(_TIFF_IPTC, b"")  # Often typed as numbers: take its bytes.
    elif isinstance(image, PngImagePlugin.PngImageFile):
        image.info.update(_png_text(file))
        xmp, iptc = _png_profile(image, "xmp"), _png_profile(image, "iptc")
        iptc = iptc[found.start() :] if (found := _IPTC_START.search(iptc)) else b""
    xmp = image.info.get("xmp", xmp)
    xmp = xmp.encode() if isinstance(xmp, str) else bytes(xmp)
    return Raw(xmp, dict(_exif_tags(image)), iptc, _extended_xmp(image, xmp))


def _extended_xmp(image: Image.Image, xmp: bytes) -> bytes:
    """The packet whose GUID the main one names. Editors leave others behind."""
    segments = getattr(image, "applist", [])
    parts = [data[len(_EXTENDED_XMP) :] for _, data in segments if data.startswith(_EXTENDED_XMP)]
    return b"".join(part[40:] for part in sorted(parts) if part[:32] in xmp)


def _png_profile(image: Image.Image, name: str) -> bytes:
    """ImageMagick's form: a name, a length, and then the bytes in hexadecimal."""
    return bytes.fromhex("".join(image.info.get(f"Raw profile type {name}", "").split()[2:]))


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
    stream = PngImagePlugin.PngStream(file)
    for kind, span in containers.png_chunks(file):
        if kind in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
            stream.call(kind, *span)
    return stream.im_info


def _with_exiftool(paths: Sequence[Path]) -> dict[Path, Raw]:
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
        is_read = "Error" not in record and (kind.startswith("image/") or "photoshop" in kind)
        # ExifTool only warns of a file that ends before its image data.
        if path and is_read and (path.suffix.lower() not in COMMON or fingerprint(path)):
            tags = {name: _decoded(value) for name, value in record.items()}
            xmp, iptc = (_as_bytes(tags.get(name, "")) for name in ("XMP", "IPTC"))
            found[path] = Raw(xmp, tags, iptc)
    return found


def _decoded(value: Any) -> Any:
    """ExifTool sends whatever is not UTF-8 in base 64."""
    if isinstance(value, str) and value.startswith("base64:"):
        return base64.b64decode(value.removeprefix("base64:"))
    return value


def _as_bytes(value: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()
