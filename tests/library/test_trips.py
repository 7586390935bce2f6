import pytest

from placer import Best, Placer
from placer.evidence.kinds import KINDS
from placer.ranking.model import load_model, save_model
from tests.corpora import photo_table
from tests.library.scenes import (
    BERLIN,
    DAY,
    LEEDS,
    LISBON,
    OSLO,
    PORTO,
    WEEK,
    camera,
    is_at,
    is_suggested_at,
    is_written_at,
    library_of,
    living_in,
    north_of,
    phone,
    photo,
    placed,
    sources,
)

GATE = "Berlin, Brandenburg Gate, Germany"
FLORENCE = {"lat": 43.77, "lon": 11.25}


@pytest.mark.parametrize("hours", [0.1, 3])
@pytest.mark.parametrize("device", [camera, phone])
def test_gps_that_contradicts_clear_words_shows_both_and_writes_neither(device, hours):
    fix = camera("gps", 0, "Day", **LISBON) if device is camera else phone(0, LISBON, "Day")
    result = placed(fix, camera("?", hours, "Day", title=GATE))["?"]
    assert (result["held"], result["write"]) == ("contradicted", False)
    assert sources(result)[-1] == "contradiction"
    both = [result, result["alternatives"][0] | {"status": "placed"}]
    assert all(any(is_at(each, spot) for each in both) for spot in (LISBON, BERLIN))


@pytest.mark.parametrize(("folder", "held"), [("Anna", "contradicted"), ("Porto, Portugal", None)])
def test_a_fix_contradicts_a_folders_name_unless_it_is_in_that_folder(folder, held):
    rows = [camera(f"gps {hours}", hours, folder, **BERLIN) for hours in (0, 0.2)]
    assert placed(*rows, camera("?", 0.1, "Porto, Portugal"))["?"]["held"] == held


@pytest.mark.parametrize("country", ["United States", "Canada", "Brazil"])
def test_a_vast_country_stands_beside_another_months_town(country):
    result = placed(camera("gps", 0, **LISBON), camera("?", 17 * WEEK, tags=[country]))["?"]
    assert (result["status"], result["country"]) == ("placed", country)


def test_contradicted_words_place_no_neighbour():
    rows = camera("gps", 0, **LISBON), camera("words", 0.2, title=GATE), camera("?", 0.21)
    assert is_at(placed(*rows)["?"], LISBON)


def test_words_stand_where_there_was_time_to_travel():
    result = placed(camera("gps", 0, **LISBON), camera("?", 30, title=GATE))["?"]
    assert is_at(result, BERLIN, 5)
    assert result["held"] != "contradicted"
    assert result["p_25km"] > 0.9


def test_explaining_a_contradiction_names_the_other_place():
    library = library_of(camera("gps", 0, **LISBON), camera("?", 0.1, title=GATE))
    held, other = Placer().explain(library, id="?")["It waits for review"].row(0)
    assert held == "contradicted"
    assert "Berlin" in other


@pytest.mark.parametrize(
    ("name", "neighbour", "meant"),
    [
        ("Cambridge", {"tags": ["Boston", "Massachusetts"]}, {"lat": 42.37, "lon": -71.11}),
        ("Cambridge", {"tags": ["London", "England"]}, {"lat": 52.2, "lon": 0.12}),
    ],
)
def test_a_neighbour_settles_which_namesake_is_meant(name, neighbour, meant):
    result = placed(camera("a", 0, **neighbour), camera("?", 5, tags=[name]))["?"]
    assert is_at(result, meant)
    assert result["held"] != "contradicted"
    assert "tag" in sources(result)


def test_a_far_namesake_that_no_journey_reaches_is_not_the_answer():
    edinburgh = {"lat": 55.95, "lon": -3.19}
    result = placed(camera("a", 0, **edinburgh), camera("?", 5, tags=["Perth"]))["?"]
    assert is_at(result, {"lat": 56.4, "lon": -3.43}, 60)
    assert not result["write"]


def test_a_landmark_sharpens_its_folders_country():
    def later(day):
        return placed(camera("a", 0, day, tags=["Golden Gate Bridge"]), camera("?", 0.2, day))["?"]

    result = later("Roadtrip USA/Day 3")
    assert is_at(result, {"lat": 37.82, "lon": -122.48}, 1)
    assert result["radius_km"] < 5
    assert result["p_25km"] > max(0.9, later("Day 3")["p_25km"] - 0.03)


