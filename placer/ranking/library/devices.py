"""Which device took each photo, when, and on which outing."""

from datetime import timedelta

import numpy as np
import polars as pl

from placer.core import clock
from placer.ranking.library.anchors import Anchors
from placer.readers.library_file import LibraryFile, Period

NEAR_HOURS = 72  # Photos further apart than this are of different occasions.
OUTING_HOURS = 31 * 24  # An album that spans more is a collection, not one outing or trip.
ALL_HOURS = 6e7  # More than all dates span, and whole days, so that no device's days shift.

_CITY_ACCURACY = 11  # On Flickr's scale. A rougher position places no other photo.
# Programs file everybody's pictures by date, so such a folder shows no company.
_DATE_ALONE = (
    r"(?i)^(?:[\d\W_]|(?:jan|feb|fév|m[aä]r|a[pv]r|ma[iy]|jui?[nl]|aug|aoû|sep|o[ck]t|nov|d[eé][cz])"
    r"(?:uary?|ruary?|ch|z|s|il|e|i|y|ust|t|tember|ober|ember)?|photos from)*$"
)
_IN_USE = timedelta(days=92)
_READING = pl.col("reading")


def described(photos: pl.DataFrame, words: Anchors, stated: LibraryFile) -> pl.DataFrame:
    """PHOTOS, with these columns added. Times are as in `core.clock`.

    row, device: Numbers for the photo, and for what took it.
    is_geotagged, is_own, is_fix: It has a position; it is no screenshot and nobody sent it; both
        hold, and the position is exact.
    reading, day, has_hour: What the clock showed, or noon of a bare day. Null for no day.
    offset, is_clock_stated: The clock's, where the file or placer.toml states it; whether the
        second does.
    hours: The instant. A clock with no offset is taken to show local time.
    time, owners_time: The same, shifted by device or owner, so that one axis holds each in turn.
    doubt_hours: How far off the instant may be, for want of an hour.
    album: A number for the device's photos in just these albums.
    outing: The widest of the photo's albums that spans at most OUTING_HOURS.
    """
    is_own = ~(pl.col("is_screenshot") | pl.col("is_received"))
    is_exact = pl.col("accuracy").fill_null(_CITY_ACCURACY) >= _CITY_ACCURACY
    has_day = pl.col("precision").is_in(["second", "day"]).fill_null(True) & ~_is_unset()
    is_bare = (pl.col("precision") == "day").fill_null(False)
    # A time that pictures from no camera share to the second was set for all of them at once.
    is_set = pl.col("camera").is_null() & pl.struct("user", "taken", "camera").is_duplicated()
    table = photos.with_row_index("row").with_columns(
        is_geotagged=pl.col("lat").is_not_null(),
        is_own=is_own,
        is_fix=pl.col("lat").is_not_null() & is_exact & is_own,
        reading=pl.when(has_day, is_own).then(clock.hours_of(pl.col("taken")) + 12 * is_bare),
        has_hour=~is_bare & ~is_set & ~pl.col("is_scan"),
    )
    return _with_instants(_with_offsets(_with_albums(_with_devices(table)), stated), words)


def during(period: Period) -> pl.Expr:
    """Whether each photo was taken in `period`. An undated one is only in an endless period."""
    day = pl.col("taken").dt.date()
    after, before = day >= (period.start or day), day <= (period.end or day)
    return (after & before).fill_null(not (period.start or period.end))


def occasions(time: pl.Expr = _READING) -> pl.Expr:
    """For rows sorted by device and time, a number that changes after each long pause."""
    is_new = (time.diff() > NEAR_HOURS) | (pl.col("device") != pl.col("device").shift())
    return is_new.fill_null(True).cum_sum()


def _is_unset() -> pl.Expr:
    """A clock that was reset starts on New Year's Day, and so does a scan's guessed year.

    The day is real if the photo has a time, and its camera was in use shortly before.
    """
    taken = pl.col("taken")
    is_new_year = taken.dt.ordinal_day() == 1
    last_use = pl.when(~is_new_year).then(taken).forward_fill()
    since = taken - last_use.over("user", "camera", order_by="taken")
    is_real = (since <= _IN_USE).fill_null(False) & (taken != taken.dt.truncate("1d"))
    return is_new_year & ~is_real


def _with_devices(table: pl.DataFrame) -> pl.DataFrame:
    """Tells devices apart as far as the files allow.

    Pictures that name no camera are one device's only within a folder. Two phones of one model
    show as two top folders that were filled side by side, for longer than a trip lasts.
    """
    model, start, end = ("user", "camera"), pl.col("start"), pl.col("end")
    table = table.with_columns(
        top=pl.when(pl.col("path").is_not_null()).then(pl.col("albums").list.last().fill_null("")),
        folder=pl.col("path").str.replace_all(r"\\", "/").str.replace("[^/]*$", ""),
    )
    side_by_side = (
        table.drop_nulls("top")
        .group_by(*model, "top")
        .agg(start=_READING.min(), end=_READING.max())
        .filter(end - start > OUTING_HOURS)
        .sort(start, "top")
        .filter(((start < end.cum_max().shift()) | (end > start.shift(-1))).over(model))
        .select(*model, "top", apart="top")
    )
    table = table.join(side_by_side, [*model, "top"], "left", nulls_equal=True).sort("row")
    apart = pl.when(pl.col("camera").is_null()).then("folder").otherwise("apart")
    device = pl.col("row").first().over(*model, apart, "is_own", "is_scan")
    return table.with_columns(device=device).drop("top", "apart")


