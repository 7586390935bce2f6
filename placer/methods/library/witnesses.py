"""For each photo, the others that may speak for it: near in time, or typical of its album."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import padded, points_km, top_rows
from placer.core.store import Array, Rows, keys
from placer.schemas import CHANCE_KM
from placer.text.bags import tag_terms, word_terms

EACH_WAY = 3  # Witnesses of each kind before a photo, and after it.
ALBUM_SPOTS = 5
ALBUM_HOURS = 31 * 24  # An album that spans more is a collection, not one outing or trip.
# A photo's slots: itself, real positions, placed words, then its album's spots.
OWN, REAL, WORDED = (
    slice(0, 1),
    slice(1, 1 + 2 * EACH_WAY),
    slice(1 + 2 * EACH_WAY, 1 + 4 * EACH_WAY),
)
ALBUM = slice(WORDED.stop, WORDED.stop + ALBUM_SPOTS)

_SKETCH = 12
_HOURS_A_CAMERA = 1e8  # More than all dates span, so that one sorted axis holds every camera.
_CHANCES = [f"p_{km}km" for km in CHANCE_KM]


@dataclass(frozen=True)
class Library:
    """Arrays with one entry a photo. Its position is the real one, else its first answer."""

    table: pl.DataFrame
    points: Array
    chances: Array  # Of that position being within each of CHANCE_KM.
    sketches: Array  # Min-hashes of its words.
    slots: Rows  # The photos that speak for it, or -1.
    album_weights: Array  # How many days of the album were at each of its spots.

    @classmethod
    def of(cls, photos: pl.DataFrame, answers: pl.DataFrame) -> Self:
        """`answers` are the first pass's, row for row; those of positioned photos are ignored."""
        table = _table(photos, answers)
        spots, weights = _album_spots(table)
        slots = np.hstack(
            [
                np.arange(table.height)[:, None],
                _neighbours(table, table.filter("is_real", "is_witness"), minutes=5),
                _neighbours(table, table.filter(~pl.col("is_real"), "is_witness"), minutes=60),
                spots,
            ]
        )
        slots[:, 1:][slots[:, 1:] == slots[:, :1]] = -1
        slots[table["is_screenshot"].to_numpy(), 1:] = -1
        points = points_km(table["lat"].to_numpy(), table["lon"].to_numpy())
        chances = table.select(_CHANCES).to_numpy().astype(np.float32)
        return cls(table, points, chances, _sketches(photos), slots, weights)

    def __getitem__(self, column: str) -> Array:
        return self.table[column].to_numpy()


def _table(photos: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    is_real, hours = pl.col("real_lat").is_not_null(), pl.col("hours")
    # Posts and the stated home already speak for every photo, and would be counted twice.
    source = pl.col("evidence").list.first().struct.field("source")
    has_words = (pl.col("status") == "placed") & ~source.is_in(["post", "home"])
    # A clock that was reset starts on New Year's Day, and so does a scan's guessed year.
    has_day = pl.col("precision").is_in(["second", "day"]).fill_null(True) & (
        pl.col("taken").dt.ordinal_day() > 1
    )
    noon = (pl.col("precision") == "day").fill_null(False) * 12
    table = (
        photos.rename({"lat": "real_lat", "lon": "real_lon"})
        .hstack(answers)
        .with_row_index("row")
        .with_columns(
            *(pl.when(is_real).then(1.0).otherwise(name).alias(name) for name in _CHANCES),
            lat=pl.coalesce("real_lat", "lat"),
            lon=pl.coalesce("real_lon", "lon"),
            is_real=is_real,
            is_placed=(pl.col("status") == "placed").fill_null(False),
            is_witness=pl.when(is_real)
            .then(pl.col("accuracy").fill_null(16) >= 11)
            .otherwise(has_words)
            .fill_null(False)
            & ~pl.col("is_screenshot"),
            hours=pl.when(has_day).then(pl.col("taken").dt.epoch("s") / 3600 + noon),
            has_hour=noon == 0,
            has_album=pl.col("albums").list.len() > 0,
        )
    )
    table = _with_cameras(table).with_columns(
        album=pl.col("row").first().over("camera", pl.col("albums").list.join("\n"))
    )
    return table.with_columns(
        axis=pl.col("camera") * _HOURS_A_CAMERA + hours,
        album_hours=(hours.max() - hours.min()).over("album"),
        album_photos=pl.len().over("album"),
        album_located=pl.col("is_witness").mean().over("album"),
    )


def _with_cameras(table: pl.DataFrame) -> pl.DataFrame:
    """`camera` as a number for each device, as far as the files tell them apart.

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
    return table.with_columns(camera=pl.col("row").first().over(*device, apart))


def _neighbours(table: pl.DataFrame, witnesses: pl.DataFrame, minutes: int) -> Rows:
    """The latest before each photo and the earliest after it. A burst at one spot counts once."""
    burst = pl.struct(pl.col("lat", "lon").round(2), pl.col("axis") * 60 // minutes)
    dated = witnesses.drop_nulls("axis").sort("p_10km", descending=True, maintain_order=True)
    visits = dated.filter(burst.is_first_distinct()).sort("axis", "row")
    after = visits["axis"].to_numpy().searchsorted(table["axis"].to_numpy())
    at = after[:, None] + np.arange(-EACH_WAY, EACH_WAY)
    rows = padded(
        visits["row"].to_numpy().astype(int), np.where(at < visits.height, at, -1).clip(-1), -1
    )
    camera = table["camera"].to_numpy()
    is_dated = table["axis"].is_not_null().to_numpy()
    return np.where((camera[rows] == camera[:, None]) & is_dated[:, None], rows, -1)


def _album_spots(table: pl.DataFrame) -> tuple[Rows, Array]:
    """A photo for each of the album's most visited spots, and the weights of all its spots.

    The last weight is the rest of the album. An owner's photos in no album count as one.
    """
    day = pl.coalesce(pl.col("hours") // 24, pl.col("row") + 0.5)
    spot = (pl.col("lat", "lon") * 20).round()
    spots = (
        table.filter("is_witness")
        .sort("p_10km", descending=True, maintain_order=True)
        .group_by("album", spot, maintain_order=True)
        .agg(pl.col("row").first(), weight=day.n_unique() * pl.col("p_100km").max())
    )
    weight, album = spots["weight"].to_numpy(), table["album"].to_numpy()
    top = top_rows(spots["album"].to_numpy().astype(int), weight, table.height, ALBUM_SPOTS)[album]
    weights = padded(weight, top)
    rest = np.bincount(spots["album"], weight, table.height)[album] - weights.sum(axis=1)
    return padded(spots["row"].to_numpy().astype(int), top, -1), np.column_stack(
        [weights, rest.clip(0)]
    )


def _sketches(photos: pl.DataFrame) -> Array:
    """Two photos agree in about the share of these that they share of their words. None: zeros."""
    terms = pl.concat([tag_terms(photos["tags"]), word_terms(photos["title"])])
    terms = terms.filter(~pl.col("term").str.contains(r"^(?:img|dsc[a-z]?|p|pxl)?\d*$"))
    hashes = keys(terms["term"]).to_numpy()
    multipliers = np.random.default_rng(0).integers(2**62, size=_SKETCH, dtype=np.uint64) * 4 + 1
    sketches = np.zeros((photos.height, _SKETCH), np.uint64)
    for column, multiplier in zip(sketches.T, multipliers, strict=True):
        np.maximum.at(column, terms["row"].to_numpy(), hashes * multiplier)
    return sketches
