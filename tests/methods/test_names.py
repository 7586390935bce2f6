"""The country, state, city and location of results."""

import csv
import io
import json

import numpy as np
import polars as pl
import pytest
from PIL import Image

import placer
from placer.gazetteer import open_gazetteer
from placer.ranking.stated_names import stated_names
from placer.schemas import NAMES
from tools.benchmarks.accuracy import names_line


@pytest.fixture(scope="module")
def opened():
    with placer.Placer() as opened:
        yield opened


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("Tuscany 2014", ("IT", "Italy", "Tuscany", None, None)),
        ("Canada", ("CA", "Canada", None, None, None)),
        ("Strasbourg", ("FR", "France", "Grand Est", "Strasbourg", None)),
        ("Eiffel Tower", ("FR", "France", "Île-de-France", "Paris", "Eiffel Tower")),
        ("Castle Combe, Wiltshire", ("GB", "United Kingdom", "England", "Castle Combe", None)),
        ("birthday cake", (None,) * 5),
    ],
)
def test_only_the_sure_levels_are_named(opened, words, names):
    assert opened.place(words, always=True).select(*NAMES).row(0) == names


@pytest.mark.parametrize("words", ["Alps", "Niagara Falls"])
def test_a_place_across_a_border_has_no_country(opened, words):
    assert opened.place(words)["status", "country"].row(0) == ("placed", None)


@pytest.mark.parametrize(
    ("words", "stranger"),
    [
        ("Castle Combe", "Nettleton"),
        ("Bibury", "Arlington"),
        ("Lake Garda", "Brenzone"),
    ],
)
def test_a_place_keeps_the_name_that_the_photo_used(opened, words, stranger):
    place = opened.place(words)["place"][0]
    assert place.startswith(f"{words}, ")
    assert stranger not in place


def test_a_folder_does_not_name_the_country_of_a_day_trip_across_the_border(opened):
    photos = pl.DataFrame(
        {
            "albums": [["2020 Munich"]] * 12,
            "caption": [None] * 4 + ["Day trip to Salzburg"] * 4 + [None] * 4,
            "taken": [f"2020-09-0{day} {hour}:00" for day in (4, 5, 6) for hour in range(11, 15)],
        }
    )
    countries = opened.place(photos, library=True)["country"].to_list()
    assert countries[:4] == ["Germany"] * 4
    assert "Germany" not in countries[4:8]


def test_a_pin_near_a_border_is_sure_of_its_country_only_if_it_is_narrow():
    kehl = {"lat": 48.572, "lon": 7.835, "radius_km": [0.2, 20], "place": None}
    stuttgart = kehl | {"lat": 48.78, "lon": 9.18}
    spots = pl.concat(map(pl.DataFrame, (kehl, stuttgart))).cast({"place": pl.String})
    assert stated_names(spots, open_gazetteer())["country_code"].to_list() == [
        *("DE", None),
        *("DE", "DE"),
    ]


def test_real_positions_are_named_up_to_the_border_and_not_at_sea(opened):
    cases = [
        (48.8584, 2.2945, "FR", "Paris"),
        (43.0790, -79.0790, "CA", "Niagara Falls"),
        (43.0857, -79.0645, "US", "Niagara Falls"),
        (48.7, -113.7, "US", None),  # Glacier National Park.
        (38.5, -11.5, None, None),  # The Atlantic, 200 km off Lisbon.
    ]
    photos = pl.DataFrame([case[:2] for case in cases], ["lat", "lon"], orient="row")
    assert opened.place(photos)["lat", "lon", "country_code", "city"].rows() == cases


@pytest.mark.parametrize(
    ("spot", "names"),
    [
        ((41.899, 12.473), ("Lazio", "Rome")),  # The Vatican is nearer than the city's centre.
        ((40.718, -74.033), (None, None)),  # Jersey City's shore is nearer to Manhattan's towns.
        ((46.051, 14.506), ("Ljubljana", "Ljubljana")),
        ((-4.055, 39.664), ("Mombasa County", "Mombasa")),
    ],
)
def test_a_city_takes_no_name_from_across_a_border(opened, spot, names):
    assert (
        opened.place(pl.DataFrame([spot], ["lat", "lon"], orient="row"))["state", "city"].row(0)
        == names
    )


def test_a_town_is_no_district_of_a_city_in_another_state(opened):
    gatineau = pl.DataFrame({"lat": [45.43], "lon": [-75.709]})
    assert opened.place(gatineau)["place"].item() == "Hull, Quebec, Canada"


