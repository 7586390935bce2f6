from contextlib import closing
from datetime import datetime, timedelta
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import placer
from placer import Best, PlacerError
from placer.core.arrays import points_km
from placer.core.geo.distance import haversine_km
from placer.core.loops import quickest
from placer.engines.locations import open_engine
from placer.evidence import nearness
from placer.gazetteer import open_gazetteer
from placer.schemas import CHANCE_KM, POSTS, conform
from tests.corpora import photo_table

NOON = datetime(2019, 5, 14, 12)
PORTO, OSLO = (41.15, -8.61), (59.91, 10.75)
CHANCES = [f"p_{km}km" for km in CHANCE_KM]


def answer(photo, **options):
    photos = photo if isinstance(photo, str) else photo_table([{"id": "?"} | photo])
    return placer.place(photos, **options).row(0, named=True)


def km_from(result, spot):
    assert result["status"] == "placed"
    return haversine_km(result["lat"], result["lon"], *spot)


def posts_of(*posts):
    rows = [
        {"user": "ann", "time": NOON + timedelta(hours=hours), "text": "Hello"} | fields
        for hours, fields in posts
    ]
    return conform(pl.DataFrame(rows, infer_schema_length=None), POSTS)


def pinned(spot):
    return {"lat": spot[0], "lon": spot[1]}


