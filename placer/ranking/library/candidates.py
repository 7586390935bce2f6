"""Each photo's candidates: its own, and the anchors around it, each with a prior error curve."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import points_km, squared_km
from placer.core.store import Array, Rows
from placer.evidence.contract import Role
from placer.ranking.chances import ERRORS_KM, error_curves, radius_km
from placer.ranking.decide import MIN_CHANCE
from placer.ranking.library import anchors, devices, stated
from placer.ranking.library.anchors import FIX_KM, SAME_TOWN_KM, Anchors, curves_of
from placer.ranking.library.company import routes
from placer.ranking.library.homes import IS_EVENT, home_priors
from placer.ranking.library.journeys import DAY_TRIP_KM, DAY_TRIPS, NIGHT_HOURS, updated
from placer.ranking.library.survey import Survey

# A slot holds the nearest anchor in time of its kind, and `_far` that on the photo's other side.
SLOTS = (
    *("own", "own_2", "own_3"),  # The photo's best candidates, each in another town.
    *("fix", "fix_far", "between"),  # The camera's GPS or its owner's decisions, and their line.
    *("route", "route_far"),  # A track, or another device's GPS.
    *("spot", "spot_far"),  # The camera's photos whose own words name a town or landmark.
    *("label", "label_far"),  # Those that only a folder's name or an area places.
    "town",  # The chief town around the nearest fix or spot, if that is another day's.
    *("other", "album", "home"),  # Another device's fix or spot; the album's most visited spot.
)
OWN = 3
IS_OWN = np.arange(len(SLOTS)) < OWN

_SPOT_CHANCE = 0.3  # Of being within 25 km. Words with less name an area, or are in doubt.
_ONE_DAY = 0.5  # Chosen: the trips in one day's folder, as a share of those in a stay's.
_ANY_ALBUM_KM = 1000  # The radius of an unknown album.
_BEYOND = np.interp(np.log(ERRORS_KM), np.log(DAY_TRIP_KM), (DAY_TRIPS, 0))  # Of a stay's days.
_OUTING_HOURS = 3  # So soon before or after an outing, an everyday photo may be from it.


@dataclass(frozen=True)
class Candidates:
    """The candidates of the photos that have no position."""

    rows: Rows  # Those photos, in the library.
    priors: Anchors  # By photo and slot. The curves leave out the error of a photo that lends.
    ranked_slots: Rows  # Of the OWN candidates in `Survey.ranked`, or -1 for one of placer.toml.
    by_words: Array  # The curve of each one's best own candidate, before any update.
    anchors: Anchors  # Each library photo's own.
    table: pl.DataFrame  # The survey's, with each anchor's `term`, its `number`, and `is_spot`.

    @classmethod
    def of(cls, survey: Survey, decided: pl.DataFrame) -> Self:
        """The candidates under the decisions in `decided`, which is as in a `Library`."""
        table, rows = survey.table, (~survey.table["is_geotagged"]).arg_true().to_numpy()
        is_decided = np.isin(table["row"], decided["row"])
        fixes = anchors.stated_anchors(table.height, table.filter("is_fix"))
        fixes = anchors.stated_anchors(table.height, decided).where(is_decided, fixes)
        lent = fixes.where(fixes.exists | is_decided, survey.words)
        lent = lent.where(lent.exists & table["is_own"].to_numpy())
        term = pl.when(is_fix := pl.Series(fixes.exists)).then("id").otherwise("term")
        table = table.drop("people", "tags").with_columns(
            term=term,
            number=pl.when(pl.Series(lent.exists)).then(term.rank("dense")).otherwise(-1),
            is_spot=(is_fix | ~anchors.IS_LABEL) & pl.Series(lent.chance(25) >= _SPOT_CHANCE),
        )

        def nearest(is_anchor: Array, time: str = "time", key: str = "number") -> list[Anchors]:
            return _nearest(table, lent.where(is_anchor), rows, time, key)

        is_spot, (own, ranked_slots) = table["is_spot"].to_numpy(), _own(survey, rows)
        by_fix, by_spot = nearest(is_spot & fixes.exists), nearest(is_spot & ~fixes.exists)
        by_route = _on_route(survey.company[rows])
        slots = [*own, *by_fix, _between(*by_fix), *by_route, *by_spot, *nearest(~is_spot)]
        lat, lon = survey.gazetteer.chief_towns((near := nearest(is_spot)[0]).lat, near.lon)
        km = 1 + radius_km(near.curves) + (town := replace(near, lat=lat, lon=lon)).km_from(near)
        slots += [replace(town, curves=curves_of(km)).where(np.abs(near.lag) > NIGHT_HOURS)]
        slots += [nearest(is_spot, "owners_time", "device")[0].where(~by_route[0].exists)]
        slots += [_album_centres(table, lent)[rows], home_priors(table, survey.homes)[rows]]
        # Any town would outscore a vast country's pin, so other occasions count only inside it.
        words, outing = survey.words[rows], np.append(table["outing"].rank("dense"), np.nan)
        reach = np.where(words.chance(1000) < MIN_CHANCE, radius_km(words.curves), np.inf)
        for slot, each in enumerate(slots[OWN:], OWN):
            is_near = (np.abs(each.lag) <= devices.NEAR_HOURS) | (outing[each.row] == outing[rows])
            slots[slot] = each.where(is_near | ~(each.km_from(words) > reach))
        # A photo's words are weighed against the anchors around it, for itself and for others.
        slots[:OWN] = (updated(each, [by_fix[0], by_route[0], by_spot[0]], lent) for each in own)
        lends = (lent.exists & ~fixes.exists)[rows]
        lent.curves[rows[lends]] = slots[0].curves[lends]
        is_home = _is_stated_home(survey, rows, slots)
        slots[0], ranked_slots[is_home, 0] = survey.homes[rows].where(is_home, slots[0]), -1
        fields = zip(*(vars(slot).values() for slot in slots), strict=True)
        priors = Anchors(*(np.stack(each, axis=1) for each in fields))
        return cls(rows, priors, ranked_slots, own[0].curves, lent, table)

    def take(self, photos: Rows | slice) -> Self:
        """The candidates of some of the photos, in the same library."""
        names = "rows", "priors", "ranked_slots", "by_words"
        return replace(self, **{name: getattr(self, name)[photos] for name in names})


def _own(survey: Survey, rows: Rows) -> tuple[list[Anchors], Rows]:
    """Each photo's best candidate, then the next best that some evidence backs in other towns."""
    ranked, photo = survey.ranked, np.arange(len(rows))
    is_backed = ranked.backed_by(Role.WORDS, Role.CONTEXT)
    scores, points, found, slots = ranked.scores, points_km(ranked.lat, ranked.lon), [], []
    # A folder of several days holds the trips from its place, and a town's for one day holds some.
    days = pl.col("day").drop_nulls().n_unique().over("user", "albums")
    share = pl.max_horizontal(days > 1, pl.Series(_ONE_DAY * (survey.words.chance(1) < 0.5)))
    trips = survey.table.select(share * pl.col("source").eq_missing("album")).to_numpy()[rows]
    for _ in range(OWN):
        slots.append((best := (photo, scores.argmax(axis=1)))[1])
        curves = (error_curves(ranked.logits[best]) * (1 - trips * _BEYOND)).astype(np.float32)
        each = Anchors(ranked.lat[best], ranked.lon[best], curves, rows, rows * np.nan)
        found.append(each.where(scores[best] > -np.inf))
        is_apart = squared_km(points, points[:, *best, None]) > (2 * SAME_TOWN_KM) ** 2
        scores = np.where(is_backed & is_apart, scores, -np.inf)
    is_stated = survey.table["source"].eq_missing(stated.SOURCE).to_numpy()[rows]
    found[0], slots[0][is_stated] = survey.words[rows].where(is_stated, found[0]), -1
    return found, np.stack(slots, axis=1)


