from datetime import datetime, timedelta

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.training.staging.positions import days_amid_stays, with_day_trips
from tests.corpora import photo_table

DAYS = 600


def stay(is_away):
    """One tagged photo a day, in one town or 110 km north of it."""
    noon = datetime(2020, 1, 1, 12)
    return photo_table([
        {"id": str(day), "user": "a", "taken": noon + timedelta(day), "tags": ["town"]}
        | {"lat": 50.0 + is_away(day), "lon": 8.0}
        for day in range(DAYS)
    ])  # fmt: skip


def test_an_owner_who_never_leaves_town_is_given_day_trips_with_no_words():
    photos = with_day_trips(stay(lambda day: False), np.random.default_rng(0))
    is_away = haversine_km(photos["lat"].to_numpy(), photos["lon"].to_numpy(), 50, 8) > 24
    assert 0.08 < is_away.mean() < 0.16
    assert (photos["tags"].list.len() == 0).equals(pl.Series(is_away))


def test_real_day_trips_get_no_more():
    photos = stay(lambda day: day % 6 == 3)
    assert with_day_trips(photos, np.random.default_rng(0)).equals(photos)


def test_a_day_is_amid_a_stay_by_its_neighbours_alone():
    photos = stay(lambda day: day == 2)[[0, 1, 2, 3, 4, 5, 9, 10]]
    assert days_amid_stays(photos).dt.day().to_list() == [3, 5]
