"""Small libraries that earlier releases placed wrongly, or not at all."""

import shutil
from pathlib import Path

import pytest

import placer
from placer.core.geo.distance import haversine_km
from placer.errors import PlacerError

pytestmark = pytest.mark.slow

CASES = Path(__file__).parent / "cases"


def answer(case, name, **options):
    rows = placer.place(CASES / case / "in", **options).to_dicts()
    (row,) = (row for row in rows if row["id"].endswith(name))
    return row


def km_from(row, lat, lon):
    assert row["status"] == "placed"
    return haversine_km(row["lat"], row["lon"], lat, lon)


@pytest.mark.parametrize(
    ("case", "photos", "town"),
    [
        ("takeout-album-like-year", 1, (38.72, -9.14)),
        ("takeout-album-no-metadata", 1, (38.72, -9.14)),
        ("takeout-album-location", 1, (38.80, -9.38)),
        ("instagram-media-json", 1, (38.72, -9.14)),
        ("headline-and-comments", 3, (60.39, 5.32)),
    ],
)
def test_words_in_unusual_fields_place_the_photos(case, photos, town):
    rows = placer.place(CASES / case / "in").to_dicts()
    assert [km_from(row, *town) < 10 for row in rows] == [True] * photos


def test_a_run_says_that_void_coordinates_are_in_the_file():
    tally = placer.Tally()
    assert answer("gps-status-void", "0007.JPG", tally=tally)["status"] == "placed"
    assert any("GPSStatus V" in reason for reason in tally.skipped)


def test_a_file_name_gives_words():
    row = answer("file-name-words", "001.jpg")
    assert km_from(row, 38.72, -9.14) < 10
    assert {"term": "lisbon", "source": "file name"} in row["evidence"]


def test_a_file_name_gives_the_day_on_which_a_post_speaks():
    row = answer("file-name-date", "WA0004.jpg", posts=CASES / "file-name-date/posts.csv")
    assert km_from(row, 59.91, 10.75) < 10


def test_a_bare_day_does_not_overrule_the_cameras_time():
    assert km_from(answer("day-only-xmp-date", "a.jpg"), 54.97, -1.61) < 1


def test_takeouts_utc_is_not_compared_with_local_time():
    assert km_from(answer("takeout-utc-vs-local", "IMG_2.jpg"), 35.68, 139.76) < 1


def test_a_track_given_as_posts_or_photos_names_the_right_option():
    track = CASES / "gpx-message/walk.gpx"
    with pytest.raises(PlacerError, match=r"walk\.gpx is a track: give it with --tracks"):
        answer("gpx-message", "a.jpg", posts=track)
    with pytest.raises(PlacerError, match="--tracks"):
        placer.place(track)


@pytest.mark.parametrize("words", ["Saint Petersburg, FL", "St Petersburg, Florida"])
def test_a_town_with_its_state_has_a_towns_radius(words):
    (row,) = placer.place(words).to_dicts()
    assert km_from(row, 27.77, -82.64) < row["radius_km"] < 25


@pytest.mark.parametrize(
    ("case", "name", "position"),
    [
        ("dji-xmp-position", "0210.JPG", (44.589, -1.213)),
        ("jxl-compressed-metadata", "4410.jxl", (48.228, 15.332)),
        ("json-sidecar-position", "2204.jpg", (41.963, 12.796)),
        ("location-created", "5000.jpg", (45.7025, 13.7125)),
    ],
)
def test_a_position_in_an_unusual_place_is_known(case, name, position):
    row = answer(case, name)
    assert (row["status"], row["write"]) == ("known", False)
    assert (row["lat"], row["lon"]) == pytest.approx(position, abs=1e-3)


def test_a_country_code_counts_as_the_country():
    assert km_from(answer("country-code", "4010.jpg"), 56.40, -3.43) < 10
    assert km_from(answer("country-code", "4110.jpg"), -31.42, -64.18) < 10


def test_location_created_beats_location_shown():
    row = answer("location-created", "5900.jpg")
    assert km_from(row, 50.95, 1.86) < 5
    assert row["radius_km"] < 25


def test_a_360_cameras_files_are_placed():
    rows = placer.place(CASES / "insta360-files/in").to_dicts()
    assert [km_from(row, 42.64, 18.11) < 10 for row in rows] == [True] * 3


def test_iclouds_album_tables_place_its_photos():
    rows = placer.place(CASES / "icloud-export/in").to_dicts()
    assert [km_from(row, 46.05, 14.51) < 10 for row in rows] == [True] * 2


def test_a_folders_date_is_the_day_on_which_posts_speak():
    rows = placer.place(CASES / "folder-date/in", posts=CASES / "folder-date/posts.csv").to_dicts()
    assert [km_from(row, 55.95, -3.19) < 10 for row in rows] == [True] * 2


def test_facebooks_album_gives_a_caption_and_a_position():
    assert km_from(answer("facebook-export", "344.jpg"), 59.44, 24.75) < 10
    row = answer("facebook-export", "355.jpg")
    assert (row["status"], row["lat"], row["lon"]) == ("known", 58.38, 26.72)


def test_a_facebook_check_in_places_that_hours_photo():
    row = answer("facebook-posts", "6100.jpg", posts=CASES / "facebook-posts/your_posts_1.json")
    assert km_from(row, 50.06, 19.94) < 10


def test_a_misspelt_town_in_placer_toml_stops_the_run(tmp_path):
    shutil.copy(CASES / "gpx-no-fix/in/a.jpg", tmp_path / "Oma.jpg")
    (tmp_path / "placer.toml").write_text('[[place]]\nname = "Oma"\nplace = "Kassle, Germany"')
    with pytest.raises(PlacerError, match=r"placer\.toml: .*'Kassel, Hesse, Germany'"):
        placer.place(tmp_path)
