"""The library's model on real libraries, each owner placed by a fit that left them out.

python -m tools.benchmarks.library_accuracy $DATA
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import typer

from placer import Best, Placer, Reading, Tally
from placer.api.inputs import photo_batches
from placer.core.geo.distance import haversine_km
from placer.core.network import Network
from placer.core.scratch import scratch_folder
from placer.core.unreviewed import WIDEST_KM
from placer.evidence.kinds import KINDS
from placer.gazetteer import open_gazetteer
from placer.ranking.library.features import LIBRARY_FEATURES
from placer.ranking.model import load_model, save_model
from placer.schemas import POSTS
from placer.training.descent import train
from placer.training.library import LIBRARY, library_examples
from placer.training.staging.positions import STAY_DAYS, days_amid_stays
from placer.training.staging.stage import DAY, NO_WORDS

TABLES = "libraries/libraries", "local/train", "world/train"
FOLDS = 4
FEWEST_HIDDEN = 20  # An owner with fewer hidden positions is left out of a scene.
CLOCK_ERRORS_MINUTES = 0, 0, 4, -11, -60, 60, 360, -480

_TAKEN, _HAS_CLOCK = pl.col("taken"), pl.col("precision") == "second"


def _drawn(*keys: pl.Expr | str) -> pl.Expr:
    """A number from 0 to 1 that rows with the same keys share."""
    key = pl.concat_str(keys, separator=" ", ignore_nulls=True)
    return key.map_elements(lambda text: zlib.crc32(text.encode()) / 2**32, pl.Float64)


def _showing(is_shown: pl.Expr) -> Callable[[pl.DataFrame], pl.DataFrame]:
    return lambda photos: photos.with_columns(
        pl.when(is_shown).then(pl.col("lat", "lon")).name.keep()
    )


def _one_a_day(photos: pl.DataFrame) -> pl.DataFrame:
    day = "user", _TAKEN.dt.date(), pl.col("lat").is_null()
    return _showing(_HAS_CLOCK & (_TAKEN.rank("ordinal") == pl.len() // 2 + 1).over(day))(photos)


def _second_camera(photos: pl.DataFrame) -> pl.DataFrame:
    is_phone = _HAS_CLOCK & (_drawn("id") < 1 / 7)
    errors = pl.Series([timedelta(minutes=each) for each in CLOCK_ERRORS_MINUTES])
    error = pl.lit(errors).gather((_drawn("user") * len(errors)).cast(int))
    is_cameras = _HAS_CLOCK & ~is_phone
    return _showing(is_phone)(photos).with_columns(
        camera=pl.when(is_phone).then(pl.lit("Phone")).otherwise(pl.lit("Camera")),
        taken=pl.when(is_cameras).then(_TAKEN + error).otherwise(_TAKEN),
        utc_offset_minutes=pl.when(~is_cameras).then("utc_offset_minutes"),
    )


SCENES = {
    "No GPS": _showing(pl.lit(False)),
    "Half of the days": _showing(_drawn("user", _TAKEN.dt.date()) < 0.5),
    "One hour in five": _showing(_HAS_CLOCK & (_drawn("user", _TAKEN.dt.truncate("1h")) < 0.2)),
    "One photo a day": _one_a_day,
    "A phone beside a camera": _second_camera,
}


def stays(photos: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each day amid a stay with the days around it, as a user's folder that is named for the town.

    The column `is_shown` marks the days around it.
    """
    photos = photos.drop_nulls("lat").filter(_HAS_CLOCK).sort("taken").with_columns(**NO_WORDS)
    for own in photos.partition_by("user"):
        for day in days_amid_stays(own):
            stay = own.filter((day - DAY).abs() <= timedelta(STAY_DAYS))
            town = open_gazetteer().describe(*stay.filter(day != DAY)["lat", "lon"].median())
            yield stay.with_columns(
                id=pl.format("{} {}", "id", day),
                user=pl.format("{} {}", "user", day),
                albums=pl.lit(town.to_list()),
                is_shown=day != DAY,
                owner="user",
            )


