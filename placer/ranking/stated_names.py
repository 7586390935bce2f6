"""The names of positions that came with a photo or that its owner chose. They have no curve."""

from dataclasses import replace

import numpy as np
import polars as pl

from placer.core.columns import Columns, as_frame
from placer.gazetteer import Gazetteer
from placer.ranking.library.anchors import curves_of
from placer.ranking.names import Levels, name_columns

_RECEIVER_KM = 0.02  # The radius of a position that states none.


def stated_names(spots: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """NAMES and `place` for rows of lat, lon, radius_km and place. The last two may be null.

    An owner who chose a position vouches for the names in its `place`.
    """
    lat, lon = spots["lat"].to_numpy(), spots["lon"].to_numpy()
    radius = spots["radius_km"].fill_null(0).to_numpy().clip(_RECEIVER_KM)
    vouched = _vouched(spots["place"], gazetteer) if spots["place"].count() else None
    levels = Levels.of(lat, lon, curves_of(radius, slope=2), gazetteer, vouched)
    levels = replace(levels, least=np.maximum(levels.least, levels.named))
    place = spots["place"].fill_null(gazetteer.describe(lat, lon, town=levels.town))
    return as_frame(name_columns(levels.sure(), gazetteer)).with_columns(place)


def _vouched(lines: pl.Series, gazetteer: Gazetteer) -> Columns:
    """Reasons for every place that answers to a part of each line."""
    parts = lines.str.split(", ").to_frame("name").with_row_index("photo").drop_nulls()
    parts = parts.explode("name", empty_as_null=False)
    number, place = gazetteer.named(parts["name"])
    photo = parts["photo"].to_numpy()[number]
    return {"photo": photo, "place": place, "support": np.ones(len(place))}