@pytest.fixture(scope="module")
def example_index(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    placer.index(examples / "train.tsv.gz", folder)
    return folder


@pytest.fixture(scope="module")
def example_photos(examples):
    return pl.read_csv(examples / "test.tsv", separator="\t").drop("lat", "lon")


@pytest.mark.parametrize(
    "words", ["IMG_4136", "screenshot", "birthday cake", "nice sunset", "DSC00042.JPG", "!?"]
)
def test_words_that_say_nothing_are_unknown(words):
    result = answer(words)
    assert (result["status"], result["lat"], result["place"]) == ("unknown", None, None)
    assert answer(words, always=True)["lat"] is not None


@pytest.mark.parametrize(
    "words",
    [
        *("Sydney's first birthday", "Florence on her scooter", "Charlotte with the twins"),
        *("Oslo and Lisbon 2013", "Essen, Pizza", "Essen", "Essen mit Kollegen"),
    ],
)
def test_doubtful_words_give_no_pin_that_apply_would_write(words):
    assert not answer(words, always=True)["write"]


@pytest.mark.parametrize(
    "words",
    [
        *("Tennessee warbler", "Ascot tie", "Cheddar cheese", "Denzel Washington", "Toledo steel"),
        *("Taj Mahal jigsaw", "Lego Neuschwanstein", "Sketch of the Golden Gate Bridge"),
    ],
)
def test_a_name_in_another_sense_is_not_written(words):
    assert not answer(words)["write"]
    assert not answer({"title": words})["write"]


@pytest.mark.parametrize(
    ("words", "spot", "km"),
    [
        ("Golden Gate Bridge", (37.82, -122.48), 1),
        ("Eiffelturm", (48.858, 2.294), 1),
        ("Sunrise at Angkor Wat", (13.41, 103.87), 2),
        ("金閣寺", (35.039, 135.729), 1),
    ],
)
def test_a_landmark_is_written_with_no_download(words, spot, km):
    result = answer(words)
    assert km_from(result, spot) < km
    assert result["write"]


@pytest.mark.parametrize("field", ["tags", "title"])
@pytest.mark.parametrize(
    ("words", "spot"),
    [
        ("Moscow, ID", (46.73, -117.0)),
        ("Kansas City, Kansas", (39.11, -94.68)),
        ("London, Canada", (42.98, -81.23)),
        ("Hyde Park, Sydney", (-33.87, 151.21)),
        ("Portobello, Edinburgh", (55.95, -3.11)),
    ],
)
def test_a_name_is_read_within_the_larger_place_that_follows_it(field, words, spot):
    result = answer({field: words.split(", ") if field == "tags" else words})
    assert result["status"] == "placed"
    assert km_from(result, spot) < 10


@pytest.mark.parametrize("words", ["Santa Claus", "Dairy farm", "Leitung 2014", "Cheval 2014"])
def test_a_word_that_a_village_also_bears_places_nothing(words):
    assert answer({"title": words})["status"] == "unknown"


def test_a_landmarks_short_name_is_not_left_to_a_village_or_to_one_of_many():
    assert km_from(answer({"title": "Notre Dame"}), (48.853, 2.35)) < 1
    assert km_from(answer({"title": "Rialto"}), (45.438, 12.336)) < 1
    assert not answer({"title": "Royal Palace"})["write"]


def test_a_volcano_is_found_and_waits_since_it_is_photographed_from_far_off():
    result = answer("富士山")
    assert km_from(result, (35.36, 138.73)) < 5
    assert result["radius_km"] < 50
    assert not result["write"]


@pytest.mark.parametrize(
    ("words", "spot", "width_km"),
    [
        ("Lake Garda", (45.6, 10.7), 30),
        ("Bodensee", (47.6, 9.4), 30),
        ("Toskana 2012", (43.4, 11.1), 100),
        ("Bali", (-8.4, 115.2), 60),
        ("Cornwall", (50.4, -4.9), 55),
        ("Kreta", (35.2, 24.9), 100),
        ("Teneriffa", (28.3, -16.6), 35),
    ],
)
def test_a_lake_an_island_or_a_region_has_its_true_size(words, spot, width_km):
    result = answer(words)
    assert km_from(result, spot) < width_km
    assert width_km / 2 < result["radius_km"] < 3 * width_km


@pytest.mark.parametrize("field", ["title", "albums"])
@pytest.mark.parametrize(
    "words", ["Hamburg 2009", "Seville by night", "A weekend in Turin", "Calgary", "仙台の夜景"]
)
def test_a_well_known_town_that_is_plainly_named_is_written(words, field):
    assert answer({field: words if field == "title" else [words]})["write"]


def test_a_name_of_one_word_is_not_searched_for_others():
    found = placer.explain("Winchester")["Places that the words may name"]
    assert set(found["term"]) == {"winchester"}


@pytest.mark.parametrize(
    ("title", "spot"),
    [
        ("Зима в Москве", (55.75, 37.62)),
        ("Осень в Пскове", (57.82, 28.33)),
        ("Víkend v Praze", (50.09, 14.42)),
        ("Вечер в Великом Новгороде", (58.52, 31.27)),
        ("Spacer po Zielonej Górze", (51.94, 15.51)),
        ("Sobota v Hradci Králové", (50.21, 15.83)),
    ],
)
def test_an_inflected_name_is_found(title, spot):
    assert km_from(answer({"title": title}), spot) < 10


@pytest.mark.parametrize(
    "title",
    [
        *("Flight to Hamburg", "Back from Hamburg", "Wish I were in Hamburg", "Flug nach Calgary"),
        "They say that Hamburg will have snow tomorrow",
    ],
)
def test_a_town_that_is_only_spoken_of_is_not_written(title):
    assert not answer({"title": title})["write"]


@pytest.mark.parametrize("field", ["caption", "albums"])
@pytest.mark.parametrize(
    "words",
    [
        *("Berlin @ House of Blues", "Sushi @ Kyoto Garden", "Döner @ Istanbul Grill"),
        *("Tour Eiffel en allumettes", "Golden Gate Bridge poster"),
        *("Hund im Zwinger", "Casa de campo", "Hôtel de ville", "Центральный парк"),
    ],
)
def test_a_band_a_restaurant_a_replica_or_a_generic_name_is_not_written(words, field):
    assert not answer({field: words if field == "caption" else [words]})["write"]


@pytest.mark.parametrize("tags", [["Leiden", "Krankenhaus"], ["Gießen", "Blumen", "Sommer"]])
def test_other_keywords_do_not_make_a_word_a_town(tags):
    assert (answer({"tags": tags})["p_25km"] or 0) < 0.7


@pytest.mark.parametrize("words", ["Zwinger, Dresden", "Dinner in Kyoto", "Beer @ Hofbräuhaus"])
def test_a_place_in_like_words_is_written(words):
    assert answer({"caption": words})["write"]


def test_a_venue_pinned_to_a_caption_counts_whatever_is_said_before_it():
    result = answer({"caption": "We will miss you all, see you next year @ Eiffel Tower"})
    assert km_from(result, (48.858, 2.294)) < 1
    assert result["write"]


@pytest.mark.slow
@pytest.mark.parametrize("areas", [["state"], ["country"], ["state", "country"]])
def test_a_towns_true_areas_keep_it_the_answer_and_seldom_widen_it(areas):
    towns = large_towns()

    def placed(*columns):
        results = placer.place(towns.select(tags=pl.concat_list(columns)), always=True)
        return results.with_columns(
            km=haversine_km(results["lat"], results["lon"], towns["lat"], towns["lon"])
        )

    alone = placed("name")
    is_sure = (alone["p_100km"] >= 0.95) & (alone["radius_km"] <= 25)
    fuller = placed("name", *areas).filter(is_sure & (alone["km"] < 25))
    assert fuller.height > 0.8 * towns.height
    assert (fuller["status"] == "placed").all()
    assert (fuller["km"] < 50).mean() > 0.998  # A state may hold two towns of one name.
    assert (fuller["radius_km"] > 50).mean() < 0.02


@cache
def large_towns():
    gazetteer = open_gazetteer()
    places = gazetteer.places
    rows = np.flatnonzero(places["population"][: len(gazetteer.town_map)] > 300_000)
    rows = rows[places["state"][rows] >= 0]
    areas = {
        each: places.take(places[each][rows], ["name"])["name"] for each in ("state", "country")
    }
    return places.take(rows, ["name", "lat", "lon"]).with_columns(**areas)


def test_a_town_is_named_as_itself_not_as_the_quarter_that_holds_its_sights():
    assert placer.place(["Rome", "Las Vegas"])["place"].to_list() == [
        "Rome, Italy",
        "Las Vegas, Nevada, United States",
    ]


def test_the_results_say_what_is_written_and_why_not():
    results = placer.place(["Eiffel Tower", "Mont Blanc", "Portugal", "cake"])
    assert results["write"].to_list() == [True, False, False, False]
    assert results["held"].to_list() == [None, "unsure", "wide", None]


def test_photos_with_the_same_words_get_the_same_answer_under_their_own_ids():
    photos = photo_table([{"id": str(n), "tags": [("oslo", "porto")[n % 2]]} for n in range(6)])
    results = placer.place(photos)
    assert results["id"].to_list() == photos["id"].to_list()
    assert results["lat"].round().to_list() == [60, 41] * 3


def test_a_folders_area_chooses_between_towns_of_one_name():
    result = answer({"title": "Cordoba", "albums": ["Day 2", "Andalusia"]})
    assert km_from(result, (37.88, -4.78)) < 10
    assert result["radius_km"] < 25


def test_the_most_specific_text_outdoes_an_album():
    assert km_from(answer({"albums": ["Porto", "Lisbon 2018"]}), PORTO) < 10
    assert km_from(answer({"albums": ["Lisbon 2018"], "tags": ["Porto"]}), PORTO) < 10
    assert km_from(answer({"albums": ["Day 2", "Oslo 2018"], "tags": ["nice"]}), OSLO) < 10
    quarter = answer({"albums": ["Lisbon, Portugal"], "tags": ["Belém"]})
    assert km_from(quarter, (38.70, -9.20)) < quarter["radius_km"] + 1 < 25
    assert answer({"albums": ["Oslo 2018"], "is_screenshot": True})["status"] == "unknown"


@pytest.mark.parametrize(
    ("words", "spot"),
    [
        ("sunset at the golden gate, san francisco", (37.77, -122.42)),
        ("paris", (48.85, 2.35)),
        ("paris, texas", (33.66, -95.56)),
        ("perth, scotland", (56.40, -3.43)),
        ("Bauru, São Paulo", (-22.31, -49.06)),
        ("Rome 2015", (41.89, 12.51)),
        ("Venice, Italy", (45.44, 12.33)),
        ("melbourne", (-37.81, 144.96)),
        ("東京タワーの夜景", (35.69, 139.69)),
        ("Москва", (55.75, 37.62)),
        ("दिल्ली", (28.65, 77.23)),
        ("MÜNCHEN", (48.14, 11.58)),
        ("lodz", (51.77, 19.47)),
        ("riodejaneiro", (-22.91, -43.18)),
    ],
)
def test_a_town_is_found_with_no_index(words, spot):
    assert km_from(answer(words), spot) < 15


@pytest.mark.parametrize(
    ("words", "name"), [("Portugal", "Portugal"), ("new mexico", "New Mexico, United States")]
)
def test_an_area_gets_a_wide_radius_and_its_own_name(words, name):
    result = answer(words)
    assert (result["status"], result["place"]) == ("placed", name)
    assert result["radius_km"] >= 100


@pytest.mark.parametrize(("words", "lon"), [("Athens", 23.7), ("Naples", 14.3), ("Perth", 115.9)])
def test_fame_settles_a_name_that_several_towns_share(words, lon):
    assert answer(words)["lon"] == pytest.approx(lon, abs=0.2)


def test_a_small_namesake_does_not_unsettle_a_great_city():
    result = answer("sunset at the golden gate, san francisco")
    assert result["place"].endswith("California, United States")
    assert result["write"]


def test_the_evidence_names_the_deciding_words_and_their_source():
    result = answer({"tags": ["cake", "portugal"], "title": "A wet day in Porto"})
    assert km_from(result, PORTO) < 10
    assert {(each["term"], each["source"]) for each in result["evidence"]} == {
        ("porto", "title"),
        ("portugal", "tag"),
    }


def test_a_person_is_no_place():
    photo = {"tags": ["Sydney"], "title": "Sydney 2019"}
    assert answer(photo)["status"] == "placed"
    assert answer(photo | {"people": ["Sydney"]})["status"] == "unknown"


def test_alternatives_are_distinct_places_that_share_one_certainty():
    result = answer("Kraków, Gdańsk", top=3)
    spots = [result, *result["alternatives"]]
    assert sorted(round(spot["lat"]) for spot in spots[:2]) == [50, 54]
    for one, other in combinations(spots, 2):
        assert haversine_km(one["lat"], one["lon"], other["lat"], other["lon"]) > 100
    assert result["p_100km"] + sum(spot["probability"] for spot in spots[1:]) <= 1.005


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.text(max_size=30) | st.sampled_from(["oslo", "peru", "東京"]), max_size=6))
def test_any_words_get_rising_chances_and_a_position_on_earth(tags):
    result = answer({"tags": tags, "title": " ".join(tags)}, always=True, top=2)
    chances = [0, *(result[name] for name in CHANCES), 1]
    assert chances == sorted(chances)
    assert abs(result["lat"]) <= 90
    assert abs(result["lon"]) <= 180
    assert 0 < result["radius_km"] <= 20_015


