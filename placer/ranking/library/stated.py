"""The places that placer.toml names: homes, and the owner's own words for places."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from placer.errors import PlacerError
from placer.evidence.contract import Role
from placer.ranking.decide import choose
from placer.ranking.library.people import names_used
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, curves_of
from placer.ranking.ranked import Ranked
from placer.readers.library_file import OwnPlace, Position
from placer.schemas import PHOTOS, conform

P = TypeVar("P", bound=Position)
Score = Callable[[pl.DataFrame], Ranked]

SOURCE = "own place"

_SPOT_KM, _TOWN_KM = 0.5, 5  # The radius of a place that is given by coordinates, and by name.


def located(positions: Sequence[P], score: Score) -> list[P]:
    """The same, with coordinates for those that are given as words."""
    return [each if each.lat is not None else _looked_up(each, score) for each in positions]


def _looked_up(position: P, score: Score) -> P:
    tags = [(position.place or "").split(",")]
    choice = choose(score(conform(pl.DataFrame({"tags": tags, "home": ""}), PHOTOS)), 0)
    if not (choice.reasons["role"] <= Role.AREA).any():
        raise PlacerError(
            f"placer.toml: {position.place!r} names no known place: give a nearby town, "
            "or lat and lon"
        )
    return replace(position, lat=float(choice.lat[0]), lon=float(choice.lon[0]))


def of_every_owner(photos: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """User, name, number: each of `names` for each owner."""
    listed = pl.DataFrame({"name": names}, {"name": pl.String}).with_row_index("number")
    return photos.select("user").unique().join(listed, how="cross")


def own_places(photos: pl.DataFrame, places: Sequence[OwnPlace], words: Pins, score: Score) -> Pins:
    """The own place that each photo names. "Oma in Paris" is left to its other `words`."""
    if not places:
        return Pins.none(photos.height)
    used = names_used(photos, of_every_owner(photos, [place.name for place in places]))
    used = used.sort(
        "field", pl.col("name").str.len_chars(), "number", descending=[False, True, False]
    )
    used = used.filter(pl.col("row").is_first_distinct())
    radii = [each.radius_km or (_TOWN_KM if each.lat is None else _SPOT_KM) for each in places]
    spots = np.array([(each.lat, each.lon) for each in located(places, score)])
    number = used["number"].to_numpy()
    pins = Pins.at(
        photos.height,
        used["row"].to_numpy(),
        lat=spots[number, 0],
        lon=spots[number, 1],
        curves=curves_of(np.array(radii)[number]),
        term=used["name"].to_numpy(),
        source=SOURCE,
    )
    is_elsewhere = pins.km_from(words) > SAME_TOWN_KM + words.spread_km
    return pins.where(~(is_elsewhere & ~words.is_label))
