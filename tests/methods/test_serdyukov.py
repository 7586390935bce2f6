import math
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placer.api.indexing import index
from placer.api.placing import place
from placer.core.geo.grid import Grid
from placer.core.tally import Tally
from placer.engines.locations import open_engine
from placer.errors import PlacerError
from placer.evaluation.remembering import RememberingEngine
from placer.gazetteer import Gazetteer, open_gazetteer
from placer.indexing.settings import IndexSettings
from placer.papers.serdyukov import Serdyukov, model
from placer.papers.serdyukov.neighbours import neighbour_links
from placer.schemas import PHOTOS, POSTS, conform

PLACE_NAMES = ["lisbon", "suva", "oslo"]
TERMS = [*PLACE_NAMES, "zqa", "zqb", "zqc", "zqd", "zqe"]
# Across the 180° meridian, at the pole, and inland: shares of the way north and east.
PATCHES = [(0.4, 1 - 1e-9), (1 - 1e-9, 0.0), (0.7, 0.3)]


def corpus(size_km, seed):
    """Row, column, lat, lon and tags of each photo. Some cells hold only untagged photos."""
    dice, grid, photos = np.random.default_rng(seed), Grid(size_km), []
    for north, east in PATCHES:
        for _ in range(30):
            row = min(int(north * grid.rows) + dice.integers(-3, 2), grid.rows - 1)
            column = (int(east * grid.columns) + dice.integers(-2, 4)) % grid.columns
            inside = dice.uniform(0.1, 0.9, 2)
            lat, lon = np.add([row, column], inside) * size_km / 100 - [90, 180]
            tags = dice.choice(TERMS, dice.integers(0, 4), replace=False).tolist()
            photos.append((int(row), int(column), lat, lon, tags))
    return photos


def dense_scores(photos, method, query):
    """P(T|L) by (row, column) for the cells that compete: the formulas, cell by cell."""
    uses, steps = set(method.extensions), method.neighbour_steps
    columns, m = Grid(method.grid).columns, (2 * steps + 1) ** 2 - 1
    texts = {}
    for row, column, _, _, tags in photos:
        texts.setdefault((row, column), []).extend(tags)
    everything = [term for text in texts.values() for term in text]

    @cache
    def neighbours(cell):
        offsets = set(product(range(-steps, steps + 1), repeat=2)) - {(0, 0)}
        near = [(cell[0] + north, (cell[1] + east) % columns) for north, east in offsets]
        return [other for other in near if other in texts]

    @cache
    def smoothing(term):
        lat, lon = np.array([photo[2:4] for photo in photos if term in photo[4]]).T
        mean = np.degrees(np.angle(np.exp(1j * np.radians(lon)).sum()))
        deviation = lat.std() + np.sqrt(np.mean(((lon - mean + 180) % 360 - 180) ** 2))
        return method.smoothing + ("as" in uses) * method.ambiguity_weight * deviation

    def own(term, cell):
        text = texts[cell]
        boosts = [1 + ("tb" in uses) * method.place_name_boost * (t in PLACE_NAMES) for t in text]
        likelihood = sum(b for t, b in zip(text, boosts, strict=True) if t == term) / (
            sum(boosts) or 1
        )
        return len(text) * likelihood / (len(text) + smoothing(term))

    def term_chance(term, cell):
        mu = method.own_term_weight if "ts" in uses else 1
        near = sum(own(term, other) for other in neighbours(cell)) / m
        world = smoothing(term) * everything.count(term) / len(everything)
        return mu * own(term, cell) + (1 - mu) * near + world / (len(texts[cell]) + smoothing(term))

    plain = {cell: math.prod(term_chance(term, cell) for term in query) for cell in texts}
    scores = {}
    for cell, chance in plain.items():
        holders = [cell, *(neighbours(cell) if uses & {"ts", "cs", "csr"} else [])]
        if any(term in texts[holder] for holder in holders for term in query):
            near = [plain[other] for other in neighbours(cell)]
            near = [other for other in near if "csr" not in uses or other < chance * (1 - 1e-9)]
            alpha = method.own_score_weight if uses & {"cs", "csr"} else 1
            scores[cell] = alpha * chance + (1 - alpha) * sum(near) / m
    return scores


@pytest.fixture(scope="module", autouse=True)
def _fewer_place_names():
    """A sample of the real names, so that hundreds of models need not look up them all."""
    names = open_gazetteer().place_names()
    sample = pl.concat([names.gather_every(500), names.filter(names.is_in(TERMS))]).unique()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Gazetteer, "place_names", lambda _: sample)
        yield


@pytest.fixture(scope="module", params=[(1, 0), (10, 1), (100, 2)], ids=str)
def world(request, new_location):
    photos, location = corpus(*request.param), new_location()
    table = pl.DataFrame([p[2:] for p in photos], ["lat", "lon", "tags"], orient="row")
    index(table, location, settings=IndexSettings(grids=(request.param[0],)))
    with closing(RememberingEngine(open_engine(location))) as engine:
        yield request.param[0], photos, engine


