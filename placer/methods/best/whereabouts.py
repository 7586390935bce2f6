"""Where a photo's owner was: about its time, in the weeks and months around it, and at home."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import Features, padded, top_rows
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.methods.best.evidence import judge, named_in
from placer.methods.best.phrases import Source
from placer.methods.best.posts import pinned_sightings, sightings, worded_sightings
from placer.methods.best.ranker import Ranker

DECAY_HOURS = (1, 8, 48, 240)

_NEAREST = {"worded": 16, "pinned": 6}  # Sightings on each side of the photo's time.
# A photo draws on its own period and the two beside it. One period holds all time.
_PERIOD_HOURS = {"weeks": 24 * 8, "months": 24 * 100, "ever": 10**9}
_HAUNTS = 12
_OWNER_HOURS = 2.0**24  # Each owner has a stretch of one time line, 1,900 years long.
_RHYTHM_HOURS = (36, 24 * 365)


@dataclass(frozen=True)
class Trail:
    """Sightings by photo and slot. Each weighting is a view of them, with 0 in an empty slot."""

    source: Source
    found: pl.DataFrame  # SIGHTINGS.
    rows: Rows
    weights: dict[str, Array]

    def __getitem__(self, column: str) -> Array:
        return padded(self.found[column].to_numpy(), self.rows)


@dataclass(frozen=True)
class _Clock:
    """The owners and times of some photos or posts."""

    owner: Rows  # -1 for one who has no posts.
    hours: Array  # On the shared time line. UTC where it is known, else as the clock read.
    is_dated: Array
    is_zoned: Array
    slack_hours: Array

    @classmethod
    def of(cls, frame: pl.DataFrame, time: pl.Expr, is_zoned: pl.Expr) -> Self:
        is_day = pl.col("precision").eq_missing("day")
        is_dated = time.is_not_null() & (pl.col("precision").fill_null("second") <= "day")
        hours = (time.dt.epoch("s") / 3600 + 12 * is_day).clip(-_OWNER_HOURS / 4, _OWNER_HOURS / 4)
        columns = frame.select(
            "owner",
            hours=hours.fill_null(-_OWNER_HOURS / 3) + (pl.col("owner") + 0.5) * _OWNER_HOURS,
            is_dated=is_dated,
            is_zoned=is_zoned,
            slack_hours=pl.when(is_day).then(8.0).when(is_zoned).then(0.0).otherwise(1.0),
        )
        return cls(*(column.to_numpy() for column in columns))


class Whereabouts:
    """All that the posts say, ready for any photo."""

    def __init__(self, posts: pl.DataFrame, gazetteer: Gazetteer, ranker: Ranker) -> None:
        posts = posts.sort("user", "time", "text", "lat", "lon")
        self._owners = posts.select(pl.col("user").unique(maintain_order=True)).with_row_index(
            "owner"
        )
        posts = self._numbered(posts)
        self._posts = _Clock.of(posts, pl.col("time"), pl.col("owner") >= 0)
        found = {
            "worded": worded_sightings(posts, gazetteer, ranker.namesakes, ranker.presence),
            "pinned": pinned_sightings(posts),
        }
        self._found = {kind: self._timed(rows) for kind, rows in found.items() if rows.height}
        self._haunts = {
            (kind, period): _haunts(rows, hours)
            for kind, rows in self._found.items()
            for period, hours in _PERIOD_HOURS.items()
        }
        timed = np.sort(self._posts.hours[self._posts.is_dated & (self._posts.slack_hours == 0)])
        self._rhythm = timed, np.append(0, np.cumsum(_day_phase(timed)))

    def around(self, photos: pl.DataFrame) -> tuple[dict[str, Trail], Features]:
        """The photos' trails by name, and when in the day their owners post."""
        offset = pl.col("utc_offset_minutes")
        time = pl.col("taken") - pl.duration(minutes=offset.fill_null(0))
        # Nobody took a screenshot anywhere.
        owner = pl.when("is_screenshot").then(-1).otherwise("owner").alias("owner")
        clock = _Clock.of(self._numbered(photos).with_columns(owner), time, offset.is_not_null())
        trails = {
            kind: _nearest(found, clock, _NEAREST[kind]) for kind, found in self._found.items()
        }
        for (kind, period), haunts in self._haunts.items():
            trails[f"{kind}_{period}"] = _usual(haunts, clock, _PERIOD_HOURS[period])
        return trails, self._phases(clock)

    def _numbered(self, frame: pl.DataFrame) -> pl.DataFrame:
        joined = frame.join(
            self._owners, on="user", how="left", nulls_equal=True, maintain_order="left"
        )
        return joined.with_columns(pl.col("owner").cast(pl.Int64).fill_null(-1))

    def _timed(self, found: pl.DataFrame) -> pl.DataFrame:
        post = found["post"].to_numpy()
        timed = found.with_columns(
            **{name: values[post] for name, values in vars(self._posts).items()}
        )
        return timed.sort("hours", maintain_order=True)

    def _phases(self, clock: _Clock) -> Features:
        """People sleep at night, so the hours of their posts hint at their longitude."""
        hours, sums = self._rhythm
        phases = {"photo": _day_phase(clock.hours) * (clock.is_zoned & (clock.slack_hours == 0))}
        for reach in _RHYTHM_HOURS:
            first, last = (
                hours.searchsorted(clock.hours - reach),
                hours.searchsorted(clock.hours + reach),
            )
            phases[f"posts_{reach}h"] = (sums[last] - sums[first]) / (last - first + 5)
        counts = hours.searchsorted(clock.hours + 24 * 365) > hours.searchsorted(
            clock.hours - 24 * 365
        )
        return {name: phase * (clock.is_dated & counts) for name, phase in phases.items()}


