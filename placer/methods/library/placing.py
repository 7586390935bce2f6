"""Revises the first pass's answers by the rest of the library."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from placer.core.arrays import sigmoid, squared_km
from placer.core.parallel import ordered_map
from placer.core.store import Rows
from placer.gazetteer import Gazetteer
from placer.methods.best.answers import radius
from placer.methods.best.ranker import ERRORS_KM, Network
from placer.methods.library.features import NEAR_HOURS, Panel
from placer.methods.library.witnesses import ALBUM, Library
from placer.schemas import ANSWERS, CHANCE_KM, conform, with_rows

SHIPPED = Path(__file__).with_name("network.json")
SOURCE = "nearby photo"

_PHOTOS_AT_ONCE = 1000
_SAME_SPOT_KM = 10


def revised(
    photos: pl.DataFrame,
    answers: pl.DataFrame,
    gazetteer: Gazetteer,
    min_chance: float,
    network: Network | None = None,
) -> pl.DataFrame:
    """`answers` again, row for row. Those of photos with a real position stay as they are."""
    judge = network or Network.from_json(json.loads(SHIPPED.read_bytes()))
    library = Library.of(photos, answers)
    asked = open_rows(library)
    if not len(asked):
        return answers
    parts = np.split(asked, range(_PHOTOS_AT_ONCE, len(asked), _PHOTOS_AT_ONCE))
    moved = pl.concat(ordered_map(lambda rows: _moved(library, rows, judge), parts))
    changed = _answers(moved, library.table, answers[moved["row"]], gazetteer, min_chance)
    return with_rows(answers, moved["row"], changed)


def open_rows(library: Library) -> Rows:
    """The photos that lack a position and have a witness."""
    return np.flatnonzero(~library["is_real"] & (library.slots[:, 1:] >= 0).any(axis=1))


def _moved(library: Library, rows: Rows, network: Network) -> pl.DataFrame:
    """Those of `rows` for which another photo's position beats their own answer."""
    panel = Panel.of(library, rows)
    logits = network.logits(panel.features, panel.valid.shape, panel.valid)
    best = np.where(panel.valid, logits[..., -1], -np.inf).argmax(axis=1)
    at = np.arange(len(rows)), best
    # Any witness at the chosen spot speaks for it, and the nearest in time is cited.
    is_there = squared_km(panel.points, panel.points[:, *at, None]) <= _SAME_SPOT_KM**2
    is_there &= (panel.slots >= 0) & (panel.slots != rows[:, None])
    gaps = np.where(is_there, panel.gap_hours, np.inf)
    is_near = gaps.min(axis=1) <= NEAR_HOURS

    chances = np.sort(sigmoid(logits[at][:, :-1].astype(np.float64)), axis=1)
    # On an album's word alone, n days at one spot make it (n + 1) / (n + 2) likely: Laplace's rule.
    days = (library.album_weights[rows, :-1] * is_there[:, ALBUM]).sum(axis=1, keepdims=True)
    is_capped = ~(is_near | library["is_placed"][rows])[:, None] & (np.array(ERRORS_KM) <= 30)
    chances = np.where(is_capped, chances * (days + 1) / (days + 2), chances)
    moved = {
        "row": rows,
        "witness": panel.slots[at],
        "cited": panel.slots[at[0], gaps.argmin(axis=1)],
        "is_near": is_near,
        "in_album": (is_there & panel.in_album).any(axis=1),
        "radius_km": radius(chances),
        **{f"p_{km}km": chances[:, ERRORS_KM.index(km)].round(3) for km in CHANCE_KM},
    }
    return pl.DataFrame(moved).filter(best > 0)


def _answers(
    moved: pl.DataFrame,
    photos: pl.DataFrame,
    first: pl.DataFrame,
    gazetteer: Gazetteer,
    min_chance: float,
) -> pl.DataFrame:
    witnesses, cited = photos[moved["witness"]], photos[moved["cited"]]
    # A borrowed position is no surer than it is for its lender.
    lent_radius = witnesses.select(pl.when(~pl.col("is_real")).then("radius_km")).to_series()
    moved = moved.with_columns(
        *(pl.min_horizontal(f"p_{km}km", witnesses[f"p_{km}km"]) for km in CHANCE_KM),
        pl.max_horizontal("radius_km", lent_radius),
    )
    # A photo that is neither near nor of one outing gives only a best guess.
    is_placed = (
        (pl.col("is_near") & (pl.col("p_1000km") >= min_chance))
        | (pl.col("in_album") & (pl.col("p_100km") >= min_chance))
        | (first["status"] == "placed")
    )
    words = (
        pl.col("evidence")
        .list.eval(pl.element().struct.field("term"))
        .list.unique(maintain_order=True)
    )
    terms = cited.select(pl.when("is_real").then(pl.concat_list("id")).otherwise(words))
    evidence = terms.to_series().list.eval(pl.struct(term=pl.element(), source=pl.lit(SOURCE)))
    lat, lon, radius_km = witnesses["lat"], witnesses["lon"], moved["radius_km"]
    names = gazetteer.describe(lat.to_numpy(), lon.to_numpy(), radius_km.to_numpy())
    answers = moved.with_columns(
        lat,
        lon,
        radius_km.round_sig_figs(3),
        first["term_count"],
        first["alternatives"],
        place=names,
        status=pl.when(is_placed).then(pl.lit("placed")).otherwise(pl.lit("unknown")),
        evidence=pl.when(is_placed).then(evidence),
    )
    return conform(answers, ANSWERS)
