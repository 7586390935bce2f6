"""Each photo's neighbours: its device's photos that are near in time, in its album, or alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import padded, points_km, squared_km, top_rows
from placer.core.store import Array, Rows, keys
from placer.evidence.contract import Role
from placer.ranking.chances import error_curves
from placer.ranking.library.devices import on_one_axis
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, real_pins
from placer.ranking.ranked import Ranked
from placer.text.bags import tag_terms, word_terms

CANDIDATES = 4
EACH_WAY = 3  # Neighbours of each kind before a photo, and after it.
ALBUM_SPOTS = 5
ALIKE_SPOTS = 3
# A photo's slots hold its own candidates, geotagged photos, photos placed by text (with the
# nearest that are narrow), its album's spots, and the spots where its words were used.
OWN = slice(0, CANDIDATES)
GEOTAGGED = slice(OWN.stop, OWN.stop + 2 * EACH_WAY)
BY_TEXT = slice(GEOTAGGED.stop, GEOTAGGED.stop + 2 * EACH_WAY + 2)
ALBUM = slice(BY_TEXT.stop, BY_TEXT.stop + ALBUM_SPOTS)
ALIKE = slice(ALBUM.stop, ALBUM.stop + ALIKE_SPOTS)

_MIN_HASHES = 12
_SPOTS_PER_DEGREE = 20  # Photos within about 5 km are at one spot.
_SPOTS_A_TERM = 3
_SPOT = (pl.col("lat", "lon") * _SPOTS_PER_DEGREE).round()
_DAY = pl.coalesce(pl.col("hours") // 24, pl.col("row") + 0.5)


@dataclass(frozen=True)
class Neighbours:
    """Arrays by photo. The first of a photo's candidates is its real position, or its best."""

    table: pl.DataFrame
    pins: Pins
    lat: Array  # These four also run by candidate.
    lon: Array
    curves: Array
    ranked_slots: Rows  # The candidate's slot in `Ranked`, or -1.
    min_hashes: Array
    slots: Rows  # The photo in each slot, or -1.
    album_weights: Array  # How many days the album spent at each of its spots, then elsewhere.
    alike_weights: Array  # How strongly the photo's words point to each of their spots.

    @classmethod
    def of(cls, table: pl.DataFrame, ranked: Ranked, pins: Pins, words: Pins, fixed: Pins) -> Self:
        """`ranked` and its best `pins` are for the photos of `devices.described` with no position.

        Those that `words` has, lend theirs. Those that `fixed` has count as geotagged there.
        """
        asked = (~table["is_geotagged"]).arg_true().to_numpy()
        exact = real_pins(table)
        pins = exact.where(exact.is_placed, fixed.where(fixed.is_placed, pins))
        table = _with_lenders(table, pins, words.is_placed, fixed.is_placed)
        lat, lon, curves, ranked_slots = _candidates(ranked, asked, pins)
        lenders, terms = table.filter("may_lend"), _terms(table)
        by_text = lenders.filter(is_geotagged=False)
        (spots, album_weights), (alike, alike_weights) = _album_spots(table), _alike(table, terms)
        others = np.hstack(
            [
                _nearest_in_time(table, lenders.filter("is_geotagged"), 5, EACH_WAY),
                _nearest_in_time(table, by_text, 60, EACH_WAY),
                _nearest_in_time(table, by_text.filter("is_narrow"), 60, 1),
                spots,
                alike,
            ]
        )
        rows = np.arange(table.height)[:, None]
        others[(others == rows) | ~table["is_own"].to_numpy()[:, None]] = -1
        slots = np.hstack([np.where(ranked_slots >= 0, rows, -1), others])
        slots[:, :1] = rows
        hashes = _min_hashes(terms, table.height)
        return cls(
            table, pins, lat, lon, curves, ranked_slots, hashes, slots, album_weights, alike_weights
        )

    def __getitem__(self, column: str) -> Array:
        return self.table[column].to_numpy()

    def open_rows(self) -> Rows:
        """The photos that have no position, and have a neighbour."""
        return np.flatnonzero(~self["is_geotagged"] & (self.slots[:, OWN.stop :] >= 0).any(axis=1))

    def in_slots(self, values: Array, rows: Rows) -> Array:
        """One of the arrays that run by photo and candidate, by these photos and their slots."""
        candidate = np.arange(self.slots.shape[1])
        return np.asarray(values[self.slots[rows], candidate * (candidate < CANDIDATES)])


