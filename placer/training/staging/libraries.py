"""Stages whole libraries, each from a part of one owner's photos."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import polars as pl

from placer.core.store import Array
from placer.methods.contract import Library
from placer.ranking.library.anchors import Anchors
from placer.ranking.library.devices import described
from placer.ranking.library.homes import OwnersHome, inferred_homes
from placer.readers.library_file import Home, LibraryFile
from placer.readers.tracks.fixes import FIXES
from placer.training.staging.positions import (
    STAY_DAYS,
    coarse,
    days_amid_stays,
    moved,
    roughly_dated,
    shown,
    some_shown,
    stale,
    with_flight,
)
from placer.training.staging.routes import tracked, with_phone
from placer.training.staging.stage import DAY, IN_OUTING, Stage
from placer.training.staging.words import stay_folder, worded

_LIBRARIES_AT_ONCE = 200
_STAYS = 0.5  # For each other library. An owner who has none gives none.


def staged(owners: list[pl.DataFrame], draws: Array, rng: np.random.Generator) -> Iterator[Library]:
    """Libraries that hold one staged owner for each number in `draws`."""
    for number, part in enumerate(np.array_split(draws, max(len(draws) // _LIBRARIES_AT_ONCE, 2))):
        stage = Stage(owners, rng)
        for owner in part:
            _add(stage, owner, is_tracked=number % 10 == 1)
            if stage.draws(_STAYS):
                _add_stay(stage, owner)
        yield stage.library()


def _add(stage: Stage, owner: int, *, is_tracked: bool) -> None:
    """Stages one library from a part of an owner's photos."""
    photos = _part(stage, whole := _renamed(stage, owner))
    photos = worded(stage, photos)
    if stage.draws(0.5) and not is_tracked:
        blind = described(whole, Anchors.at(whole.height), LibraryFile())
        stage.homes += inferred_homes(blind, FIXES.to_frame()) or _left_home(stage, photos)
    if stage.draws(0.25 if is_tracked else 0.03):
        photos = with_flight(stage, photos)
    if is_tracked:
        photos = tracked(stage, photos)
    elif stage.draws(0.3):
        photos = with_phone(stage, stale(stage, photos))
    else:
        photos = shown(stale(stage, photos), some_shown(stage, photos))
        photos = roughly_dated(stage, coarse(stage, photos))
    _keep(stage, photos)


def _add_stay(stage: Stage, owner: int) -> None:
    """Stages a day with no GPS between two in one town, mostly all in one folder.

    Other libraries seldom hold such a day, so they would not teach how often it is a day trip.
    """
    photos = _renamed(stage, owner)
    if not len(middles := days_amid_stays(photos)):
        return
    day = middles[int(stage.rng.integers(len(middles)))]
    since, until = (timedelta(STAY_DAYS * stage.between(1, 8)) for _ in range(2))
    photos = photos.filter(DAY.is_between(day - since, day + until))
    draw = pl.lit(pl.Series(stage.each(photos)))
    photos = photos.with_columns(draw=draw).filter(
        pl.col("draw").rank().over(DAY) <= stage.between(2, 100)
    )
    photos = worded(stage, photos.drop("draw"))
    is_shown = photos.select(day != DAY).to_series().to_numpy()
    if stage.draws(0.75):
        # People name a folder for where they stayed, however many photos a day trip gave.
        photos = photos.with_columns(albums=stay_folder(stage, photos.filter(is_shown)))
    if stage.draws(0.4):
        # A second device that was there on the other days says no more of this one.
        is_phone = stage.each(photos) < stage.rng.uniform(0.2, 0.8)
        camera = pl.when(pl.Series(is_phone)).then(pl.lit("Phone")).otherwise("camera")
        photos = photos.with_columns(camera=camera)
        is_shown = is_shown & (is_phone | stage.draws(0.6))
    _keep(stage, shown(photos, is_shown))


def _renamed(stage: Stage, owner: int) -> pl.DataFrame:
    """An owner's photos, as those of a new user."""
    # These owners' devices were nearly always together, as those of a family are not.
    camera = pl.col("camera").fill_null("Camera") if stage.draws(0.3) else pl.lit("Camera")
    user = pl.lit(str(len(stage.photos)))
    return stage.owners[owner].with_columns(owner="user", user=user, camera=camera)


def _keep(stage: Stage, photos: pl.DataFrame) -> None:
    """Adds a library. A burst, or a large library, counts for less than its photos would."""
    hour = pl.col("taken").dt.truncate("1h")
    weight = pl.len().over(hour) ** -0.3
    stage.photos.append(photos.with_columns(weight=weight / weight.sum() ** 0.6))


def _left_home(stage: Stage, photos: pl.DataFrame) -> list[Home]:
    """A distant home, for owners whose photos show none and are all in outings."""
    known = photos.drop_nulls("lat")
    if known.is_empty() or not photos.select(IN_OUTING.all()).item():
        return []
    km, turn = np.array([stage.between(300, 4000)]), stage.rng.uniform(0, 2 * np.pi)
    home = moved(known[0], km * np.cos(turn), km * np.sin(turn))
    return [OwnersHome(**home["lat", "lon", "user"].row(0, named=True))]


def _part(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Some consecutive photos, which may be thinned out."""
    count = round(stage.between(4, 250))
    share = stage.between(min(count / photos.height, 0.5), 1) if stage.draws(0.6) else 1
    is_kept = stage.each(photos) < share
    photos = photos.filter(is_kept) if is_kept.any() else photos
    start = stage.rng.integers(-count // 2, photos.height - count // 2)
    return photos.slice(int(np.clip(start, 0, max(photos.height - count, 0))), count)
