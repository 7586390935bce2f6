"""A photo that borrows is no surer than its anchor, and the owner's decisions are anchors too."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import placer
from placer.core.geo.distance import haversine_km
from placer.core.unreviewed import is_written
from placer.methods.contract import DECIDED
from placer.ranking.library.survey import Survey
from placer.schemas import POSTS
from tests.library.scenes import (
    DAY,
    LISBON,
    PORTO,
    camera,
    is_at,
    is_written_at,
    library_of,
    north_of,
    placed,
    track,
)

CASES = Path(__file__).parents[1] / "cases"
HOURS = -2, 0, 1.5, 4, 6


@pytest.fixture(scope="module")
def estimator():
    return placer.Placer().estimator(POSTS.to_frame(), placer.Tally())


def week(folder):
    return [camera(f"{day} {h}", DAY * day + h, folder) for day in range(7) for h in HOURS]


def deciding(library, *decisions):
    """Each decision is a row, a spot or None for a rejection, and a radius."""
    rows = [{"row": row, **(spot or {}), "error_km": km} for row, spot, km in decisions]
    return replace(library, decided=pl.DataFrame(rows, DECIDED))


def case(name, tally=None):
    results = placer.place(CASES / name / "in", tally=tally).to_dicts()
    return {Path(row["id"]).stem: row for row in results}


def test_a_citys_folder_waits_unless_the_limit_allows_for_day_trips():
    results = placer.place(library_of(*week("Lisbon, Portugal")).photos, library=True)
    assert all(is_at(row, LISBON) for row in results.to_dicts())
    assert results["write"].mean() < 0.1
    assert results.select(is_written(100).mean()).item() > 0.5


def test_gps_on_one_day_does_not_put_a_countrys_other_days_there():
    results = placed(*week("Portugal"), camera("gps", 1, "Portugal", **LISBON))
    assert not any(results[f"{day} {h}"]["write"] for day in range(1, 7) for h in HOURS)
    assert results["5 0"]["radius_km"] > 50


def test_moving_one_day_to_a_beach_makes_the_other_days_no_more_precise(estimator):
    library, beach = library_of(*week("Lisbon, Portugal")), {"lat": 38.64, "lon": -9.24}
    before = estimator.place_library(library)
    after = estimator.place_library(
        deciding(library, *((row, beach, 0.3) for row in range(15, 20)))
    )
    others = [*range(10), *range(25, 35)]
    assert (after["radius_km"][others] > 0.7 * before["radius_km"][others]).all()


def test_moving_one_photo_to_a_cafe_moves_only_its_moment_there(estimator):
    rows = camera("cafe", 0, "Porto"), camera("next", 0.03, "Porto"), *week("Porto")[5:]
    cafe = north_of(PORTO, 3)
    answers = estimator.place_library(deciding(library_of(*rows), (0, cafe, 0.05)))
    assert is_at(answers.row(1, named=True), cafe, 0.1)
    assert answers["radius_km"][1] < 0.5 < 3 < answers["radius_km"][2:].min()


def test_a_decision_lends_with_its_own_radius(estimator):
    library = library_of(camera("decided", 0), camera("?", 0.02))
    radii = [
        estimator.place_library(deciding(library, (0, PORTO, km)))["radius_km"][1]
        for km in (0.05, 5, 200)
    ]
    assert radii[0] < 0.5
    assert 3.5 < radii[1] < 10
    assert radii[2] > 100


def test_a_rejected_estimate_places_no_other_photo(estimator):
    library = library_of(camera("named", 0, title="Eiffel Tower"), camera("?", 0.02))
    assert estimator.place_library(library)["status"].to_list() == ["placed", "placed"]
    answers = estimator.place_library(deciding(library, (0, None, None)))
    assert answers["status"].to_list() == ["placed", "unknown"]


def test_a_decision_needs_no_second_survey_and_gives_a_full_runs_answers(estimator, monkeypatch):
    rows, decision = [*week("Portugal"), camera("gps", 130, "Portugal", **LISBON)], (20, PORTO, 2)
    afresh = estimator.place_library(deciding(library_of(*rows), decision))
    library = library_of(*rows)
    assert not estimator.place_library(library).equals(afresh)
    with monkeypatch.context() as patch:
        patch.delattr(Survey, "of")
        assert_frame_equal(estimator.place_library(deciding(library, decision)), afresh)
    renamed = replace(library, photos=library.photos.with_columns(title=pl.lit("Belém Tower")))
    assert estimator.place_library(renamed)["place"][0].startswith("Belém Tower")


def test_every_guess_has_a_position():
    rows = camera("gps", 0, **PORTO), camera("far", 9000), camera("undated", None, "Box")
    results = placer.place(library_of(*rows).photos, library=True, always=True)
    assert results["lat"].is_finite().fill_null(False).all()


@pytest.mark.parametrize(
    ("fix", "writes"),
    [({}, True), ({"error_km": 28.0}, False), ({"fix_age_hours": 6.0}, False)],
)
def test_a_coarse_or_stale_fix_lends_its_doubt(fix, writes):
    result = placed(camera("gps", 0, **PORTO, **fix), camera("?", 0.02))["?"]
    assert is_written_at(result, PORTO) == writes


def test_a_stale_fix_does_not_overrule_a_folders_town():
    results = case("stale-phone-fix")
    assert results["IMG_0401"]["status"] == "known"
    assert not any(is_written_at(row, {"lat": 52.09, "lon": 5.11}, 50) for row in results.values())
    for name in "IMG_0402", "DSCF1000":  # Nor would a wider limit write them there.
        assert is_at(results[name], {"lat": 50.85, "lon": 5.69}) or results[name]["p_100km"] < 0.9


def test_a_coarse_fix_lends_no_less_than_its_error():
    result = case("coarse-phone-fix")["IMG_3311"]
    assert result["radius_km"] > 20
    assert not result["write"]


def test_photos_hours_after_a_tracks_end_wait():
    written = {name for name, row in case("after-track-end").items() if row["write"]}
    assert written == {"DSCF2000", "DSCF2010"}


@pytest.mark.parametrize(("kmh", "is_sure"), [(2, True), (80, False)])
@pytest.mark.parametrize("hours", [-0.4, 2.4])
def test_past_a_tracks_end_the_journey_may_go_on_at_its_speed(kmh, is_sure, hours):
    drive = track("Day/a.gpx", [(n / 30, north_of(LISBON, kmh * n / 30)) for n in range(61)])
    rows = (camera(f"{each}", each, "Day", utc_offset_minutes=0) for each in (0.5, 1, 1.5, hours))
    assert placed(*rows, tracks=[drive])[f"{hours}"]["write"] == is_sure


def test_a_photo_in_the_middle_of_a_flight_has_a_radius_of_thousands_of_km():
    result = case("flight-gap")["DSCF3010"]
    assert result["status"] == "unknown" or result["radius_km"] > 2000


def test_a_tracks_stops_show_a_missed_change_of_summer_time():
    results = case("missed-summer-time", tally := placer.Tally())
    assert any("shows UTC+01:00" in note for note in tally.notes)
    fixes = placer.Placer().read_library(CASES / "missed-summer-time/in").fixes
    stops = fixes.filter(pl.col("lat").diff().abs() < 1e-4, pl.col("lon").diff().abs() < 1e-4)
    for row in results.values():
        assert haversine_km(stops["lat"], stops["lon"], row["lat"], row["lon"]).min() < 0.1
