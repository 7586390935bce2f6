"""Questions to a built gazetteer. Each takes a batch."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from placer.core.arrays import distinct_rows
from placer.core.columns import text_array, text_series
from placer.core.geo.distance import haversine_km, unit_vectors
from placer.core.geo.quadtree import z_codes
from placer.core.loops import quickest
from placer.core.store import Array, Rows, Table, find, spans
from placer.gazetteer.keys import keys
from placer.gazetteer.kinds import HUBS_PER_AREA, LANGUAGES, REMOTE_KM, Origin
from placer.text.tokens import term

_MOST_INTERPRETED = 2000  # Positions. More repay the loading of numba.
DISTRICT_KM = 3  # Up to this radius, a name says which part of a city.
TOWN_KM = 40  # Up to this radius, a name says which town.
NAMING_KM = 5  # The radius for naming a position by its town, and by no district of it.


class Gazetteer:
    """Rows of `places` are the built-in towns, then areas, then all added places."""

    def __init__(self, folder: Path) -> None:
        self.places = Table(folder / "places")
        self.names = Table(folder / "names")
        self.words = Table(folder / "words")
        self.town_map = Table(folder / "towns")
        self.areas = Table(folder / "areas")

    def towns(self) -> pl.DataFrame:
        """Name, lat, lon, population: every built-in town whose population is known."""
        rows = np.flatnonzero(self.places["population"][: len(self.town_map)] > 0)
        return self.places.take(rows, ["name", "lat", "lon", "population"])

    def place_names(self) -> pl.Series:
        """The distinct terms of the main names of GeoNames' built-in towns and areas."""
        names = self.places.take(np.flatnonzero(self.places["origin"] == Origin.GEONAMES), ["name"])
        return names.select(term=term(pl.col("name"))).to_series().drop_nulls().unique().sort()

    def find(self, terms: pl.Series) -> tuple[Rows, Rows]:
        """Each term's first row in `names`, and its row in `words`; -1 where it has none."""
        names, words = find(keys(terms).to_numpy(), self.names["key"], self.words["key"])
        return names, words

    def candidates(self, first_rows: Rows) -> tuple[Rows, Rows]:
        """List the candidates of toponyms: an index into `first_rows`, and a row of `names`."""
        counts = np.where(first_rows >= 0, self.names["candidates"][first_rows], 0)
        return np.repeat(np.arange(len(counts)), counts), spans(first_rows, first_rows + counts)

    def named(self, names: pl.Series) -> tuple[Rows, Rows]:
        """List the places that answer to names: an index into `names`, and a row of `places`."""
        terms = names.to_frame("name").select(term(pl.col("name"))).to_series()
        number, rows = self.candidates(self.find(terms)[0])
        return number, self.names["place"][rows]

    def zipfs(self, word_rows: Rows) -> Array:
        """For rows of `words`: the Zipf frequency in each of LANGUAGES, or 0."""
        known, offsets = np.flatnonzero(word_rows >= 0), self.words.offsets("zipfs")
        starts, ends = offsets[word_rows[known]], offsets[word_rows[known] + 1]
        entries = spans(starts, ends)
        zipfs = np.zeros((len(word_rows), len(LANGUAGES)), np.float32)
        cells = np.repeat(known, ends - starts), self.words["languages"][entries]
        zipfs[cells] = self.words["zipfs"][entries] / 10
        return zipfs

    def hubs(self, areas: Rows) -> Rows:
        """The three chief towns of each area, then a central one."""
        return self.areas["hubs"].reshape(-1, HUBS_PER_AREA)[areas - len(self.town_map)]

    def of_country(self, column: str, countries: Rows) -> Array:
        """Read `prior`, `towns` (a count) or `languages` (a bit for each of LANGUAGES in use)."""
        rows = np.maximum(countries - len(self.town_map), 0)
        return np.where(countries >= 0, self.areas[column][rows], 0)

    def nearest_towns(self, lat: Array, lon: Array) -> Rows:
        """Walk the Delaunay graph towards each position: such a walk ends at the nearest town."""
        towns, offsets = self.town_map, self.town_map.offsets("neighbours")
        at = np.minimum(np.searchsorted(towns["cell"], z_codes(lat, lon)), len(towns) - 1)
        graph = offsets, towns["neighbours"], towns["x"], towns["y"], towns["z"]
        walk = quickest(_walk, len(at), _MOST_INTERPRETED)
        walk(at, np.ascontiguousarray(unit_vectors(lat, lon), np.float64), *graph)
        return at

    def chief_towns(self, lat: Array, lon: Array) -> Array:
        """The lat and lon of the town that draws most visitors from each position, or NaN."""
        town = self.town_map["chief"][self.nearest_towns(np.nan_to_num(lat), np.nan_to_num(lon))]
        found = [self.places[axis][town] for axis in ("sight_lat", "sight_lon")]
        return np.where(np.isnan(lat), lat, found)

    def cities(self, towns: Rows) -> Rows:
        """Each built-in town itself, or the city in its state of which it is a district."""
        city = self.town_map["city"][towns]
        state, country = self.places["state"], self.places["country"]
        is_beside = (state[city] == state[towns]) & (country[city] == country[towns])
        return np.where(is_beside, city, towns)

    def describe(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        radius_km: ArrayLike = NAMING_KM,
        town: Rows | None = None,
    ) -> pl.Series:
        """What `lines` gives, as the column `place`."""
        return text_series(self.lines(lat, lon, radius_km, town), "place")

    def lines(
        self, lat: ArrayLike, lon: ArrayLike, radius_km: ArrayLike, town: Rows | None = None
    ) -> Array:
        """A name that fits each radius: "Alfama, Lisbon, Portugal", or only "Portugal".

        It is None far from any town, and for a missing position. A missing radius counts as small.
        Each position is named after its `town`, which by default is the nearest.
        """
        lat, lon, radius = np.broadcast_arrays(
            *(np.atleast_1d(np.asarray(values, float)) for values in (lat, lon, radius_km))
        )
        places, radius = self.places, np.where(np.isnan(radius), NAMING_KM, radius)
        if town is None:
            town = self.nearest_towns(np.nan_to_num(lat), np.nan_to_num(lon))
        away_km = haversine_km(lat, lon, places["lat"][town], places["lon"][town])
        city = self.cities(town)
        county, state, country = (places[level][town] for level in ("county", "state", "country"))

        extent_km = places["extent_km"][: len(self.town_map) + len(self.areas)]
        in_town = (radius <= TOWN_KM) & (away_km <= 8 + 2 * extent_km[city])
        in_district = in_town & (radius <= DISTRICT_KM) & (city != town)
        in_county = ~in_town & (np.maximum(radius, away_km) <= 1.5 * extent_km[county])
        # A large city needs no state, unless its country is vast.
        famous = (places["population"][city] > 300_000) & (extent_km[country] < 1000)
        in_state = np.where(in_town, ~famous, in_county | (radius <= 3 * extent_km[state]))
        parts = (in_district, town), (in_town, city), (in_county, county), (in_state, state)
        return self._joined(
            town,
            [np.where(fits & (away_km < REMOTE_KM), rows, -1) for fits, rows in parts]
            + [np.where(away_km < REMOTE_KM, country, -1)],
        )

    def texts(self, column: str, rows: Rows) -> Array:
        """The `name` or `id` of these rows of `places`, in an array of their shape. -1 has None."""
        firsts, number = distinct_rows(rows.ravel())
        distinct = rows.ravel()[firsts]
        found = np.empty(len(distinct), object)
        found[distinct >= 0] = text_array(self.places.texts(column, distinct[distinct >= 0]))
        return found[number.reshape(rows.shape)]

    def _joined(self, town: Rows, parts: list[Rows]) -> Array:
        """Join the names of each position's places, in which -1 is none."""
        # The town decides all of a position's places, so two lines differ in it or in their gaps.
        shown = np.column_stack(parts)
        code = town.astype(np.int64) << len(parts) | (shown >= 0) @ (1 << np.arange(len(parts)))
        firsts, number = distinct_rows(code)
        lines = self.texts("name", shown[firsts]).T.tolist()
        # "Singapore, Singapore" says it once.
        joined = [
            ", ".join(dict.fromkeys(filter(None, each))) or None
            for each in zip(*lines, strict=True)
        ]
        return text_array(joined)[number]


def _walk(
    at: Rows, goals: Array, offsets: Rows, neighbours: Rows, xs: Array, ys: Array, zs: Array
) -> None:
    """Move each of `at` to the town nearest its goal. A town is among its own neighbours."""
    for row in range(len(at)):
        x, y, z = goals[row]
        # Of towns at one position, only one is in the graph.
        while offsets[at[row] + 1] - offsets[at[row]] == 1:
            at[row] -= 1
        here = -1
        while here != at[row]:
            here, most = at[row], -2.0
            for town in neighbours[offsets[here] : offsets[here + 1]]:
                cosine = xs[town] * x + ys[town] * y + zs[town] * z
                if cosine > most or (cosine == most and town > at[row]):
                    at[row], most = town, cosine
