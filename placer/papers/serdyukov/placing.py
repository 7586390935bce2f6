"""Photos to queries, and the best cells to answers."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from placer.contract import Engine
from placer.core.tally import Tally
from placer.methods.contract import Explanation
from placer.papers.serdyukov import model
from placer.papers.serdyukov.parameters import SerdyukovParameters
from placer.schemas import ANSWERS, conform
from placer.text import bags

EXPLAINED_CELLS = 5

_RANKED = pl.Schema({"row": pl.UInt32(), "region": pl.UInt32(), "score": pl.Float64()})
_LIFTS = pl.Schema(
    {"row": pl.UInt32(), "term": pl.String(), "source": pl.String(), "lift": pl.Float64()}
)


class GridPlacer:
    def __init__(self, method: SerdyukovParameters, engine: Engine, tally: Tally) -> None:
        self.method, self.engine = method, engine
        self.model = model.CellModel(method, engine, tally)
        self.centres = self.model.regions.select(
            "photos",
            "length",
            lat=((pl.col("south") + pl.col("north")) / 2).round(3),
            lon=((pl.col("west") + pl.col("east")) / 2).round(3),
        )

    def place(self, photos: pl.DataFrame, top: int = 0) -> pl.DataFrame:
        ranked, lifts = self._rank(self._terms(photos).drop_nulls("count"), top + 1)
        unset = (
            pl.lit(None, pl.String).alias("place"),
            pl.lit(None, pl.Float64).alias("probability"),
        )
        cells = ranked.group_by("row").agg(
            pl.col("lat", "lon").first(),
            alternatives=pl.struct("lat", "lon", *unset).slice(1),
        )
        # With no term, the best guess is the cell with the most photos.
        fullest = self.centres.row(int(self.centres["photos"].to_numpy().argmax()), named=True)
        answers = (
            photos.select(row=pl.row_index())
            .join(cells, on="row", how="left", maintain_order="left")
            .join(_evidence(lifts), on="row", how="left", maintain_order="left")
            .with_columns(
                pl.col("lat").fill_null(fullest["lat"]),
                pl.col("lon").fill_null(fullest["lon"]),
                pl.col("term_count").fill_null(0),
                status=pl.when(pl.col("lat").is_null())
                .then(pl.lit("unknown"))
                .otherwise(pl.lit("placed")),
            )
        )
        return conform(answers, ANSWERS)

    def explain(self, photo: pl.DataFrame) -> Explanation:
        terms = self._terms(photo)
        ranked, lifts = self._rank(terms.drop_nulls("count"), EXPLAINED_CELLS)
        verdict = pl.when(pl.col("count").is_null()).then(pl.lit("dropped: unseen"))
        return {
            "Terms": terms.join(lifts, on="term", how="left", maintain_order="left").select(
                "term",
                "source",
                "count",
                "deviation_degrees",
                verdict=verdict.otherwise(pl.lit("kept")),
                lift_in_best_cell="lift",
            ),
            f"Top cells of the {self.method.grid} km grid": ranked.select(
                "lat", "lon", "photos", "length", "score"
            ),
        }

    def _terms(self, photos: pl.DataFrame) -> pl.DataFrame:
        """Row, term and its statistics, which are null for an unseen one."""
        all_titles = self.engine.manifest.settings["title_terms"]
        terms = bags.query_terms(photos, all_titles, self.method.title_fallback)
        known = self.model.known(terms["term"].unique())
        return terms.join(known, on="term", how="left").sort("row", "term")

    def _rank(self, queries: pl.DataFrame, top: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The top cells of each row, best first; and each term's lift in its row's best cell."""
        rankings, lifts = [_RANKED.to_frame()], [_LIFTS.to_frame()]
        for chunk in _chunks(queries):
            terms = chunk.unique("term").sort("term")
            models = self.model.term_models(terms)
            numbers = terms["term"].search_sorted(chunk["term"]).to_numpy().astype(np.int64)
            rows, starts, sizes = np.unique(chunk["row"], return_index=True, return_counts=True)
            cells, scores = zip(
                *(self.model.rank(models, query, top) for query in np.split(numbers, starts[1:])),
                strict=True,
            )
            ranked_rows = np.repeat(rows, [len(some) for some in cells])
            columns = [ranked_rows, np.concatenate(cells), np.concatenate(scores)]
            rankings.append(pl.DataFrame(columns, _RANKED))
            winners = np.repeat([some[0] for some in cells], sizes)
            lifts.append(chunk.select("row", "term", "source", lift=models.lift[numbers, winners]))
        ranked = pl.concat(rankings)
        return ranked.hstack(self.centres[ranked["region"]]), pl.concat(lifts)


def _chunks(queries: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Runs of whole queries, whose distinct terms have a bounded number of counts."""
    while queries.height:
        fetched = (pl.col("cells") * pl.col("term").is_first_distinct()).cum_sum()
        last_row = pl.col("row").gather((fetched <= model.MAX_COUNTS).sum().clip(1) - 1).first()
        chunk = queries.filter(pl.col("row") <= last_row)
        yield chunk
        queries = queries.slice(chunk.height)


def _evidence(lifts: pl.DataFrame) -> pl.DataFrame:
    listed = pl.struct("term", "source").filter(pl.col("lift") > 0)
    ordered = lifts.sort("lift", "term", descending=[True, False])
    return ordered.group_by("row").agg(evidence=listed, term_count=pl.len())
