"""IPTC's older, binary metadata."""

import struct
from collections import defaultdict

from placer.readers.pictures.metadata import Metadata, decode

_HEADER = struct.Struct(">BBBH")  # Start byte, record, dataset, length.
_START, _APPLICATION_RECORD, _LONG_DATA = 0x1C, 2, 0x8000
_TITLE, _KEYWORD, _DATE, _TIME, _CAPTION = 5, 25, 55, 60, 120
_PLACES = (92, 90, 95, 101)  # Sublocation, city, state, country.
_WANTED = {_TITLE, _KEYWORD, _DATE, _TIME, _CAPTION, *_PLACES}


def read_iptc(block: bytes) -> Metadata:
    values = _datasets(block)

    def first(dataset: int) -> str:
        return next(iter(values[dataset]), "")

    return Metadata(
        keywords=values[_KEYWORD],
        places=[*map(first, _PLACES)],
        title=first(_TITLE),
        caption=first(_CAPTION),
        times=[f"{first(_DATE)} {first(_TIME)}"],
    )


def _datasets(block: bytes) -> defaultdict[int, list[str]]:
    """Pillow's parser serves only some formats, and drops the whole block at a fault in it."""
    values: defaultdict[int, list[str]] = defaultdict(list)
    at = 0
    while at + _HEADER.size <= len(block):
        start, record, dataset, length = _HEADER.unpack_from(block, at)
        if start != _START or length >= _LONG_DATA:
            break
        at += _HEADER.size + length
        if record == _APPLICATION_RECORD and dataset in _WANTED:
            values[dataset].append(decode(block[at - length : at]))
    return values