def asked(queries):
    return conform(pl.DataFrame({"tags": queries}, {"tags": pl.List(pl.String)}), PHOTOS)


def prepared(method, engine):
    return method.prepare(engine, POSTS.to_frame(), Tally())


@pytest.mark.slow
@pytest.mark.parametrize(
    "extensions",
    ["", "ts", "cs", "csr", "tb", "as", "as tb csr", "ts cs", "ts csr tb as"],
)
@settings(max_examples=8)
@given(
    method=st.builds(
        Serdyukov,
        smoothing=st.floats(0.1, 1000),
        own_term_weight=st.floats(0, 1),
        own_score_weight=st.floats(0.01, 1),
        neighbour_steps=st.integers(1, 2),
        place_name_boost=st.floats(0.5, 20),
        ambiguity_weight=st.floats(0.1, 10),
    ),
    query=st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True),
)
def test_every_cell_scores_as_the_dense_formula(world, extensions, method, query):
    size_km, photos, engine = world
    method = replace(method, grid=size_km, extensions=extensions.split())
    expected = dense_scores(photos, method, query)

    cells = model.CellModel(method, engine, Tally())
    models = cells.term_models(cells.known(pl.Series(query)))
    regions, scores = cells.rank(models, np.arange(len(query)), 1000)
    numbers = cells.regions["cell"].to_numpy()[regions]
    found = dict(
        zip((divmod(n, Grid(size_km).columns) for n in numbers), np.exp(scores), strict=True)
    )
    assert found == pytest.approx(expected, rel=1e-5, abs=0)

    answer = prepared(method, engine).place(asked([query]))
    row, column = ((answer[a][0] + o) * 100 / size_km - 0.5 for a, o in (("lat", 90), ("lon", 180)))
    assert (row, column) == pytest.approx((round(row), round(column)), abs=1e-6, rel=0)
    assert expected[round(row), round(column)] == pytest.approx(max(expected.values()), 1e-5, 0)


def test_neighbours_wrap_at_the_meridian_but_not_over_a_pole():
    grid = Grid(100)
    cells = grid.cells(
        np.array([-89.5, 0.5, 0.5, 1.5, 2.5, 89.5]), np.array([0, -180, 180, 179, 0, 0])
    )
    links = neighbour_links(cells, grid, 1).toarray()
    assert np.argwhere(np.triu(links, 1)).tolist() == [[1, 2], [1, 3], [2, 3]]


def test_an_answer_is_the_same_alone_and_in_chunks_of_any_size(world, monkeypatch):
    size_km, _, engine = world
    method = Serdyukov(grid=size_km, extensions=("ts", "csr", "tb", "as"))
    photos = asked([["oslo", "zqa"], [], ["unseen"], ["zqb"], TERMS, ["zqa", "Oslo", "oslo"]])
    together = prepared(method, engine).place(photos, top=3)
    assert together["status"].to_list() == ["placed", "unknown", "unknown", *["placed"] * 3]
    assert together["term_count"].to_list() == [2, 0, 0, 1, 8, 2]
    assert together["alternatives"].list.len().to_list() == [3, 0, 0, 3, 3, 3]
    assert together.row(0) == together.row(5)
    monkeypatch.setattr(model, "MAX_COUNTS", 30)
    placer = prepared(method, engine)
    assert placer.place(photos, top=3).equals(together)
    assert pl.concat(placer.place(one, 3) for one in photos.iter_slices(1)).equals(together)
    assert placer.place(photos.clear()).is_empty()


@pytest.fixture(scope="module")
def towns(new_location):
    location = new_location()
    table = {
        "lat": [38.71, 38.72, 59.91, 41.15],
        "lon": [-9.13, -9.14, 10.75, -8.61],
        "tags": [["tram"], ["alfama"], ["fjord"], ["fjord"]],
    }
    index(pl.DataFrame(table), location)
    return location


def test_the_answer_is_a_cell_centre_and_ties_go_south(towns):
    photos = pl.DataFrame({"tags": [["fjord"], [], ["zzz"]], "title": [None, "Tram!", "fjord"]})
    found = place(photos, index=towns, method="serdyukov", always=True)
    assert found.select("status", "lat", "lon", "evidence").rows() == [
        ("placed", 41.15, -8.65, [{"term": "fjord", "source": "tag"}]),
        ("placed", 38.75, -9.15, [{"term": "tram", "source": "title"}]),
        ("unknown", 38.75, -9.15, []),
    ]


def test_explain_lists_terms_and_cells(towns, cli):
    code, out, _ = cli("explain", "alfama, zzz", "--index", towns, "--method", "serdyukov")
    assert code == 0
    assert "dropped: unseen" in out
    assert "38.75" in out


def test_a_grid_that_was_not_built_is_named(towns):
    with pytest.raises(PlacerError, match=r"no 1 km grid.*--grids 1"):
        place("tram", index=towns, method=Serdyukov(grid=1))