def test_each_day_of_a_tour_is_placed_by_its_own_caption():
    stops = {
        "Christchurch": {"lat": -43.53, "lon": 172.64},
        "Lake Tekapo": {"lat": -43.95, "lon": 170.5},
        "Wanaka": {"lat": -44.7, "lon": 169.13},
    }
    rows = [
        camera(f"{name} {hours}", DAY * day + hours, f"Neuseeland/Day {day}", title=title)
        for day, name in enumerate(stops)
        for hours, title in ((0, name), (0.1, None), (5, None))
    ]
    results = placed(*rows)
    for name, spot in stops.items():
        assert is_at(results[f"{name} 0"], spot, 25)
        assert is_at(results[f"{name} 0.1"], spot, 25)
        assert results[f"{name} 0.1"]["p_25km"] > results[f"{name} 5"]["p_25km"]
        assert not results[f"{name} 5"]["write"]


def test_minutes_from_a_gps_photo_a_photo_is_sure_though_the_camera_leaves_later():
    rows = camera("gps", 0, **PORTO), camera("far", DAY, **LISBON)
    results = placed(*rows, camera("soon", 0.1), camera("later", 2))
    assert is_written_at(results["soon"], PORTO, 0.1)
    assert results["soon"]["p_100km"] >= 0.99
    assert is_at(results["later"], PORTO)
    assert not results["later"]["write"]


def test_one_time_on_many_pictures_from_no_camera_is_no_burst():
    def chance(**named):
        return placed(photo("gps", 0, **PORTO | named), photo("?", 0, **named))["?"]["p_100km"]

    assert chance() < 0.99 < chance(camera="Optik D70")


def test_a_photo_between_two_captions_in_one_town_is_written():
    captions = (
        camera("a", 0, "Holiday", title="Avignon"),
        camera("b", 2, "Holiday", title="Palais des Papes"),
    )
    between = placed(*captions, camera("?", 1, "Holiday"))["?"]
    assert between["write"]
    assert between["p_25km"] > placed(captions[0], camera("?", 1, "Holiday"))["?"]["p_25km"]


@pytest.mark.parametrize("folder", ["Trip", "Porto, Portugal"])
def test_a_photo_is_not_written_where_the_drive_back_may_have_begun(folder):
    out = north_of(PORTO, 90)
    phones = phone(0, out, folder), phone(18, PORTO, folder)
    results = placed(*phones, camera("soon", 0.1, folder), camera("?", 1.5, folder))
    assert is_at(results["soon"], out)
    assert results["soon"]["p_25km"] > 0.85
    assert not results["?"]["write"]


def test_an_islands_middle_is_not_written_on_the_way_between_two_other_towns():
    towns = {0: "Ajaccio", 24: "Corte", 72: "Bonifacio"}
    named = [camera(town, hours, "Corsica", title=town) for hours, town in towns.items()]
    others = [camera(f"{hours}", hours, "Corsica") for hours in (45, 45.1, 48, 48.1, 52)]
    results = placed(*named, *others)
    assert results["Corte"]["p_25km"] > 0.9
    assert not any(results[each["id"]]["write"] for each in others)


def test_a_folders_own_name_stays_the_reason_for_its_photos():
    results = placed(*(camera(f"{n}", n, "Oslo, Norway") for n in range(4)))
    assert set(sources(results["2"])) == {"album"}


def test_a_folders_town_is_not_written_on_a_day_trip_from_it():
    away = [phone(hours, north_of(OSLO, 90), "Oslo, Norway") for hours in (-3, 3)]
    assert not is_written_at(placed(*away, camera("?", 0, "Oslo, Norway"))["?"], OSLO)


@pytest.mark.parametrize("folder", ["Oslo 2021", "Oslo, Norway", "Norway 2021"])
@pytest.mark.parametrize("days", [1, 3])
@pytest.mark.parametrize("has_phone", [False, True])
def test_a_folders_name_does_not_vouch_for_a_day_with_no_gps_amid_a_stay(folder, days, has_phone):
    stay = [
        camera(f"{day} {hour}", DAY * day + hour, folder, **north_of(OSLO, hour / 2) if day else {})
        for day in range(-days, days + 1)
        for hour in (-1, 1, 3)
    ]
    phones = [phone(DAY * day + 1, OSLO, folder) for day in range(-days, days + 1) if day]
    results = placed(*stay, *phones * has_phone)
    for hour in -1, 1, 3:
        assert is_at(results[f"0 {hour}"], OSLO)
        assert not results[f"0 {hour}"]["write"]


