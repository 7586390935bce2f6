"""The XMP forms of a picture's EXIF and IPTC fields, as the XMP and IPTC standards map them."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from placer.readers.pictures import iptc
from placer.readers.pictures.exif import text_of
from placer.readers.pictures.folder import is_machine_made
from placer.readers.pictures.raw import Raw
from placer.readers.pictures.videos import read_video
from placer.readers.pictures.xmp import DC, EXIF, IPTC, PHOTOSHOP, TIFF, XMP
from placer.readers.values.texts import without_boilerplate

EXIF_EX = "{http://cipa.jp/exif/1.0/}"
AUX = "{http://ns.adobe.com/exif/1.0/aux/}"
KEYWORDS, ORIENTATION = DC + "subject", TIFF + "Orientation"
TAKEN = EXIF + "DateTimeOriginal"

ARRAYS = {
    **dict.fromkeys((DC + "title", DC + "description", DC + "rights", EXIF + "UserComment"), "Alt"),
    **dict.fromkeys((DC + "creator", EXIF + "ISOSpeedRatings"), "Seq"),
    **dict.fromkeys((KEYWORDS, PHOTOSHOP + "SupplementalCategories"), "Bag"),
}
_IPTC_TEXTS = {
    5: DC + "title",
    10: PHOTOSHOP + "Urgency",
    15: PHOTOSHOP + "Category",
    20: PHOTOSHOP + "SupplementalCategories",
    25: KEYWORDS,
    40: PHOTOSHOP + "Instructions",
    80: DC + "creator",
    85: PHOTOSHOP + "AuthorsPosition",
    90: PHOTOSHOP + "City",
    92: IPTC + "Location",
    95: PHOTOSHOP + "State",
    100: IPTC + "CountryCode",
    101: PHOTOSHOP + "Country",
    103: PHOTOSHOP + "TransmissionReference",
    105: PHOTOSHOP + "Headline",
    110: PHOTOSHOP + "Credit",
    115: PHOTOSHOP + "Source",
    116: DC + "rights",
    120: DC + "description",
    122: PHOTOSHOP + "CaptionWriter",
}
_IPTC_TIMES = {PHOTOSHOP + "DateCreated": (iptc.DATE, iptc.TIME), XMP + "CreateDate": (62, 63)}
_EXIF_TEXTS = {
    "ImageDescription": DC + "description",
    "Artist": DC + "creator",
    "Copyright": DC + "rights",
    "UserComment": EXIF + "UserComment",
    "XPTitle": DC + "title",
    "XPSubject": PHOTOSHOP + "Headline",
    "XPComment": EXIF + "UserComment",
    "XPAuthor": DC + "creator",
    "XPKeywords": KEYWORDS,
    "Make": TIFF + "Make",
    "Model": TIFF + "Model",
    "Software": XMP + "CreatorTool",
    "ImageUniqueID": EXIF + "ImageUniqueID",
    "OwnerName": AUX + "OwnerName",
    "SerialNumber": AUX + "SerialNumber",
    "LensMake": EXIF_EX + "LensMake",
    "LensModel": EXIF_EX + "LensModel",
}
_EXIF_LISTS = ("XPKeywords", "XPAuthor")
_EXIF_INTEGERS = {
    "Orientation": ORIENTATION,
    "Rating": XMP + "Rating",
    "ISO": EXIF + "ISOSpeedRatings",
    "FocalLengthIn35mmFormat": EXIF + "FocalLengthIn35mmFilm",
    **{
        name: EXIF + name
        for name in ("ExposureProgram", "ExposureMode", "MeteringMode", "WhiteBalance")
    },
}
_EXIF_RATIONALS = {
    "ExposureCompensation": EXIF + "ExposureBiasValue",
    **{name: EXIF + name for name in ("ExposureTime", "FNumber", "FocalLength")},
}
# The tag of the time, and the ending that its tags for fractions of a second and the zone share.
_EXIF_TIMES = {
    TAKEN: ("DateTimeOriginal", "Original"),
    PHOTOSHOP + "DateCreated": ("DateTimeOriginal", "Original"),
    XMP + "CreateDate": ("CreateDate", "Digitized"),
    XMP + "ModifyDate": ("ModifyDate", ""),
}
_TIME = re.compile(
    r"(\d{4})\D?(\d\d)\D?(\d\d)(?:[ T](\d\d):?(\d\d):?(\d\d)?(\.\d+)?(?:([-+]\d\d):?(\d\d))?)?"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LARGEST_DENOMINATOR = 10**6  # ExifTool gives fractions as decimals.


class Property(NamedTuple):
    name: str
    values: list[str]  # One, unless the property is a Bag or a Seq.


def properties_of(raw: Raw) -> Iterator[Property]:
    """A name may come twice. IPTC's comes first, since cameras fill EXIF with boilerplate."""
    blocks = _from_iptc(iptc.datasets(raw.iptc)), _from_exif(raw.exif), _from_video(raw.video)
    for name, values in chain(*blocks):
        if texts := [text for value in values if (text := _NOT_XML.sub("", value).strip())]:
            yield Property(name, texts if ARRAYS.get(name) in ("Bag", "Seq") else texts[:1])


