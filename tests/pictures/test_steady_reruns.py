import pytest

from tests.pictures.library import picture, tags_of, tree
from tests.pictures.test_apply import either_way, pin, target, write

pytestmark = pytest.mark.slow

NUDGED = {"lat": 38.6960, "radius_km": 5.9}  # Half a kilometre from the first estimate.


@either_way
def test_a_pin_that_hardly_changed_is_left_alone(tmp_path, embed):
    path = picture(tmp_path / "a.jpg")
    write(path, embed=embed)
    before = tree(tmp_path)
    assert "already there" in write((path, NUDGED), embed=embed)
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    "change",
    [{"lat": 38.71}, {"radius_km": 8.0}, {"radius_km": 3.0}, NUDGED | {"decision": "accepted"}],
)
def test_a_pin_that_really_changed_is_rewritten(tmp_path, change):
    path = picture(tmp_path / "a.jpg")
    write(path)
    write((path, change))
    (tags,) = tags_of(target(path, False))
    assert tags["XMP-exif:GPSLatitude"] == pytest.approx(change.get("lat", 38.6916))
    assert tags["XMP-exif:GPSHPositioningError"] == change.get("radius_km", 5) * 1000


def test_small_steps_add_up(tmp_path):
    path = picture(tmp_path / "a.jpg")
    for step in range(4):
        write((path, {"lat": 38.6916 + 0.004 * step}))
    assert pin(target(path, False)) == (38.7036, -9.216)


def test_a_rejection_removes_the_pin_that_was_kept(tmp_path):
    path = picture(tmp_path / "a.jpg")
    write(path)
    write((path, NUDGED))
    write((path, NUDGED | {"decision": "rejected"}))
    assert pin(target(path, False)) is None
