"""ln P(T|L) for the cells that compete, with any of the five extensions.

P(t|L) is split into a background, λ(t)·P(t|G) / (|L| + λ(t)), which depends on the cell's length
alone, and a lift, ln(P(t|L) / background), which is zero but where the term or a neighbour's is.
So the work follows the number of cells that hold a term, not the size of the grid.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl
from scipy.sparse import csr_array

from placer.contract import Engine, Floats, grid_partition
from placer.core.geo.grid import Grid
from placer.core.tally import Tally
from placer.papers.serdyukov.neighbours import neighbour_links
from placer.papers.serdyukov.parameters import SerdyukovParameters

Numbers = npt.NDArray[np.integer[Any]]

MAX_COUNTS = 2_000_000  # Of (term, cell) pairs fetched at once.
MAX_LOOKUPS = 100_000
SCORE_DECIMALS = 9  # Scores that differ only by rounding are ties.


@dataclass(frozen=True)
class TermModels:
    """Some terms, numbered from 0. The matrices have a row for each, and a column for each cell."""

    background: Floats  # ln(λ(t)·P(t|G))
    smoothing: Floats  # λ(t)
    lift: csr_array
    reach: csr_array  # The cells that a term makes compete.


class CellModel:
    """Cells go by their region numbers."""

    def __init__(self, method: SerdyukovParameters, engine: Engine, tally: Tally) -> None:
        self.method, self.engine, self.tally = method, engine, tally
        self.partition = grid_partition(method.grid)
        self.regions = engine.regions(self.partition)
        self.lengths = self.regions["length"].to_numpy().astype(np.float64)
        self.distinct_lengths, self.length_kinds = np.unique(self.lengths, return_inverse=True)
        self.neighbour_count = (2 * method.neighbour_steps + 1) ** 2 - 1
        self.smooths_scores = bool({"cs", "csr"} & set(method.extensions))

    def known(self, terms: pl.Series) -> pl.DataFrame:
        """Statistics of the modelled ones among distinct `terms`; `cells` bounds their spread."""
        found = self.engine.terms(terms).filter(pl.col("count") > 0)
        cells = pl.col("count").clip(upper_bound=self.regions.height).cast(pl.Int64)
        return found.select("term", "count", "deviation_degrees", cells=cells)

    def term_models(self, terms: pl.DataFrame) -> TermModels:
        """For rows of `known`."""
        method = self.method
        smoothing = np.full(terms.height, method.smoothing)
        if "as" in method.extensions:
            smoothing += method.ambiguity_weight * terms["deviation_degrees"].to_numpy()
        pseudo_counts = smoothing * terms["count"].to_numpy() / self.engine.manifest.length

        counts = self._counts(terms["term"])
        own = counts.tocoo(copy=True)
        if "tb" in method.extensions:
            own.data *= self._boosts(terms["term"], own.row, own.col)
        own.data /= self.lengths[own.col] + smoothing[own.row]
        mass = own.tocsr()
        if "ts" in method.extensions:
            # The links join each cell to itself too, so its own share is taken out of theirs.
            share = (1 - method.own_term_weight) / self.neighbour_count
            mass = (method.own_term_weight - share) * mass + share * (mass @ self._links)
        lift = mass.tocoo()
        backgrounds = pseudo_counts[lift.row] / (self.lengths[lift.col] + smoothing[lift.row])
        lift.data = np.log1p(lift.data / backgrounds)
        spreads = self.smooths_scores or "ts" in method.extensions
        reach = counts @ self._links if spreads else counts
        return TermModels(np.log(pseudo_counts), smoothing, lift.tocsr(), reach)

    def rank(self, models: TermModels, query: Numbers, top: int) -> tuple[Numbers, Floats]:
        """The best cells for the terms numbered `query`, with scores. Ties go to the lowest."""
        competes = np.zeros(len(self.lengths), np.bool_)
        lifts = np.zeros(len(self.lengths))
        for term in query:
            competes[_row(models.reach, term)[0]] = True
            cells, lift = _row(models.lift, term)
            lifts[cells] += lift
        sizes = np.log(self.distinct_lengths + models.smoothing[query, None]).sum(axis=0)
        backgrounds = models.background[query].sum() - sizes

        cells = np.flatnonzero(competes)
        scores = lifts[cells] + backgrounds[self.length_kinds[cells]]
        if self.smooths_scores:
            links = self._links[cells]
            linked = lifts[links.indices] + backgrounds[self.length_kinds[links.indices]]
            scores = self._smoothed(cells, scores, links, linked)
        scores = scores.round(SCORE_DECIMALS)
        best = _highest(scores, top)
        return cells[best], scores[best]

    def _smoothed(self, cells: Numbers, scores: Floats, links: csr_array, linked: Floats) -> Floats:
        """CS or CSR in log space. `linked` holds the score at the far end of each link."""
        degrees = np.diff(links.indptr)
        own_weight = self.method.own_score_weight
        weights = np.full(len(linked), (1 - own_weight) / self.neighbour_count)
        if "csr" in self.method.extensions:
            weights *= linked < np.repeat(scores, degrees) - 10.0**-SCORE_DECIMALS
        weights[links.indices == np.repeat(cells, degrees)] = own_weight
        with np.errstate(divide="ignore"):
            parts = linked + np.log(weights)
        return np.asarray(np.logaddexp.reduceat(parts, links.indptr[:-1]))

    def _counts(self, terms: pl.Series) -> csr_array:
        numbers = terms.to_frame("term").with_row_index("number")
        found = self.engine.counts(terms, self.partition).join(numbers, on="term")
        pairs = found["number"].to_numpy(), found["region"].to_numpy()
        counts = found["count"].to_numpy().astype(np.float64)
        return csr_array((counts, pairs), shape=(len(terms), len(self.lengths)))

    def _boosts(self, terms: pl.Series, rows: Numbers, cells: Numbers) -> Floats:
        """TB's factor for each count. It leaves the length of a cell as it was."""
        boost = self.method.place_name_boost
        is_name = terms.is_in(self._place_names["term"].implode()).to_numpy()
        lengths = self.lengths[cells]
        boosted_lengths = lengths + boost * self._place_name_lengths[cells]
        return np.asarray((1 + boost * is_name[rows]) * lengths / boosted_lengths)

    @cached_property
    def _links(self) -> csr_array:
        cells = self.regions["cell"].to_numpy()
        return neighbour_links(cells, Grid(self.method.grid), self.method.neighbour_steps)

    @cached_property
    def _place_names(self) -> pl.DataFrame:
        from placer.gazetteer import open_gazetteer

        names = open_gazetteer((), self.tally, downloaded=False).place_names()
        if self.method.gazetteer:
            from placer.gazetteer.records import main_terms

            added = (main_terms(path, self.tally) for path in self.method.gazetteer)
            names = pl.concat([names, *added]).unique().sort()
        starts = range(0, max(len(names), 1), MAX_LOOKUPS)
        return pl.concat(self.known(names.slice(start, MAX_LOOKUPS)) for start in starts)

    @cached_property
    def _place_name_lengths(self) -> Floats:
        lengths = np.zeros(len(self.lengths))
        for names in _within_budget(self._place_names.sort("term")):
            lengths += self._counts(names["term"]).sum(axis=0)
        return lengths


def _within_budget(terms: pl.DataFrame) -> Iterator[pl.DataFrame]:
    parts = terms.group_by(part=pl.col("cells").cum_sum() // MAX_COUNTS, maintain_order=True)
    return (part for _, part in parts)


def _row(matrix: csr_array, row: int) -> tuple[Numbers, Floats]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def _highest(scores: Floats, top: int) -> Numbers:
    """The places of the `top` scores, best first, without sorting the rest."""
    lowest = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
    kept = np.flatnonzero(scores >= lowest)
    return kept[np.argsort(-scores[kept], kind="stable")[:top]]
