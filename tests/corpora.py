"""Small corpora for property tests, and the papers' formula written out densely."""

import math
from collections import Counter
from contextlib import closing

import polars as pl
from hypothesis import strategies as st

import placer
from placer.engines.locations import open_engine
from placer.schemas import PHOTOS, conform

WORDS = ["ash", "birch", "cedar", "dune", "elm", "fern", "glen", "東京"]
SPOTS = [(38.7, -9.1), (38.9, -9.4), (-33.9, 151.2), (64.1, -21.9), (90.0, 180.0), (-90.0, -180.0)]

tag_sets = st.lists(st.sampled_from(WORDS), unique=True, max_size=5)


@st.composite
def corpora(draw):
    """Ids are such that their order as text is not their order as numbers."""
    rows = draw(
        st.lists(
            st.tuples(st.sampled_from(SPOTS), st.sampled_from("uvw"), tag_sets),
            min_size=12,
            max_size=40,
        )
    )
    return [
        {"id": str(7 * n), "user": user, "lat": lat * (1 - n / 9e3), "lon": lon, "tags": tags}
        for n, ((lat, lon), user, tags) in enumerate([*rows, (SPOTS[0], "u", WORDS)])
    ]


def photo_table(rows):
    return conform(pl.DataFrame(rows, infer_schema_length=None), PHOTOS)


def built(rows, location, **settings):
    placer.index(photo_table(rows), location, settings=placer.IndexSettings(**settings))
    return closing(open_engine(location))


def members(rows, region):
    def inside(value, low, high, last):
        return low <= value < high or value == high == last

    return [
        row
        for row in rows
        if inside(row["lat"], region["south"], region["north"], 90)
        and inside(row["lon"], region["west"], region["east"], 180)
    ]


def counts(rows):
    return Counter(tag for row in rows for tag in row["tags"])


def log_likelihood(terms, document, collection, smoothing):
    """Σ ln P(t|D), over all the terms."""
    return sum(
        math.log(
            (document[term] + smoothing * collection[term] / collection.total())
            / (document.total() + smoothing)
        )
        for term in terms
    )
