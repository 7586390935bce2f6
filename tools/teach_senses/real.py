"""Town names in real titles and tags. A name means the town if the photo was taken near it."""

from pathlib import Path

import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.store import keys
from tools.teach_senses.labels import tokenised
from tools.teach_senses.places import famous_landmarks, places, towns

_NEAR_KM, _FAR_KM = 40, 150  # Between them, a name may mean either.
_MOST_PER_OWNER = 40  # Some owners repeat one text hundreds of times.
_TEACHING_ONE_IN = 4  # Of the owners, since the ranker must be fitted on unseen ones.


def real_phrases(path: Path) -> pl.DataFrame:
    """The town names in a table of photos: text, name, is_place and, by owner, held_out."""
    photos = pl.read_csv(path, separator="\t", schema_overrides={"user": pl.String})
    texts = pl.concat_list(pl.col("tags").fill_null("").str.split(","), "title")
    phrases = (
        photos.select("user", "lat", "lon", text=texts)
        .explode("text", empty_as_null=False)
        .filter(pl.col("text").str.len_chars().is_between(3, 80), ~pl.col("text").str.contains("="))
        .unique(["user", "text"], keep="first", maintain_order=True)
        .with_row_index("row")
    )
    words = tokenised(phrases["text"]).with_row_index("start")
    pair = pl.col("word") + pl.col("word").shift(-1).over("row")
    pairs = words.with_columns(word=pair).filter(pl.col("word").is_in(towns()["word"].implode()))
    in_pair = pl.col("start").is_in(pl.concat([pairs["start"], pairs["start"] + 1]).implode())
    # Far from every town called Bali, the name still means a place.
    others = pl.concat([places().filter("is_area")["word"], famous_landmarks()])
    found = (
        pl.concat([pairs, words.filter(~in_pair)])
        .filter(~pl.col("word").is_in(others.implode()))
        .join(towns(), on="word")
        .join(phrases, on="row", suffix="_photo")
    )
    km = haversine_km(
        *(found[name].to_numpy() for name in ("lat", "lon", "lat_photo", "lon_photo"))
    )
    named = (
        found.with_columns(km=km)
        .group_by("user", "text", name="word")
        .agg(pl.col("km").min())
        .filter(~pl.col("km").is_between(_NEAR_KM, _FAR_KM))
        .sort("user", "text", "name")
        .filter(pl.int_range(pl.len()).over("user") < _MOST_PER_OWNER)
    )
    held_out = pl.Series(keys(named["user"]) % _TEACHING_ONE_IN != 0)
    return named.select("text", "name", is_place=pl.col("km") < _NEAR_KM, held_out=held_out)
