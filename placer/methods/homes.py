"""Where a photo's owner says they live."""

import polars as pl


def stated_homes(photos: pl.DataFrame, posts: pl.DataFrame, default: str | None) -> pl.Series:
    """For each photo: its own `home`, else `default`, else that of its owner's latest post."""
    if posts["home"].is_null().all():
        return photos["home"].fill_null(pl.lit(default, pl.String))
    profiles = posts.drop_nulls("home").group_by("user").agg(pl.col("home").sort_by("time").last())
    homes = photos.select("user", "home").join(
        profiles, on="user", how="left", nulls_equal=True, suffix="_posted", maintain_order="left"
    )
    return homes.select(pl.coalesce("home", pl.lit(default, pl.String), "home_posted")).to_series()
