"""Evidence from where the owner says they live."""

import numpy as np
import polars as pl

from placer.core.arrays import padded, top_rows
from placer.errors import UnknownPlaceError, UsageError
from placer.evidence.contract import Evidence, Findings, Resources, Role
from placer.evidence.mentions.finding import Mentions
from placer.evidence.sightings import (
    SIGHTINGS,
    Sightings,
    SightingTable,
    named_sightings,
    sighting_features,
)
from placer.evidence.toponyms.lookup import toponyms_in
from placer.gazetteer.geocoding import locate
from placer.methods.homes import stated_homes
from placer.schemas import conform
from placer.text.phrases import Field

_PLACES_PER_HOME = 3
_POSITIONS = pl.Schema({name: SIGHTINGS[name] for name in ("term", "lat", "lon", "spread_km")})
_COORDINATES = r"^(?<lat>-?[0-8]?[0-9]\.[0-9]+), ?(?<lon>-?(?:1[0-7]|[0-9])?[0-9]\.[0-9]+)$"
_SPREAD_KM = 2.5  # Of a home that is given as coordinates.


class Home(Evidence):
    """The home that a photo, its owner's profile or the user states."""

    features = sighting_features(("home",), ("named",))
    columns = ("home", "user", "is_screenshot")

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._profiles = resources.posts.drop_nulls("home")
        try:
            found = [locate(resources.home, resources.gazetteer)] if resources.home else []
        except UnknownPlaceError as error:
            raise UsageError(f"the home {error}") from None
        rows = [(resources.home, at.lat, at.lon, at.radius_km / 2) for at in found]
        self._typed = pl.DataFrame(rows, _POSITIONS, orient="row")

    def find(self, photos: pl.DataFrame, mentions: Mentions) -> list[Findings]:
        """Gives sightings at each photo's stated home, or nothing if no photo has one."""
        if not (photos["home"].count() or self._profiles.height or self.resources.home):
            return []
        homes = stated_homes(photos, self._profiles, self.resources.home)
        homes = homes.set(photos["is_screenshot"], None)
        return [self._sightings(homes)] if homes.count() else []

    def _sightings(self, homes: pl.Series) -> Sightings:
        """Gives the likeliest places that each text in `homes` names, weighted by their chances.

        They are chosen by their chances at all distances, so a town comes before its country.
        The home that the user typed is the geocoder's one match, and coordinates are sure too.
        """
        gazetteer, distinct = self.resources.gazetteer, homes.drop_nulls().unique()
        positions = pl.concat([self._typed, _positions(distinct)]).unique("term", keep="first")
        sure = distinct.to_frame("term").with_row_index("text").join(positions, "term")
        free = distinct.clone().scatter(sure["text"], "")
        mentions, toponyms = toponyms_in(free, Field.TAG, gazetteer)
        chances = toponyms.chances(self.resources.networks["toponyms"])
        text, term = mentions.photo[toponyms.mention], mentions.term[toponyms.mention]
        named = named_sightings(text, term, toponyms.target, chances[:, -1], "home", gazetteer)
        sure = sure.with_columns(source=pl.lit("home"), chance=1.0, place=-1)
        named = named.vstack(conform(sure, SIGHTINGS))
        order = np.append(chances.sum(axis=1), sure["chance"])
        table = SightingTable(named)
        top = top_rows(named["text"].to_numpy(), order, len(distinct), _PLACES_PER_HOME)
        home = homes.replace_strict(
            distinct, range(len(distinct)), default=-1, return_dtype=pl.Int64
        )
        rows = padded(top, home.to_numpy(), -1)
        weights = {"named": table["chance"][rows]}
        return Sightings("home", table, rows, weights, Role.PRIOR, gazetteer)


def home_at(lat: pl.Expr, lon: pl.Expr) -> pl.Expr:
    """A position as the text of a photo's `home`."""
    return pl.format("{}, {}", lat.round(2), lon.round(2)).alias("home")


def _positions(homes: pl.Series) -> pl.DataFrame:
    """_POSITIONS for the texts that are a latitude and a longitude."""
    found = homes.str.extract_groups(_COORDINATES).struct.unnest()
    return conform(found.with_columns(term=homes, spread_km=_SPREAD_KM).drop_nulls(), _POSITIONS)