def _nearest(table: pl.DataFrame, lent: Anchors, rows: Rows, time: str, key: str) -> list[Anchors]:
    """For the photos in `rows`, the anchor that is nearest in `time`, and that on the other side.

    Those with the photo's own value in the column `key` are passed over, as they only repeat it.
    """
    times, keys, doubt = (table[name].to_numpy() for name in (time, key, "doubt_hours"))
    # A receiver may hand the camera a fix from hours ago.
    fixed = times - table["fix_age_hours"].fill_null(0).to_numpy() + 0 * lent.lat
    order = np.lexsort((table["number"].to_numpy(), fixed))[: np.isfinite(fixed).sum()]
    at, their = np.r_[-np.inf, fixed[order], np.inf], np.r_[-2, keys[order].astype(int), -2]
    run, own = np.cumsum(np.diff(their, prepend=-2) != 0), keys[rows]
    after = at.searchsorted(np.nan_to_num(times[rows]))
    before = np.where(their[after - 1] == own, run.searchsorted(run[after - 1]) - 1, after - 1)
    after = np.where(their[after] == own, run.searchsorted(run[after], "right"), after)
    is_later = at[after] - times[rows] < times[rows] - at[before]
    found = []
    for side in np.where(is_later, [after, before], [before, after]):
        row, lag = np.r_[0, order, 0][side], at[side] - times[rows]
        hours = np.nan_to_num(np.abs(lag), posinf=0) + np.maximum(doubt[rows], doubt[row])
        each = replace(lent[row], lag=lag, curves=_drift(hours))
        found.append(each.where(np.abs(lag) < devices.ALL_HOURS))
    return found


