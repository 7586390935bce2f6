"""How one photo got its answer, as tables."""

import numpy as np
import polars as pl

from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.methods.best.answers import Verdict
from placer.methods.best.candidates import Case
from placer.methods.best.clues import CLUE_KM
from placer.methods.best.evidence import Slots
from placer.methods.best.phrases import Source
from placer.methods.contract import Explanation

_SHOWN = 8
_ANSWER = pl.col("place", "lat", "lon", "radius_km")


def explanation(verdict: Verdict, answer: pl.DataFrame, gazetteer: Gazetteer) -> Explanation:
    case = verdict.case
    slots = np.argsort(-verdict.scores[0], kind="stable")[
        : min(_SHOWN, verdict.candidates.valid.sum())
    ]
    ranked = verdict.estimates(np.zeros_like(slots), slots, gazetteer)
    tables = {
        "Places that the words may name": _namesakes(case, gazetteer),
        "Where training photos use the words": _usages(case, gazetteer),
        "Where the owner was": _sightings(case, gazetteer),
        "Candidates, the best first": ranked.select("place", pl.exclude("place")),
        "What backs the best one": verdict.reasons(slots[:1]).select("term", "source", "support"),
        "Answer": answer.select("status", pl.when(status="placed").then(_ANSWER)),
    }
    rounded = pl.col("^chance|support|weight$").round(3)
    return {title: table.with_columns(rounded) for title, table in tables.items() if table.height}


def _clues(case: Case, slots: Slots) -> pl.DataFrame:
    used = slots.mention[0] >= 0
    mention = slots.mention[0, used]
    sources = [Source(source).name.lower() for source in case.mentions.source[mention]]
    return pl.DataFrame(
        {
            "term": case.mentions.term.gather(mention),
            "source": pl.Series(sources, dtype=pl.String),
            "target": slots.target[0, used],
            "footprint": case.mentions.footprint[mention],
            "chance": slots.right[0, used].astype(np.float64),
            "chance_100km": slots.chances[CLUE_KM.index(100), 0, used].astype(np.float64),
        }
    )


def _namesakes(case: Case, gazetteer: Gazetteer) -> pl.DataFrame:
    clues = pl.concat([_clues(case, case.towns), _clues(case, case.areas)])
    places = gazetteer.places.take(clues["target"].to_numpy())
    kinds = {int(kind): kind.name.lower() for kind in Kind}
    return clues.select(
        "term",
        "source",
        name=places["name"],
        kind=places["kind"].replace_strict(kinds, return_dtype=pl.String),
        within=gazetteer.describe(places["lat"], places["lon"], places["extent_km"] * 3 + 50),
        chance="chance",
    ).sort("chance", descending=True, maintain_order=True)


def _usages(case: Case, gazetteer: Gazetteer) -> pl.DataFrame:
    clues, footprints = _clues(case, case.usages), case.mentions.footprints
    spots = footprints.spots[clues["target"].to_numpy()]
    return clues.select(
        "term",
        "source",
        votes=footprints.owners[clues["footprint"].to_numpy()].round().astype(int),
        chief_spot=gazetteer.describe(spots["lat"], spots["lon"], spots["spread_km"]),
        chance_100km="chance_100km",
    )


def _sightings(case: Case, gazetteer: Gazetteer) -> pl.DataFrame:
    """Terms and places only: a post's text is never shown."""
    found = []
    for name, trail in case.trails.items():
        weight = np.array([view[0] for view in trail.weights.values()], np.float64).mean(axis=0)
        slots = np.argsort(-weight, kind="stable")[: min(3, (weight > 0.001).sum())]
        rows = trail.found[trail.rows[0, slots]]
        place = gazetteer.describe(rows["lat"], rows["lon"], rows["spread_km"] * 2)
        view = name.replace("worded", "posts").replace("pinned", "positions").replace("_", ", ")
        found.append(
            rows.select(pl.lit(view).alias("view"), "term", place=place, weight=weight[slots])
        )
    return pl.concat(found) if found else pl.DataFrame()
