"""What the library pass found, and how that enters the candidates, the answers and the notes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from placer.core.arrays import log_odds
from placer.core.store import Array, Rows
from placer.evidence.contract import Role
from placer.gazetteer import Gazetteer
from placer.methods.contract import Explanation
from placer.ranking.library import contradictions
from placer.ranking.library.homes import OwnersHome
from placer.ranking.library.offsets import Clock, clock_notes
from placer.ranking.library.pins import Pins
from placer.ranking.ranked import REASONS, Ranked
from placer.readers.library_file import Home
from placer.schemas import ANSWERS, conform

_SUREST = 1 - 1e-6  # A chance of 1 has no logit.
_TOWN_KM = 5  # The radius for which a gazetteer names a town.
_BESIDE_OWN = 0.3  # The support of the library's reason, beside those of the photo's own words.
_MOST_NOTED = 5


@dataclass(frozen=True)
class Outcome:
    """For the photos that have no position: their candidates, best pins, and contradicting ones."""

    photos: pl.DataFrame  # PHOTOS, with all the names that are no places among their people.
    ranked: Ranked
    pins: Pins
    rivals: Pins
    clocks: list[Clock]
    homes: list[Home]
    people: list[str]  # Names that were taken for people's, as the user spells them.

    def take(self, photos: Rows) -> Self:
        pins, rivals = self.pins.take(photos), self.rivals.take(photos)
        ranked = self.ranked.take(photos)
        return replace(self, photos=self.photos[photos], ranked=ranked, pins=pins, rivals=rivals)

    def explain(self, answer: pl.DataFrame) -> Explanation:
        """Titled tables on the clock of the first photo, and on why its `answer` is held."""
        camera, taken = self.photos["camera", "taken"].row(0)
        clocks = [
            {"clock": str(clock), "chance": round(clock.chance, 3)}
            for clock in self.clocks
            if taken and clock.camera == camera and clock.first <= taken.date() <= clock.last
        ]
        rival = pl.col("alternatives").list.first().struct.field("place").alias("other place")
        held = answer.drop_nulls("held").select("held", rival)
        tables = {"The camera's clock": pl.DataFrame(clocks), "It waits for review": held}
        return {title: table for title, table in tables.items() if table.height}

    def amended(self, answers: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
        """The ANSWERS for `ranked`, with what is only for review marked, and its rivals shown."""
        pins, rivals = self.pins, self.rivals
        is_contradicted, is_suggested = pl.Series(rivals.is_placed), pl.Series(pins.is_suggested)
        # A doubtful pin has a wide radius, but a review needs to know which town is meant.
        rows = np.flatnonzero(rivals.is_placed | pins.is_suggested)
        place = answers["place"].clone().scatter(rows, _named(pins.take(rows), gazetteer))
        rows = np.flatnonzero(rivals.is_placed)
        rival = pl.struct(
            lat=pl.Series(rivals.lat).round(5),
            lon=pl.Series(rivals.lon).round(5),
            place=place.clear(len(place)).scatter(rows, _named(rivals.take(rows), gazetteer)),
            probability=pl.Series(rivals.chance(100)).round(3),
        )
        reason = pl.struct(term=_texts(rivals.term), source=pl.lit(contradictions.SOURCE))
        amended = answers.with_columns(
            status=pl.Series(np.where(pins.is_placed, "placed", "unknown")),
            place=place,
            held=pl.when(is_contradicted)
            .then(pl.lit("contradicted"))
            .when(is_suggested)
            .then(pl.lit("suggested")),
            evidence=pl.when(is_contradicted)
            .then(pl.concat_list("evidence", reason))
            .otherwise("evidence"),
            alternatives=pl.when(is_contradicted)
            .then(pl.concat_list(rival))
            .otherwise("alternatives"),
        )
        return conform(amended, ANSWERS)

    def notes(self, gazetteer: Gazetteer) -> list[str]:
        """What the user should know was concluded: homes, people's names, and clocks."""
        notes = []
        for home in self.homes[:_MOST_NOTED]:
            town = gazetteer.describe(home.lat or 0, home.lon or 0, _TOWN_KM)[0]
            if isinstance(home, OwnersHome):
                notes.append(f"Home, by GPS: {town}, {home.start:%Y-%m} to {home.end:%Y-%m}")
            elif home.place:
                notes.append(f"Home, as stated: {home.place!r} is {town}")
        if self.people:
            names = ", ".join(self.people[:_MOST_NOTED]) + ", …" * (len(self.people) > _MOST_NOTED)
            notes.append(f"Taken for no place, since it recurs in photos from elsewhere: {names}")
        return notes + clock_notes(self.clocks)


def with_pins(ranked: Ranked, table: pl.DataFrame, pins: Pins, is_new: Array, role: Role) -> Ranked:
    """`ranked`, with the pins of some of the library's photos as their best candidates.

    A pin at one of the photo's own candidates keeps that one's reasons too.
    """
    is_asked = ~table["is_geotagged"].to_numpy()
    photos, pins = np.flatnonzero(is_new[is_asked]), pins.take(np.flatnonzero(is_new & is_asked))
    if not len(photos):
        return ranked
    new = pl.DataFrame({"photo": photos, "slot": pins.slot})
    kept = ranked.reasons.join(new, on=["photo", "slot"], how="semi", maintain_order="left")
    # A namesake that the trip has chosen had next to no support from its word alone.
    factor = (_BESIDE_OWN / pl.col("support").max().over("photo")).clip(lower_bound=1)
    kept = kept.with_columns(pl.col("support", "total") * factor)
    added = new.with_columns(
        term=_texts(pins.term),
        source=_texts(pins.source),
        support=pl.when(pl.col("slot") < 0).then(1.0).otherwise(_BESIDE_OWN),
        role=int(role),
        place=-1,
    )
    added = added.filter(pins.is_placed & (pins.term != "")).with_columns(total="support")
    reasons = pl.concat([kept, conform(added, REASONS)])
    return ranked.with_winners(photos, pins.lat, pins.lon, log_odds(pins.curves, _SUREST), reasons)


def _named(pins: Pins, gazetteer: Gazetteer) -> pl.Series:
    sure = replace(pins, curves=pins.curves / np.maximum(pins.chance(100), 0.01)[:, None])
    radius = np.where(
        pins.chance(30) > pins.chance(100) / 2, np.minimum(sure.radius_km, _TOWN_KM), pins.spread_km
    )
    return gazetteer.describe(pins.lat, pins.lon, radius)


def _texts(values: Array) -> pl.Series:
    return pl.Series(values.tolist(), dtype=pl.String)
