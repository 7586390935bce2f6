"""The value of each group of features, on cases small enough to work out by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import placer
from placer.core.arrays import sigmoid
from placer.engines.locations import open_engine
from placer.evidence import usage
from placer.evidence.contract import Resources
from placer.evidence.footprints import NO_INDEX, IndexFootprints
from placer.evidence.kinds import KINDS
from placer.evidence.nearness import SCALES_KM
from placer.evidence.posts.hours import solar_time
from placer.evidence.posts.sighted import as_title
from placer.evidence.sightings import weight_around
from placer.evidence.toponyms import context
from placer.evidence.toponyms.evidence import named_towns
from placer.evidence.toponyms.lookup import find_toponyms
from placer.gazetteer import open_gazetteer
from placer.ranking.chances import ERRORS_KM, RADIUS_CHANCE, logits_within, radius_km
from placer.ranking.model import load_model
from placer.ranking.scoring import Scorer
from placer.schemas import POSTS
from tests.corpora import photo_table

GHENT, HOBART = (51.05, 3.72), (-42.88, 147.33)


def gathered(index=NO_INDEX, **photo):
    resources = Resources(open_gazetteer(), load_model(None, KINDS), POSTS.to_frame())
    return Scorer(KINDS, resources).gather(photo_table([{"id": "?"} | photo]), index)


def at(features, row):
    return {name: float(values[row]) for name, values in features.items() if np.ndim(values)}


def mention(term, **photo):
    mentions = gathered(**photo).mentions
    return at(mentions.features, list(mentions.term).index(term))


def toponym(term, spot, **photo):
    """The features of the place nearest to `spot` that `term` may name."""
    mentions, gazetteer = gathered(**photo).mentions, open_gazetteer()
    found = find_toponyms(mentions, gazetteer)
    lat, lon = (gazetteer.places[axis][found.target] for axis in ("lat", "lon"))
    away = np.hypot(lat - spot[0], lon - spot[1])
    row = np.where(found.mention == list(mentions.term).index(term), away, np.inf).argmin()
    return at(found.features, row)


def candidate(spot, **photo):
    found = gathered(**photo)
    slot = np.hypot(found.candidates.lat - spot[0], found.candidates.lon - spot[1]).argmin()
    shape = found.candidates.lat.shape
    return {name: np.broadcast_to(each, shape)[0, slot] for name, each in found.features.items()}


def picked(features, expected, tolerance=1e-3):
    return {name: features[name] for name in expected} == approx(expected, abs=tolerance)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Four owners say "ghent" in Ghent, twice each. Twelve others are in Hobart."""
    rows = [(f"g{n % 4}", "ghent", *GHENT) for n in range(8)]
    rows += [(f"h{n}", "wharf", *HOBART) for n in range(12)]
    photos = [
        {"id": str(n), "user": user, "tags": [tag, f"x{n}"], "lat": lat, "lon": lon}
        for n, (user, tag, lat, lon) in enumerate(rows)
    ]
    placer.index(photo_table(photos), folder := tmp_path_factory.mktemp("index"))
    return IndexFootprints(open_engine(folder))


def test_spelling():
    found = mention("ghent", title="Rain in Ghent 2014")
    assert picked(found, {"in_text": 1, "in_tag": 0, "capital": 1, "after_at": 1, "before_year": 1})
    assert picked(found, {"share_of_phrase": 1 / 4, "capitals_in_phrase": 2 / 4, "closes": 0})
    assert (found["in_album"], mention("ghent", albums=["Ghent"])["in_album"]) == (0, 1)
    part = mention("ghent", tags=["ghentcanals"])
    assert picked(part, {"is_part": 1, "part_share": 5 / 11, "part_rest_known": 1, "whole_tag": 0})


def test_the_tone_is_that_of_the_names_own_phrase():
    def tones(**photo):
        found = mention("ghent", **photo).items()
        return {name.removeprefix("tone_") for name, on in found if on and "tone_" in name}

    chatter = "will you come tomorrow?"
    assert tones(caption=f"Ghent! {chatter}") == {"question", "plan", "other"}
    assert tones(caption=chatter, title="Ghent") == set()
    for pin in "@ ", "📍", "📍 ":
        assert tones(caption=f"{chatter} {pin}Ghent") == {"pin"}


