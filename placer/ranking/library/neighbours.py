"""Each photo's neighbours: the same camera's photos that are near in time, or in its album."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import padded, points_km, top_rows
from placer.core.store import Array, Rows, keys
from placer.evidence.contract import Role
from placer.ranking.chances import ERRORS_KM, radius_km
from placer.ranking.decide import Choice
from placer.schemas import spread
from placer.text.bags import tag_terms, word_terms

EACH_WAY = 3  # Neighbours of each kind before a photo, and after it.
ALBUM_SPOTS = 5
ALBUM_HOURS = 31 * 24  # An album that spans more is a collection, not one outing or trip.
# A photo's slots hold itself, geotagged photos, photos placed by text, and its album's spots.
OWN = slice(0, 1)
GEOTAGGED = slice(OWN.stop, OWN.stop + 2 * EACH_WAY)
BY_TEXT = slice(GEOTAGGED.stop, GEOTAGGED.stop + 2 * EACH_WAY)
ALBUM = slice(BY_TEXT.stop, BY_TEXT.stop + ALBUM_SPOTS)

_MIN_HASHES = 12
_CITY_ACCURACY = 11  # On Flickr's scale. A rougher position places no other photo.
_SPOTS_PER_DEGREE = 20  # An album's photos within about 5 km are at one spot.
_HOURS_A_CAMERA = 1e8  # More than all dates span, so that one sorted axis holds every camera.


@dataclass(frozen=True)
class Library:
    """Arrays with one entry a photo. Its position is its real one, or else its best candidate."""

    table: pl.DataFrame
    points: Array
    curves: Array  # The position's error curve.
    min_hashes: Array
    slots: Rows  # The photo itself and its neighbours, or -1.
    album_weights: Array  # How many days the album spent at each of its spots, then elsewhere.

    @classmethod
    def of(cls, photos: pl.DataFrame, choice: Choice) -> Self:
        """`choice` is for those of the PHOTOS that have no position, in their order."""
        table = _with_albums(_with_cameras(_with_positions(photos, choice)))
        spots, weights = _album_spots(table)
        lenders = table.filter("may_lend")
        slots = np.hstack(
            [
                np.arange(table.height)[:, None],
                _nearest_in_time(table, lenders.filter(is_geotagged=True), burst_minutes=5),
                _nearest_in_time(table, lenders.filter(is_geotagged=False), burst_minutes=60),
                spots,
            ]
        )
        slots[:, 1:][slots[:, 1:] == slots[:, :1]] = -1
        slots[table["is_screenshot"].to_numpy(), 1:] = -1
        points = points_km(table["lat"].to_numpy(), table["lon"].to_numpy())
        curves = np.ones((table.height, len(ERRORS_KM)), np.float32)
        curves[photos["lat"].is_null().to_numpy()] = choice.curves
        return cls(table, points, curves, _min_hashes(photos), slots, weights)

    def __getitem__(self, column: str) -> Array:
        return self.table[column].to_numpy()

    def open_rows(self) -> Rows:
        """The photos that have no position, and have a neighbour."""
        return np.flatnonzero(~self["is_geotagged"] & (self.slots[:, 1:] >= 0).any(axis=1))


def _with_positions(photos: pl.DataFrame, choice: Choice) -> pl.DataFrame:
    """Adds each photo's position and hour, and whether it may lend that position to others.

    `asked` is the photo's row in `choice`.
    """
    # Posts and the stated home already speak for every photo, and would be counted twice.
    strongest = choice.reasons.filter(pl.col("photo").is_first_distinct())
    by_words = strongest.filter(pl.col("role") <= Role.AREA)["photo"].to_numpy()
    asked = np.arange(len(choice.slot))
    chosen = {
        "asked": asked,
        "chosen_lat": choice.lat,
        "chosen_lon": choice.lon,
        "is_placed": choice.is_placed,
        "by_text": choice.is_placed & np.isin(asked, by_words),
        "radius_km": radius_km(choice.curves),
        "p_10km": choice.chance(10),
        "p_100km": choice.chance(100),
    }
    is_geotagged = pl.col("lat").is_not_null()
    is_exact = pl.col("accuracy").fill_null(_CITY_ACCURACY) >= _CITY_ACCURACY
    # A clock that was reset starts on New Year's Day, and so does a scan's guessed year.
    has_day = pl.col("precision").is_in(["second", "day"]).fill_null(True) & (
        pl.col("taken").dt.ordinal_day() > 1
    )
    noon = (pl.col("precision") == "day").fill_null(False) * 12
    return (
        photos.hstack(spread(pl.DataFrame(chosen), photos["lat"].is_null()))
        .with_row_index("row")
        .with_columns(
            pl.col("p_10km", "p_100km").fill_null(1),
            pl.col("is_placed").fill_null(False),
            lat=pl.coalesce("lat", "chosen_lat"),
            lon=pl.coalesce("lon", "chosen_lon"),
            is_geotagged=is_geotagged,
            may_lend=pl.when(is_geotagged).then(is_exact).otherwise("by_text")
            & ~pl.col("is_screenshot"),
            hours=pl.when(has_day).then(pl.col("taken").dt.epoch("s") / 3600 + noon),
            has_hour=noon == 0,
        )
    )


def _with_cameras(table: pl.DataFrame) -> pl.DataFrame:
    """Turns `camera` into a number for each device, as far as the files tell them apart.

    Pictures that name no camera are one device's only within a folder. Two phones of one model
    show as two top folders that were filled side by side, for longer than a trip lasts.
    """
    device, hours = ("user", "camera"), pl.col("hours")
    table = table.with_columns(
        top=pl.when(pl.col("path").is_not_null()).then(pl.col("albums").list.last().fill_null(""))
    )
    start, end = pl.col("start"), pl.col("end")
    side_by_side = (
        table.drop_nulls("top")
        .group_by(*device, "top")
        .agg(start=hours.min(), end=hours.max())
        .filter(end - start > ALBUM_HOURS)
        .sort(start, "top")
        .filter(((start < end.cum_max().shift()) | (end > start.shift(-1))).over(device))
        .select(*device, "top", apart="top")
    )
    table = table.join(
        side_by_side, on=[*device, "top"], how="left", nulls_equal=True, maintain_order="left"
    )
    folder = pl.col("path").str.replace(r"[^/\\]*$", "")
    apart = pl.when(pl.col("camera").is_null()).then(folder).otherwise("apart")
    numbered = table.with_columns(camera=pl.col("row").first().over(*device, apart))
    return numbered.with_columns(axis=pl.col("camera") * _HOURS_A_CAMERA + hours)


def _with_albums(table: pl.DataFrame) -> pl.DataFrame:
    """Adds a number for each camera's album, its span, and the share of it that has a position."""
    album = pl.col("row").first().over("camera", pl.col("albums").list.join("\n"))
    return table.with_columns(album=album).with_columns(
        has_album=pl.col("albums").list.len() > 0,
        album_hours=(pl.col("hours").max() - pl.col("hours").min()).over("album"),
        album_located=pl.col("may_lend").mean().over("album"),
    )


