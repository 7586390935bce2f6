"""Places a camera's photos on a track, or by another device, as far as the two were together.

The clock's offset and the company are estimated jointly, since each is evidence for the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import best_rows, padded
from placer.core.geo.distance import haversine_km
from placer.core.store import Array
from placer.ranking.library.devices import NEAR_HOURS, during
from placer.ranking.library.homes import AWAY_KM
from placer.ranking.library.offsets import SAME_HOURS, Clock, daytime, prior_offsets
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, curves_of
from placer.ranking.library.routes import Route, Whereabouts, points_at
from placer.ranking.library.signs import Stretch
from placer.ranking.library.stretches import Days, stretches
from placer.readers.library_file import LibraryFile

SOURCES = {"device": "companion", "track": "track", "timeline": "track"}
UNPROVEN = "possible "
LIKELY, POSSIBLE = 0.5, 0.25  # With these chances of company, a route contradicts, or casts doubt.

# Chosen chances that a camera was with a route, before any sign of it.
_BY_KIND = {"device": 0.4, "track": 0.4, "timeline": 0.8}
_IN_ONE_FOLDER, _AS_STATED = 0.99, 0.999
_ON_JOINT_DAYS, _ON_OTHER_DAYS = 0.95, 0.05  # For a day, given that the stretch was joint or not.
_SURE = 0.9  # A sign proves company only with this chance of it.
_SURE_BY_TIMING = 0.99  # Of some company. Less can come of a partner's photos from abroad.
_SIGN_HOURS = 24  # A sign holds so long while the route stays in one town, or between two signs.
_DAY_APART_KM = 40  # The radius for a day of a joint trip that the two spend apart.
_HABIT_DAYS = 5  # A Timeline that so many days show with a phone, and few without, is its own.
_AS_USUAL = 10  # The factor on the odds of company with a device that so many days show along.
_SAMPLES = 16  # Of the clock's offset, for the error curve.
_DAYLIGHT_HOURS = 14  # A photo with a bare day is from any time in these.
_WIDEST_KM = 300  # With a wider radius, a route says nothing.


@dataclass(frozen=True)
class Company:
    """What the likeliest route says of each photo."""

    pins: Pins
    chance: Array  # That the camera was with that route.
    journey_hours: Array  # As `Route` gives them, for an unseen journey such as a flight.
    unseen_hours: Array  # As in `Whereabouts`.
    clocks: list[Clock]

    def at_least(self, chance: float) -> Pins:
        """The pins of the routes that the camera was with by this chance or more."""
        return self.pins.where(self.chance >= chance)


def company(
    table: pl.DataFrame, routes: Sequence[Route], words: Pins, homes: Pins, stated: LibraryFile
) -> Company:
    """Pins for the photos of `devices.described`. Without proof of company they are suggestions."""
    found: list[pl.DataFrame] = []
    clocks: list[Clock] = []
    last: dict[int, float | None] = {}
    for days in stretches(table, routes, words, homes):
        device = days.photos["device"][0]
        clock, parts = _judge(days, routes, stated, last.get(device))
        found += parts
        if clock:
            clocks.append(clock)
            if clock.is_sure:
                last[device] = clock.offset if clock.is_odd else None
    if not found:
        nothing = np.zeros(table.height)
        return Company(Pins.none(table.height), nothing, nothing + np.inf, nothing + np.inf, clocks)
    return _likeliest(_with_habits(pl.concat(found)), table.height, clocks)


def _judge(
    days: Days, routes: Sequence[Route], stated: LibraryFile, last: float | None
) -> tuple[Clock | None, list[pl.DataFrame]]:
    """The stretch's clock, if some route is likely to tell it, and `_along` each route."""
    first = days.photos.row(0, named=True)
    if first["is_clock_stated"] or (first["is_phone"] and first["offset"] is not None):
        offsets, chances = np.array([first["offset"]]), np.ones(1)
    else:
        offsets, chances = prior_offsets(days.local, days.home, first["offset"], last)
    stretch, judged, evidence = Stretch(days.photos, offsets), [], np.log(chances)
    evidence += daytime(stretch["reading"][stretch["has_hour"]], offsets, days.local[0])
    for number in days.routes:
        given = _given(stretch, routes[number], stated)
        ratios = stretch.ratios(routes[number], given > 0)
        by_day = np.zeros(len(ratios))
        np.maximum.at(by_day, stretch.day, given)
        likelihood, ever, together = _together(ratios, by_day, _BY_KIND[routes[number].kind])
        evidence += likelihood
        judged.append((number, given > 0, ever, together))
    chances = np.exp(evidence - evidence.max())
    chances /= chances.sum()
    parts = [
        _along(stretch, routes[number], chances, *company).with_columns(route=number)
        for number, *company in judged
    ]
    if not any(part["is_proven"].any() for part in parts):
        return None, parts
    offset = float(offsets[chances.argmax()])
    local = min(days.local, key=lambda each: abs(each - offset))
    clock = Clock(
        first["camera"],
        first["taken"].date(),
        days.photos["taken"][-1].date(),
        days.photos.height,
        offset,
        chances[np.abs(offsets - offset) <= SAME_HOURS].sum(),
        local if first["offset"] is None else first["offset"],
    )
    return clock, parts