def test_wording_that_puts_the_writer_elsewhere():
    there, away = (mention("ghent", title=f"{each} Ghent") for each in ("Lunch in", "Train to"))
    assert there["away"] < 0.2 < 0.5 < away["away"]
    there, away = (candidate(GHENT, title=f"{each} Ghent") for each in ("Lunch in", "Train to"))
    assert away["towns_away"] > 2 * there["towns_away"]
    assert candidate(GHENT, title="Ghent")["towns_labelled"] == 0
    assert candidate(GHENT, tags=["ghent"])["towns_labelled"] > 0.8


def test_a_word_for_a_replica_bears_on_a_landmark_and_not_on_a_town():
    tower = candidate((48.858, 2.294), tags=["eiffel tower", "jigsaw"])
    assert tower["towns_replica_near"] > 0.5
    assert candidate(GHENT, tags=["ghent", "jigsaw"])["towns_replica_near"] == 0


def test_setting():
    photo = {"tags": ["new orleans"]}
    assert picked(mention("orleans", **photo), {"inside_name": 1, "stands_free": 0})
    assert picked(mention("neworleans", **photo), {"stands_free": 1, "photo_words": np.log(3)})


def test_word_sense():
    bird, visit = (
        mention("tennessee", title=each) for each in ("Tennessee warbler", "In Tennessee")
    )
    assert bird["sense"] < 0 < visit["sense"]
    assert (bird["in_compound"], visit["in_compound"]) == (1, 0)
    assert bird["unexplained"] == approx(bird["sense_alone"] - bird["sense"])


def test_commonness():
    word, name = mention("reading", tags=["reading"]), mention("東京", tags=["東京"])
    assert word["english"] == approx(5, abs=0.2)  # Once in 10,000 words.
    assert picked(word, {"letters": np.log(7), "not_latin": 0, "has_digit": 0})
    assert name["not_latin"] == 1
    assert name["foreign"] > name["english"] + 2


def test_the_traits_of_a_name_its_place_and_its_country():
    town = toponym("hobart", HOBART, tags=["hobart"])
    assert picked(town, {"form_main": 1, "name_words": 1, "is_landmark": 0, "country_english": 1})
    assert town["log_share"] == approx(np.log(town["share"]), abs=1e-3)
    assert np.exp(town["population"]) == approx(230_000, rel=0.25)
    assert min(town["plausible"], town["renown_share"]) > 0.8
    lake = toponym("lakebled", (46.36, 14.09), tags=["lake bled"])
    assert picked(lake, {"is_landmark": 1, "is_water": 1, "population": 0, "name_words": 2})


def test_named_areas():
    photo = {"title": "Hobart, Indiana"}
    meant, other = toponym("hobart", (41.5, -87.3), **photo), toponym("hobart", HOBART, **photo)
    assert min(meant["state_named"], meant["followed_by_area"], other["other_state_named"]) > 0.7
    assert picked(other, {"state_named": 0, "followed_by_area": 0})


def test_named_nearby():
    near, far = (toponym("ghent", GHENT, tags=["ghent", name]) for name in ("antwerp", "hobart"))
    assert near["near_named"] == approx(0.25, abs=0.05)  # Antwerp is 52 km away.
    assert near["far_named"] < 0.05
    assert far["far_named"] > 0.7 > 0.01 > far["near_named"]
    assert near["beside_named"] < 0.1
    assert near["inside_far"] == 0
    albums = {"albums": ["Ghent", "Hobart 2014"]}  # A subfolder comes first.
    assert toponym("ghent", GHENT, **albums)["far_named"] < 0.05
    assert toponym("hobart", HOBART, **albums)["far_named"] > 0.7
    assert toponym("orleans", (47.9, 1.9), tags=["new orleans"])["inside_far"] > 0.7


