"""From photos and posts to filtered bags of terms."""

import polars as pl

from placer.contract import Engine
from placer.methods.homes import stated_homes
from placer.papers.hauff.parameters import HauffParameters
from placer.text import bags

KEPT = "kept"
IS_POST = pl.col("source") == "post"

_HAS_DAY = pl.col("precision").is_null() | pl.col("precision").is_in(["second", "day"])
_VERDICT = pl.Enum([KEPT, "unseen", "too few owners", "too widely spread", "bag is full"])


class Queries:
    """A photo's query: rows of row, term, source, count, owners, geo_spread and verdict."""

    def __init__(self, engine: Engine, posts: pl.DataFrame, parameters: HauffParameters) -> None:
        self._engine, self._parameters = engine, parameters
        self._profiles = posts.drop_nulls("home").unique(["user", "home"], keep="last")
        self._post_words = self._kept_post_words = pl.DataFrame()
        if posts.height:
            dated = posts.filter(_HAS_DAY & pl.col("time").is_not_null())
            words = bags.word_terms(dated["text"])
            days = dated.select("user", post_day=_day("time"))[words["row"]]
            self._post_words = self._judged(days.with_columns(words["term"]).unique())
            self._kept_post_words = _kept(self._post_words)

    def kept(self, photos: pl.DataFrame) -> pl.DataFrame:
        return _kept(self._terms(photos, keeps_dropped=False)).drop("order")

    def all(self, photos: pl.DataFrame) -> pl.DataFrame:
        return self._terms(photos, keeps_dropped=True).drop("order")

    def _terms(self, photos: pl.DataFrame, keeps_dropped: bool) -> pl.DataFrame:
        all_titles = self._engine.manifest.settings["title_terms"]
        own = bags.query_terms(photos, all_titles, self._parameters.title_fallback)
        terms = self._capped(self._judged(own, keeps_dropped), ["row"])
        post_words = self._post_words if keeps_dropped else self._kept_post_words
        if post_words.height:
            terms = pl.concat([terms, self._near_posts(photos, post_words).select(terms.columns)])
        homes = stated_homes(photos, self._profiles, self._parameters.home)
        if homes.is_null().all():
            return terms
        at_home = bags.tag_terms(homes.str.split(",")).unique(maintain_order=True)
        wordless = at_home.join(_kept(terms), on="row", how="anti", maintain_order="left")
        home_terms = self._judged(wordless.with_columns(source=pl.lit("home")))
        return pl.concat([terms, self._capped(home_terms, ["row"])])

    def _near_posts(self, photos: pl.DataFrame, post_words: pl.DataFrame) -> pl.DataFrame:
        """The photos of one owner and day share a bag, which is put together once."""
        dated = photos.with_row_index("row").filter(_HAS_DAY & pl.col("taken").is_not_null())
        dated = dated.select("row", "user", day=_day("taken"))
        day, reach = pl.col("day"), self._parameters.days
        near = (
            dated.select("user", "day")
            .unique()
            .with_columns(post_day=pl.int_ranges(day - reach, day + reach + 1))
            .explode("post_day", empty_as_null=False)
            .join(post_words, on=["user", "post_day"], nulls_equal=True)
            .unique(["user", "day", "term"])
        )
        near = self._capped(near, ["user", "day"]).with_columns(source=pl.lit("post"))
        return dated.join(near, on=["user", "day"], nulls_equal=True, maintain_order="left_right")

    def _judged(self, terms: pl.DataFrame, keeps_dropped: bool = True) -> pl.DataFrame:
        """The terms with their statistics, verdict, and `order` by spread, then by spelling."""
        parameters = self._parameters
        too_wide = (pl.col("geo_spread") > parameters.max_spread) & parameters.geo_filter
        verdict = (
            pl.when(pl.col("count").fill_null(0) == 0)
            .then(pl.lit("unseen", _VERDICT))
            .when(pl.col("owners") < parameters.min_owners)
            .then(pl.lit("too few owners", _VERDICT))
            .when(too_wide)
            .then(pl.lit("too widely spread", _VERDICT))
            .otherwise(pl.lit(KEPT, _VERDICT))
        )
        distinct = bags.numbered(terms["term"])[0]
        known = self._engine.terms(distinct).select("term", "count", "owners", "geo_spread")
        if keeps_dropped:
            judged = distinct.to_frame().join(known, on="term", how="left")
            judged = judged.with_columns(verdict=verdict)
        else:
            judged = _kept(known.with_columns(verdict=verdict))
        ordered = judged.sort("geo_spread", "term", nulls_last=True).with_row_index("order")
        return terms.join(ordered, on="term")

    def _capped(self, terms: pl.DataFrame, bag: list[str]) -> pl.DataFrame:
        terms, most = terms.sort(*bag, "order"), self._parameters.max_terms
        # Counting within each bag is slow, and few are full.
        if not (terms.group_by(bag).len()["len"] > most).any():
            return terms
        is_kept = pl.col("verdict") == KEPT
        is_extra = is_kept & (is_kept.cum_sum().over(bag) > most)
        return terms.with_columns(
            verdict=pl.when(is_extra).then(pl.lit("bag is full", _VERDICT)).otherwise("verdict")
        )


def _kept(terms: pl.DataFrame) -> pl.DataFrame:
    return terms.filter(pl.col("verdict") == KEPT)


def _day(column: str) -> pl.Expr:
    return pl.col(column).dt.epoch("d").cast(pl.Int64)
