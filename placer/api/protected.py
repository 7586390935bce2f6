"""The results that `apply` would leave alone, for what the pictures' files hold."""

from collections.abc import Mapping

import polars as pl

from placer.applying.decisions import CLEARED, Decision
from placer.applying.rule import Answer, pin_for
from placer.readers.pictures.in_file import InFile
from placer.readers.pictures.metadata import MetadataError, Position
from placer.schemas import HELD, with_rows


def with_protected(
    results: pl.DataFrame, photos: pl.DataFrame, decisions: Mapping[int, Decision]
) -> pl.DataFrame:
    """RESULTS with such rows held as `protected`. `apply` does not go by that: it looks again."""
    rows = (results["write"] & photos["in_file"].is_not_null()).arg_true()
    if rows.is_empty():
        return results
    protected = []
    pins = results["lat", "lon", "radius_km"][rows].iter_rows()
    for row, cell, (lat, lon, radius_km) in zip(rows, photos["in_file"][rows], pins, strict=True):
        kind = decisions[row].kind if row in decisions else None
        answer = Answer(Position(lat, lon), radius_km, kind or "", was_cleared=kind == CLEARED)
        try:
            pin_for(answer, InFile.from_cell(cell))
        except MetadataError:
            protected.append(row)
    if not protected:
        return results
    held = results[protected].with_columns(write=False, held=pl.lit("protected", HELD))
    return with_rows(results, protected, held)
