"""Revises the first pass's answers by the rest of the library."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from placer.gazetteer import open_gazetteer
from placer.methods.best import Best
from placer.methods.best.answers import radius
from placer.methods.best.arrays import sigmoid
from placer.methods.best.ranker import ERRORS_KM, Network
from placer.methods.library.features import Panel
from placer.methods.library.witnesses import Library
from placer.parallel import ordered_map
from placer.store import Rows
from placer.tables import ANSWERS, CHANCE_KM, conform

SHIPPED = Path(__file__).with_name("network.json")
SOURCE = "nearby photo"

_PHOTOS_AT_ONCE = 1000


def revised(
    photos: pl.DataFrame, answers: pl.DataFrame, method: Best, network: Network | None = None
) -> pl.DataFrame:
    """`answers` again, row for row. Those of photos with a real position stay as they are."""
    judge = network or Network.from_json(json.loads(SHIPPED.read_bytes()))
    library = Library.of(photos, answers)
    asked = open_rows(library)
    if not len(asked):
        return answers
    parts = np.split(asked, range(_PHOTOS_AT_ONCE, len(asked), _PHOTOS_AT_ONCE))
    moved = pl.concat(ordered_map(lambda rows: _moved(library, rows, judge), parts))
    changed = _answers(moved, library.table[moved["witness"]], answers[moved["row"]], method)
    source = np.arange(answers.height)
    source[moved["row"].to_numpy()] = answers.height + np.arange(moved.height)
    return pl.concat([answers, changed])[source]


def open_rows(library: Library) -> Rows:
    """The photos that lack a position and have a witness."""
    return np.flatnonzero(~library["is_real"] & (library.slots[:, 1:] >= 0).any(axis=1))


def _moved(library: Library, rows: Rows, network: Network) -> pl.DataFrame:
    """Those of `rows` for which another photo's position beats their own answer."""
    panel = Panel.of(library, rows)
    logits = network.logits(panel.features, panel.valid.shape, panel.valid)
    best = np.where(panel.valid, logits[..., -1], -np.inf).argmax(axis=1)
    chosen = np.flatnonzero(best), best[best > 0]
    chances = np.sort(sigmoid(logits[chosen][:, :-1].astype(np.float64)), axis=1)
    return pl.DataFrame(
        {
            "row": rows[best > 0],
            "witness": panel.slots[chosen],
            "is_near": panel.is_near[chosen],
            "in_album": panel.in_album[chosen],
            "radius_km": radius(chances),
            **{f"p_{km}km": chances[:, ERRORS_KM.index(km)].round(3) for km in CHANCE_KM},
        }
    )


def _answers(
    moved: pl.DataFrame, witnesses: pl.DataFrame, first: pl.DataFrame, method: Best
) -> pl.DataFrame:
    # A photo that is neither near nor of one outing gives only a best guess.
    is_placed = (
        (pl.col("is_near") & (pl.col("p_1000km") >= method.min_chance))
        | (pl.col("in_album") & (pl.col("p_100km") >= method.min_chance))
        | (first["status"] == "placed")
    )
    word = pl.col("evidence").list.first().struct.field("term")
    term = witnesses.select(pl.when("is_real").then("id").otherwise(word)).to_series()
    lat, lon, radius_km = witnesses["lat"], witnesses["lon"], moved["radius_km"]
    names = open_gazetteer(method.gazetteer).describe(
        lat.to_numpy(), lon.to_numpy(), radius_km.to_numpy()
    )
    answers = moved.with_columns(
        lat,
        lon,
        radius_km.round_sig_figs(3),
        first["term_count"],
        first["alternatives"],
        place=names,
        status=pl.when(is_placed).then(pl.lit("placed")).otherwise(pl.lit("unknown")),
        evidence=pl.when(is_placed).then(
            pl.concat_list(pl.struct(term=term, source=pl.lit(SOURCE)))
        ),
    )
    return conform(answers, ANSWERS)