@pytest.mark.slow
def test_a_photo_alone_gets_the_answer_that_it_gets_in_a_batch(
    example_index, example_photos, examples
):
    options = {"index": example_index, "posts": examples / "posts.tsv", "always": True, "top": 2}
    together = placer.place(example_photos, **options)
    for row in range(0, example_photos.height, example_photos.height // 8):
        assert_frame_equal(
            placer.place(example_photos[row], **options), together[row], check_exact=True
        )


@pytest.mark.slow
def test_the_size_of_the_parts_changes_no_answer(example_index, example_photos, monkeypatch):
    options = {"index": example_index, "always": True, "top": 2}
    expected = placer.place(example_photos, **options)
    monkeypatch.setattr("placer.core.network._CELLS_AT_ONCE", 7 * 16)
    monkeypatch.setattr("placer.evidence.usage._PHOTOS_AT_ONCE", 9)
    assert_frame_equal(placer.place(example_photos, **options), expected, check_exact=True)


def test_words_that_fold_to_nothing_are_passed_over():
    assert km_from(answer({"title": "ʻ ʻ Oslo"}), OSLO) < 10


def test_one_tag_makes_no_name_with_itself():
    results = placer.place(["baden, spa", "bora, sedan", "walla", "aviv, tel"])
    assert results["status"].to_list() == ["unknown"] * 3 + ["placed"]


@pytest.mark.parametrize(
    ("words", "backing"),
    [
        ("farm, house, porch, white", "washington dc"),
        ("flamingo, lake, salt", "utah"),
        ("jigsaw, eiffel tower", "paris"),
        ("bedroom, colosseum, poster", "rome"),
    ],
)
def test_a_name_by_chance_or_of_a_copy_is_written_only_with_backing(words, backing, example_index):
    for index in None, example_index:
        assert not answer(words, index=index)["write"]
    assert answer(f"{words}, {backing}")["p_100km"] > answer(words, always=True)["p_100km"]


def test_a_split_name_and_a_town_beside_a_toy_are_sure():
    assert placer.place(["angeles, los", "aviv, tel", "billund, lego"])["p_100km"].min() >= 0.95


def test_the_footprint_loop_gives_the_same_bits_compiled_or_not():
    random = np.random.default_rng(0)
    points = points_km(*random.normal(40, 10.0 ** random.integers(-3, 2, 90), (2, 90)))
    spots = np.vstack([points[:, :60], random.random((2, 60), np.float32) + 0.01])
    arguments = spots, np.array([[0, 25], [25, 60]]), points[:, 60:].reshape(3, -1, 2).copy()
    plain, compiled = np.zeros((2, len(nearness.SCALES_KM), 15, 2), np.float32)
    nearness._add_shares(plain, *arguments)
    quickest(nearness._add_shares, 1, 0)(compiled, *arguments)
    assert plain.any(axis=(1, 2)).all()
    assert np.array_equal(plain, compiled)


@pytest.mark.slow
def test_the_engines_agree(location, example_index, example_photos, examples):
    placer.index(examples / "train.tsv.gz", location)
    here, there = (
        placer.place(example_photos, index=index, always=True, top=2)
        for index in (example_index, location)
    )
    assert_frame_equal(here, there, check_exact=True)


def test_an_index_teaches_a_word_and_hides_nothing_else(tmp_path):
    def visits(tag, lat, lon):
        return [
            {"id": f"{tag}{n}", "user": f"{tag}{n}", "tags": [tag, "walk"]}
            | pinned((lat + n / 1e4, lon))
            for n in range(30)
        ]

    sights = {"quillrock": (46.3, 8.2), "marlpool": (-41.3, 173.1), "tarnwick": (54.5, -3.1)}
    rows = [row for tag, spot in sights.items() for row in visits(tag, *spot)]
    placer.index(photo_table(rows), tmp_path / "index")
    assert answer("quillrock")["status"] == "unknown"
    assert km_from(answer("quillrock, walk", index=tmp_path / "index"), sights["quillrock"]) < 1
    assert km_from(answer("oslo, walk", index=tmp_path / "index"), OSLO) < 10
    with closing(open_engine(tmp_path / "index")) as engine:
        assert engine.terms(pl.Series(["walk"]))["owners"].to_list() == [90]
    assert answer("walk", index=tmp_path / "index")["status"] == "unknown"
    assert answer("!", index=tmp_path / "index", always=True) == answer("!", always=True)


def test_the_nearer_post_wins():
    posts = posts_of((-0.5, pinned(PORTO)), (200, pinned(OSLO)))
    for hours, spot in (0, PORTO), (200.5, OSLO):
        photo = {"user": "ann", "taken": NOON + timedelta(hours=hours)}
        result = answer(photo, posts=posts)
        assert km_from(result, spot) < 1
        assert result["evidence"][0]["source"] == "post"


@pytest.mark.parametrize("count", [12, 200, 2000])
def test_more_agreeing_positions_are_not_weaker(count):
    posts = posts_of(*((hours, pinned(PORTO)) for hours in np.linspace(-3, 3, count)))
    result = answer({"user": "ann", "taken": NOON}, posts=posts)
    assert km_from(result, PORTO) < 1
    assert result["p_100km"] > 0.9


def test_posts_that_name_a_town_point_to_it():
    posts = posts_of(*((hours, {"text": "I'm in Porto, Portugal!"}) for hours in (-20, -2, 1)))
    result = answer({"user": "ann", "taken": NOON}, posts=posts, always=True)
    assert haversine_km(result["lat"], result["lon"], *PORTO) < 10


def test_posts_that_agree_with_a_tag_do_not_unsettle_it():
    texts = {-300: "Hello Madrid", -3: "Off to Porto", 2: "Porto at last", 900: "Rain in Oslo"}
    posts = posts_of(*((hours, {"text": text}) for hours, text in texts.items()))
    result = answer({"user": "ann", "taken": NOON, "tags": ["porto"]}, posts=posts)
    assert km_from(result, PORTO) < 10
    assert result["radius_km"] < 25


def test_posts_that_only_name_towns_do_not_unsettle_one_with_a_position():
    photo, worded = {"user": "ann", "taken": NOON}, (-100, {"text": "Hello Madrid"})
    result = answer(photo, posts=posts_of((-0.5, pinned(PORTO)), (0.5, pinned(PORTO)), worded))
    assert km_from(result, PORTO) < 1
    assert result["p_100km"] > 0.9


def test_only_the_owners_posts_count():
    photos = photo_table([{"id": user, "user": user, "taken": NOON} for user in ("ann", "bob")])
    results = placer.place(photos, posts=posts_of((0, pinned(PORTO))), always=True)
    assert results["status"].to_list() == ["placed", "unknown"]
    assert_frame_equal(results[1], placer.place(photos[1], always=True))


@pytest.mark.parametrize(
    ("home", "spot"), [("London, England", (52.20, 0.12)), ("Boston, MA", (42.38, -71.11))]
)
def test_the_home_chooses_between_namesakes(home, spot):
    for stated in (home, f"{spot[0]}, {spot[1]}"):
        assert km_from(answer({"tags": ["cambridge"], "home": stated}, always=True), spot) < 2
    for typed in (home, f"({spot[0]}, {spot[1]})"):
        by_option = answer({"tags": ["cambridge"]}, method=Best(home=typed), always=True)
        assert km_from(by_option, spot) < 5


@pytest.mark.parametrize(
    ("town", "home"),
    [("perth", "Dundee"), ("melbourne", "Orlando, FL"), ("birmingham", "Atlanta, GA")],
)
def test_a_namesake_near_home_keeps_the_famous_town_from_being_written(town, home):
    famous, result = answer(town), answer(town, method=Best(home=home), always=True)
    assert not result["write"] or km_from(result, (famous["lat"], famous["lon"])) > 1000


def test_a_home_or_a_post_from_years_away_places_nothing_by_itself():
    assert answer("birthday cake", method=Best(home="Leeds, England"))["status"] == "unknown"
    posts = posts_of((50_000, pinned(PORTO)))
    assert answer({"user": "ann", "taken": NOON}, posts=posts)["status"] == "unknown"


@pytest.mark.parametrize("days", [25, 31, 60])
def test_a_position_posted_weeks_away_places_nothing(days):
    posts = posts_of((-24 * days, pinned(PORTO)))
    assert answer({"user": "ann", "taken": NOON}, posts=posts)["status"] == "unknown"


def test_a_home_that_names_no_place_is_refused():
    with pytest.raises(PlacerError, match="names no known place"):
        answer("cake", method=Best(home="Xqzzq"))
    with pytest.raises(PlacerError, match=r"the home 'Kassle, Germany' .* 'Kassel, Hesse"):
        answer("cake", method=Best(home="Kassle, Germany"))


def test_the_home_does_not_overrule_the_words():
    assert km_from(answer("oslo, norway", method=Best(home="Porto, Portugal")), OSLO) < 10


def test_explain_shows_the_namesakes_and_ends_at_the_answer():
    tables = placer.explain("paris, texas")
    named = tables["Places that the words may name"].filter(term="paris")
    assert "Texas" in named["within"][0]
    assert any("France" in within for within in named["within"])
    assert tables["Answer"]["place"][0] == answer("paris, texas")["place"]


@pytest.mark.data
@pytest.mark.parametrize(
    ("training", "test", "floors"),
    [
        (None, "world", [16, 45, 55.5, 69.1]),
        ("world", "world", [16.3, 45.8, 56.1, 70.4]),
        ("local", "local", [49.8, 77.5, 88.9, 92.2]),
        ("local", "world", [14.7, 43.4, 53.2, 69.2]),
    ],
)
def test_the_shipped_ranker_is_accurate_and_calibrated(data, training, test, floors):
    train = training and data / training / "train.tsv.gz"
    measures = placer.evaluate(data / test / "test.tsv.gz", train=train).measures["best"]
    for km, floor in zip((1, 10, 100, 1000), floors, strict=True):
        assert 100 * measures[f"within_{km}km"] >= floor
    assert 0.75 <= measures["within_radius"] <= 0.85
    assert measures["ece_100km"] <= 0.05
