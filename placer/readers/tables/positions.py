"""What a table says about its own positions: which are real, and how exact they are."""

import re

import polars as pl

from placer.readers.pictures import marker
from placer.readers.tables.cells import header_key
from placer.readers.values import numbers
from placer.readers.values.rows import Origin, only

MARKS, GPS_STATUS = "#marks", "#gps_status"
# ExifTool may put a group before a tag's name, and then give the tag once for each group.
_HEADER_ENDS = {MARKS: ("gpsprocessingmethod", "estimates"), GPS_STATUS: ("gpsstatus",)}
_SAME_DEGREES = 0.001  # A table may round a position to three decimals, while its mark has six.

_METRES_IN = {"m": 1, "meter": 1, "metre": 1, "km": 1000, "ft": 0.3048, "feet": 0.3048}
_UNIT = re.compile(rf"(?:[\W_]|accuracy)({'|'.join(_METRES_IN)})s?\W*$")
_STREET_LEVEL = 16
# Flickr's levels are a map's zoom levels: each halves the error. This makes 11, a city, 6 km.
_STREET_METRES = 200
_MOST_OFF_SCALE = 0.1  # A few odd values are slips; more show that the column is something else.


def origin_columns(cells: pl.DataFrame) -> dict[str, list[str]]:
    """The headers that tell where a position came from, under the names MARKS and GPS_STATUS."""
    found = {
        name: [
            header
            for header, dtype in cells.schema.items()
            if dtype == pl.String and header_key(header).endswith(ends)
        ]
        for name, ends in _HEADER_ENDS.items()
    }
    return {name: headers for name, headers in found.items() if headers}


def without_unreal(photos: pl.DataFrame, raw: pl.DataFrame, origin: Origin) -> pl.DataFrame:
    """PHOTOS without the positions that `raw`, row for row, shows as estimated or as void."""
    unreal = []
    estimated = "position that placer estimated"
    if "status" in raw:
        status = raw["status"].cast(pl.String).str.strip_chars().str.to_lowercase()
        unreal.append((estimated, status.is_in(["placed", "unknown"])))
    if MARKS in raw:
        unreal.append((estimated, _is_marked(photos, raw[MARKS])))
    if GPS_STATUS in raw:
        is_void = raw[GPS_STATUS].str.contains(r"(?i)\b(?:v|void)\b")
        unreal.append(("position that the camera marked as void", is_void))
    for reason, rows in unreal:
        dropped = rows.fill_null(False) & photos["lat"].is_not_null()
        origin.skip(reason, dropped)
        photos = photos.with_columns(pl.when(~dropped).then(pl.col("lat", "lon", "accuracy")))
    return photos


def _is_marked(photos: pl.DataFrame, marks: pl.Series) -> pl.Series:
    """Whether each position is one that its mark lists. If not, the user has corrected it."""
    rows = photos.select("lat", "lon", marks).with_row_index().drop_nulls()
    marked = [
        row
        for row, lat, lon, mark in rows.filter(pl.col(MARKS).str.contains("[0-9],")).iter_rows()
        # Signs are not compared, since a table of EXIF tags may have lost them.
        if any(
            max(abs(abs(lat) - abs(estimate.lat)), abs(abs(lon) - abs(estimate.lon)))
            <= _SAME_DEGREES
            for estimate in marker.estimates_in("", mark)
        )
    ]
    return pl.int_range(photos.height, eager=True).is_in(marked)


def needed_positions(
    lats: pl.Series, lons: pl.Series, origin: Origin, absent: str
) -> tuple[pl.Series, pl.Series]:
    """Like `numbers.positions`, and counts under `absent` the rows that state none, or (0, 0)."""
    lat, lon = numbers.positions(lats, lons, origin)
    if lat.has_nulls():
        is_zero = (numbers.to_degrees(lats, "NS") == 0) & (numbers.to_degrees(lons, "EW") == 0)
        origin.skip(absent, is_zero | ~(numbers.is_given(lats) | numbers.is_given(lons)))
    return lat, lon


def accuracy_level(metres: pl.Series) -> pl.Series:
    """The level on Flickr's scale for each error."""
    return (_STREET_LEVEL - (metres / _STREET_METRES).log(2)).round().clip(1, _STREET_LEVEL)


def accuracy_levels(cells: pl.Series, positions: pl.Series, origin: Origin) -> pl.Series:
    """A column of accuracy on Flickr's scale. Its header may say that it holds distances."""
    if unit := _UNIT.search(cells.name.lower()):
        values = numbers.to_amount(cells, positions, unit[1])
        return accuracy_level(only(values > 0, values) * _METRES_IN[unit[1]])
    values = numbers.to_number(cells)
    given = values.drop_nulls()
    is_off_scale = ~given.is_between(0, _STREET_LEVEL) | (given % 1 != 0)
    if is_off_scale.sum() > _MOST_OFF_SCALE * len(given):
        origin.tally.note(
            f"{origin.label}: the column {cells.name!r} is not on Flickr's scale of 1 to 16, and "
            "was not used. If it holds metres, name it 'accuracy (m)'."
        )
        return values.clear(len(values))
    return values