def _given(stretch: Stretch, route: Route, stated: LibraryFile) -> Array:
    """For each photo, the chance of company that a shared folder or placer.toml gives, or 0."""
    photos = stretch.photos
    places = photos["folder", "outing"].iter_rows()
    is_filed = np.array([not route.filed_with.isdisjoint(each) for each in places])
    if route.kind == "device" and photos["camera"][0] is None:
        # Many phones do not name themselves in a video.
        is_filed |= (
            np.array([each in route.folders for each in photos["folder"]]) & stretch["is_video"]
        )
    elif route.kind == "device" and photos["camera"][0] == route.name:
        # A folder for videos, beside that of the phone's photos, shows no second phone.
        is_filed |= stretch["is_video"].all()
    elif route.kind == "timeline" and route.is_in_library:
        is_filed |= _share_a_trip(stretch, route)
    chances = is_filed * _IN_ONE_FOLDER
    for camera in stated.cameras:
        if camera.matches(photos["camera"][0]) and camera.travels_with(route.name):
            chances[photos.select(during(camera)).to_series().to_numpy()] = _AS_STATED
    return np.asarray(chances)


def _share_a_trip(stretch: Stretch, route: Route) -> Array:
    """Whether each photo is of an outing of several days, on which the route is not at home.

    Only its owner can export a Timeline. But the camera may stay at home, for a party or no
    occasion, and it may go out without them.
    """
    home = points_at(stretch["home_lat"], stretch["home_lon"])
    is_home = route.at(stretch["hours"]).km_from(home) <= AWAY_KM
    is_long = pl.col("outing").is_not_null() & (pl.col("day").n_unique().over("outing") > 1)
    return np.asarray(stretch.photos.select(is_long).to_series().to_numpy() & ~is_home)


def _together(ratios: Array, given: Array, prior: float) -> tuple[Array, Array, Array]:
    """By offset: the log-likelihood of the signs, the chance of company on some day, and that
    on each day.

    A stretch is a joint one or not, which makes company likely or unlikely on each of its days
    for which no chance is `given`.
    """
    by_day = np.where(given > 0, given, [[_ON_JOINT_DAYS], [_ON_OTHER_DAYS]])[..., None]
    either = 1 - by_day + by_day * ratios
    by_case = np.log(either).sum(axis=1) + np.log([[prior], [1 - prior]])
    likelihood = np.logaddexp(*by_case)
    weights = np.exp(by_case - likelihood)[:, None]
    never = (weights[:, 0] * ((1 - by_day) / either).prod(axis=1)).sum(axis=0)
    return likelihood, 1 - never, (weights * by_day * ratios / either).sum(axis=0)


def _along(
    stretch: Stretch, route: Route, chances: Array, is_given: Array, ever: Array, together: Array
) -> pl.DataFrame:
    """Each photo's position on the route, with curves that take the company for granted."""
    weights = chances * together.mean(axis=0) + 1e-300
    offset = stretch.offsets[weights.argmax()]
    quantiles = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    samples = stretch.offsets[np.cumsum(weights / weights.sum()).searchsorted(quantiles)]
    readings = stretch["reading"]
    slack = ~stretch["has_hour"][:, None] * (quantiles[::-1] - 0.5) * _DAYLIGHT_HOURS
    there, maybe = route.at(readings - offset), route.at(readings[:, None] - samples + slack)
    curves = curves_of(maybe.radius_km, maybe.km_from(there.points[:, None])).mean(axis=1)
    is_sign, chance = stretch.agrees(there), (together @ chances)[stretch.day]
    if route.kind == "device" and ever @ chances >= _SURE_BY_TIMING:
        is_sign |= stretch.coincides(route, offset, there)
    from_home = there.km_from(points_at(stretch["home_lat"], stretch["home_lon"]))
    is_away, is_near_home = from_home > AWAY_KM, from_home <= AWAY_KM  # With no home, neither.
    is_shown = is_given | _near_sign(is_sign, readings, there, is_away)
    # Two who have travelled together and part for a day still stay in one region.
    in_region = np.where(is_away & is_shown & (chance >= LIKELY), ever @ chances, chance)
    apart = 1 - np.divide(chance, in_region, out=np.ones(len(chance)), where=in_region > chance)
    curves += apart[:, None] * (np.minimum(curves, curves_of(_DAY_APART_KM)) - curves)
    echoes = stretch.echoed_bursts(route, offset) if route.kind == "device" else 0
    lat, lon = there.degrees()
    return pl.DataFrame(
        {
            **stretch.photos["row", "device", "day", "is_geotagged"].to_dict(),
            "lat": lat,
            "lon": lon,
            "curves": curves,
            "radius_km": there.radius_km,
            "journey_hours": route.journey_hours(there),
            "unseen_hours": there.unseen_hours,
            "term": route.fixes["id"].gather(there.fix),
            "kind": [route.kind] * len(lat),
            "chance": in_region.clip(1e-6, 1 - 1e-6),
            # One may be luck, which does little harm only near a known home.
            "is_echoed": stretch["has_hour"] & (echoes >= np.where(is_near_home, 1, 2)),
            "is_on_route": is_sign & stretch["is_fix"],
            "is_proven": is_shown & (in_region >= _SURE),
        }
    )