def _from_iptc(datasets: Mapping[int, list[str]]) -> Iterator[Property]:
    for number, name in _IPTC_TEXTS.items():
        yield Property(name, datasets.get(number, []))
    for name, numbers in _IPTC_TIMES.items():
        yield Property(name, _iso(" ".join("".join(datasets.get(n, [])[:1]) for n in numbers)))


def _from_exif(tags: Mapping[str, Any]) -> Iterator[Property]:
    if _is_captioned_by_comment(tags):
        yield Property(DC + "description", [text_of(tags, "UserComment")])
    for tag, name in _EXIF_TEXTS.items():
        text = text_of(tags, tag)
        yield Property(name, text.split(";") if tag in _EXIF_LISTS else [text])
    for tag, name in _EXIF_INTEGERS.items():
        yield Property(name, [str(int(number)) for number in _number(tags.get(tag))])
    for tag, name in _EXIF_RATIONALS.items():
        yield Property(name, [f"{n.numerator}/{n.denominator}" for n in _number(tags.get(tag))])
    for name, (tag, ending) in _EXIF_TIMES.items():
        fraction = text_of(tags, "SubSecTime" + ending)
        fraction = f".{fraction}" if fraction.isdecimal() else ""
        zone = text_of(tags, "OffsetTime" + ending)
        yield Property(name, _iso(text_of(tags, tag) + fraction + zone))


def _from_video(tags: Mapping[str, Any]) -> Iterator[Property]:
    """Not the header's time: it is UTC or a camera's clock, and a sidecar's passes for local."""
    video = read_video(tags)
    yield Property(KEYWORDS, video.keywords)
    yield Property(EXIF + "UserComment", video.notes)


def _is_captioned_by_comment(tags: Mapping[str, Any]) -> bool:
    """darktable shows EXIF's comment as the caption, and would lose it beside a sidecar."""
    comment, caption = text_of(tags, "UserComment"), text_of(tags, "ImageDescription")
    if not comment or is_machine_made(comment):
        return False
    comment, caption = without_boilerplate(pl.Series([comment, caption]))
    return bool(comment and not caption)


def _number(value: Any) -> list[Fraction]:
    """The tag's first number, or nothing. Cameras write 0/0 for one that they do not know."""
    try:
        number = float(value[0] if isinstance(value, tuple) else value)
        return [Fraction(number).limit_denominator(_LARGEST_DENOMINATOR)]
    except (TypeError, ValueError, OverflowError, IndexError):
        return []


def _iso(time: str) -> list[str]:
    """The time in ISO 8601, or nothing for one such as 0000:00:00."""
    if not (match := _TIME.match(time)):
        return []
    year, month, day, hour, minute, second, fraction, zone, zone_minutes = match.groups(default="")
    text = f"{year}-{month}-{day}"
    text += hour and f"T{hour}:{minute}:{second or '00'}{fraction}"
    text += zone and f"{zone}:{zone_minutes}"
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return []
    return [text]
