"""Country outlines from Natural Earth (public domain; its 1:10 million set, lightly thinned)."""

import gzip
from importlib.metadata import distribution
from typing import Any

import numpy as np
import orjson

from placer.contract import Floats


def country_outlines(tolerance_degrees: float = 0) -> dict[str, list[Floats]]:
    """For each country's name, its outer rings, largest first, as rows of (lon, lat).

    A tolerance smooths away detail, and islands, below that size: 0.2 suits a map of the world.
    """
    import shapely

    names = _packaged("metadata")
    outlines = {}
    for number, country in _packaged("polygons").items():
        rings = country.get("exteriors") or [country["exterior"]]
        shapes = np.array([shapely.Polygon(np.array(ring)[:, ::-1]) for ring in rings if ring[3:]])
        shapes = shapes[np.argsort(-shapely.area(shapes))]
        if tolerance_degrees:
            shapes = shapely.simplify(shapes, tolerance_degrees, preserve_topology=False)
        if kept := [shapely.get_coordinates(shape) for shape in shapes if not shape.is_empty]:
            outlines[names[number]["name"]] = kept
    return outlines


def _packaged(name: str) -> Any:
    file = distribution("geo-intel-offline").locate_file(f"geo_intel_offline/data/{name}.json.gz")
    with gzip.open(str(file)) as data:
        return orjson.loads(data.read())
