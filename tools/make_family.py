"""A seeded, invented family's library, with the true position of every photo.

It has two homes, two phones, a camera with no GPS and a careless clock, holidays, city trips and
tours that only words place, a partner who travels alone, tracks of the family's own and of a
friend, flights, names that mislead, videos, scans and received pictures. With an odd seed the
owner has a Timeline, and also travels alone. `tools.benchmarks.families` scores placer on it.
"""

import math
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from placer import Library
from placer.core.geo.distance import haversine_km
from placer.readers.library_file import Home, LibraryFile
from placer.readers.tracks.fixes import FIXES
from placer.schemas import PHOTOS, conform
from tools import family_places as places
from tools.family_places import AWAY, HOMES, Spot, Town

ROOT = "/Pictures"
TIMELINE = f"{ROOT}/Timeline.json"
OWN_PHONE, PARTNERS_PHONE, CAMERA = "Acme Phone 5", "Other Phone X", "Optik D70"
FIRST_DAY, WEEKS, MOVING_WEEK = datetime(2015, 2, 2), 208, 100
KM_PER_DEGREE = 111.2
MINUTES = range(8 * 60, 21 * 60)  # Of a day out.


Position = tuple[float, float]


class Day(NamedTuple):
    """Where someone was at each of MINUTES."""

    date: datetime
    town: Town
    path: list[Position]

    def instant(self, minute: int) -> datetime:
        local = self.date + timedelta(minutes=MINUTES[minute])
        return local - (ZoneInfo(self.town.zone).utcoffset(local) or timedelta())

    def through(self, spot: Spot, minute: int) -> "Day":
        """The same day, shifted so that it passes `spot` at that minute."""
        north, east = spot.lat - self.path[minute][0], spot.lon - self.path[minute][1]
        return self._replace(path=[(lat + north, lon + east) for lat, lon in self.path])


