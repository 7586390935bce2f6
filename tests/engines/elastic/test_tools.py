"""The agreement check can fail, and the benchmark's peers do placer's work."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from placer.contract import BAGS, QUADTREE
from placer.engines.locations import open_engine
from tests.engines.elastic.support import WORDS, generations
from tools.benchmarks.engines_agree import TIE, Audited
from tools.benchmarks.server_peers import plain_bulk, plain_msearch

pytestmark = pytest.mark.server

BAG_ROWS = [(n, word, 1.0, 0.5) for n in range(20) for word in WORDS[n : n + 8]]


@pytest.fixture
def engine(old_url):
    with closing(open_engine(old_url)) as opened:
        yield opened


def best_photos(engine):
    bags = pl.DataFrame(BAG_ROWS, BAGS, orient="row")
    prior = np.zeros(engine.manifest.partitions[QUADTREE])
    regions = engine.rank_regions(bags, QUADTREE, 50.0, prior, 1).drop("score")
    return engine.rank_photos(bags.join(regions, on="query"), 50.0)


@pytest.mark.parametrize("faulty", [None, "rank_regions", "rank_photos"])
def test_the_audit_notices_a_choice_that_is_no_tie(engine, faulty):
    calls = {name: getattr(engine, name) for name in ("manifest", "rank_regions", "rank_photos")}
    if faulty:
        calls[faulty] = lambda bags, *rest: getattr(engine, faulty)(bags.gather_every(2), *rest)
    audited = Audited(SimpleNamespace(**calls), engine)
    best_photos(audited)
    assert (max(audited.gaps) > TIE) == bool(faulty)


def test_plain_msearch_finds_the_same_photos(engine, old_url):
    found = plain_msearch(old_url, pl.DataFrame(BAG_ROWS, BAGS, orient="row"), 50.0)
    assert found.rows() == best_photos(engine).drop("score").rows()


def test_plain_bulk_sends_every_document_and_cleans_up(either_client, url, old):
    assert plain_bulk(either_client.to(url), old.tables) > 0
    assert (
        sum(request.body.count(b'"position":{"lat"') for request in either_client.requests) == 200
    )
    assert generations(url) == 0