def _drift(hours: Array) -> Array:
    """The curves of how far people get in so many hours."""
    return curves_of(FIX_KM + routes.WANDER_KMH * hours)


def _between(near: Anchors, far: Anchors) -> Anchors:
    """The point on the geodesic between two fixes, at an even speed."""
    share = np.abs(near.lag) / (hours := np.abs(far.lag - near.lag) + 1e-9)
    start, end = routes.points_at(near.lat, near.lon), routes.points_at(far.lat, far.lon)
    lat, lon = routes.degrees(start + (end - start) * share[:, None])
    radius = FIX_KM + np.nan_to_num(routes.line_radius_km(share, near.km_from(far), hours))
    return replace(near, lat=lat, lon=lon, curves=curves_of(radius)).where(far.exists)


def _on_route(company: pl.DataFrame) -> list[Anchors]:
    """The photo's point on its route in COMPANY, and the fix on its far side in time."""
    lat, lon, lag, far_lat, far_lon, far_lag = company[:, :6].to_numpy().T
    chance = company["chance"].to_numpy().astype(np.float32)[:, None]
    near = Anchors(lat, lon, company["curves"].to_numpy() * chance, np.full(len(lat), -1), lag)
    far = replace(near, lat=far_lat, lon=far_lon, curves=chance * _drift(abs(far_lag)), lag=far_lag)
    return [near.where(near.exists), far.where(far.exists)]


def _album_centres(table: pl.DataFrame, lent: Anchors) -> Anchors:
    """For each photo, an anchor at the spot where its album spent most days, with their curve."""
    spot, day = pl.struct(pl.col("lat", "lon").round(1)), pl.coalesce("day", pl.col("row") + 0.5)
    visits = table.with_columns(lat=lent.lat, lon=lent.lon, chance=lent.chance(3)).filter("is_spot")
    visits = visits.sort("chance", "hours", "id", descending=True)
    visits = visits.filter(pl.struct("album", spot, day=day).is_first_distinct())
    centres = visits.sort(pl.len().over("album", spot), descending=True, maintain_order=True)
    centres, row = centres.unique("album", keep="first"), np.full(table.height, -1)
    album, number = table["album"].to_numpy(), table["number"].to_numpy()
    row[centres["album"].to_numpy()] = centres["row"].to_numpy()
    found = lent[row[album]].where(row[album] >= 0)
    km = np.where(np.isin(table["row"], visits["row"]), found.km_from(lent), np.nan)
    curves = anchors.observed_curves(album, km, curves_of(_ANY_ALBUM_KM), 2)
    return replace(found, curves=curves).where(found.exists & (number[found.row] != number))


def _is_stated_home(survey: Survey, rows: Rows, slots: list[Anchors]) -> Array:
    """Whether each photo is an everyday one, as placer.toml's `write = true` means that.

    It is no event, its words name no place, and nothing shows the camera away around then.
    """
    is_plain = pl.col("is_home_written").fill_null(False) & ~IS_EVENT & pl.col("term").is_null()
    is_home: Array = survey.table.select(is_plain)[:, 0].to_numpy()[rows] & slots[-1].exists
    homes = survey.homes[rows]
    for slot in slots if is_home.any() else ():
        km, hours = slot.km_from(homes), np.abs(slot.lag)
        is_home &= ~((hours <= _OUTING_HOURS) & (km > radius_km(homes.curves)))
        is_home &= ~((hours <= devices.NEAR_HOURS) & (km > SAME_TOWN_KM))
    return is_home
