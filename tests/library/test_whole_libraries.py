"""A run on a whole library: its summary, its evaluation, and invented families."""

from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import placer
from placer.api.summary import Summary
from placer.core.geo.distance import haversine_km
from placer.schemas import CHANCE_KM
from tests.library.scenes import (
    DAY,
    LISBON,
    OSLO,
    PORTO,
    WEEK,
    camera,
    library_of,
    phone,
    photo,
    placed,
    track,
)
from tools.benchmarks.families import counted, scored
from tools.make_family import Family


def summary_of(*photos, **library):
    summary = Summary()
    for batch in placer.Placer().batches(library_of(*photos, **library)):
        summary.add(*batch)
    return summary.lines()


def test_a_run_ends_with_its_counts_and_what_would_help_most():
    lines = summary_of(
        camera("written", 0, "A", tags=["Oslo", "Norway"]),
        camera("wide", -20 * WEEK, "B", tags=["Brazil"]),
        phone(2 * WEEK, PORTO),
        *(camera(f"suggested {n}", 2 * WEEK + n / 60, "2021") for n in range(2)),
        *(camera(f"unknown {n}", 9 * WEEK + n, "Gala") for n in range(3)),
    )
    assert lines == [
        "Placed 4; 3 unknown; 1 had a position",
        "`placer apply` would write 1; 3 wait for review (2 suggested, 1 wider than 25 km)",
        "What would help most:",
        '  3 photos: add a town to the name of "Gala", or place one of its photos',
        "  2 photos: name the companions of Optik D70 in placer.toml, if it travelled with them",
    ]


def test_apply_gives_the_held_photos_the_same_reasons():
    library = library_of(
        camera("wide", WEEK, "B", tags=["Norway"]),
        phone(2 * WEEK, PORTO),
        *(camera(f"suggested {n}", 2 * WEEK + n / 60, "2021") for n in range(2)),
    )
    results, summary, tally = placer.Placer().place(library), Summary(), placer.Tally()
    summary.add(results, library.photos)
    placer.apply(results, tally=tally)
    assert summary.lines()[1].endswith("(2 suggested, 1 wider than 25 km)")
    assert tally.skipped == {
        "needs no pin: it came with a real position": 1,
        "waits for review, suggested": 2,
        "waits for review, wider than 25 km": 1,
    }


@pytest.mark.parametrize(
    ("album", "hint"),
    [
        ("Porto 2022", 'place one of the photos of "Porto 2022"'),
        ("Tuscany {}", 'add a town to the name of "Tuscany {}", or place one of its photos'),
        ("Xqzzyv", 'add a town to the name of "Xqzzyv", or place one of its photos'),
    ],
)
def test_only_a_folder_that_names_no_town_is_asked_for_one(album, hint):
    library, summary = library_of(*(camera(f"{n}", n, album) for n in range(2))), Summary()
    wide = placer.Placer().place(library).with_columns(write=False, held=pl.lit("wide"))
    summary.add(wide, library.photos)
    assert summary.lines()[-1] == f"  2 photos: {hint}"


def test_a_folder_of_many_months_is_not_asked_to_name_a_town():
    lines = summary_of(*(camera(f"{n}", 9 * WEEK * n, "Family") for n in range(3)))
    assert lines[-1].startswith("  3 photos: state the home of their dates in placer.toml")


def test_a_rejected_pin_is_neither_written_nor_waiting():
    library, summary = library_of(camera("a", 0, tags=["Oslo", "Norway"])), Summary()
    rejected = placer.Placer().place(library).with_columns(write=False, held=pl.lit("rejected"))
    summary.add(rejected, library.photos)
    assert summary.lines()[1] == "`placer apply` would write 0; 0 wait for review"


def test_evaluating_tries_each_camera_as_if_it_had_no_gps_and_says_what_it_cannot_see():
    rows = [
        row
        for n, spot in enumerate([PORTO, OSLO, LISBON])
        for row in (
            phone(90 * DAY * n, spot, f"T{n}"),
            camera(f"{n}", 90 * DAY * n, f"T{n}", **spot),
        )
    ]
    report = placer.evaluate(library_of(*rows).photos, library=True)
    within = {run: measures["within_1km"] for run, measures in report.measures.items()}
    assert (within["library"], within["camera with no GPS"]) == (0, 1)
    assert any("pins for 6 of your 6 photos, and 0 of those" in note for note in report.notes)
    assert "cannot see photos that never had a position" in report.notes[-1]


