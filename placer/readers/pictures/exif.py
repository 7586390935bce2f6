"""EXIF, from tags under ExifTool's names, whichever library found them."""

import math
from collections.abc import Mapping
from typing import Any

from placer.readers.pictures import marker
from placer.readers.pictures.metadata import Metadata, decode, position_from

EXIF_DIRECTORY, GPS_DIRECTORY = 0x8769, 0x8825
TAGS: dict[int | None, dict[int, str]] = {
    None: {
        0x010E: "ImageDescription",
        0x010F: "Make",
        0x0110: "Model",
        0x9C9B: "XPTitle",
        0x9C9E: "XPKeywords",
    },
    EXIF_DIRECTORY: {
        0x9003: "DateTimeOriginal",
        0x9004: "CreateDate",
        0x9011: "OffsetTimeOriginal",
        0x9286: "UserComment",
        0xA431: "SerialNumber",
    },
    GPS_DIRECTORY: {
        1: "GPSLatitudeRef",
        2: "GPSLatitude",
        3: "GPSLongitudeRef",
        4: "GPSLongitude",
        9: "GPSStatus",
        27: "GPSProcessingMethod",
        31: "GPSHPositioningError",
    },
}
_NO_FIX = "V"


def read_exif(tags: Mapping[str, Any]) -> Metadata:
    def text(name: str) -> str:
        value = tags.get(name, "")
        if isinstance(value, bytes):
            value = value.decode("utf-16-le", "replace") if name[:2] == "XP" else decode(value)
        return str(value).replace("\0", "").strip()

    def angle(name: str) -> float | None:
        size, letter = _degrees(tags.get(name)), text(name + "Ref")[:1].upper()
        return size and size * {"N": 1, "E": 1, "S": -1, "W": -1}.get(letter, math.nan)

    position = position_from(angle("GPSLatitude"), angle("GPSLongitude"))
    return Metadata(
        keywords=text("XPKeywords").split(";"),
        title=text("XPTitle"),
        caption=text("ImageDescription"),
        comment=text("UserComment").removeprefix("ASCII").removeprefix("UNICODE"),
        # The serial number tells two phones of one model apart.
        camera=" ".join(filter(None, map(text, ("Make", "Model", "SerialNumber")))),
        times=[text("DateTimeOriginal") + text("OffsetTimeOriginal")],
        digitised=text("CreateDate"),
        position=None if text("GPSStatus") == _NO_FIX else position,
        error_m=_degrees(tags.get("GPSHPositioningError")),
        estimates=marker.estimates_in(text("GPSProcessingMethod")),
    )


def _degrees(value: Any) -> float | None:
    """From a number, or degrees, minutes and seconds. With no fix, phones write 0/0 for each."""
    parts = value[:3] if isinstance(value, tuple) else [value]
    try:
        numbers = [float(part) for part in parts]
    except (TypeError, ValueError):
        return None
    return sum(abs(part) / 60**step for step, part in enumerate(numbers) if math.isfinite(part))