def _with_albums(table: pl.DataFrame) -> pl.DataFrame:
    name, folder = pl.col("albums"), pl.col("folder")
    part = pl.concat_str(pl.lit("/"), name, pl.lit("/"))
    # An album that is a folder goes by its path: each year has its own "Christmas".
    above = folder.str.split(part).list[0]
    path = pl.when(above != folder).then(above + part)
    members = table.filter("is_own").select("row", "user", "reading", "folder", "albums")
    members = members.explode("albums", empty_as_null=False)
    members = members.with_columns(outing=pl.coalesce(path, name))
    is_short = (_READING.max() - _READING.min()).over("user", "outing") <= OUTING_HOURS
    outings = members.filter(is_short, ~name.str.contains(_DATE_ALONE))
    outings = outings.group_by("row").agg(pl.col("outing").last())
    keys = members.group_by("row").agg(album=pl.col("outing").str.join("\n"))
    for found in outings, keys:
        table = table.join(found, on="row", how="left", maintain_order="left")
    return table.with_columns(album=pl.col("row").first().over("device", "album"))


def _with_offsets(table: pl.DataFrame, stated: LibraryFile) -> pl.DataFrame:
    offsets = (table["utc_offset_minutes"] / 60).to_numpy(writable=True)
    readings, is_stated = table["reading"].to_numpy(), np.zeros(table.height, bool)
    # An offset of 0 marks a time that is UTC already, and no reading of the camera's clock.
    is_reading = ~np.isnan(readings) & (offsets != 0)
    for camera in stated.cameras:
        if camera.clock:
            names = [name for name in table["camera"].unique() if camera.matches(name)]
            is_meant = pl.col("camera").is_in(names).fill_null(False) & during(camera)
            rows = table.select(is_meant).to_series().to_numpy() & is_reading
            offsets[rows] = readings[rows] - clock.zone_instants(camera.clock, readings[rows])
            is_stated |= rows
    return table.with_columns(offset=pl.Series(offsets).fill_nan(None), is_clock_stated=is_stated)


def _with_instants(table: pl.DataFrame, words: Anchors) -> pl.DataFrame:
    hours = (table["reading"] - table["offset"].fill_null(0)).to_numpy(writable=True)
    local = _whereabouts(table, words).filter(pl.col("offset").is_null()).drop_nulls("lat")
    lat, lon, readings = local["lat", "lon", "reading"].to_numpy().T
    hours[local["row"].to_numpy()] = clock.local_instants(lat, lon, readings)
    return table.with_columns(hours=pl.Series(hours).fill_nan(None)).with_columns(
        time=pl.col("device").rank("dense") * 2 * ALL_HOURS + pl.col("hours"),
        owners_time=pl.col("user").fill_null("").rank("dense") * 2 * ALL_HOURS + pl.col("hours"),
        day=_READING // 24,
        doubt_hours=12 * ~pl.col("has_hour"),
    )


def _whereabouts(table: pl.DataFrame, words: Anchors) -> pl.DataFrame:
    """For each dated photo, a position that is likely to be in its time zone.

    It is that of the nearest geotagged photo of the occasion. An occasion with none gets one zone
    throughout, so that a wrong word cannot change the order of its photos: that of its surest
    words, or else that of the owner's nearest geotagged photo.
    """
    rows = table["row", "device", "reading", "offset", "lat", "lon", "user"].fill_null("")
    rows = rows.with_columns(said_lat=words.lat, said_lon=words.lon, chance=words.chance(1000))
    rows = rows.fill_nan(None).drop_nulls("reading").sort("device", "reading")
    rows = rows.with_columns(occasion=occasions()).sort("reading", "row")
    known = rows.drop_nulls("lat")
    for by in "occasion", "user":
        near = known.select(by, "reading", pl.col("lat", "lon").name.prefix(f"{by}_"))
        rows = rows.join_asof(near, on="reading", by=by, strategy="nearest", check_sortedness=False)
    surest = pl.col("said_lat", "said_lon").get(pl.col("chance").arg_max()).over("occasion")
    rows = rows.with_columns(surest, pl.col("user_lat", "user_lon").first().over("occasion"))
    sources = "", "occasion_", "said_", "user_"
    return rows.with_columns(pl.coalesce(by + axis for by in sources) for axis in ("lat", "lon"))
