"""Two small corpora that give different answers, and ways to look at a server."""

from contextlib import closing

import numpy as np
import polars as pl
import urllib3

from placer.contract import BAGS, QUADTREE
from placer.core.tally import Tally
from placer.engines.elastic import writer
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import open_engine
from placer.engines.replacing import Replacing
from placer.indexing.build import build_tables
from placer.indexing.settings import IndexSettings
from tests.corpora import photo_table

WORDS = [f"word{number}" for number in range(30)]


def corpus(seed, photos=200):
    random = np.random.default_rng(seed)
    rows = [
        {
            "id": f"{seed}-{number}",
            "user": f"owner{number % 7}",
            "lat": random.uniform(-60, 60),
            "lon": random.uniform(-170, 170),
            "tags": random.choice(WORDS, random.integers(1, 6), replace=False).tolist(),
        }
        for number in range(photos)
    ]
    return build_tables([photo_table(rows)], IndexSettings(split=20), Tally())


def load(url, tables, tally=None, **cluster):
    cluster = Cluster(**cluster)
    replacing = Replacing(may_shrink=True, keep_previous=cluster.keep_previous)
    writer.write(url, tables, cluster, tally or Tally(), replacing)


def answers(engine):
    """Both stages for each pair of neighbouring words. It draws on every kind of document."""
    known = dict(engine.terms(pl.Series(WORDS)).select("term", "count").rows())
    rows = [
        (query, word, 1.0, engine.manifest.length / (50 * known[word]))
        for query in range(len(WORDS))
        for word in WORDS[query : query + 2]
    ]
    bags = pl.DataFrame(rows, BAGS, orient="row")
    prior = np.zeros(engine.regions(QUADTREE).height)
    regions = engine.rank_regions(bags, QUADTREE, 50.0, prior, 1).drop("score")
    photos = engine.rank_photos(bags.join(regions, on="query"), 50.0).sort("query")
    return photos["id"].to_list(), sorted(engine.counts(pl.Series(WORDS[:2]), "grid10").rows())


def served(location):
    with closing(open_engine(location)) as engine:
        return answers(engine)


def ask(method, url, body=None):
    with urllib3.PoolManager() as pool:
        response = pool.request(method, url, json=body)
    assert response.status < 300, response.data
    return response.json()


def generations(url):
    """The number of builds that have left any index."""
    return len({index.rsplit("-", 1)[1] for index in ask("GET", f"{url}-*/_settings")})


def index_behind(alias_url):
    (index,) = ask("GET", f"{alias_url}/_settings")
    return f"{alias_url.rsplit('/', 1)[0]}/{index}"
