"""Which device took each photo, when, and on which outing."""

from datetime import timedelta

import numpy as np
import polars as pl

from placer.core import clock
from placer.core.store import Array
from placer.ranking.library.pins import Pins
from placer.readers.library_file import LibraryFile, Period

NEAR_HOURS = 72  # Photos further apart than this are of different occasions.
OUTING_HOURS = 31 * 24  # An album that spans more is a collection, not one outing or trip.

CITY_ACCURACY = 11  # On Flickr's scale. A rougher position places no other photo.
# Programs file everybody's pictures by date, so such a folder shows no company.
_DATE_ALONE = (
    r"(?i)^(?:[\d\W_]|(?:jan|feb|fév|m[aä]r|a[pv]r|ma[iy]|jui?[nl]|aug|aoû|sep|o[ck]t|nov|d[eé][cz])"
    r"(?:uary?|ruary?|ch|z|s|il|e|i|y|ust|t|tember|ober|ember)?|photos from)*$"
)
_IN_USE = timedelta(days=92)
_HOURS_A_DEVICE = 1e8  # More than all dates span.
_READING = pl.col("reading")


def described(photos: pl.DataFrame, words: Pins, stated: LibraryFile) -> pl.DataFrame:
    """PHOTOS, with these columns added. Times are as in `core.clock`.

    row, device: Numbers for the photo, and for what took it.
    is_geotagged, is_own, is_fix: It has a position; it is no screenshot and nobody sent it; both
        hold, and the position is exact.
    reading, has_hour: What the clock showed, or noon of a bare day. Null for no day.
    offset, is_clock_stated: The clock's, where the file or placer.toml states it; whether the
        second does.
    hours: The instant. A clock with no offset is taken to show local time.
    album, album_hours: A number for the device's photos in just these albums, and their span.
    outing: The widest of the photo's albums that spans at most OUTING_HOURS.
    """
    is_own = ~(pl.col("is_screenshot") | pl.col("is_received"))
    is_geotagged = pl.col("lat").is_not_null()
    is_exact = pl.col("accuracy").fill_null(CITY_ACCURACY) >= CITY_ACCURACY
    has_day = pl.col("precision").is_in(["second", "day"]).fill_null(True) & ~_is_unset()
    is_bare = (pl.col("precision") == "day").fill_null(False)
    table = photos.with_row_index("row").with_columns(
        is_geotagged=is_geotagged,
        is_own=is_own,
        is_fix=is_geotagged & is_exact & is_own,
        reading=pl.when(has_day, is_own).then(clock.hours_of(pl.col("taken")) + 12 * is_bare),
        has_hour=~is_bare & ~pl.col("is_scan"),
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


def on_one_axis(time: pl.Expr) -> pl.Expr:
    """Times shifted by device, so that one sorted array holds each device's in turn."""
    return pl.col("device") * _HOURS_A_DEVICE + time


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
    table = table.join(
        side_by_side, on=[*model, "top"], how="left", nulls_equal=True, maintain_order="left"
    )
    apart = pl.when(pl.col("camera").is_null()).then("folder").otherwise("apart")
    device = pl.col("row").first().over(*model, apart, "is_own", "is_scan")
    return table.with_columns(device=device).drop("top", "apart")


def _with_albums(table: pl.DataFrame) -> pl.DataFrame:
    name, folder = pl.col("albums"), pl.col("folder")
    part = pl.concat_str(pl.lit("/"), name, pl.lit("/"))
    # An album that is a folder goes by its path: each year has its own "Christmas".
    path = pl.when(folder.str.contains(part, literal=True)).then(
        folder.str.split(part).list[0] + part
    )
    members = (
        table.filter("is_own")
        .select("row", "user", "reading", "folder", "albums")
        .explode("albums", empty_as_null=False)
        .with_columns(outing=pl.coalesce(path, name))
    )
    album = "user", "outing"
    outings = (
        members.filter((_READING.max() - _READING.min()).over(album) <= OUTING_HOURS)
        .remove(name.str.contains(_DATE_ALONE))
        .group_by("row")
        .agg(pl.col("outing").last())
    )
    keys = members.group_by("row").agg(album=pl.col("outing").str.join("\n"))
    for found in outings, keys:
        table = table.join(found, on="row", how="left", maintain_order="left")
    table = table.with_columns(album=pl.col("row").first().over("device", "album"))
    return table.with_columns(album_hours=(_READING.max() - _READING.min()).over("album"))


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


def _with_instants(table: pl.DataFrame, words: Pins) -> pl.DataFrame:
    hours = (table["reading"] - table["offset"].fill_null(0)).to_numpy(writable=True)
    local = _whereabouts(table, words).filter(pl.col("offset").is_null()).drop_nulls("lat")
    columns: list[Array] = [local[name].to_numpy() for name in ("lat", "lon", "reading")]
    if local.height:
        hours[local["row"].to_numpy()] = clock.local_instants(*columns)
    return table.with_columns(hours=pl.Series(hours).fill_nan(None))


def _whereabouts(table: pl.DataFrame, words: Pins) -> pl.DataFrame:
    """For each dated photo, a position that is likely to be in its time zone.

    It is that of the nearest geotagged photo of the occasion. An occasion with none gets one zone
    throughout, so that a wrong word cannot change the order of its photos: that of its surest
    words, or else that of the owner's nearest geotagged photo.
    """
    dated = (
        table.select(
            "row", "device", "reading", "offset", "lat", "lon", pl.col("user").fill_null("")
        )
        .with_columns(said_lat=words.lat, said_lon=words.lon, chance=words.chance(1000))
        .fill_nan(None)
        .drop_nulls("reading")
        .sort("device", "reading")
        .with_columns(occasion=occasions())
        .sort("reading", "row")
    )
    known = dated.drop_nulls("lat")
    for group in "occasion", "user":
        theirs = known.select(group, "reading", pl.col("lat", "lon").name.prefix(f"{group}_"))
        dated = dated.join_asof(
            theirs, on="reading", by=group, strategy="nearest", check_sortedness=False
        )
    return dated.with_columns(
        pl.coalesce(
            axis,
            f"occasion_{axis}",
            pl.col(f"said_{axis}").get(pl.col("chance").arg_max()).over("occasion"),
            pl.col(f"user_{axis}").first().over("occasion"),
        )
        for axis in ("lat", "lon")
    )
