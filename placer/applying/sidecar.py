"""A pin, merged into the bytes of an XMP sidecar."""

from lxml import etree

from placer.applying.pin import Pin
from placer.readers.pictures import marker
from placer.readers.pictures.xmp import EXIF, PHOTOSHOP, PLACER, RDF, parse

_EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
 </rdf:RDF>
</x:xmpmeta>""".encode()
_PREFIXES = {"exif": EXIF[1:-1], "placer": PLACER[1:-1], "photoshop": PHOTOSHOP[1:-1]}
_ABOUT = RDF + "about"
_MICRO = 10**6


def with_pin(sidecar: bytes | None, pin: Pin, for_extension: str = "") -> bytes:
    """All else is kept. `for_extension` names the picture of a new `photo.xmp`."""
    packet = _EMPTY if sidecar is None else sidecar
    rdf = parse(packet)
    properties = _properties(pin)
    # XMP wants the same subject in every description.
    about = next((found.get(_ABOUT, "") for found in rdf.iterchildren("*")), "")
    _remove(rdf, set(properties))
    if sidecar is None:
        properties[PHOTOSHOP + "SidecarForExtension"] = for_extension
    _append(rdf, about, {name: value for name, value in properties.items() if value})
    is_declared = packet.removeprefix(b"\xef\xbb\xbf").startswith(b"<?xml")
    return etree.tostring(rdf.getroottree(), encoding="UTF-8", xml_declaration=is_declared) + b"\n"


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
    }


def _angle(degrees: float, letters: str) -> str:
    whole, micro_minutes = divmod(round(abs(degrees) * 60 * _MICRO), 60 * _MICRO)
    return f"{whole},{micro_minutes / _MICRO:.6f}{letters[degrees < 0]}"


def _remove(rdf: etree._Element, names: set[str]) -> None:
    for description in list(rdf.iterchildren("*")):
        children = [child for child in description if child.tag in names]
        for child in children:
            description.remove(child)
        for name in names:
            description.attrib.pop(name, "")
        if children and not len(description) and set(description.keys()) <= {_ABOUT}:
            rdf.remove(description)


def _append(rdf: etree._Element, about: str, properties: dict[str, str]) -> None:
    used = {
        prefix: uri for prefix, uri in _PREFIXES.items() if any(uri in name for name in properties)
    }
    description = etree.SubElement(rdf, RDF + "Description", {_ABOUT: about}, nsmap=used)
    for name, value in properties.items():
        etree.SubElement(description, name).text = value
    etree.indent(description, space=" ", level=2)
    description.tail = "\n "
