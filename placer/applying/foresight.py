"""What `apply` would do with results, by what their photos' files held when they were read."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import polars as pl

from placer.applying.decisions import CLEARED, Decision
from placer.applying.rule import Answer, is_stale, refusal_of
from placer.readers.pictures.in_file import InFile
from placer.readers.pictures.metadata import Position


class Foreseen(NamedTuple):
    row: int
    in_file: InFile
    refusal: str | None  # Why a result that has `write` changes nothing.
    is_stale: bool  # The file holds an estimate that the result no longer supports.


def foreseen(
    results: pl.DataFrame, cells: pl.Series, decisions: Mapping[int, Decision]
) -> Iterator[Foreseen]:
    """For the RESULTS whose photos have something in `cells`, their column `in_file`."""
    rows = cells.is_not_null().arg_true()
    answers = results["status", "write", "lat", "lon", "radius_km"][rows].iter_rows()
    for row, cell, (status, write, lat, lon, km) in zip(rows, cells[rows], answers, strict=True):
        in_file, kind = InFile.from_cell(cell), decisions[row].kind if row in decisions else None
        position = None if status == "unknown" else Position(lat, lon)
        answer = Answer(position, km, kind or "", was_cleared=kind == CLEARED)
        refusal = refusal_of(answer, in_file) if write else None
        yield Foreseen(row, in_file, refusal, not write and is_stale(answer, in_file))
