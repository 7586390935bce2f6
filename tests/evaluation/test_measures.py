import numpy as np
import polars as pl
import pytest

from placer.evaluation import bootstrap
from placer.evaluation.cells import with_cell_outcomes
from placer.evaluation.comparison import Scoring, Section
from placer.evaluation.measures import FARTHEST_KM, confident_share, score, summarise
from placer.evaluation.report import Report

KM_PER_DEGREE = 111.19508


def off_by(errors_km, **columns):
    """Answers that lie `errors_km` north of `truth`."""
    lat = [None if km is None else km / KM_PER_DEGREE for km in errors_km]
    answers = pl.DataFrame({"lat": lat, "lon": 10.0, "status": "placed"})
    return answers.with_columns(**{name: pl.Series(values) for name, values in columns.items()})


def truth(count, **columns):
    return pl.DataFrame({"lat": [0.0] * count, "lon": 10.0, **columns})


def test_an_unknown_counts_at_its_guess_and_a_missing_answer_as_the_worst():
    answers = off_by([0.05, 5.0, 60.0, None], status=["placed", "unknown", "placed", None])
    scored = score(truth(4), answers)
    assert scored["error_km"].to_list() == pytest.approx([0.05, 5, 60, FARTHEST_KM])
    assert summarise(scored) == pytest.approx(
        {
            "within_0.1km": 0.25,
            "within_1km": 0.25,
            "within_10km": 0.5,
            "within_50km": 0.5,
            "within_100km": 0.75,
            "within_1000km": 0.75,
            "coverage": 0.5,
            "median_km": 32.5,
        }
    )


def test_the_geodesic_follows_the_ellipsoid():
    scored = score(truth(2), off_by([KM_PER_DEGREE, None]), "geodesic")
    assert scored["error_km"].to_list() == pytest.approx([110.574, FARTHEST_KM], abs=0.001)


def test_calibration():
    answers = off_by(
        [1.0, 50.0, 500.0, 500.0],
        status=["placed", "placed", "placed", "unknown"],
        radius_km=[2.0, 20.0, 600.0, 1.0],
        p_100km=[1.0, 0.9, 0.92, 0.2],
    )
    measures = summarise(score(truth(4), answers))
    assert measures["within_radius"] == pytest.approx(2 / 3)
    assert measures["ece_100km"] == pytest.approx(3 / 4 * (0.94 - 2 / 3) + 0.2 / 4)
    assert measures["confident_share"] == 0.25
    assert "ece_1km" not in measures


def test_the_confident_share_is_the_largest_and_never_parts_equal_chances():
    errors_km = np.array([500.0, *[1] * 9, *[500] * 10])
    assert confident_share(np.linspace(1, 0, 20), errors_km) == 0.5
    assert confident_share(np.full(20, 0.5), errors_km) == 0


def test_grid_measures_wrap_at_the_meridian():
    def others(*lons):
        return [{"lat": 0.05, "lon": lon, "place": None, "probability": None} for lon in lons]

    true = pl.DataFrame({"lat": 0.01, "lon": [179.99, 179.99, 179.99, 179.99]})
    answers = pl.DataFrame(
        {
            "lat": [0.05, 0.05, 0.25, 0.35],
            "lon": [179.95, -179.95, 179.85, 179.95],
            "alternatives": [others(3.0), others(179.95), others(1.0, 2.0, 179.95), others()],
        }
    )
    scored = with_cell_outcomes(score(true, answers), 10)
    assert scored["cell_steps"].to_list() == [0, 1, 2, 3]
    assert scored["same_parent"].to_list() == [True, False, True, True]
    measures = summarise(scored)
    names = "accuracy", "mrr", "within_1_cells", "within_2_cells", "parent_accuracy"
    assert [measures[name] for name in names] == [0.25, 1.75 / 4, 0.5, 0.75, 0.75]
    assert "parent_accuracy" not in summarise(with_cell_outcomes(score(true, answers), 100))


def test_a_resample_equals_the_measures_of_the_drawn_owners_photos():
    dice = np.random.default_rng(1)
    owners = np.concatenate([np.arange(6), dice.integers(6, size=25)])
    scored = score(truth(31), off_by(dice.lognormal(2, 2, 31).tolist()))
    draws = bootstrap.resample({"run": scored}, owners, 20, seed=3)["run"]
    drawn = np.random.default_rng(3).integers(6, size=(20, 6))
    for found, chosen in zip(draws.iter_rows(named=True), drawn, strict=True):
        rows = np.concatenate([np.flatnonzero(owners == owner) for owner in chosen])
        assert found == pytest.approx(summarise(scored[rows]))


@pytest.mark.parametrize(("photos_per_owner", "is_significant"), [(1, True), (40, False)])
def test_a_gain_that_one_owner_brings_is_not_significant(photos_per_owner, is_significant):
    users = [f"u{number // photos_per_owner}" for number in range(400)]
    runs = {"old": off_by([500.0] * 400), "new": off_by([5.0] * 40 + [500.0] * 360)}
    estimate = Report.of(truth(400, user=users), runs).tables[0].rows[1].estimates["within_10km"]
    assert estimate.difference == pytest.approx(0.1)
    assert estimate.is_significant == is_significant
    if is_significant:  # The binomial interval: 0.1 ± 1.96·√(0.1·0.9/400).
        assert estimate.interval == pytest.approx((0.071, 0.129), abs=0.006)


def test_better_worse_and_same():
    runs = {"old": off_by([10.0, 10, 10, 10]), "new": off_by([2.0, 6, 110, 10.0001])}
    (row,) = Report.of(truth(4), runs).tables[-1].rows
    assert {name: each.value for name, each in row.estimates.items()} == pytest.approx(
        {"better": 2, "better_km": -6, "worse": 1, "worse_km": 100, "same": 1}
    )


def test_one_owner_gives_no_interval():
    report = Report.of(truth(3, user="me"), {"run": off_by([1.0, 2, 3])})
    assert report.tables[0].rows[0].estimates["median_km"].interval is None


def test_groups_by_the_baselines_terms_and_by_distance_from_home():
    homes = truth(4, home_lat=[0.001, 0.5, 0.6, None], home_lon=[10.0, 10, 10, None])
    runs = {
        "old": off_by([1.0, 2, 4, 8], term_count=[0, 0, 2, 9]),
        "new": off_by([10.0, 20, 40, 80], term_count=[1, 1, 1, 1]),
    }
    sections = [Section(kind=kind, runs=("new",)) for kind in ("by_terms", "by_home")]
    report = Report.of(homes, runs, sections=sections, scoring=Scoring(resamples=10))
    assert [
        [(row.group, row.photos, round(row.estimates["median_km"].value)) for row in table.rows]
        for table in report.tables
    ] == [[("0", 2, 15), ("2", 1, 40), ("4 or more", 1, 80)], [("0–1", 1, 10), ("10–100", 2, 30)]]
