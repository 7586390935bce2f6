"""Summing up weighted positions as spots."""

import numpy as np
import pytest

from placer.core.geo import spots


@pytest.fixture(params=[10**12, -1], ids=["interpreted", "compiled"], autouse=True)
def _both_ways(request, monkeypatch):
    monkeypatch.setattr(spots, "_MOST_INTERPRETED", request.param)


@pytest.mark.slow
def test_a_dense_cell_is_a_sharp_spot_and_strays_share_a_wide_one():
    lat, lon = np.array([[50.0001, 50.0001, 48, 49, 50.0001], [8.0001, 8.0001, 2, 3, 8.0001]])
    groups, weights = np.array([0, 0, 0, 0, 1]), np.array([2, 2, 1, 1, 0.5])
    owners, found = spots.summarise(groups, lat, lon, weights, least=np.array([3, 3]))
    assert owners.tolist() == [0, 0, 1]
    assert found[["weight", "points"]].tolist() == [(4, 2), (2, 2), (0.5, 1)]
    assert found["lat"] == pytest.approx([50.0001, 48.5, 50.0001])
    assert found["spread_km"] == pytest.approx([0, 66.7, 0], abs=0.1)


def test_no_weight_is_lost_and_the_heaviest_spots_come_first():
    random = np.random.default_rng(0)
    groups, weights = random.integers(5, size=500), random.random(500)
    lat, lon = random.standard_cauchy((2, 500)).clip(-90, 90)
    owners, found = spots.summarise(groups, lat, lon, weights, least=np.full(5, 2))
    assert np.bincount(owners, found["weight"]) == pytest.approx(np.bincount(groups, weights))
    assert np.bincount(owners, found["points"]).tolist() == np.bincount(groups).tolist()
    assert (np.lexsort([-found["weight"], owners]) == np.arange(len(found))).all()
