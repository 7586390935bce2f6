import numpy as np
import polars as pl
import pytest

import placer
from placer.core.geo.distance import haversine_km
from placer.gazetteer import open_gazetteer
from placer.text.tokens import term


@pytest.fixture(scope="module")
def gazetteer():
    return open_gazetteer()


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Lissabon", "Lisbon"),
        ("St. Louis", "St. Louis"),
        ("Saint Petersburg", "Saint Petersburg"),
        ("鎌倉", "Kamakura"),
        ("Deutschland", "Germany"),
        ("U.S.A.", "United States"),
        ("Bayern", "Bavaria"),
        ("Marin", "Marin County"),
    ],
)
def test_a_place_is_found_under_its_other_names(gazetteer, written, name):
    first, _ = gazetteer.find(pl.select(term(pl.lit(written))).to_series())
    places = gazetteer.names["place"][gazetteer.namesakes(first)[1]]
    assert name in gazetteer.places.take(places, ["name"])["name"]


@pytest.mark.parametrize("most_interpreted", [10**12, 0])
def test_the_nearest_town_is_the_one_that_a_full_search_finds(
    gazetteer, monkeypatch, most_interpreted
):
    monkeypatch.setattr("placer.gazetteer.lookup._MOST_INTERPRETED", most_interpreted)
    random = np.random.default_rng(0)
    lat = np.r_[random.uniform(-90, 90, 60), 90, -90, -17, -17]
    lon = np.r_[random.uniform(-180, 180, 60), 0, 0, 180, -180]
    towns = [gazetteer.places[axis][: len(gazetteer.town_map)] for axis in ("lat", "lon")]
    for town, *spot in zip(gazetteer.nearest_towns(lat, lon), lat, lon, strict=True):
        distances = haversine_km(*towns, *spot)
        assert distances[town] == pytest.approx(distances.min(), abs=0.01)


def test_a_name_fits_its_radius(gazetteer):
    names = gazetteer.describe(30.267, -97.743, [10, 250, 2000]).to_list()
    assert names == ["Austin, Texas, United States", "Texas, United States", "United States"]
    assert gazetteer.describe(1.29, 103.85, 10).to_list() == ["Singapore"]
    assert gazetteer.describe([-45, np.nan], [-130, np.nan], 1).to_list() == [None, None]


def test_a_geonames_dump_adds_its_landmarks(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACER_CACHE", str(tmp_path / "cache"))
    fields = ["1", "Quillrock Falls", "Quillrock Falls", ""]
    fields += ["46.59", "7.91", "H", "FLLS", "CH", "", "BE", *[""] * 8]
    (tmp_path / "CH.txt").write_text("\t".join(fields) + "\n")
    words = ["Quillrock Falls", "oslo"]
    results = placer.place(words, method=placer.Best(gazetteer=tmp_path / "CH.txt"))
    assert results.select("status", "lat", "lon").row(0) == ("placed", 46.59, 7.91)
    assert results["place"][1] == "Oslo, Norway"


def test_a_cache_that_cannot_be_written_names_the_cure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PLACER_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(placer.PlacerError, match="set PLACER_CACHE"):
        open_gazetteer()