def test_a_photo_between_two_distant_gps_photos_is_only_a_suggestion():
    result = placed(camera("a", 0, **LEEDS), camera("?", 2, None), camera("b", 6, **LISBON))["?"]
    assert not result["write"]


def test_a_name_that_recurs_for_years_at_home_is_no_place():
    child = [camera(f"{n}", WEEK * 9 * n + DAY, tags=["Florence"]) for n in range(10)]
    visit = camera("visit", WEEK * 42, tags=["Florence", "Italy"])
    results = placed(*living_in(LEEDS, range(0, 90, 4)), *child, visit)
    assert all(is_suggested_at(results[f"{n}"], LEEDS) for n in range(10))
    assert is_at(results["visit"], FLORENCE)
    assert "recurs in photos from elsewhere: Florence" in results["notes"]


@pytest.mark.parametrize("texts", [{"tags": ["cat", "São Paulo"]}, {"title": "São Paulo at dusk"}])
def test_a_recurring_name_is_noted_as_the_user_wrote_it(texts):
    pet = [camera(f"{n}", WEEK * 9 * n + DAY, **texts) for n in range(10)]
    notes = placed(*living_in(LEEDS, range(0, 90, 4)), *pet)["notes"]
    assert notes.endswith("recurs in photos from elsewhere: São Paulo")


@pytest.mark.parametrize("days", [1, 3])
def test_a_city_that_is_visited_every_year_stays_one(days):
    hours = [WEEK * (9 * n + 2) + DAY * day for n in range(10) for day in range(days)]
    trips = [camera(f"{each}", each, tags=["Oslo"]) for each in hours]
    phones = [phone(each + 4, OSLO) for each in hours] * (days == 1)
    results = placed(*living_in(LEEDS, range(0, 90, 3)), *trips, *phones)
    assert "recurs" not in results["notes"]
    assert is_at(results[f"{hours[0]}"], OSLO)


def test_a_sight_keeps_its_own_spot_if_there_was_time_to_get_there():
    tower = {"lat": 38.6916, "lon": -9.216}
    results = placed(camera("gps", 0, **LISBON), camera("later", 0.85, tags=["belem tower"]))
    assert is_at(results["later"], tower, 1)


def test_two_captions_that_no_journey_joins_are_not_written():
    def results(hours):
        return placed(
            camera("a", 0, "Tour", title="Hoover Dam"),
            camera("b", hours, "Tour", title="Eiffel Tower"),
            camera("c", hours + 0.05, "Tour"),
            camera("later", 50 * WEEK, "France", title="Eiffel Tower"),
        )

    hasty, leisurely = results(8), results(40)
    assert not hasty["b"]["write"]
    assert not hasty["c"]["write"]
    assert all(leisurely[each]["p_25km"] > 0.9 for each in "bc")
    assert hasty["later"]["write"]


def test_no_fit_can_make_a_doubtful_name_sure_by_its_repeats_alone(tmp_path):
    model = load_model(None, KINDS)
    for *_, last in model["library"].members:
        last.bias[:] = 50
    save_model(model, path := tmp_path / "bold.json")
    rows = [camera(f"{n}", n / 20, "Roll", tags=["Bath"]) for n in range(8)]
    with Placer(method=Best(ranker=path)) as placer:
        alone, together = placer.place(photo_table(rows)), placer.place(library_of(*rows))
    assert alone["p_100km"][0] < together["p_100km"].max() < alone["p_100km"][0] + 0.06
    assert not together["write"].any()


def test_a_received_picture_is_less_sure_to_be_from_its_folders_town():
    folder = "Porto, Portugal"
    results = placed(camera("own", 0, folder), photo("?", 1, folder, is_received=True))
    assert is_at(results["?"], PORTO)
    assert results["?"]["p_25km"] < 0.9 < results["own"]["p_25km"]


def test_a_day_with_no_caption_keeps_the_tours_country():
    towns = "Calgary", "Jasper", None, "Vancouver"
    rows = [camera(f"{n}", DAY * n, f"Kanada/Day {n}", title=each) for n, each in enumerate(towns)]
    assert placed(*rows)["2"]["status"] == "placed"
