import math
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import weibull_min

import placer
from placer import Hauff, Tally
from placer.contract import QUADTREE
from placer.core.geo.distance import haversine_km
from placer.papers.hauff.priors import log_priors, mean_celsius, population_weights
from placer.schemas import POSTS, conform
from tests.corpora import built, corpora, counts, log_likelihood, members, photo_table, tag_sets

LISBON, MELBOURNE = (38.71, -9.13), (-37.81, 144.96)
NO_POSTS = POSTS.to_frame()


def crowd(spot, tags, size, users="uv"):
    return [
        {"id": f"{tags}{spot}{n:02}", "user": users[n % len(users)], "tags": tags}
        | {"lat": spot[0], "lon": spot[1]}
        for n in range(size)
    ]


ROWS = [
    *crowd(LISBON, ["lisbon", "tram"], 21),
    *crowd(MELBOURNE, ["melbourne", "tram"], 20),
    *crowd(MELBOURNE, ["mycat"], 12, users="u"),
    *crowd(LISBON, ["sunset"], 2),
    *crowd(MELBOURNE, ["sunset"], 2),
]


@pytest.fixture(scope="module")
def engine(new_location):
    with built(ROWS, new_location(), split=35) as opened:
        yield opened


def posts_of(*rows):
    columns = ["user", "time", "text"]
    return conform(pl.DataFrame(rows, columns, orient="row"), POSTS)


def answer(engine, photo, posts=NO_POSTS, top=0, **parameters):
    placer = Hauff(**parameters).prepare(engine, posts, Tally())
    return placer.place(photo_table([{"id": "q"} | photo]), top).row(0, named=True)


def position(found):
    return (found["lat"], found["lon"]) if found["status"] == "placed" else None


@pytest.mark.slow
@pytest.mark.parametrize("mix", ["log", "linear"])
@settings(max_examples=5)
@given(corpora(), st.lists(st.tuples(tag_sets, tag_sets).filter(any), min_size=8, max_size=12))
def test_both_mixes_match_the_dense_formula(new_location, mix, rows, queries):
    day, collection = datetime(2020, 5, 5), counts(rows)

    def best(documents, tags, words, smoothing):
        def score(document):
            own, posted = (
                log_likelihood(bag, document, collection, smoothing) for bag in (tags, words)
            )
            if not (tags and words):
                return own + posted
            if mix == "log":
                return 0.7 * own + 0.3 * posted
            return math.log(0.7 * math.exp(own) + 0.3 * math.exp(posted))

        held = [photos for photos in documents if counts(photos).keys() & {*tags, *words}]
        top = max(score(counts(photos)) for photos in held)
        return [photos for photos in held if score(counts(photos)) > top - 1e-5]

    photos = [{"user": str(n), "taken": day, "tags": tags} for n, (tags, _) in enumerate(queries)]
    posts = posts_of(*((str(n), day, " ".join(words)) for n, (_, words) in enumerate(queries)))
    method = Hauff(
        mix=mix, tag_weight=0.7, smoothing=9, photo_smoothing=2, min_owners=1, geo_filter=False
    )
    with built(rows, new_location(), split=4) as engine:
        regions = [members(rows, region) for region in engine.regions(QUADTREE).to_dicts()]
        answers = method.prepare(engine, posts, Tally()).place(photo_table(photos))
    for (tags, words), found in zip(queries, answers.select("lat", "lon").rows(), strict=True):
        assert found in [
            (photo["lat"], photo["lon"])
            for region in best(regions, tags, words, 9)
            for [photo] in best([[row] for row in region], tags, words, 2)
        ]


def test_explain_says_why_each_term_was_dropped(engine):
    photo = photo_table([{"tags": ["Lisbon", "my cat", "sunset", "zebra"]}])
    explanation = Hauff().prepare(engine, NO_POSTS, Tally()).explain(photo)
    assert dict(explanation["Terms"].select("term", "verdict").rows()) == {
        "lisbon": "kept",
        "mycat": "too few owners",
        "sunset": "too widely spread",
        "zebra": "unseen",
    }
    assert explanation["Each term's share"].select("term", "count", "share").rows() == [
        ("lisbon", 21, 1)
    ]
    assert explanation["Chosen photo"]["id"][0] == ROWS[0]["id"]


def test_filters_change_without_a_new_index(engine):
    assert position(answer(engine, {"tags": ["mycat"]})) is None
    assert position(answer(engine, {"tags": ["mycat"]}, min_owners=1)) == MELBOURNE
    assert position(answer(engine, {"tags": ["sunset"]})) is None
    assert position(answer(engine, {"tags": ["sunset"]}, max_spread=1)) == LISBON


def test_only_an_untagged_photo_or_a_video_is_queried_with_its_title(engine):
    filtered = {"title": "In Lisbon", "tags": ["zebra"]}
    assert position(answer(engine, {"title": "In Lisbon"})) == LISBON
    assert position(answer(engine, {"title": "In Lisbon"}, title_fallback=False)) is None
    assert position(answer(engine, filtered)) is None
    assert position(answer(engine, filtered | {"is_video": True})) == LISBON


