"""What a new sidecar starts from: all that the picture holds.

Photo programs read a sidecar in place of the picture's own metadata, and do not merge the two.
"""

from collections.abc import Iterable

from lxml import etree

from placer.applying import sidecar
from placer.applying.conversion import (
    ARRAYS,
    AUX,
    EXIF_EX,
    KEYWORDS,
    ORIENTATION,
    TAKEN,
    Property,
    properties_of,
)
from placer.applying.sidecar import ABOUT, OWN_PROPERTIES
from placer.readers.pictures.copies import in_common
from placer.readers.pictures.metadata import MetadataError
from placer.readers.pictures.picture import Picture
from placer.readers.pictures.raw import Raw
from placer.readers.pictures.xmp import (
    DC,
    EXIF,
    IPTC,
    LANGUAGE,
    PHOTOSHOP,
    RDF,
    TIFF,
    XMP,
    parse,
    properties,
    read_sidecar,
    read_xmp,
)

_PREFIXES = {
    "dc": DC,
    "xmp": XMP,
    "tiff": TIFF,
    "exif": EXIF,
    "exifEX": EXIF_EX,
    "aux": AUX,
    "photoshop": PHOTOSHOP,
    "Iptc4xmpCore": IPTC,
}
_DARKTABLE = "{http://darktable.sf.net/}"
# Starts of names that are never copied.
_LEFT_OUT = (
    *OWN_PROPERTIES,
    "{http://ns.adobe.com/xmp/note/}",  # It points to a part of the JPEG.
    _DARKTABLE,  # An export holds the edits that made it, and darktable would apply them again.
)
_KEPT_ANYWAY = _DARKTABLE + "colorlabels"
_DEVELOP_SETTINGS = "{http://ns.adobe.com/camera-raw-settings/1.0/}"
_GOOGLE_PAYLOADS = "{http://ns.google.com/photos/"  # Megabytes of depth maps, pictures and sound.
_IPTC_KEYWORD_BYTES = 60  # IPTC cuts a keyword at 64 bytes, and perhaps inside a letter.


def seeded(picture: Picture, bare: bytes | None = None) -> bytes:
    """A sidecar for the picture: a new one, or the `bare` one with all that it lacks."""
    packet = bare or sidecar.EMPTY
    rdf = parse(packet)
    for path in picture.sidecars:  # The new one would hide these as well.
        try:
            _adopt(rdf, parse(read_sidecar(path)), _DEVELOP_SETTINGS)
        except OSError as error:
            raise MetadataError(f"sidecar cannot be read: {error.strerror}") from None
    _adopt(rdf, _embedded(picture.embedded.raw))
    copy = read_xmp(sidecar.serialised(rdf, like=packet))
    sidecar.mark_copied(rdf, in_common(copy, picture.blocks))
    return sidecar.serialised(rdf, like=packet)


def _embedded(raw: Raw) -> etree._Element:
    """The picture's XMP, with what only its EXIF and IPTC hold."""
    rdf = parse(raw.xmp or sidecar.EMPTY)
    if raw.extended_xmp:
        _adopt(rdf, parse(raw.extended_xmp), _GOOGLE_PAYLOADS)
    namespaces = {prefix: uri[1:-1] for prefix, uri in _PREFIXES.items()}
    added = etree.SubElement(rdf, RDF + "Description", nsmap=namespaces)
    held = properties(rdf)
    for found in properties_of(raw):
        if found.name in held:
            found = _reconciled(found, _values(held[found.name]))
            if not found.values:
                continue
            sidecar.remove(rdf, {found.name}, keep=added)
        held[found.name] = _add(added, found)
    etree.indent(added, space=" ", level=2)
    return rdf


def _reconciled(found: Property, held: list[str]) -> Property:
    """What replaces the `held` values. It has none where they stand, as they mostly do."""
    if found.name == KEYWORDS:
        new = [word for word in found.values if not _is_among(word, held)]
        return Property(KEYWORDS, new and held + new)
    is_fuller_time = found.name == TAKEN and found.values[0].startswith("".join(held))
    # A program that turns a picture may set EXIF's orientation alone.
    return (
        found
        if not held or is_fuller_time or found.name == ORIENTATION
        else found._replace(values=[])
    )


def _is_among(keyword: str, others: list[str]) -> bool:
    is_cut = len(keyword.encode()) >= _IPTC_KEYWORD_BYTES
    return keyword in others or (is_cut and any(other.startswith(keyword[:-1]) for other in others))


def _values(value: str | etree._Element) -> list[str]:
    texts: Iterable[str] = [value] if isinstance(value, str) else value.itertext()
    return [text.strip() for text in texts if text.strip()]


def _add(description: etree._Element, found: Property) -> etree._Element:
    element = etree.SubElement(description, found.name)
    if kind := ARRAYS.get(found.name):
        array = etree.SubElement(element, RDF + kind)
        for value in found.values:
            language = {LANGUAGE: "x-default"} if kind == "Alt" else {}
            etree.SubElement(array, RDF + "li", language).text = value
    else:
        element.text = found.values[0]
    return element


def _adopt(rdf: etree._Element, source: etree._Element, *left_out: str) -> None:
    """Move to `rdf` the properties of `source` that it lacks, each just as it is written."""
    held = properties(rdf)
    unwanted = {
        name
        for name in properties(source)
        if name in held or (name.startswith((*_LEFT_OUT, *left_out)) and name != _KEPT_ANYWAY)
    }
    sidecar.remove(source, unwanted)
    for description in list(source.iterchildren("*")):
        description.attrib.pop("about", "")  # As old programs spelt it.
        description.set(ABOUT, "")
        if len(description) or len(description.attrib) > 1:
            description.tail = "\n "
            rdf.append(description)