def _with_lenders(table: pl.DataFrame, pins: Pins, by_text: Array, is_fixed: Array) -> pl.DataFrame:
    may_lend = (table["is_fix"].to_numpy() | by_text | is_fixed) & table["is_own"].to_numpy()
    radius = pins.radius_km
    return table.with_columns(
        lat=pins.lat,
        lon=pins.lon,
        is_geotagged=pl.col("is_geotagged") | pl.Series(is_fixed),
        is_placed=pins.is_placed,
        is_narrow=(radius <= SAME_TOWN_KM) & ~pins.is_label,
        is_label=pins.is_label,
        outing_number=pl.col("outing").rank("dense").cast(pl.Float64),
        may_lend=may_lend,
        radius_km=radius,
        p_10km=pins.chance(10),
        p_100km=pins.chance(100),
        axis=on_one_axis(pl.col("hours")),
        has_album=pl.col("albums").list.len() > 0,
        # A receiver never gives one position twice, but a pin on a map is set for many photos.
        copies=pl.col("is_geotagged") * pl.len().over("device", "lat", "lon"),
    ).with_columns(
        album_located=pl.col("may_lend").mean().over("album"),
        copied=((pl.col("copies") > 1).sum() / (pl.col("is_fix").sum() + 1)).over("device"),
        fixes=pl.col("is_fix").sum().over("device"),
    )


def _candidates(ranked: Ranked, asked: Rows, pins: Pins) -> tuple[Array, Array, Array, Rows]:
    """Each photo's pin, then the next best candidates that its words back, each in a new town."""
    lat, lon, curves = (
        np.repeat(values[:, None], CANDIDATES, axis=1)
        for values in (pins.lat, pins.lon, pins.curves)
    )
    slots = np.full(lat.shape, -1)
    slots[:, 0] = pins.slot
    backed = ranked.reasons.filter(pl.col("role") <= Role.AREA)["photo", "slot"].to_numpy().T
    scores = np.full(ranked.scores.shape, -np.inf)
    scores[*backed] = ranked.scores[*backed]
    points, photo = points_km(ranked.lat, ranked.lon), np.arange(len(ranked))
    for number in range(1, CANDIDATES):
        last = points_km(lat[asked, number - 1, None], lon[asked, number - 1, None])
        scores[squared_km(points, last) <= SAME_TOWN_KM**2] = -np.inf
        best = photo, scores.argmax(axis=1)
        lat[asked, number], lon[asked, number] = ranked.lat[best], ranked.lon[best]
        curves[asked, number] = error_curves(ranked.logits[best])
        slots[asked, number] = np.where(scores[best] > -np.inf, best[1], -1)
    return lat, lon, curves.astype(np.float32), slots


