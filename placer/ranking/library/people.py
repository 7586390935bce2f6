"""A name that is a person's in one photo of a library is no place in the others."""

import polars as pl

from placer.text import bags
from placer.text import tokens as text


def with_known_people(photos: pl.DataFrame) -> pl.DataFrame:
    """Adds to each photo's `people` those of its owner's whom its texts name in full."""
    if not photos["people"].list.len().sum():
        return photos
    known = bags.items(photos["people"], "name").with_columns(term=text.term(pl.col("name")))
    known = known.select("name", "term", user=photos["user"].gather(known["row"]))
    used = pl.concat(
        [
            *(bags.tag_terms(photos[name]) for name in ("tags", "albums")),
            *(bags.word_terms(photos[name]) for name in ("title", "caption")),
        ]
    )
    named = (
        used.with_columns(photos["user"].gather(used["row"]))
        .join(known.unique(["user", "term"]), on=["user", "term"], nulls_equal=True)
        .group_by("row")
        .agg("name")
    )
    joined = photos.with_row_index("photo").join(
        named, left_on="photo", right_on="row", how="left", maintain_order="left"
    )
    people = pl.concat_list("people", pl.col("name").fill_null([]))
    return joined.with_columns(people).drop("photo", "name")
