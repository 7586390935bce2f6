"""The built-in places and their names."""

import numpy as np
import polars as pl
import pytest

from placer.core.geo.distance import haversine_km
from placer.gazetteer import open_gazetteer
from placer.gazetteer.fame import fame_of_stated
from placer.gazetteer.inflections import CASE_FORMS
from placer.gazetteer.kinds import Category, Kind, Origin
from placer.gazetteer.records import built_in_records
from tests.gazetteer.support import named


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
    assert name in [place["name"] for place in named(gazetteer, written)]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Rom", "Rome"),
        ("Napoli", "Naples"),
        ("Südtirol", "South Tyrol"),
        ("Bretagne", "Brittany"),
        ("Gardasee", "Lake Garda"),
        ("Eiffelturm", "Eiffel Tower"),
        ("富士山", "Mount Fuji"),
        ("Mt Fuji", "Mount Fuji"),
        ("Yosemite", "Yosemite National Park"),
        ("Москве", "Moscow"),
        ("Praze", "Prague"),
        ("Krakowie", "Kraków"),
        ("Суздале", "Suzdal’"),
        ("Helsingissä", "Helsinki"),
        ("Budapesten", "Budapest"),
        ("Berlins", "Berlin"),
    ],
)
def test_other_languages_and_case_forms_mean_the_famous_place(gazetteer, written, name):
    assert named(gazetteer, written)[0]["name"] == name


def test_every_written_case_form_names_a_place(gazetteer):
    forms = pl.read_csv(CASE_FORMS, separator="\t")["forms"].str.split("|").list.explode()
    assert set(gazetteer.named(forms)[0]) == set(range(len(forms)))


def test_a_suburbs_chief_town_is_its_city_and_a_lone_village_is_its_own(gazetteer):
    orly, coober_pedy = (48.74, 2.39), (-29.01, 134.75)
    lat, lon = gazetteer.chief_towns(*np.transpose([orly, coober_pedy, (np.nan, np.nan)]))
    assert haversine_km(lat[:2], lon[:2], [48.86, -29.01], [2.35, 134.75]).max() < 3
    assert np.isnan(lat[2])


def test_the_case_form_of_an_ordinary_word_names_no_town(gazetteer):
    assert "Essen" not in [place["name"] for place in named(gazetteer, "Essens")]


@pytest.mark.parametrize(
    ("written", "shores"),
    [
        ("Bodensee", [(47.55, 9.69), (47.66, 9.18)]),  # Lindau and Konstanz.
        ("Kreta", [(35.37, 24.47), (35.19, 25.72)]),  # Rethymno and Agios Nikolaos.
        ("Teneriffa", [(28.05, -16.72), (28.41, -16.55)]),  # Los Cristianos and Puerto de la Cruz.
    ],
)
def test_an_area_reaches_its_shores_and_not_far_beyond(gazetteer, written, shores):
    area = named(gazetteer, written)[0]
    furthest_km = haversine_km(area["lat"], area["lon"], *np.transpose(shores)).max()
    assert area["kind"] != Kind.TOWN
    assert furthest_km <= area["extent_km"] <= 2 * furthest_km


def test_a_town_does_not_borrow_the_name_of_its_island(gazetteer):
    on_crete = [place for place in named(gazetteer, "Kreta") if 34 < place["lat"] < 36]
    assert [place["name"] for place in on_crete] == ["Crete"]


def test_ids_are_distinct_and_do_not_depend_on_the_build(gazetteer):
    ids = gazetteer.places.take(np.arange(len(gazetteer.places)), ["id"])["id"]
    assert ids.is_unique().all()
    assert [named(gazetteer, name)[0]["id"] for name in ("London", "Japan", "Eiffel Tower")] == [
        "geonames:2643743",
        "area:JP",
        "placer:FR:eiffeltower:paris",
    ]


def test_a_listed_town_is_geonames_own_row(gazetteer):
    in_arabia = (place for place in named(gazetteer, "Dubai") if place["lon"] < 60)  # Not India's.
    (dubai,) = (place for place in in_arabia if place["kind"] == Kind.TOWN)
    assert (dubai["origin"], dubai["rank"]) == (Origin.GEONAMES, 5)
    assert (dubai["sight_lat"], dubai["sight_lon"]) == (25.198, 55.274)


def test_fame_has_one_scale_for_towns_landmarks_and_articles(gazetteer):
    def fame(name):
        return named(gazetteer, name)[0]["fame"]

    stub, long_article = fame_of_stated(pl.Series([2_000, 200_000]))
    assert stub < fame("Crete Senesi") < fame("Lisbon")
    assert fame("Soldeu") < long_article < fame("Eiffel Tower") < fame("London")


def test_every_row_of_the_list_is_whole():
    towns, landmarks = built_in_records()
    both = pl.concat([towns, landmarks])
    assert landmarks.height >= 6000
    assert (landmarks["category"] != Category.NONE).all()
    assert both["rank"].is_between(1, 5).all()
    assert ((both["lat"].abs() <= 90) & (both["lon"].abs() <= 180) & (both["extent_km"] > 0)).all()
    assert both.drop("state").null_count().sum_horizontal().item() == 0


@pytest.mark.slow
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