def _nearest_in_time(
    table: pl.DataFrame, lenders: pl.DataFrame, burst_minutes: int, each_way: int
) -> Rows:
    """The last `lenders` before each photo and the first after it. A burst counts once."""
    burst = pl.struct(pl.col("lat", "lon").round(2), pl.col("axis") * 60 // burst_minutes)
    dated = lenders.drop_nulls("axis").sort(
        "p_10km", "axis", descending=[True, False], maintain_order=True
    )
    visits = dated.filter(burst.is_first_distinct()).sort("axis", "row")
    after = visits["axis"].to_numpy().searchsorted(table["axis"].to_numpy())
    at = after[:, None] + np.arange(-each_way, each_way)
    at = np.where(at < visits.height, at, -1).clip(-1)
    rows, device = padded(visits["row"].to_numpy().astype(int), at, -1), table["device"].to_numpy()
    is_dated = table["axis"].is_not_null().to_numpy()
    return np.where((device[rows] == device[:, None]) & is_dated[:, None], rows, -1)


def _album_spots(table: pl.DataFrame) -> tuple[Rows, Array]:
    """By photo: a photo at each of its album's most visited spots, and `album_weights`.

    A device's photos that are in no album count as one album.
    """
    spots = (
        table.filter("may_lend")
        .sort("p_10km", "axis", descending=[True, False], maintain_order=True)
        .group_by("album", _SPOT, maintain_order=True)
        .agg(pl.col("row").first(), weight=_DAY.n_unique() * pl.col("p_100km").max())
    )
    weight, album = spots["weight"].to_numpy(), table["album"].to_numpy()
    top = top_rows(spots["album"].to_numpy().astype(int), weight, table.height, ALBUM_SPOTS)[album]
    weights = padded(weight, top)
    rest = np.bincount(spots["album"], weight, table.height)[album] - weights.sum(axis=1)
    rows = padded(spots["row"].to_numpy().astype(int), top, -1)
    return rows, np.column_stack([weights, rest.clip(0)])


def _alike(table: pl.DataFrame, terms: pl.DataFrame) -> tuple[Rows, Array]:
    """By photo: geotagged photos at the spots that its words are peculiar to, and their weights.

    A term weighs by the share of its geotagged days at a spot, and by its rarity in the library.
    """
    term, day = ("device", "term"), pl.col("day")
    photos = table.select(
        "row",
        "device",
        "is_geotagged",
        "may_lend",
        _SPOT,
        day=_DAY,
        days=_DAY.n_unique().over("device"),
    )
    used = terms.join(photos, on="row").with_columns(
        rarity=((pl.col("days") + 1) / day.n_unique().over(term)).log()
    )
    share = pl.col("count") / (pl.col("count").sum().over(term) + 0.5)
    spots = (
        used.filter("is_geotagged", "may_lend")
        .group_by(*term, "lat", "lon")
        .agg(lender=pl.col("row").min(), count=day.n_unique(), rarity=pl.col("rarity").first())
        .with_columns(weight=share**2 * pl.col("rarity"))
        .sort("weight", "lender", descending=True)
        .filter(pl.int_range(pl.len()).over(term) < _SPOTS_A_TERM)
    )
    found = (
        used.remove("is_geotagged")
        .select("row", *term)
        .join(spots, on=term)
        .group_by("row", "lat", "lon")
        .agg(pl.col("lender").sort_by("weight", "lender").last(), pl.col("weight").sum().round(4))
        .sort("row", "lender")
    )
    weight = found["weight"].to_numpy()
    top = top_rows(found["row"].to_numpy().astype(int), weight, table.height, ALIKE_SPOTS)
    return padded(found["lender"].to_numpy().astype(int), top, -1), padded(weight, top)


def _terms(photos: pl.DataFrame) -> pl.DataFrame:
    """Row, term: a hash of each distinct tag and word of a title, but for a camera's counter."""
    terms = pl.concat([tag_terms(photos["tags"]), word_terms(photos["title"])])
    terms = terms.filter(~pl.col("term").str.contains(r"^(?:img|dsc[a-z]?|p|pxl)?\d*$"))
    return terms.select("row", term=keys(terms["term"])).unique()


def _min_hashes(terms: pl.DataFrame, count: int) -> Array:
    """MinHash signatures of each photo's terms. A photo with no words has zeros."""
    odd = np.random.default_rng(0).integers(2**62, size=_MIN_HASHES, dtype=np.uint64) * 4 + 1
    signatures = np.zeros((count, _MIN_HASHES), np.uint64)
    for column, multiplier in zip(signatures.T, odd, strict=True):
        np.maximum.at(column, terms["row"].to_numpy(), terms["term"].to_numpy() * multiplier)
    return signatures