def fitted(tables: list[pl.DataFrame], folds: dict[str, int]) -> Iterator[Network]:
    """A library's network of one member, as is shipped, without each fold's owners in turn."""
    rng, words = np.random.default_rng(0), Best().prepare(None, POSTS.to_frame(), Tally()).score

    def fold_of(owners: pl.Series) -> pl.Series:
        return owners.replace_strict(folds, default=-1)

    examples = list(library_examples(tables, words, open_gazetteer(), rng, fold_of=fold_of))
    hidden = [(fold,) for fold in range(FOLDS)]
    network = train(examples, LIBRARY_FEATURES, LIBRARY, np.random.default_rng(0), hidden)
    for member in network.members:
        yield replace(network, members=[member])


def scored(placer: Placer, photos: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """For each scene, the results of the photos whose positions it hides, with their `error`."""
    runs = [(name, scene, photos.with_columns(owner="user")) for name, scene in SCENES.items()]
    runs += [("A day amid a stay", _showing(pl.col("is_shown")), pl.concat(stays(photos)))]
    for name, scene, truth in runs:
        results = placer.place(scene(truth), library=True, always=True)
        km = haversine_km(*results["lat", "lon"].to_numpy().T, *truth["lat", "lon"].to_numpy().T)
        results = results.with_columns(user=truth["owner"], scene=pl.lit(name), error=km)
        yield results.filter(truth["lat"].is_not_null(), pl.col("status") != "known")


def measures(results: pl.DataFrame) -> pl.DataFrame:
    """By scene, in percent. Every owner counts the same."""
    error, write, placed = pl.col("error"), pl.col("write"), pl.col("status") == "placed"
    holds = error <= pl.col("radius_km").clip(0.1)  # The positions are rounded to about that.
    shares = {f"{km} km": error <= km for km in (1, 10, 100)} | {
        "right": write & (error <= WIDEST_KM),
        "wrong": write & (error > WIDEST_KM),
        "written in radius": write & holds,
        "placed in radius": placed & holds,
        "written": write,
        "placed": placed,
    }
    results = results.filter(pl.len().over("scene", "user") >= FEWEST_HIDDEN)
    owners = results.group_by("scene", "user", maintain_order=True).agg(
        share.mean().alias(name) for name, share in shares.items()
    )
    scenes = owners.drop("user").group_by("scene", maintain_order=True).mean()
    scenes = scenes.with_columns(
        pl.col("wrong", "written in radius") / pl.col("written"),
        pl.col("placed in radius") / pl.col("placed"),
    )
    return scenes.drop("written", "placed").with_columns((pl.col(pl.Float64) * 100).round(1))


def main(data: Path, keep: Path | None = None) -> None:
    """--keep names a folder for each fold's model, and for the list of its owners."""
    tables = [
        pl.concat(photo_batches(data / f"{name}.tsv.gz", Reading(), Tally())) for name in TABLES
    ]
    albums = pl.col("albums").list.join("/").str.split("/").list.filter(pl.element() != "")
    photos = tables[0].with_columns(albums, pl.col("camera").fill_null("Phone"))
    owners, results = photos["user"].unique().sort(), list[pl.DataFrame]()
    folds = {owner: number % FOLDS for number, owner in enumerate(owners)}
    with scratch_folder() as scratch:
        for fold, network in enumerate(fitted(tables, folds)):
            path, held = (keep or scratch) / f"fold{fold}.json", owners[fold::FOLDS]
            save_model({**load_model(None, KINDS), "library": network}, path)
            path.with_suffix(".txt").write_text("\n".join(held), "utf-8")
            with Placer(method=Best(ranker=path)) as placer:
                results += scored(placer, photos.filter(pl.col("user").is_in(held.implode())))
    with pl.Config(tbl_cols=-1, tbl_width_chars=140, tbl_formatting="ASCII_MARKDOWN"):
        print(measures(pl.concat(results)))


if __name__ == "__main__":
    typer.run(main)
