"""All that a library shows before its owner's decisions: words, people, homes and company."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.evidence.contract import Role
from placer.evidence.home import home_at
from placer.gazetteer import Gazetteer
from placer.methods.contract import Explanation, Library
from placer.ranking.decide import choose
from placer.ranking.library import people
from placer.ranking.library.anchors import Anchors, with_words
from placer.ranking.library.company.companions import company
from placer.ranking.library.company.offsets import MOST_NOTED, Clock, clock_notes
from placer.ranking.library.company.routes import device_routes, track_routes
from placer.ranking.library.company.stretches import with_claims
from placer.ranking.library.devices import described
from placer.ranking.library.homes import AWAY_KM, OwnersHome, inferred_homes, with_homes
from placer.ranking.library.stated import located, with_own_places
from placer.ranking.ranked import Ranked, Score
from placer.readers.library_file import Home


@dataclass(frozen=True)
class Survey:
    """Tables and anchors have a row for each photo, and `ranked` for each that has no position."""

    table: pl.DataFrame  # As `described`, `with_words` and `with_homes` give it.
    ranked: Ranked
    words: Anchors  # With the owner's own places.
    homes: Anchors
    company: pl.DataFrame
    clocks: list[Clock]
    lived: list[Home]
    people: list[str]  # Names that were taken for people's, as the user spells them.
    gazetteer: Gazetteer

    @classmethod
    def of(cls, library: Library, score: Score, gazetteer: Gazetteer, home: str | None) -> Self:
        """`score` gives the candidates of any PHOTOS. `home` covers the dates that are left."""
        stated, asked = library.stated, library.photos["lat"].is_null().arg_true().to_numpy()
        names = [*stated.not_places, *(place.name for place in stated.places)]
        photos = people.with_known_people(library.photos, names)
        table, words = with_words(photos, choice := choose(ranked := score(photos[asked])))
        table = described(table, words, stated)
        typed = [Home(place=home)] if home else []
        lived = [*stated.homes, *inferred_homes(table, library.fixes), *typed]
        table, homes = with_homes(table, lived := [located(each, gazetteer) for each in lived])
        named = people.recurring_names(table, choice, words)
        # Words are read again if they name a person, or also a place far nearer to the home.
        km = haversine_km(ranked.lat, ranked.lon, homes.lat[asked, None], homes.lon[asked, None])
        km = np.where(ranked.backed_by(Role.WORDS), km, np.inf).min(axis=1)
        has_namesake = 2 * km + AWAY_KM < words.km_from(homes)[asked]
        if len(rows := np.union1d(named["row"], asked[has_namesake])):
            dwelling = pl.coalesce("home", home_at(pl.col("home_lat"), pl.col("home_lon")))
            again = people.with_people(table, named).with_columns(dwelling)
            ranked = ranked.with_rows(asked.searchsorted(rows), score(again[rows]))
            table, words = with_words(again, choose(ranked))
        table, words = with_own_places(table, words, [located(p, gazetteer) for p in stated.places])
        routes = [*track_routes(library.fixes, table, library.inputs), *device_routes(table)]
        beside, clocks = company(with_claims(table, words), routes, stated)
        spelt = people.as_written(photos, named)
        return cls(table, ranked, words, homes, beside, clocks, lived, spelt, gazetteer)

    def notes(self) -> list[str]:
        """What the user should know was concluded: homes, people's names, and clocks."""
        notes = []
        for home in self.lived[:MOST_NOTED]:
            town = self.gazetteer.describe(home.lat or 0, home.lon or 0)[0]
            if isinstance(home, OwnersHome):
                notes.append(f"Home, by GPS: {town}, {home.start:%Y-%m} to {home.end:%Y-%m}")
            elif home.place:
                notes.append(f"Home, as stated: {home.place!r} is {town}")
        if self.people:
            names = ", ".join(self.people[:MOST_NOTED]) + ", …" * (len(self.people) > MOST_NOTED)
            notes.append(f"Taken for no place, since it recurs in photos from elsewhere: {names}")
        return notes + clock_notes(self.clocks)

    def explain(self, row: int) -> Explanation:
        """A titled table on the clock of the photo in `row`, if a route shows it."""
        camera, taken = self.table["camera", "taken"].row(row)
        clocks = [
            {"clock": str(clock), "chance": round(clock.chance, 3)}
            for clock in self.clocks
            if taken and clock.camera == camera and clock.first <= taken.date() <= clock.last
        ]
        return {"The camera's clock": pl.DataFrame(clocks)} if clocks else {}
