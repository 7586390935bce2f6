"""The results that `apply` would leave alone, for what the pictures' files hold."""

from collections.abc import Mapping

import polars as pl

from placer.applying.decisions import Decision
from placer.applying.foresight import foreseen
from placer.applying.rule import ALREADY_THERE
from placer.schemas import HELD, with_rows


def with_protected(
    results: pl.DataFrame, photos: pl.DataFrame, decisions: Mapping[int, Decision]
) -> pl.DataFrame:
    """RESULTS with such rows held as `protected`. `apply` does not go by that: it looks again."""
    if not photos["in_file"].count():
        return results
    found = foreseen(results, photos["in_file"], decisions)
    protected = [each.row for each in found if each.refusal not in (None, ALREADY_THERE)]
    if not protected:
        return results
    held = results[protected].with_columns(write=False, held=pl.lit("protected", HELD))
    return with_rows(results, protected, held)
