"""Invented dumps, and look-ups by name."""

import io
import zipfile

import polars as pl

from placer.text.tokens import term


def dump_line(number, name, lat, lon, feature="H.FLLS", country="CH", aliases="", population=""):
    feature_class, code = feature.split(".")
    cells = [number, name, name, aliases, lat, lon, feature_class, code, country]
    return "\t".join(map(str, [*cells, *[""] * 5, population, *[""] * 4])) + "\n"


def zipped_dump(country, *lines):
    """The bytes of a zip file as GeoNames packs it."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("readme.txt", "About this dump")
        archive.writestr(f"{country}.txt", "".join(lines))
    return packed.getvalue()


def named(gazetteer, name):
    """The places of this name, the likeliest first."""
    first, _ = gazetteer.find(pl.select(term(pl.lit(name))).to_series())
    return gazetteer.places.take(
        gazetteer.names["place"][gazetteer.candidates(first)[1]]
    ).to_dicts()