@dataclass
class Family:
    seed: int
    rows: list[dict[str, Any]] = field(default_factory=list)
    fixes: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.chance = random.Random(self.seed)
        self.child = self.chance.choice(places.CHILDREN)
        rare = [self.holiday] * 3 + [self.partner_away, self.hike, self.friends_ride, self.event]
        self.has_timeline = bool(self.seed % 2)
        rare += [self.road_trip, self.road_trip, self.owner_away] * self.has_timeline
        worded = [self.city_trip, self.tour, self.region] * 2 + [self.visit]
        rare += [self.short_outing] * 2
        for week in range(WEEKS):
            self.home, self.start = HOMES[week >= MOVING_WEEK], FIRST_DAY + timedelta(weeks=week)
            self.chance.choice({0: worded, 2: rare, 6: rare}.get(week % 8, [self.week_at_home]))()

    def library(self, *, stated: bool = False) -> tuple[Library, pl.DataFrame]:
        """The library, and each photo's `kind`, `true_lat` and `true_lon`.

        With `stated`, placer.toml names the homes and lets everyday photos be written there.
        """
        rows = pl.DataFrame(self.rows, infer_schema_length=None)
        fixes = conform(pl.DataFrame(self.fixes), FIXES).sort("track", "time")
        fixes = fixes.with_columns(is_timeline=pl.col("track") == TIMELINE)
        moved = (FIRST_DAY + timedelta(weeks=MOVING_WEEK)).date()
        homes = (
            Home(place="Leeds, England", end=moved - timedelta(days=1), write=True),
            Home(place="Bristol, England", start=moved, write=True),
        )
        file = LibraryFile(homes=homes * stated)
        library = Library(conform(rows, PHOTOS), fixes, file, (Path(ROOT),))
        return library, rows["kind", "true_lat", "true_lon"]

    def week_at_home(self) -> None:
        for number in self.chance.sample(range(7), 2):
            day, phone = (
                self.day(number, self.home),
                self.chance.choice([OWN_PHONE, PARTNERS_PHONE]),
            )
            if self.chance.random() < 0.5:
                self.shoot(day, self.moments(2), phone, phone, "phone", gps=True)
                if self.chance.random() < 0.3:
                    self.shoot(day, self.moments(1), phone, phone, "child", tags=[self.child])
            else:
                tags = [self.child] * (self.chance.random() < 0.3)
                kind = "child" if tags else "everyday"
                self.shoot(day, self.moments(2), CAMERA, f"{day.date:%Y}", kind, tags=tags)
            if self.chance.random() < 0.03:
                title = self.chance.choice(places.MISLEADING)
                self.burst(day, self.moments(1)[0], f"{day.date:%Y}", "misleading name", title)
            if self.chance.random() < 0.1:
                theirs = self.day(number, self.chance.choice(AWAY))
                for gps in True, False:
                    self.shoot(
                        theirs, self.moments(1), None, "Chat", "received", gps, is_received=True
                    )

    def holiday(self) -> None:
        """The camera and a phone travel together, with a day trip by car now and then."""
        town, chance = self.chance.choice(AWAY), self.chance
        name = chance.choice([town.name, town.country, "Holiday"])
        folder = f"{self.start:%Y/%Y-%m} {name}"
        is_shared, echoed = chance.random() < 0.5, chance.choice([0, 0.3, 0.6, 0.9])
        clock = chance.choice([None, None, 0, 1, chance.uniform(-3, 3)])
        kind = f"holiday, {'one folder' if is_shared else 'two folders'}"
        leaving = self.day(0, self.home)
        self.shoot(leaving, [5], OWN_PHONE, folder if is_shared else OWN_PHONE, "phone", gps=True)
        flight = Day(leaving.date, self.home, [_between(self.home, town)] * len(MINUTES))
        self.shoot(flight, [400], CAMERA, folder, "in flight")
        for number in range(2, 6):
            day = self.day(number, town, driven_km=chance.choice([0, 0, 0, 90]))
            moments = self.moments(chance.randint(3, 7))
            joined = [each + chance.randint(-2, 2) for each in moments if chance.random() < echoed]
            own = sorted(joined + self.moments(chance.randint(1, 3)))
            self.shoot(day, own, OWN_PHONE, folder if is_shared else OWN_PHONE, "phone", gps=True)
            self.shoot(day, moments * 2, CAMERA, folder, kind, clock=clock)
            if chance.random() < 0.2:
                filed = folder if is_shared else OWN_PHONE
                utc: dict[str, Any] = {"clock": 0, "utc_offset_minutes": 0, "is_video": True}
                self.shoot(day, [own[0] + 2], None, filed, "video", **utc)

    def city_trip(self) -> None:
        """No GPS. The folder or the files name the town, and a few captions may name its sights."""
        town, chance = self.chance.choice(AWAY), self.chance
        name, by_file = chance.choice([town.name, *town.aliases]), chance.random() < 0.4
        title = chance.choice(["{0:%Y-%m} {1}", "{1} {0:%Y}", "{1}", "Weekend in {1}"])
        folder = f"{self.start:%Y}" + f"/{title.format(self.start, name)}" * (not by_file)
        fields = {"file_words": name} if by_file else {}
        sights = list(town.sights) * (chance.random() < 0.5)
        kind = "city trip, with captions" if sights else "city trip, name alone"
        for number in range(2, chance.randint(4, 6)):
            is_out = number > 2 and chance.random() < 0.15
            day, moments = self.day(number, town, driven_km=60 * is_out), self.moments(4)
            if sights and not is_out:
                day = day.through(sight := sights.pop(), moments[0])
                self.burst(day, moments.pop(0), folder, kind, self.caption(sight), **fields)
            for minute in moments:
                self.burst(day, minute, folder, "city trip, day out" if is_out else kind, **fields)

    def tour(self) -> None:
        """No GPS. Each day has a folder, and a drive to the next stop, which a caption may name."""
        tour = self.chance.choice(places.TOURS)
        name = f"{self.start:%Y}/{self.chance.choice(tour.names)} {self.start:%m}"
        for number, stop in enumerate(tour.stops):
            start = tour.stops[max(number - 1, 0)]
            folder = f"{name}/Day {number + 1}"
            self.excursion(number + 1, tour.zone, start, stop, folder, "tour")

    def region(self) -> None:
        """Days out from one base. The camera has a few captions, or GPS now and then."""
        region = self.chance.choice(places.REGIONS)
        folder = f"{self.start:%Y/%Y-%m} {self.chance.choice(region.names)}"
        gps = self.chance.choice([0, 0.3])
        for number, stop in enumerate(region.stops, 1):
            self.excursion(number, region.zone, region.stops[0], stop, folder, "region", gps)

    def excursion(
        self,
        number: int,
        zone: str,
        start: Spot,
        stop: Spot,
        folder: str,
        kind: str,
        gps: float = 0,
    ) -> None:
        """A drive from `start` to `stop`, with some photos at any time and most at the stop."""
        chance = self.chance
        leaves = chance.randint(30, 180)
        arrives = leaves + 1 + int(haversine_km(start.lat, start.lon, stop.lat, stop.lon))
        seen = chance.randint(arrives, arrives + 150)
        day = self.day(number, Town(stop.name, "", stop.lat, stop.lon, zone)).through(stop, seen)
        for minute in range(arrives):
            left = min((arrives - minute) / (arrives - leaves), 1)
            lat, lon = day.path[minute]
            day.path[minute] = (
                lat + left * (start.lat - stop.lat),
                lon + left * (start.lon - stop.lon),
            )
        caption = self.caption(stop) if chance.random() < 0.7 - gps else None
        self.burst(day, seen, folder, f"{kind}, at a caption" if caption else kind, caption)
        for minute in [
            *self.moments(2),
            *(chance.randint(arrives, min(seen + 150, 770)) for _ in range(2)),
        ]:
            self.burst(day, minute, folder, kind)
            if chance.random() < gps:
                self.shoot(day, [minute], CAMERA, folder, "phone", gps=True)

    def visit(self) -> None:
        """A weekend at home, in a folder named for a guest."""
        folder = f"{self.start:%Y/%Y-%m} {self.chance.choice(places.VISITS)}"
        for day in self.day(4, self.home), self.day(5, self.home):
            for minute in self.moments(3):
                self.burst(day, minute, folder, "misleading name")

    def road_trip(self) -> None:
        """Each day ends in a new place. Only the Timeline knows where."""
        town, folder = self.chance.choice(AWAY), f"{self.start:%Y/%Y-%m} Tour"
        clock = self.chance.choice([None, None, 0, 1])
        for number in range(1, 5):
            day = self.day(number, town, driven_km=self.chance.choice([0, 40, 120]))
            self.log(day, TIMELINE, range(0, len(MINUTES), 15))
            self.shoot(day, self.moments(5), CAMERA, folder, "Timeline", clock=clock)
            town = town._replace(lat=town.lat + 0.7)

    def owner_away(self) -> None:
        """The Timeline is abroad, and the camera at home, now and then at a party."""
        town, party = self.chance.choice(AWAY), self.chance.randrange(1, 8)
        for number in range(1, 5):
            self.log(self.day(number, town), TIMELINE, range(0, len(MINUTES), 15))
            folder = f"{self.start:%Y}" + f"/Party {self.start:%m%d}" * (number == party)
            self.shoot(self.day(number, self.home), self.moments(3), CAMERA, folder, "partner away")

    def partner_away(self) -> None:
        """The day begins together. Then the partner's phone is abroad, and the camera at home."""
        town, folder = self.chance.choice(AWAY), f"{self.start:%Y}"
        together = self.day(0, self.home)
        self.shoot(together, [10, 70, 130], PARTNERS_PHONE, PARTNERS_PHONE, "phone", gps=True)
        self.shoot(together, [11, 71, 130], CAMERA, folder, "everyday")
        for number in range(1, 4):
            moments, theirs = self.moments(3), self.moments(5)
            theirs += [moments[0] + 1] * (number == 1)
            self.shoot(
                self.day(number, town), theirs, PARTNERS_PHONE, PARTNERS_PHONE, "phone", True
            )
            self.shoot(self.day(number, self.home), moments, CAMERA, folder, "partner away")

    def hike(self) -> None:
        day, folder = self.day(5, self.near_home(80)), f"{self.start:%Y/%Y-%m} Walk"
        self.log(day, f"{ROOT}/{folder}/walk.gpx")
        moments = [self.chance.randrange(120, 420) for _ in range(12)]
        self.shoot(
            day, moments, CAMERA, folder, "own track", clock=self.chance.choice([None, 0, 1])
        )

    def friends_ride(self) -> None:
        self.log(self.day(5, self.near_home(200)), f"{ROOT}/Tracks/{self.start:%Y%m%d}.gpx")
        moments = [self.chance.randrange(120, 420) for _ in range(4)]
        self.shoot(self.day(5, self.home), moments, CAMERA, f"{self.start:%Y}", "friend's track")

    def short_outing(self) -> None:
        """The camera comes out once or twice, minutes after the phone."""
        day = self.day(5, self.near_home(self.chance.choice([20, 60, 150])))
        for minute in self.moments(self.chance.randint(1, 2)):
            self.shoot(
                day, [minute - self.chance.randint(1, 3)], OWN_PHONE, OWN_PHONE, "phone", True
            )
            self.shoot(day, [minute] * 3, CAMERA, f"{self.start:%Y}", "short outing")

    def event(self) -> None:
        day = self.day(5, self.near_home(150))
        self.shoot(
            day, self.moments(8) * 2, CAMERA, f"{self.start:%Y}/Gala {self.start:%d}", "event"
        )
        self.shoot(day, self.moments(2), None, "Scans", "scan", is_scan=True, taken=None)

    def near_home(self, km: float) -> Town:
        lat, lon = _moved((self.home.lat, self.home.lon), km, self.chance.uniform(-0.5, 1.5))
        return self.home._replace(lat=lat, lon=lon)

    def day(self, number: int, town: Town, driven_km: float = 0) -> Day:
        """A stroll, with a drive out in the morning and back in the evening."""
        at, heading, way = (town.lat, town.lon), 0.0, self.chance.uniform(0, math.tau)
        path = []
        for minute in range(len(MINUTES)):
            heading += self.chance.gauss(0, 0.4)
            at = _moved(at, 0.04, heading)
            out = min(minute - 60, len(MINUTES) - 60 - minute, 90)
            path.append(_moved(at, driven_km * max(out, 0) / 90, way))
        return Day(self.start + timedelta(days=number), town, path)

    def moments(self, count: int) -> list[int]:
        return self.chance.sample(range(5, len(MINUTES) - 5), count)

    def caption(self, spot: Spot) -> str:
        return self.chance.choice(places.CAPTIONS).format(spot.name)

    def burst(
        self, day: Day, minute: int, folder: str, kind: str, title: str | None = None, **fields: Any
    ) -> None:
        """Some photos by the camera within a quarter of an hour. Only the first has the `title`."""
        self.shoot(day, [minute], CAMERA, folder, kind, title=title, **fields)
        later = [minute + self.chance.randrange(15) for _ in range(self.chance.randint(1, 3))]
        self.shoot(
            day, [min(each, len(MINUTES) - 1) for each in later], CAMERA, folder, kind, **fields
        )

    def log(self, day: Day, track: str, minutes: range = range(110, 430, 2)) -> None:
        for minute in minutes:
            lat, lon = day.path[minute]
            fix = {
                "track": track,
                "segment": 0,
                "time": day.instant(minute),
                "lat": lat,
                "lon": lon,
            }
            self.fixes.append(fix)

    def shoot(
        self,
        day: Day,
        moments: list[int],
        camera: str | None,
        folder: str,
        kind: str,
        gps: bool = False,
        clock: float | None = None,
        **fields: Any,
    ) -> None:
        """`clock` is the camera's offset from UTC in hours. By default it shows local time."""
        for minute in moments:
            lat, lon = day.path[minute]
            local = day.date + timedelta(minutes=MINUTES[minute])
            taken = local if clock is None else day.instant(minute) + timedelta(hours=clock)
            path = f"{ROOT}/{folder}/{len(self.rows)}.jpg"
            self.rows.append(
                {"id": path, "path": path, "albums": folder.split("/")[::-1], "camera": camera}
                | {"taken": taken + timedelta(seconds=self.chance.randrange(60)), "tags": []}
                | {"kind": kind, "true_lat": lat, "true_lon": lon}
                | ({"lat": lat, "lon": lon} if gps else {})
                | fields
            )


def _moved(start: Position, km: float, heading: float) -> Position:
    north, east = km * math.cos(heading), km * math.sin(heading) / math.cos(math.radians(start[0]))
    return start[0] + north / KM_PER_DEGREE, start[1] + east / KM_PER_DEGREE


def _between(one: Town, other: Town) -> Position:
    return (one.lat + other.lat) / 2, (one.lon + other.lon) / 2