def test_a_rough_real_position_has_no_city(opened):
    photos = pl.DataFrame({"lat": 48.8584, "lon": 2.2945, "accuracy": [16, 8]})
    assert opened.place(photos)["country", "city"].rows() == [("France", "Paris"), ("France", None)]


def test_a_photo_has_the_same_names_in_any_batch(opened, examples):
    photos = pl.read_csv(examples / "test.tsv", separator="\t").head(40)
    for some in photos, photos.drop("lat", "lon"):
        alone = pl.concat(opened.place(photo) for photo in some.iter_slices(1))
        assert alone["country"].count() > 20
        assert alone.select("place", *NAMES).equals(opened.place(some).select("place", *NAMES))


def test_names_follow_the_owners_decisions(opened, tmp_path):
    for number, folder in enumerate(["Colosseum", "Eiffel Tower", "Castle Combe"]):
        (tmp_path / folder).mkdir()
        Image.new("RGB", (8, 8), (60 * number, 0, 0)).save(tmp_path / folder / "a.jpg")
    results = opened.place(tmp_path).sort("id")
    decided = results.with_columns(
        decision=pl.Series(["accepted", "rejected", "moved"]),
        lat=results["lat"].scatter(2, 38.7223),
        lon=results["lon"].scatter(2, -9.1393),
        place=results["place"].scatter(2, None),
    )
    placer.apply(decided, write=True)
    assert opened.place(tmp_path).sort("id")["country_code", "city"].rows() == [
        ("GB", "Castle Combe"),
        (None, None),
        ("PT", "Lisbon"),
    ]


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("de", ("Florenz, Italien", "IT", "Italien", "Toskana", "Florenz")),
        ("it-IT", ("Firenze, Italia", "IT", "Italia", "Toscana", "Firenze")),
        ("ru", ("Флоренция, Италия", "IT", "Италия", "Тоскана", "Флоренция")),
        ("sw", ("Florence, Italia", "IT", "Italia", "Tuscany", "Florence")),
    ],
)
def test_a_language_changes_the_names_that_it_has(language, names):
    photos = pl.DataFrame({"lat": [43.7731, None], "lon": [11.256, None], "title": "cake"})
    results = placer.place(photos, method=placer.Best(language=language), top=2)
    assert results.select("place", *NAMES).drop("location").rows() == [names, (None,) * 5]


@pytest.mark.parametrize(
    ("town", "language", "name"),
    [
        ("Prague", "it", "Praga"),
        ("Zadar", "de", "Zadar"),
        ("Rome", "de", "Rom"),
        ("Lisbon", "es", "Lisboa"),
    ],
)
def test_a_town_has_its_own_name_in_a_language_and_not_that_of_its_area(town, language, name):
    result = placer.place(town, method=placer.Best(language=language))
    assert result["place"][0].split(", ")[0] == name


def test_an_unknown_language_is_refused(cli):
    code, _, errors = cli("place", "Paris", "--language", "German")
    assert code
    assert "language cannot be 'German': give a code, such as de" in errors


def test_every_format_has_the_names(cli):
    def placed(form):
        return cli("place", "Tuscany 2014", "--language", "de", "--format", form)[1]

    expected = dict(zip(NAMES, ["IT", "Italien", "Toskana", None, None], strict=True))
    assert list(json.loads(placed("jsonl")).items())[-5:] == list(expected.items())
    assert json.loads(placed("geojson"))["features"][0]["properties"].items() >= expected.items()
    assert next(csv.DictReader(io.StringIO(placed("csv"))))["state"] == "Toskana"
    assert "Sure of   Toskana, Italien" in placed("table")
    assert "Sure of: Toskana, Italien" in placed("kml")


def test_the_names_in_results_are_no_evidence(opened):
    results = opened.place(["Strasbourg", "cake"]).drop("evidence", "alternatives")
    # The user has added a column, and typed a city for the photo that had none.
    table = results.with_columns(title=pl.lit("cake"), city=pl.col("city").fill_null("Lisbon"))
    tally = placer.Tally()
    assert opened.place(table, tally=tally)["country_code"].to_list() == [None, "PT"]
    assert tally.skipped["place names that placer gave"] == 1


@pytest.mark.data
def test_each_level_is_right_for_95_percent(data):
    from placer.readers.photos import read_photos

    photos = pl.concat(read_photos([data / "world/train.tsv.gz"], placer.Reading(), placer.Tally()))
    parts = names_line(photos.unique("user", keep="first", maintain_order=True)).split("; ")
    right = [float(part.split(", ")[1].split("%")[0]) for part in parts]
    assert len(right) == 4
    assert np.min(right) >= 95