def test_rival_readings():
    photo, indiana = {"title": "Hobart, Indiana"}, (41.5, -87.3)
    assert toponym("hobart", HOBART, **photo)["namesake_followed"] > 0.7
    assert toponym("hobart", indiana, **photo)["namesake_followed"] == 0
    photo = {"title": "Cordoba", "albums": ["Spain"]}
    assert toponym("cordoba", (-31.4, -64.2), **photo)["namesake_in_area"] > 0.2
    assert toponym("cordoba", (37.9, -4.8), **photo)["namesake_in_area"] == 0
    city = ("saopaulo", (-23.5, -46.6))
    assert toponym(*city, title="Bauru, São Paulo")["stands_for_area"] > 0.5
    assert toponym(*city, title="São Paulo")["stands_for_area"] == 0


def test_language_fit():
    words = ["wunderschönes", "abendessen", "kirchturm"]
    home = toponym("leipzig", (51.3, 12.4), tags=["leipzig", *words])
    abroad = toponym("hobart", HOBART, tags=["hobart", *words])
    assert (home["language_fit"], home["language_misfit"]) == (home["language_lead"], 0)
    assert abroad["language_misfit"] > abroad["language_fit"]


def test_a_name_that_is_said_twice_is_told_from_one_in_a_list():
    assert mention("newyork", title="New York is New York")["is_repeated"]
    assert not mention("newyork", title="Paris, New York, Rome")["is_repeated"]


def test_an_area_follows_a_town_of_the_same_name():
    found = find_toponyms(gathered(title="New York, New York").mentions, open_gazetteer())
    assert found.features["followed_by_area"].max() > 0.5


def test_a_name_before_a_venue_is_told_from_one_in_it():
    caption = "Boston @ Kyoto Garden"
    assert mention("boston", caption=caption)["before_pin"]
    assert not mention("kyoto", caption=caption)["before_pin"]
    assert not mention("boston", tags=["Boston"], caption="@ Kyoto Garden")["before_pin"]


def test_an_area_follows_a_town_that_has_its_name_inside():
    found = toponym("kansascity", (39.114, -94.627), title="Kansas City, Kansas")
    assert found["followed_by_area"] > 0.5


def test_an_index_changes_only_the_rankers_inputs_that_are_its_own(index):
    photo = {"tags": ["ghent", "wharf"]}
    plain, indexed = gathered(**photo), gathered(index, **photo)
    slots = [np.argmin(np.abs(each.candidates.lat[0] - GHENT[0])) for each in (plain, indexed)]
    assert indexed.features.keys() > plain.features.keys()
    for name in "terms", "towns_10km", "towns_near":
        before, after = (
            np.broadcast_to(each.features[name], each.candidates.lat.shape)[0, slot]
            for each, slot in zip((plain, indexed), slots, strict=True)
        )
        assert before == approx(after, abs=0.02)


def test_an_index_has_a_size_and_a_narrowness(index):
    narrowness = np.log((4 / 16) ** 2 + (12 / 16) ** 2)
    assert picked(
        index.features, {"index_owners": np.log(16), "index_narrowness": narrowness}, 0.05
    )


def test_a_footprint_and_its_name(index):
    mentions = gathered(index, tags=["ghent"]).mentions
    found = at(usage.chief_spots(mentions, open_gazetteer()).features, 0)
    assert picked(found, {"owners": np.log(4), "photos_per_owner": np.log(2), "spots": 0})
    assert picked(found, {"one_owner": 0, "is_name": 1, "share_15km": 1}, 0.02)
    assert found["name_distance"] < np.log1p(2**2)


def test_owners_around_a_candidate():
    def each(value, axes):
        return [np.full((1,) * axes, value)] * len(SCALES_KM)

    owners, trust = np.full((1, 1, 1), 6.0), np.full((1, 1, 1), 0.9)
    shares = usage.Shares(
        each(0.5, 3), each(0.4, 3), each(2.0, 3), each(0.0, 2), owners, trust, trust
    )
    around, within = (at(f(shares), (0, 0)) for f in (usage.owners_around, usage.within_region))
    assert picked(around, {"4km": 0.4, "4km_more": 0, "4km_share": 0.5 * 6 / 8})
    assert picked(around, {"4km_trusted_surprise": np.arcsinh(1.8), "4km_owners": np.log(2.5)})
    assert picked(within, {"elsewhere": 0.5, "4km_inside": (3 + 2 * 0.04) / (3 + 2)})


