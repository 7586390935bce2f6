"""XMP, from a sidecar or from inside a picture."""

import math
import re
from pathlib import Path

from lxml import etree

from placer.readers.pictures import marker
from placer.readers.pictures.metadata import Metadata, MetadataError, position_from

MAX_BYTES = 32 * 2**20  # Lightroom's brush masks reach a few megabytes.
MALFORMED = "XMP is malformed, empty or nested over 256 deep"

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
EXIF = "{http://ns.adobe.com/exif/1.0/}"
PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
PLACER = f"{{{marker.NAMESPACE}}}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_IPTC = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}"
_IPTC_EXT = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}"
_MWG = "{http://www.metadataworkinggroup.com/schemas/regions/}"
_ACDSEE = "{http://ns.acdsee.com/regions/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

_HIERARCHIES = {
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP": "/",
}
_PLACES = [_IPTC + "Location", *(PHOTOSHOP + name for name in ("City", "State", "Country"))]
_PLACE_FIELDS = ("Sublocation", "City", "ProvinceState", "CountryName")
# Structures, and the fields that are wanted from anywhere inside them.
_PLACE_STRUCTURES = {
    _IPTC_EXT + name: [_IPTC_EXT + field for field in _PLACE_FIELDS]
    for name in ("LocationCreated", "LocationShown")
}
_FACE_STRUCTURES = {
    _MWG + "Regions": [_MWG + "Name"],
    _ACDSEE + "Regions": [_ACDSEE + "Name"],
    "{http://ns.microsoft.com/photo/1.2/}RegionInfo": [
        "{http://ns.microsoft.com/photo/1.2/t/Region#}PersonDisplayName"
    ],
}
_NUMBER = r"\d{1,12}(?:\.\d*)?"
_ANGLE = re.compile(rf"([-+]?)({_NUMBER})(?:, ?({_NUMBER}))?(?:, ?({_NUMBER}))? ?([NSEW]?)")


def read_sidecar(path: Path) -> bytes:
    with path.open("rb") as file:
        if file.seek(0, 2) > MAX_BYTES:
            raise MetadataError(f"XMP is over {MAX_BYTES >> 20} MiB")
        file.seek(0)
        return file.read()


def parse(packet: bytes) -> etree._Element:
    """The packet's `rdf:RDF` element. libxml2 itself limits depth and the growth of entities."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(packet, parser)
    except etree.XMLSyntaxError:
        raise MetadataError(MALFORMED) from None
    if root.getroottree().docinfo.doctype:
        raise MetadataError("XMP declares a document type or entities")
    for rdf in root.iter(RDF + "RDF"):
        return rdf
    raise MetadataError(MALFORMED)


def read_xmp(packet: bytes) -> Metadata:
    found = _Properties(parse(packet))
    camera = found.text(_TIFF + "Make"), found.text(_TIFF + "Model")
    return Metadata(
        keywords=found.items(_DC + "subject"),
        hierarchies=[
            path.split(divider)
            for name, divider in _HIERARCHIES.items()
            for path in found.items(name)
        ],
        places=[*map(found.text, _PLACES), *found.nested(_PLACE_STRUCTURES)],
        people=found.items(_IPTC_EXT + "PersonInImage") + found.nested(_FACE_STRUCTURES),
        title=found.text(_DC + "title"),
        caption=found.text(_DC + "description"),
        comment=found.text(EXIF + "UserComment"),
        camera=" ".join(filter(None, camera)),
        times=[found.text(EXIF + "DateTimeOriginal"), found.text(PHOTOSHOP + "DateCreated")],
        digitised=found.text("{http://ns.adobe.com/xap/1.0/}CreateDate"),
        position=position_from(found.angle("GPSLatitude"), found.angle("GPSLongitude")),
        error_m=_rational(found.text(EXIF + "GPSHPositioningError")),
        estimates=marker.estimates_in(
            found.text(EXIF + "GPSProcessingMethod"), found.text(PLACER + "Estimates")
        ),
        decision=found.text(PLACER + "Decision"),
        for_extension=found.text(PHOTOSHOP + "SidecarForExtension"),
    )


class _Properties:
    """The top-level properties by namespace and name, be they attributes or elements."""

    def __init__(self, rdf: etree._Element) -> None:
        self._values: dict[object, str | etree._Element] = {}
        for description in rdf.iterchildren("*"):
            self._values.update(description.items())
            self._values.update((child.tag, child) for child in description)

    def items(self, name: str) -> list[str]:
        """A list's items, with the default language first; or a plain value, alone."""
        value = self._values.get(name)
        if value is None:
            return []
        if isinstance(value, str):
            return [value]
        items = sorted(value.iter(RDF + "li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
        return [item.text or "" for item in items or [value]]

    def text(self, name: str) -> str:
        return next(iter(self.items(name)), "").strip()

    def nested(self, structures: dict[str, list[str]]) -> list[str]:
        return [
            (node.text if node.tag == field else node.get(field)) or ""
            for name, fields in structures.items()
            if isinstance(structure := self._values.get(name), etree._Element)
            for node in structure.iter("*")
            for field in fields
        ]

    def angle(self, name: str) -> float | None:
        """From `38,41.496N`, `38,41,30N`, or Apple's `38.6916` with its letter apart."""
        if not (text := self.text(EXIF + name)):
            return None
        if not (match := _ANGLE.fullmatch(text.upper())):
            return math.nan
        sign, *parts, letter = match.groups(default="0")
        degrees, minutes, seconds = map(float, parts)
        if max(minutes, seconds) > 60:  # As in a decimal comma.
            return math.nan
        letter = letter or self.text(f"{EXIF}{name}Ref")[:1].upper()
        size = degrees + minutes / 60 + seconds / 3600
        return -size if sign == "-" or letter in ("S", "W") else size


def _rational(text: str) -> float | None:
    numerator, _, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        return None