def test_evaluating_leads_with_the_pins_that_would_be_written_and_names_the_wrong_ones():
    paris = {"lat": 48.858, "lon": 2.294}
    rows = [
        camera(name, 900 * number, tags=["Eiffel Tower"], **spot)
        for number, (name, spot) in enumerate([("tower", paris), ("poster", PORTO)])
    ]
    lines = placer.evaluate(library_of(*rows).photos, library=True).render().splitlines()
    assert " ".join(lines[:2]) == (
        "With their GPS hidden, `placer apply` would write pins for 2 of your 2 photos, "
        "and 1 of those would be over 25 km off."
    )
    (wrong,) = (line for line in lines if line.startswith("Wrong"))
    assert wrong.startswith("Wrong: poster, 1,21")


SPOTS = [
    PORTO,
    OSLO,
    {"lat": -16.8, "lon": 179.99},
    {"lat": -16.8, "lon": -180},
    {"lat": 90, "lon": 0},
]
HOURS = st.sampled_from([0, 0, 0.01, 0.5, 3, 12, 30, 900, -1_200_000])
ROWS = st.builds(
    lambda hours, folder, spot, fields: photo("", hours, folder, **spot, **fields),
    HOURS | st.none(),
    st.sampled_from([None, "2021", "Trip", "Trip/Day 1", "Oslo"]),
    st.sampled_from([{}] * 8 + SPOTS),
    st.fixed_dictionaries(
        {},
        optional={
            "camera": st.sampled_from(["A", "B"]),
            "user": st.just("ann"),
            "tags": st.sampled_from([["Oslo"], ["Oma"], ["Cambridge"], ["Norway"]]),
            "precision": st.sampled_from(["second", "day", "year"]),
            "utc_offset_minutes": st.sampled_from([0, 840]),
            "is_video": st.booleans(),
            "is_scan": st.booleans(),
            "is_received": st.booleans(),
        },
    ),
)
POINTS = st.dictionaries(HOURS, st.sampled_from(SPOTS), min_size=1, max_size=4)
STATED = st.fixed_dictionaries(
    {},
    optional={
        "home": st.just(OSLO | {"write": True}),
        "place": st.just(PORTO | {"name": "Oma"}),
        "camera": st.just({"name": "A", "clock": "Europe/Oslo", "companions": ["B", "a.gpx"]}),
    },
)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(ROWS, min_size=1, max_size=9), st.lists(POINTS, max_size=2), STATED)
def test_any_odd_library_gets_sound_results(rows, points, stated):
    tracks = [
        track(path, sorted(each.items()), is_timeline=path.endswith("json"))
        for path, each in zip(["Trip/a.gpx", "t.json"], points, strict=False)
    ]
    rows = [row | {"id": str(number)} for number, row in enumerate(rows)]
    results = placed(*rows, tracks=tracks, **stated)
    for result in (results[row["id"]] for row in rows):
        assert result["status"] == "placed" or not result["write"]
        if result["status"] == "placed":
            chances = [0, *(result[f"p_{km}km"] for km in CHANCE_KM), 1]
            assert chances == sorted(chances)
            assert 0 < result["radius_km"] <= 20_000
            assert abs(result["lat"]) <= 90
            assert abs(result["lon"]) <= 180
            assert result["evidence"]


@pytest.mark.slow
@pytest.mark.parametrize("stated", [False, True])
def test_a_family_is_placed_with_no_pin_from_a_partner_a_friend_or_a_chat(stated):
    kinds = counted(scored(placer.Placer(), 0, stated)).rows_by_key("kind", named=True, unique=True)
    for kind in "partner away", "friend's track", "child", "everyday", "own track", "event":
        assert kinds[kind]["wrong"] == 0
    for kind in "scan", "received":
        assert (
            sum(kinds[kind][column] for column in ("right", "wrong", "held_near", "held_off")) == 0
        )
    for kind in "holiday, one folder", "holiday, two folders":
        assert kinds[kind]["right"] > 50 * kinds[kind]["wrong"]
        assert kinds[kind]["right"] > kinds[kind]["held_near"]
    for kind in "tour, at a caption", "region, at a caption", "city trip, with captions":
        assert kinds[kind]["wrong"] == 0
    assert kinds["own track"]["right"] > 50
    assert (kinds["everyday"]["right"] > kinds["everyday"]["held_near"]) == stated


@pytest.mark.slow
def test_a_rerun_is_the_same_and_the_order_of_the_files_only_breaks_ties():
    library, _ = Family(1).library()
    shuffled = replace(library, photos=library.photos.sample(fraction=1, shuffle=True, seed=0))
    one, again, other = (
        placer.Placer().place(each).sort("id") for each in (library, library, shuffled)
    )
    assert_frame_equal(one, again)
    km = haversine_km(*one["lat", "lon"].to_numpy().T, *other["lat", "lon"].to_numpy().T)
    assert (km <= one["radius_km"].to_numpy())[one["write"] & other["write"]].all()
    assert (one["write"] != other["write"]).mean() < 0.005
    assert (one["p_25km"] != other["p_25km"]).mean() < 0.01