def test_named_towns():
    right = np.array([[0.8, 0.3]])
    towns = SimpleNamespace(right=right, alone=right, chances=np.stack([right] * 5))
    squares, near = np.array([[[0.0], [1e8]]]), np.array([[[1.0], [0.0]]])
    found = at(named_towns(towns, squares, np.ones((1, 2, 1)), near), (0, 0))
    assert picked(found, {"here": 0.8, "10km": 0.8, "10km_more": 0, "elsewhere": 0.3})
    assert picked(found, {"here_small": 4 * 0.8, "here_log": np.log(241 / (1 - 0.8 * 0.995))})


def test_a_candidate_at_a_landmark_in_a_named_country():
    found = candidate((46.36, 14.09), tags=["lake bled", "slovenia"])
    assert min(found["towns_at_landmark"], found["areas_country"], found["areas_central"]) > 0.3
    assert found["areas_other_country"] == 0
    abroad = candidate(GHENT, tags=["ghent", "slovenia"])
    assert abroad["areas_country"] == 0 < abroad["areas_other_country"]


def test_a_candidates_surroundings():
    found = candidate(HOBART, tags=["hobart"])
    assert picked(found, {"city_distance": 0, "terms": np.log(2)})
    assert found["town_distance"] < np.log1p(25)  # Within 1 km.
    assert found["weight_10km"] < found["weight_100km"] < found["weight_1000km"]


def test_the_weight_of_sightings_around_a_candidate():
    squares, spread = np.array([[[0.0], [15.0**2]]]), np.zeros((1, 2, 1))
    found = at(weight_around(squares, spread, np.array([[[1.0, 0.9]]])), (0, 0, 0))
    assert picked(found, {"15km": np.log1p(14.5), "15km_share": 1.45 / 2, "2km_share": 1 / 2})


def test_a_post_taken_for_a_title():
    assert at(as_title(np.arange(5.0)[None]), 0) == {"as_title": 4, "as_title_100km": 2}


def test_midnight_in_greenwich_is_six_in_the_morning_at_90_east():
    phases = dict.fromkeys(("photo", "posts_36h", "posts_8760h"), np.ones(1))
    found = at(solar_time(phases, np.array([[90.0]])), (0, 0))
    assert picked(found, {"photo_midnight": 0, "photo_morning": 1})


@pytest.mark.parametrize("most_interpreted", [0, 10**9])
def test_the_best_row_elsewhere_starts_at_another_token(most_interpreted, monkeypatch):
    monkeypatch.setattr(context, "_MOST_INTERPRETED", most_interpreted)
    groups, start = np.array([0, 0, 0, 0, 0, 1, 2]), np.array([0, 0, 1, 2, 3, 4, 5])
    scores = np.array([0.9, 0.8, 0.5, 0.5, 1, 0.7, 0.7])
    eligible = np.array([1, 1, 1, 1, 0, 1, 0], bool)
    found = context.best_elsewhere(groups, start, scores, eligible)
    assert found.tolist() == [2, 2, 0, 0, 0, -1, -1]


def test_a_curve_is_read_between_its_distances_as_its_radius_is():
    curves = sigmoid(np.sort(np.random.default_rng(0).uniform(-4, 4, (50, len(ERRORS_KM)))))
    curves = curves[(curves[:, 0] < RADIUS_CHANCE) & (curves[:, -1] > RADIUS_CHANCE)]
    km = np.column_stack([radius_km(curves), np.full(len(curves), 25)])
    at_radius, at_25km = sigmoid(logits_within(curves, km)).T
    assert at_radius == pytest.approx(RADIUS_CHANCE, abs=1e-3)
    assert at_25km == pytest.approx(curves[:, ERRORS_KM.index(25)], abs=1e-3)
