"""What the map shows without a network: countries and towns."""

from functools import cache

import numpy as np
import orjson
import polars as pl
import shapely

from placer.gazetteer import open_gazetteer
from placer.gazetteer.packages import LANDMARKS
from placer.gazetteer.records import listed_records, read_list
from placer.writers.outlines import country_outlines

STEPS_PER_DEGREE = 1000
CITY_POPULATION = 15_000  # Larger towns go in wherever they are, so that a photo can move there.
_REGION_KM = 150  # At this radius a name is the country, with the state where that is large.

Cell = tuple[int, int]  # Whole degrees of latitude and longitude.


def map_json(cells: set[Cell]) -> bytes:
    """The countries, the towns that matter around `cells`, and the names of well-known towns."""
    countries = orjson.Fragment(_countries_json())
    towns, known = towns_near(cells).rows(), _well_known().rows()
    return orjson.dumps({"countries": countries, "towns": towns, "known": known})


@cache
def _countries_json() -> bytes:
    """Each ring is a flat list of steps from point to point, which compresses well."""
    found = []
    for name, rings in country_outlines().items():
        mainland = shapely.Polygon(rings[0])
        middle = mainland.centroid if mainland.contains(mainland.centroid) else None
        middle = middle or mainland.representative_point()
        points = (np.rint(ring * STEPS_PER_DEGREE).astype(int) for ring in rings)
        steps = [np.diff(ring, axis=0, prepend=0).ravel().tolist() for ring in points]
        found.append({"name": name, "lat": middle.y, "lon": middle.x, "rings": steps})
    return orjson.dumps(found)


def cells_of(results: pl.DataFrame) -> set[Cell]:
    """The cells that hold an answer or an alternative."""
    others = results["alternatives"].explode(empty_as_null=False).struct.unnest()
    points = pl.concat([frame.select("lat", "lon") for frame in (results, others)])
    whole_degrees = points.select(pl.all().floor().cast(pl.Int32, strict=False))
    return set(whole_degrees.drop_nulls().unique().iter_rows())


def towns_near(cells: set[Cell]) -> pl.DataFrame:
    """Every town in or beside `cells`, and all cities, the largest first, each with its region."""
    steps = (-1, 0, 1)
    around = {
        (lat + north) * 360 + (lon + east) % 360
        for lat, lon in cells
        for north in steps
        for east in steps
    }
    cell = (pl.col("lat").floor() * 360 + pl.col("lon").floor() % 360).cast(pl.Int64)
    towns = (
        open_gazetteer()
        .towns()
        .filter(cell.is_in(list(around)) | (pl.col("population") >= CITY_POPULATION))
        .sort("population", descending=True, nulls_last=True, maintain_order=True)
        .select("name", pl.col("lat", "lon").cast(pl.Float64).round(4), "population")
    )
    return _with_regions(towns)


def _well_known() -> pl.DataFrame:
    """The gazetteer's own list of towns, the most famous first, for finding "Roma" offline."""
    towns = listed_records(read_list(LANDMARKS / "towns.tsv"))
    by_fame = towns.sort("rank", descending=True, maintain_order=True)
    return _with_regions(by_fame.select("name", "lat", "lon", "aliases"))


def _with_regions(towns: pl.DataFrame) -> pl.DataFrame:
    lat, lon = towns["lat"].to_numpy(), towns["lon"].to_numpy()
    return towns.with_columns(region=open_gazetteer().describe(lat, lon, _REGION_KM))