def _near_sign(is_sign: Array, hours: Array, there: Whereabouts, is_away: Array) -> Array:
    """Whether each photo is between two signs, or near one in time and place.

    Breakfast together shows nothing once the other has left town. Far from home it shows more.
    """
    signs = np.flatnonzero(is_sign)
    if not len(signs):
        return is_sign
    after = signs.searchsorted(np.arange(len(hours)))
    sides = signs[np.clip([after - 1, after], 0, len(signs) - 1)]
    longest = np.where(is_away, NEAR_HOURS, _SIGN_HOURS)
    is_near = np.abs(hours[sides] - hours) <= longest
    is_near &= there.km_from(there.points[sides]) <= np.where(is_away, AWAY_KM, SAME_TOWN_KM)
    span = hours[sides[1]] - hours[sides[0]]
    return np.asarray(is_near.any(axis=0) | ((span > 0) & (span <= longest)))


def _with_habits(found: pl.DataFrame) -> pl.DataFrame:
    """Takes a Timeline for a phone's own, where many days of the phone's GPS photos lie on it.

    No habit is enough for a camera: it is nearly always there, until it is left with the family.
    But beside its usual companion, an outing that is echoed throughout needs fewer bursts.
    """
    pair, chance, prior = ("device", "route"), pl.col("chance"), _BY_KIND["timeline"]
    joint = pl.col("day").filter("is_on_route").n_unique().over(pair)
    apart = pl.col("day").filter(chance < LIKELY).n_unique().over(pair)
    odds = (joint + prior / (1 - prior)) / (apart + 1)
    is_own = (pl.col("kind") == "timeline") & (joint >= _HABIT_DAYS) & (odds > _SURE / (1 - _SURE))
    is_echoed = pl.col("is_echoed") & (chance >= LIKELY)
    shown = pl.col("day").filter(pl.col("is_proven") | is_echoed).n_unique().over(pair)
    factor = (
        pl.when(is_own).then(odds * (1 - prior) / prior)
        .when(is_echoed & (shown >= _HABIT_DAYS)).then(_AS_USUAL)
    )  # fmt: skip
    raised = chance / (1 - chance) * factor
    raised /= 1 + raised
    return found.with_columns(
        pl.col("is_proven") | (raised >= _SURE).fill_null(False), chance=raised.fill_null(chance)
    )


def _likeliest(found: pl.DataFrame, count: int, clocks: list[Clock]) -> Company:
    """Chooses among each photo's routes. Two that are in different places cannot both be right."""
    found = found.filter(
        ~pl.col("is_geotagged"),
        (pl.col("radius_km") <= _WIDEST_KM) | pl.col("journey_hours").is_finite(),
    )
    row, chance, radius = (found[name].to_numpy() for name in ("row", "chance", "radius_km"))
    each, is_proven = np.arange(found.height), found["is_proven"].to_numpy()
    lat, lon, curves = (found[name].to_numpy() for name in ("lat", "lon", "curves"))
    best = best_rows(each, row, curves.mean(axis=1) * chance * (1 + is_proven), count)
    km = haversine_km(lat, lon, lat[best[row]], lon[best[row]])
    odds, rivals = chance / (1 - chance), np.zeros(count)
    is_rival = km > SAME_TOWN_KM + 2 * (radius + radius[best[row]])
    np.maximum.at(rivals, row, odds * is_rival)
    chance = padded(odds, best) / (1 + padded(odds, best) + rivals)
    is_disputed = np.bincount(row, is_rival & is_proven, count) > 0
    is_proven = padded(is_proven, best) & (chance >= _SURE) & ~is_disputed

    rows = np.flatnonzero(best >= 0)
    chosen, is_placed = found[best[rows]], radius[best[rows]] <= _WIDEST_KM
    source = chosen["kind"].replace_strict(SOURCES, return_dtype=pl.String).to_numpy()
    pins = Pins.at(
        count,
        rows,
        **{name: chosen[name].to_numpy() for name in ("lat", "lon", "curves", "term")},
        source=np.where(is_proven[rows], source, UNPROVEN + source),
        is_placed=is_placed,
        is_suggested=is_placed & ~is_proven[rows],
    )
    journeys, unseen = (
        padded(found[name].to_numpy(), best, np.inf) for name in ("journey_hours", "unseen_hours")
    )
    journeys[chance < POSSIBLE] = np.inf
    return Company(pins.doubted(chance), chance, journeys, unseen, clocks)
