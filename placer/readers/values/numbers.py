"""Numbers and positions, however they are spelt."""

import polars as pl

from placer.errors import PlacerError
from placer.readers.values.rows import Origin, mend, only

NO_VALUE = r"(?i)^\s*(?:|null|none|nil|nan|nat|n/?a|#n/a|<na>|\\N|unknown|[-–—?.]+)\s*$"
_NUMBER = r"\d+(?:\.\d+)?"
_DEGREES = (
    rf"^(?<before>[-+NSEW])?\s*(?<degrees>{_NUMBER})\s*(?:°|º|DEG)?"
    rf"(?:[\s:,]*\b(?<minutes>{_NUMBER})\s*['′’]?(?:[\s:,]*\b(?<seconds>{_NUMBER})\s*(?:\"|″|”|'')?)?)?"
    r"\s*(?<after>[NSEW])?$"
)
# What may part a latitude from a longitude, the surest sign first. 38,5 is one number.
_PAIRS = (
    r"^(.+)[;/](.+)$",
    r"^(.*\d.*[NS]),?(.+)$",
    r"^(.+), (.+)$",
    r"^(\S+)\s+(\S+)$",
    r"^([^,]*\.[^,]*),([^,]+)$",
)


def to_number(values: pl.Series) -> pl.Series:
    """Floats, null where unreadable. A comma is a decimal comma: 50.941.278 is no number."""
    if values.dtype != pl.String:
        readable = values.dtype.is_numeric()
        return (values if readable else values.clear(len(values))).cast(pl.Float64).fill_nan(None)
    numbers = values.cast(pl.Float64, strict=False)
    odd = numbers.is_null() & values.is_not_null()
    return mend(
        numbers,
        odd,
        lambda _: (
            _tidy(values.filter(odd).str.normalize("NFKC"))
            .str.replace(",", ".")
            .cast(pl.Float64, strict=False)
        ),
    ).fill_nan(None)


def to_amount(values: pl.Series, positions: pl.Series, unit: str = "") -> pl.Series:
    """Like `to_number`, for values that may have ±, their `unit`, and marks between thousands.

    1,500 m must not pass for 1.5. The table's `positions` show which mark is the decimal one.
    """
    if values.dtype != pl.String:
        return to_number(values)
    values = values.str.replace_all(rf"(?i)±|{unit}s?\s*$", "")
    has_decimal_comma = positions.cast(pl.String).str.contains(r"^[^.]*\d,\d[^.]*$").any()
    mark = r"[.'’\s]" if has_decimal_comma else r"[,'’\s]"
    is_grouped = values.str.contains(rf"^\s*[1-9]\d{{0,2}}(?:{mark}\d{{3}})+(?:[.,]\d+)?\s*$")
    return to_number(mend(values, is_grouped, lambda odd: odd.str.replace_all(mark, "")))


def to_degrees(values: pl.Series, letters: str = "NSEW") -> pl.Series:
    """Like `to_number`, and also reads 9.216 W, 9,12.96W and 9° 12' 57.6" W, with `letters`."""
    numbers = to_number(values)
    if values.dtype != pl.String:
        return numbers
    odd = numbers.is_null() & values.is_not_null()
    return mend(numbers, odd, lambda _: _sexagesimal(values.filter(odd), letters))


def is_given(values: pl.Series) -> pl.Series:
    """Whether each cell holds anything but a word for "no value"."""
    return (~values.cast(pl.String).str.contains(NO_VALUE)).fill_null(False)


def split_pairs(pairs: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The halves of "latitude, longitude". A cell that is no pair stays whole in the first."""
    pair = pl.lit(pairs).str.strip_chars(" ()[]")
    lat, lon = ([pair.str.extract(form, half) for form in _PAIRS] for half in (1, 2))
    halves = pl.select(lat=pl.coalesce(*lat), lon=pl.coalesce(*lon))
    return halves["lat"].fill_null(pairs), halves["lon"]


def positions(lats: pl.Series, lons: pl.Series, origin: Origin) -> tuple[pl.Series, pl.Series]:
    """Valid positions. The rest become null and are counted; (0, 0) simply means none."""
    lat, lon = to_degrees(lats, "NS"), to_degrees(lons, "EW")
    valid = ((lat.abs() <= 90) & (lon.abs() <= 180)).fill_null(False)
    if not valid.all():
        complete = lat.is_not_null() & lon.is_not_null()
        swapped = complete & ~valid & (lat.abs() <= 180) & (lon.abs() <= 90)
        _refuse_swapped_columns(swapped, lon.filter(valid), origin)
        origin.skip("position with a latitude beyond 90°; are the columns swapped?", swapped)
        origin.skip("position out of range", complete & ~valid & ~swapped)
        origin.skip(
            "position that is not a latitude and a longitude",
            ~complete & (is_given(lats) | is_given(lons)),
        )
    keep = valid & ((lat != 0) | (lon != 0))
    return only(keep, lat), only(keep, lon)


def _refuse_swapped_columns(swapped: pl.Series, valid_lon: pl.Series, origin: Origin) -> None:
    """In swapped columns the rows that look valid are wrong too, so none may be kept."""
    count = int(swapped.sum())
    if count >= 2 and count * 20 >= len(valid_lon) and not (valid_lon.abs() > 90).any():
        raise PlacerError(
            f"latitude and longitude look swapped: {count:,} latitudes lie beyond 90°, first at "
            f"{origin.where(swapped.arg_true()[0])}, and no longitude does; swap the headers, or "
            "for photos give --column lat=HEADER --column lon=HEADER"
        )


def _tidy(texts: pl.Series) -> pl.Series:
    """Accounting formats write -9.2 as (9.2) or 9.2-."""
    plain = texts.str.strip_chars().str.strip_prefix("'").str.replace("[−–]", "-")
    return plain.str.replace(r"^\((\d[\d.,]*)\)$|^(\d[\d.,]*)-$", "-${1}${2}")


def _sexagesimal(texts: pl.Series, letters: str) -> pl.Series:
    upper = _tidy(texts).str.to_uppercase()
    # XMP's 9,12.96W and 9,12,57W have commas between the parts. A lone one is a decimal comma.
    decimal = upper.str.replace(r"^([^.,]*\d),(\d[^.,]*)$", "${1}.${2}")
    decimal = mend(
        decimal, upper.str.contains("[°º]"), lambda odd: odd.str.replace(r"(\d),(\d)", "${1}.${2}")
    )
    degrees, minutes, seconds = (
        pl.col(name).cast(pl.Float64, strict=False) for name in ("degrees", "minutes", "seconds")
    )
    size = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    negative = pl.any_horizontal(pl.col("before", "after").is_in(["-", "S", "W"]).fill_null(False))
    is_marked = decimal.str.contains(f"[°º:{letters}]|DEG")
    is_marked &= ~decimal.str.replace("DEG", "").str.contains(f"[NSEW--{letters}]")
    return (
        decimal.str.extract_groups(_DEGREES)
        .struct.unnest()
        .select(
            pl.when(pl.lit(is_marked), minutes.fill_null(0) < 60, seconds.fill_null(0) <= 60).then(
                pl.when(negative).then(-size).otherwise(size)
            )
        )
        .to_series()
    )
