"""Lists of numbers, one a term, kept end to end."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from placer.core.store import Array


@dataclass(frozen=True)
class Postings:
    """Pairs of a term's number and a value, sorted by both."""

    terms: Array
    values: Array
    term_count: int

    @classmethod
    def sort(cls, terms: Array, values: Array, term_count: int) -> Self:
        # One sort of packed pairs is many times quicker than a sort by two keys.
        pairs = np.empty((len(terms), 2), "<u4")
        pairs[:, 0], pairs[:, 1] = values, terms
        pairs.view("<u8").ravel().sort()
        return cls(pairs[:, 1].copy(), pairs[:, 0].copy(), term_count)

    def where(self, keep: Array) -> Self:
        rows = np.flatnonzero(keep)  # A mask that often changes is several times slower.
        return type(self)(self.terms[rows], self.values[rows], self.term_count)

    def firsts(self) -> Array:
        """True for the first of each run of equal pairs."""
        first = np.ones(len(self.terms), bool)
        first[1:] = (self.terms[1:] != self.terms[:-1]) | (self.values[1:] != self.values[:-1])
        return first

    def counted(self) -> tuple[Self, Array]:
        """The distinct pairs, and how often each occurs."""
        firsts = self.firsts()
        counts = np.diff(np.flatnonzero(firsts), append=len(firsts))
        return self.where(firsts), counts.astype(np.uint32)

    def offsets(self) -> Array:
        """Where each term's pairs start, and the last ones end."""
        return np.append(0, np.cumsum(np.bincount(self.terms, minlength=self.term_count)))

    def lists(self, values: Array) -> pl.Series:
        """`values`, one for each pair, as one list for each term."""
        pairs = pl.DataFrame({"term": pl.Series(self.terms).set_sorted(), "value": values})
        found = pairs.group_by("term", maintain_order=True).agg("value")
        rows = np.full(self.term_count, found.height)
        rows[found["term"].to_numpy()] = np.arange(found.height)
        lists = found["value"].append(pl.Series([[]], dtype=found["value"].dtype))
        return lists.rechunk().gather(rows)  # Gathering across chunks is ten times slower.
