"""The county, state and country of an added place, which are those of the nearest town."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from placer.core.geo.distance import chord, unit_vectors
from placer.gazetteer.fame import OTHER_PRIOR
from placer.gazetteer.kinds import REMOTE_KM
from placer.gazetteer.places import linked


class Locator:
    """It holds the built-in towns and areas, whose links to their areas are rows already."""

    def __init__(self, towns: pl.DataFrame, areas: pl.DataFrame) -> None:
        self._towns, self._areas = towns.select("county", "state", "country"), areas
        self._anywhere = KDTree(_points(towns)[:, :3])
        self._by_country = KDTree(_points(towns))

    def located(self, records: pl.DataFrame) -> pl.DataFrame:
        """Give RECORDS the rows of their areas, and their country's prior. Stated codes hold."""
        records = linked(records.with_columns(county=pl.lit(None, pl.String)), self._areas)
        points, has_country = _points(records), (records["country"] >= 0).to_numpy()
        town = np.empty(records.height, np.int64)
        for tree, which in (self._by_country, has_country), (self._anywhere, ~has_country):
            town[which] = tree.query(
                points[which, : tree.m], distance_upper_bound=chord(REMOTE_KM)
            )[1]
        # A search that finds no town gives the row after the last.
        beside = pl.concat([self._towns, self._towns.clear(1).fill_null(-1)])[town]
        state, country = (
            pl.when(pl.col(level) >= 0).then(level).otherwise(beside[level])
            for level in ("state", "country")
        )
        return records.with_columns(
            county=pl.when(state == beside["state"]).then(beside["county"]).otherwise(-1),
            state=state,
            country=country,
            prior=country.replace_strict(
                self._areas["place"], self._areas["prior"], default=OTHER_PRIOR
            ),
        )


def _points(places: pl.DataFrame) -> np.ndarray:
    """Give unit vectors, with a fourth axis that keeps countries far apart."""
    vectors = unit_vectors(places["lat"].to_numpy(), places["lon"].to_numpy())
    return np.column_stack([vectors, places["country"].to_numpy()])