def test_the_fallbacks_are_home_and_then_the_commonest_position(engine):
    at_home = answer(engine, {"tags": ["zebra"], "home": "Lisbon, Portugal"})
    assert (position(at_home), at_home["evidence"]) == (
        LISBON,
        [{"term": "lisbon", "source": "home"}],
    )
    assert position(answer(engine, {"tags": ["melbourne"]}, home="Lisbon")) == MELBOURNE
    assert position(answer(engine, {"tags": []}, home="Lisbon")) == LISBON
    lost = answer(engine, {"tags": ["zebra"]})
    assert (lost["status"], lost["lat"], lost["lon"]) == ("unknown", -37.8, 145.0)


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        (("ann", datetime(2020, 5, 7, 23, 59), "off to #Lisbon"), LISBON),
        (("ann", datetime(2020, 5, 3, 0, 0), "off to Lisbon"), LISBON),
        (("ann", datetime(2020, 5, 8, 0, 0), "off to Lisbon"), None),
        (("bob", datetime(2020, 5, 5), "off to Lisbon"), None),
        (("ann", datetime(2020, 5, 5), "@lisbon see https://example.org/lisbon"), None),
    ],
)
def test_only_the_owners_words_within_two_calendar_days_count(engine, post, expected):
    photo = {"user": "ann", "taken": datetime(2020, 5, 5, 1)}
    assert position(answer(engine, photo, posts_of(post))) == expected


def test_a_month_is_too_coarse_for_posts(engine):
    photo = {"user": "ann", "taken": datetime(2020, 5, 1), "precision": "month"}
    posts = posts_of(("ann", datetime(2020, 5, 1), "Lisbon"))
    assert position(answer(engine, photo, posts)) is None


def test_a_full_bag_keeps_the_terms_of_lowest_spread(engine):
    found = answer(engine, {"tags": ["tram", "melbourne", "lisbon"]}, max_terms=1)
    assert (found["term_count"], found["evidence"]) == (1, [{"term": "lisbon", "source": "tag"}])


def test_alternatives_come_from_the_next_regions(engine):
    found = answer(engine, {"tags": ["tram"]}, top=3)
    assert position(found) == LISBON
    assert [(other["lat"], other["lon"]) for other in found["alternatives"]] == [MELBOURNE]


REGIONS = pl.DataFrame(
    {"south": [0.0, 40], "west": [0.0, 179], "north": [20.0, 41], "east": [20.0, 180]}
)


def test_answers_do_not_depend_on_how_photos_are_shared_between_threads(engine, monkeypatch):
    tags = ["lisbon"], [], ["melbourne", "tram"], ["unseen"], ["lisbon", "melbourne"]
    photos = photo_table([{"tags": each} for each in tags])
    hauff = Hauff().prepare(engine, NO_POSTS, Tally())
    whole = hauff.place(photos, top=1)
    monkeypatch.setattr("placer.papers.hauff.method._PHOTOS_A_THREAD", (2, 2))
    assert hauff.place(photos, top=1).equals(whole)
    assert (whole["status"] == "placed").to_list() == [True, False, True, False, True]


def test_population_counts_towns_inside_or_near_the_centre_once():
    towns = pl.DataFrame(
        [(1.0, 1.0, 100), (10.0, 10.0, 400), (40.5, -179.9, 900), (40.5, -178.0, 1600)],
        ["lat", "lon", "population"],
        orient="row",
    )
    assert population_weights(REGIONS, towns).tolist() == [1 + 10 + 20, 1 + 30]


def test_climate_is_the_mean_inside_or_else_the_nearest_station():
    stations = pl.DataFrame({"lat": [1.0, 2, 45], "lon": [1.0, 2, -170], "celsius": [20.0, 30, -5]})
    assert mean_celsius(REGIONS, stations).tolist() == [25, -5]


def test_priors_multiply(samples):
    regions = pl.DataFrame(
        {"south": [38.0, 62], "west": [-10.0, 129], "north": [39.0, 63], "east": [-9.0, 130]}
    )
    files = {
        "climate": samples / "ghcnm" / "v4",
        "gazetteer": samples / "geonames" / "cities1000.txt",
    }
    population, climate, both = (
        log_priors(regions, Hauff(prior=prior, **files), Tally())
        for prior in (("population",), ("climate",), ("population", "climate"))
    )
    density = weibull_min(9.578, scale=68).logpdf
    assert np.exp(climate[0]).tolist() == [0.5, 0.5]
    assert climate[1][0] - climate[1][1] == pytest.approx(density(61.5) - density(11.4), abs=0.1)
    assert population[0][0] > population[0][1]
    assert np.diff(both[1]) == pytest.approx(np.diff(population[0] + climate[1]))


def test_the_climate_prior_follows_the_photos_month(engine, tmp_path):
    stations = {"POM00000001": (LISBON, 500, 1800), "ASN00000002": (MELBOURNE, 1800, 500)}
    inventory, values = [], []
    for name, ((lat, lon), january, later) in stations.items():
        inventory.append(f"{name} {lat:8.4f} {lon:9.4f}   10.0 TOWN\n")
        values.append(
            f"{name}2000TAVG" + "".join(f"{v:5}   " for v in [january] + [later] * 11) + "\n"
        )
    (tmp_path / "c.inv").write_text("".join(inventory))
    (tmp_path / "c.dat").write_text("".join(values))
    found = [
        position(
            answer(
                engine,
                {"tags": ["tram"], "taken": datetime(2020, month, 9)},
                prior="climate",
                climate=tmp_path,
            )
        )
        for month in (1, 7)
    ]
    assert found == [MELBOURNE, LISBON]


@pytest.mark.data
def test_the_reference_figures_hold(data, tmp_path):
    placer.index(data / "local" / "train.tsv.gz", tmp_path)
    test = pl.read_csv(data / "local" / "test.tsv.gz", separator="\t", infer_schema_length=None)
    for method, reference in [
        (Hauff(), [33.9, 66.5, 80.0, 84.8]),
        (Hauff(geo_filter=False), [33.8, 63.5, 77.6, 83.0]),
    ]:
        found = placer.place(test.drop("lat", "lon"), index=tmp_path, method=method, always=True)
        errors = haversine_km(found["lat"], found["lon"], test["lat"], test["lon"])
        within = [100 * (errors <= km).mean() for km in (1, 10, 100, 1000)]
        assert within == pytest.approx(reference, abs=1)
