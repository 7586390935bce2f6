"""The scenarios that one model is fitted on. No query's owner is in the index that it meets."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

import numpy as np
import polars as pl

from placer.api.indexing import index
from placer.contract import Engine
from placer.core.clock import hours_of, local_offsets
from placer.core.store import Array, keys
from placer.engines.locations import open_engine
from placer.gazetteer import Gazetteer
from placer.schemas import POSTS, conform
from placer.training.typed.accidents import (
    borrowed_photos,
    tagged_photos,
    venue_photos,
    word_photos,
)
from placer.training.typed.homes import invented_homes, namesake_photos
from placer.training.typed.photos import invented_photos, written_photos
from placer.training.typed.sentences import renamed_photos

_MAX_QUERIES = 60_000  # From one corpus.
# Each sort of invented photo, with its share.
_INVENTED = (
    (invented_photos, 1),
    (word_photos, 0.22),
    (tagged_photos, 0.05),
    (borrowed_photos, 0.06),
)
_DEFAULTS = {"is_curated": False, "fold": -1, "classifier_fold": -1}


@dataclass(frozen=True)
class Scenario:
    """Photos with known positions, and the index and posts that they are placed with."""

    name: str
    photos: pl.DataFrame  # With `weight`.
    share: float  # Its weight among all scenarios.
    gazetteer: Gazetteer
    engine: Engine | None
    posts: pl.DataFrame

    def weighted(self) -> pl.DataFrame:
        """The photos, with weights that sum to `share`, and with every column of _DEFAULTS."""
        return self.photos.with_columns(
            pl.col("weight") * self.share / pl.col("weight").sum(),
            **{
                name: pl.col(name).fill_null(value) if name in self.photos else pl.lit(value)
                for name, value in _DEFAULTS.items()
            },
        )

    def where(self, is_kept: pl.Expr) -> Self:
        """Some of the photos, and their owners' posts."""
        photos = self.photos.filter(is_kept)
        posts = self.posts.join(photos, on="user", how="semi", maintain_order="left")
        return replace(self, photos=photos, posts=posts)


@dataclass(frozen=True)
class Authors:
    """What is known of some people who post. All three tables name them in `user`."""

    photos: pl.DataFrame  # PHOTOS with positions.
    posts: pl.DataFrame  # POSTS.
    sentences: pl.DataFrame  # PHOTOS: each a post with a position, whose text is the caption.

    def where(self, is_kept: Array) -> Self:
        """The authors of the photos that `is_kept` marks."""
        photos = self.photos.filter(is_kept)
        texts = self.posts, self.sentences
        own = (each.join(photos, on="user", how="semi", maintain_order="left") for each in texts)
        return type(self)(photos, *own)


def fold_of(photos: pl.DataFrame, folds: int, salt: str = "") -> np.ndarray:
    """By owner. A photo with none is its own."""
    owners = photos.select(pl.coalesce("user", "id") + salt).to_series()
    return np.asarray(keys(owners).to_numpy() % folds)


def dealt(photos: pl.DataFrame, folds: int) -> np.ndarray:
    """For few owners, whom `fold_of` would split unevenly: in turn, by their number of photos."""
    turn = pl.struct(pl.len().over("user"), "user").rank("dense")
    return photos.select(turn % folds).to_series().to_numpy()