def _nearest_in_time(table: pl.DataFrame, lenders: pl.DataFrame, burst_minutes: int) -> Rows:
    """The last `lenders` before each photo and the first after it. A burst counts once."""
    burst = pl.struct(pl.col("lat", "lon").round(2), pl.col("axis") * 60 // burst_minutes)
    dated = lenders.drop_nulls("axis").sort("p_10km", descending=True, maintain_order=True)
    visits = dated.filter(burst.is_first_distinct()).sort("axis", "row")
    after = visits["axis"].to_numpy().searchsorted(table["axis"].to_numpy())
    at = after[:, None] + np.arange(-EACH_WAY, EACH_WAY)
    at = np.where(at < visits.height, at, -1).clip(-1)
    rows, camera = padded(visits["row"].to_numpy().astype(int), at, -1), table["camera"].to_numpy()
    is_dated = table["axis"].is_not_null().to_numpy()
    return np.where((camera[rows] == camera[:, None]) & is_dated[:, None], rows, -1)


def _album_spots(table: pl.DataFrame) -> tuple[Rows, Array]:
    """By photo: a photo at each of its album's most visited spots, and `album_weights`.

    A camera's photos that are in no album count as one album.
    """
    day = pl.coalesce(pl.col("hours") // 24, pl.col("row") + 0.5)
    spots = (
        table.filter("may_lend")
        .sort("p_10km", descending=True, maintain_order=True)
        .group_by("album", (pl.col("lat", "lon") * _SPOTS_PER_DEGREE).round(), maintain_order=True)
        .agg(pl.col("row").first(), weight=day.n_unique() * pl.col("p_100km").max())
    )
    weight, album = spots["weight"].to_numpy(), table["album"].to_numpy()
    top = top_rows(spots["album"].to_numpy().astype(int), weight, table.height, ALBUM_SPOTS)[album]
    weights = padded(weight, top)
    rest = np.bincount(spots["album"], weight, table.height)[album] - weights.sum(axis=1)
    rows = padded(spots["row"].to_numpy().astype(int), top, -1)
    return rows, np.column_stack([weights, rest.clip(0)])


def _min_hashes(photos: pl.DataFrame) -> Array:
    """MinHash signatures of each photo's tags and title. A photo with no words has zeros."""
    terms = pl.concat([tag_terms(photos["tags"]), word_terms(photos["title"])])
    terms = terms.filter(~pl.col("term").str.contains(r"^(?:img|dsc[a-z]?|p|pxl)?\d*$"))
    hashes = keys(terms["term"]).to_numpy()
    odd = np.random.default_rng(0).integers(2**62, size=_MIN_HASHES, dtype=np.uint64) * 4 + 1
    signatures = np.zeros((photos.height, _MIN_HASHES), np.uint64)
    for column, multiplier in zip(signatures.T, odd, strict=True):
        np.maximum.at(column, terms["row"].to_numpy(), hashes * multiplier)
    return signatures
