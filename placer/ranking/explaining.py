"""How one photo got its answer, as tables."""

from collections import defaultdict

import numpy as np
import polars as pl

from placer.core.columns import as_frame
from placer.evidence.contract import Findings
from placer.gazetteer import Gazetteer
from placer.gazetteer.lookup import NAMING_KM
from placer.methods.contract import Explanation
from placer.ranking.chances import error_curves
from placer.ranking.decide import estimates
from placer.ranking.ranked import Ranked

_CANDIDATES_SHOWN = 8


def explanation(
    findings: list[Findings], ranked: Ranked, answer: pl.DataFrame, gazetteer: Gazetteer
) -> Explanation:
    """The tables of each kind of evidence, then the photo's candidates, reasons and answer."""
    parts = defaultdict(list)
    for found in findings:
        for title, table in found.explain().items():
            parts[title].append(table)
    scores = ranked.scores[0]
    slots = np.argsort(-scores, kind="stable")[: min(_CANDIDATES_SHOWN, (scores > -np.inf).sum())]
    lat, lon, logits = ranked.lat[0, slots], ranked.lon[0, slots], ranked.logits[0, slots]
    reasons = as_frame(ranked.reasons_for(slots[:1])).select("term", "source", "support")
    best_first = as_frame(estimates(lat, lon, error_curves(logits), gazetteer))
    # Doubtful candidates have wide radii, by which all of them would be named for their country.
    radius_km = best_first["radius_km"].clip(upper_bound=NAMING_KM)
    best_first = best_first.with_columns(gazetteer.describe(lat, lon, radius_km))
    estimate = pl.col("place", "lat", "lon", "radius_km")
    rival = pl.col("alternatives").list.first().struct.field("place").alias("other place")
    tables = {title: pl.concat(each) for title, each in parts.items()} | {
        "Candidates, the best first": best_first,
        "What backs the best one": reasons,
        "Answer": answer.select("status", pl.when(status="placed").then(estimate)),
        "It waits for review": answer.drop_nulls("held").select("held", rival),
    }
    rounded = pl.col("^chance|support|weight$").round(3)
    return {title: table.with_columns(rounded) for title, table in tables.items() if table.height}