@dataclass(frozen=True)
class ScenarioMaker:
    """Makes the scenarios. Their indexes are built in the folder `scratch`."""

    gazetteer: Gazetteer
    scratch: Path
    rng: np.random.Generator
    size: float = 1  # Scales the number of queries.

    def indexed(self, photos: pl.DataFrame) -> Engine | None:
        if photos.is_empty():
            return None
        folder = mkdtemp(dir=self.scratch)
        index(photos, folder)
        return open_engine(folder)

    def of_photos(
        self, broad: pl.DataFrame, narrow: pl.DataFrame | None, larger: Sequence[Gazetteer] = ()
    ) -> Iterator[Scenario]:
        """`broad` is like the photos that users bring, and `narrow` dense in a few places.

        Some scenarios are repeated with each of the `larger` gazetteers.
        """
        # Random samples of Flickr state an accuracy. Collections of sights and archives, whose
        # positions are far more exact, do not. The networks are told which is which, and when
        # they serve they take every photo for a random one.
        is_curated = pl.col("accuracy").is_null() & pl.col("accuracy").is_not_null().any()
        asked = self._queries(broad, 30).with_columns(is_curated=is_curated)
        asked = asked.with_columns(pl.col("weight") * pl.when("is_curated").then(1).otherwise(3))
        yield self._scenario("none", self._varied(asked), 17)
        yield self._scenario("none, thinned", self._varied(asked, 0.5), 4)
        yield from self._folded("broad", broad, asked, 8, 20)
        yield from self._folded("broad, thinned", broad, self._some(asked, 6000), 2, 4, thinned=0.5)
        few = broad.filter(fold_of(broad, 20, "few") == 0)
        strangers = asked.filter(fold_of(asked, 20, "few") != 0)
        yield self._scenario("few", self._varied(self._some(strangers, 3000)), 2, self.indexed(few))
        yield self._scenario("invented", self._invented(110_000), 70)
        yield self._scenario("written", self._written(6), 8)
        # Each sort of photo has about the same share with an index as without. Else the mere
        # presence of an index would tell the networks which sort they see.
        engine = self.indexed(broad)
        yield self._scenario("invented, broad", self._invented(50_000), 50, engine)
        yield self._scenario("written, broad", self._written(4), 5, engine)
        yield from self._of_homes(asked, engine)
        for gazetteer in larger:
            venues = venue_photos(
                math.ceil(15_000 * self.size), self.gazetteer, gazetteer, self.rng
            )
            if venues.height:
                yield self._scenario("venues", venues.with_columns(weight=1.0), 3)
            yield from replace(self, gazetteer=gazetteer)._of_gazetteer(broad, narrow, asked)
        yield from self._as_posts(broad if narrow is None else pl.concat([broad, narrow]))
        if narrow is not None:
            yield from self._of_narrow(broad, narrow, asked)

    def _of_homes(self, asked: pl.DataFrame, engine: Engine | None) -> Iterator[Scenario]:
        for photos, share in (self._varied(asked, 0.4), 5), (self._invented(25_000), 10):
            homes = invented_homes(photos, self.gazetteer, self.rng)
            yield self._scenario("home", photos.with_columns(home=homes), share)
        for count, share, known in (16_000, 4, None), (4000, 1, engine):
            namesakes = namesake_photos(math.ceil(count * self.size), self.gazetteer, self.rng)
            yield self._scenario("namesakes", namesakes.with_columns(weight=1.0), share, known)

    def _of_gazetteer(
        self, broad: pl.DataFrame, narrow: pl.DataFrame | None, asked: pl.DataFrame
    ) -> Iterator[Scenario]:
        yield self._scenario("none", self._varied(asked), 9)
        yield from self._folded("broad", broad, self._some(asked, 5000), 2, 3)
        yield self._scenario("invented", self._invented(8000), 4)
        yield self._scenario("written", self._written(2), 1.2)
        if narrow is not None:
            inside = self._queries(narrow.filter(pl.col("tags").list.len() > 0), 10)
            yield self._scenario("none, narrow photos", self._varied(self._some(inside, 8000)), 4)
            yield from self._folded("narrow", narrow, self._some(inside, 3000), 2, 2)

    def _of_narrow(
        self, broad: pl.DataFrame, narrow: pl.DataFrame, asked: pl.DataFrame
    ) -> Iterator[Scenario]:
        inside = self._queries(narrow.filter(pl.col("tags").list.len() > 0), 10)
        yield from self._folded("narrow", narrow, inside, 6, 24, thinned=0.04)
        yield self._scenario("none, narrow photos", self._varied(self._some(inside, 6000)), 3)
        engine = self.indexed(broad.join(narrow.select("user"), on="user", how="anti"))
        visited = self._varied(self._some(inside, 8000))
        yield self._scenario("broad, narrow photos", visited, 6, engine)
        others = narrow.join(broad.select("user"), on="user", how="anti")
        engine = self.indexed(others)
        yield self._scenario("narrow, broad photos", self._varied(asked), 13, engine)
        # Half of the places, asked about all: a state's name must not lead to the one park known.
        squares = (pl.col("lat") // 3 + pl.col("lon") // 3) % 2 == 0
        half = self.indexed(others.filter(squares, fold_of(others, 2, "half") == 0))
        outside = inside.filter(fold_of(inside, 2, "half") == 1)
        asking = pl.concat([self._some(asked, 7000), self._some(outside, 2500)], how="diagonal")
        yield self._scenario("half narrow", self._varied(asking), 7, half)
        yield self._scenario("invented, narrow", self._invented(10_000), 6, engine)
        yield self._scenario("written, narrow", self._written(1), 0.8, engine)
        # Large and broad at once, as an index of millions is.
        both = pl.concat([self._some(asked, 6000), self._some(inside, 3000)], how="diagonal")
        yield from self._folded("both", pl.concat([broad, narrow]), both, 3, 5)
        # However many owners used a landmark's name there, its replica may be anywhere.
        tagged = tagged_photos(math.ceil(10_000 * self.size), self.gazetteer, self.rng)
        number = pl.row_index().cast(pl.String)
        visitors = self._invented(30_000).drop("weight").with_columns(id=number, user=number)
        engine = self.indexed(pl.concat([others, visitors]))
        yield self._scenario("tagged", tagged.with_columns(weight=1.0), 4, engine)

    def of_authors(self, authors: Authors, engine: Engine | None) -> Iterator[Scenario]:
        """Few people publish an archive, so each one is used whole, thinned and with positions.

        Their captions and sentences are also placed alone, which teaches what wording is worth.
        """
        if authors.photos.is_empty():
            return
        weight, posts = pl.len().over("user") ** -0.5, authors.posts
        photos = authors.photos.with_columns(
            weight=weight, fold=dealt(authors.photos, 4).astype(int)
        )
        yield self._scenario("posts", photos, 3, engine, posts)
        folds = photos["user", "fold"].unique(maintain_order=True)
        sentences = authors.sentences.join(folds, on="user", maintain_order="left")
        for real, share, repeats in (photos, 2, 20), (sentences.with_columns(weight=weight), 5, 20):
            renamed = renamed_photos(real, math.ceil(repeats * self.size), self.gazetteer, self.rng)
            for alone in filter(len, [real, renamed]):
                yield self._scenario("captions", alone, share)
                yield self._scenario("captions, broad", self._some(alone, 5000), share / 3, engine)
        for kept in (0.5, 0.15):
            some = posts.filter(self.rng.random(posts.height) < kept)
            yield self._scenario(
                "posts, thinned", self._with_wall_clocks(self._varied(photos, 0.3)), 2, None, some
            )
        is_post = self.rng.random(photos.height) < 0.5
        some = posts.filter(self.rng.random(posts.height) < 0.2)
        geotagged = pl.concat([some, _posted(photos.filter(is_post))])
        yield self._scenario(
            "posts, geotagged",
            self._with_wall_clocks(photos.filter(~is_post)),
            1.4,
            None,
            geotagged,
        )

    def _as_posts(self, photos: pl.DataFrame) -> Iterator[Scenario]:
        """An owner's other photos stand in for posts that have a position."""
        dated = photos.filter(pl.col("taken").dt.year() >= 2003, pl.col("user").is_not_null())
        dated = dated.filter(pl.len().over("user") > 1)
        is_post = self.rng.random(dated.height) < 0.6 / (1 + 3 * fold_of(dated, 3, "rate"))
        posts = _posted(dated.filter(is_post))
        asked = self._queries(dated.filter(~is_post).join(posts, on="user", how="semi"), 8)
        if asked.height:
            yield self._scenario(
                "photos as posts", self._varied(self._some(asked, 5000), 0.7), 2.5, None, posts
            )

    def _scenario(
        self,
        name: str,
        photos: pl.DataFrame,
        share: float,
        engine: Engine | None = None,
        posts: pl.DataFrame | None = None,
    ) -> Scenario:
        posts = POSTS.to_frame() if posts is None else posts
        return Scenario(name, photos, share, self.gazetteer, engine, posts)

    def _folded(
        self,
        name: str,
        photos: pl.DataFrame,
        asked: pl.DataFrame,
        folds: int,
        share: float,
        thinned: float = 0.12,
    ) -> Iterator[Scenario]:
        for fold in range(folds):
            held = asked.filter(fold_of(asked, folds, name) == fold)
            if held.height:
                engine = self.indexed(photos.filter(fold_of(photos, folds, name) != fold))
                yield self._scenario(name, self._varied(held, thinned), share / folds, engine)

    def _queries(self, photos: pl.DataFrame, per_owner: int) -> pl.DataFrame:
        """Some photos of each owner, with a `weight` and its owner's `classifier_fold`.

        A prolific owner counts for little more than any other.
        """
        owner = pl.coalesce("user", "id")
        some = photos[self.rng.permutation(photos.height)].filter(
            pl.int_range(pl.len()).over(owner) < per_owner
        )
        some = some.head(math.ceil(_MAX_QUERIES * self.size))
        return some.with_columns(
            weight=pl.len().over(owner) ** -0.6,
            classifier_fold=fold_of(some, 2, "classifier").astype(int),
        )

    def _some(self, photos: pl.DataFrame, count: int) -> pl.DataFrame:
        return photos[self.rng.permutation(photos.height)[: math.ceil(count * self.size)]]

    def _invented(self, count: int) -> pl.DataFrame:
        return pl.concat(
            make(math.ceil(count * share * self.size), self.gazetteer, self.rng)
            for make, share in _INVENTED
        ).with_columns(weight=1.0)

    def _written(self, repeats: int) -> pl.DataFrame:
        photos = written_photos(math.ceil(repeats * self.size), self.gazetteer, self.rng)
        return photos.with_columns(weight=1.0)

    def _varied(self, photos: pl.DataFrame, thinned: float = 0.12) -> pl.DataFrame:
        """People label less than a corpus does, and type a title where tags would go."""

        def sometimes(chance: float) -> pl.Series:
            return pl.Series(self.rng.random(photos.height) < chance)

        tags, title = pl.col("tags"), pl.col("title")
        some_tags = [
            [tag for tag in each if self.rng.random() < 0.4] for each in photos["tags"].to_list()
        ]
        is_typed = sometimes(thinned / 3)
        return photos.with_columns(
            tags=pl.when(is_typed).then(title.str.split(",").fill_null([]))
            .when(sometimes(thinned / 2)).then(tags.list.head(0))
            .when(sometimes(thinned)).then(pl.Series(some_tags, dtype=photos.schema["tags"]))
            .otherwise(tags),
            title=pl.when(~is_typed & ~sometimes(thinned / 2)).then(title),
        )  # fmt: skip

    def _with_wall_clocks(self, photos: pl.DataFrame) -> pl.DataFrame:
        """Most cameras know no time zone."""
        offset = pl.col("utc_offset_minutes")
        change = pl.Series(self.rng.random(photos.height) < 0.6) & offset.is_not_null()
        local = pl.col("taken") + pl.duration(minutes=_local_minutes(photos) - offset)
        return photos.with_columns(
            pl.when(change).then(local).otherwise("taken").alias("taken"),
            pl.when(~change).then(offset),
        )


def _posted(photos: pl.DataFrame) -> pl.DataFrame:
    offset = pl.col("utc_offset_minutes").fill_null(_local_minutes(photos))
    posts = photos.select(
        "user",
        "precision",
        "lat",
        "lon",
        time=pl.col("taken") - pl.duration(minutes=offset),
        text="title",
    )
    return conform(posts, POSTS)


def _local_minutes(photos: pl.DataFrame) -> pl.Series:
    """By how many minutes local time was ahead of UTC, about when each photo was taken."""
    columns = photos.select("lat", "lon", hours_of(pl.col("taken")).fill_null(0))
    return pl.Series(60 * local_offsets(*(each.to_numpy() for each in columns))).cast(pl.Int16)
