"""A pin, merged into the bytes of an XMP sidecar."""

from lxml import etree

from placer.applying.pin import Pin
from placer.readers.pictures import marker
from placer.readers.pictures.xmp import EXIF, PHOTOSHOP, PLACER, RDF, parse, properties

EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
 </rdf:RDF>
</x:xmpmeta>""".encode()
_PREFIXES = {"exif": EXIF[1:-1], "placer": PLACER[1:-1], "photoshop": PHOTOSHOP[1:-1]}
ABOUT = RDF + "about"
_FOR_EXTENSION = PHOTOSHOP + "SidecarForExtension"
_COPIED = PLACER + "Copied"
_MICRO = 10**6


def with_pin(packet: bytes, pin: Pin, for_extension: str = "") -> bytes:
    """All else is kept. `for_extension` names the picture of a new `photo.xmp`."""
    rdf = parse(packet)
    values = _properties(pin)
    about = _about(rdf)
    remove(rdf, set(values))
    values[_FOR_EXTENSION] = for_extension
    _append(rdf, about, {name: value for name, value in values.items() if value})
    return serialised(rdf, like=packet)


def mark_copied(rdf: etree._Element, checksums: set[str]) -> None:
    """Notes which values are only copies of the picture's."""
    if checksums:
        _append(rdf, _about(rdf), {_COPIED: " ".join(sorted(checksums))})


def serialised(rdf: etree._Element, *, like: bytes) -> bytes:
    is_declared = like.removeprefix(b"\xef\xbb\xbf").startswith(b"<?xml")
    return etree.tostring(rdf.getroottree(), encoding="UTF-8", xml_declaration=is_declared) + b"\n"


def is_bare(packet: bytes) -> bool:
    """Whether placer wrote all of it, and took nothing from the picture, as release 0.1.0 did."""
    names = properties(parse(packet)).keys()
    return names <= OWN_PROPERTIES and any(name.startswith(PLACER) for name in names)


def _about(rdf: etree._Element) -> str:
    """XMP wants the same subject in every description."""
    return next((found.get(ABOUT, "") for found in rdf.iterchildren("*")), "")


def _properties(pin: Pin) -> dict[str, str]:
    """Every property that a pin sets or, where empty, removes."""
    return {
        EXIF + "GPSLatitude": _angle(pin.position.lat, "NS") if pin.position else "",
        EXIF + "GPSLongitude": _angle(pin.position.lon, "EW") if pin.position else "",
        EXIF + "GPSLatitudeRef": "",
        EXIF + "GPSLongitudeRef": "",
        EXIF + "GPSStatus": "",
        EXIF + "GPSHPositioningError": "" if pin.error_m is None else f"{pin.error_m}/1",
        EXIF + "GPSProcessingMethod": pin.method,
        PLACER + "Estimates": marker.spell(pin.estimates),
        PLACER + "Decision": pin.decision,
        PLACER + "Moved": pin.moved,
    }


def _angle(degrees: float, letters: str) -> str:
    whole, micro_minutes = divmod(round(abs(degrees) * 60 * _MICRO), 60 * _MICRO)
    return f"{whole},{micro_minutes / _MICRO:.6f}{letters[degrees < 0]}"


OWN_PROPERTIES = {*_properties(Pin(None, None, "", ())), _FOR_EXTENSION, _COPIED}


def remove(rdf: etree._Element, names: set[str], keep: etree._Element | None = None) -> None:
    """A description that this empties goes too, unless it is the one to `keep`."""
    for description in list(rdf.iterchildren("*")):
        children = [child for child in description if child.tag in names]
        for child in children:
            description.remove(child)
        for name in names:
            description.attrib.pop(name, "")
        is_emptied = children and not len(description) and set(description.keys()) <= {ABOUT}
        if is_emptied and description is not keep:
            rdf.remove(description)


def _append(rdf: etree._Element, about: str, values: dict[str, str]) -> None:
    used = {prefix: uri for prefix, uri in _PREFIXES.items() if any(uri in name for name in values)}
    description = etree.SubElement(rdf, RDF + "Description", {ABOUT: about}, nsmap=used)
    for name, value in values.items():
        etree.SubElement(description, name).text = value
    etree.indent(description, space=" ", level=2)
    description.tail = "\n "