def _day_phase(hours: Array) -> Array:
    return np.asarray(np.exp(2j * np.pi * (hours % _OWNER_HOURS - _OWNER_HOURS / 2) / 24))


def _nearest(found: pl.DataFrame, clock: _Clock, reach: int) -> Trail:
    hours = found["hours"].to_numpy()
    rows = hours.searchsorted(clock.hours)[:, None] + np.arange(-reach, reach)
    rows[(rows < 0) | (rows >= len(hours))] = -1
    trail = Trail(Source.POST, found, rows, {})
    counts = trail["is_dated"] & (trail["owner"] == clock.owner[:, None]) & clock.is_dated[:, None]
    # A clock with no zone is taken to show the time of the place in question.
    later = trail["hours"] - clock.hours[:, None] + trail["lon"] / 15 * ~clock.is_zoned[:, None]
    slack = trail["slack_hours"] + clock.slack_hours[:, None]
    gap, chance = np.maximum(np.abs(later), slack), trail["chance"] * counts
    for decay in DECAY_HOURS:
        trail.weights[f"{decay}h"] = (chance * np.exp(-gap / decay)).astype(np.float32)
    trail.weights["before"] = (chance * np.exp(-gap / 24) * (later < 0)).astype(np.float32)
    return trail


def _haunts(found: pl.DataFrame, period_hours: int) -> pl.DataFrame:
    """For each period, its chief places. A day counts once, however much was posted."""
    chance = pl.col("chance")
    day = (pl.col("hours") // 24).alias("day")
    days = found.sort(chance, descending=True, maintain_order=True).filter(
        pl.struct(day, "place").is_first_distinct()
    )
    own = _periods(days["owner"].to_numpy(), days["hours"].to_numpy(), period_hours)
    return (
        pl.concat(days.with_columns(period=own + step) for step in (-1, 0, 1))
        .group_by("period", "place")
        .agg(
            pl.col("term", "lat", "lon", "spread_km").first(),
            chance.cast(pl.Float64).sum().cast(pl.Float32),
        )
        .sort("period", "chance", "place", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("period") < _HAUNTS)
    )


def _periods(owner: Rows, hours: Array, period_hours: int) -> Rows:
    return np.asarray((owner << 32) + (hours % _OWNER_HOURS // period_hours).astype(np.int64))


def _usual(haunts: pl.DataFrame, clock: _Clock, period_hours: int) -> Trail:
    periods, wanted = haunts["period"].to_numpy(), _periods(clock.owner, clock.hours, period_hours)
    rows = periods.searchsorted(wanted)[:, None] + np.arange(_HAUNTS)
    rows[rows >= periods.searchsorted(wanted, "right")[:, None]] = -1
    return Trail(Source.POST, haunts, rows, {"days": padded(haunts["chance"].to_numpy(), rows)})


def home_trail(homes: pl.Series, gazetteer: Gazetteer, ranker: Ranker) -> Trail:
    """What each photo's stated home may name. A town is worth more than the country beside it."""
    distinct = homes.drop_nulls().unique(maintain_order=True)
    mentions, clues = named_in(distinct, Source.TAG, gazetteer)
    chances = judge(clues, ranker.namesakes)
    found = sightings(mentions, clues, chances[:, -1], gazetteer)
    top = top_rows(mentions.query[clues.mention], chances.sum(axis=1), len(distinct), 3)
    rows = padded(
        top,
        homes.replace_strict(
            distinct, range(len(distinct)), default=-1, return_dtype=pl.Int64
        ).to_numpy(),
        -1,
    )
    return Trail(Source.HOME, found, rows, {"named": padded(chances[:, -1], rows)})
