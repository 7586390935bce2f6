"""How well the `sense` feature parts places from other senses, on held-out phrases."""

import polars as pl

from placer.text.senses import load_senses
from tools.teach_senses.labels import terms
from tools.teach_senses.phrases import scored
from tools.teach_senses.places import large_places


def evaluation(written: pl.DataFrame, real: pl.DataFrame) -> pl.DataFrame:
    """One row for each set of phrases, with its counts, its AUC and the shares that pass."""
    written = written.with_columns(word=terms(written["name"]))
    taught = written.filter(~pl.col("held_out"), ~pl.col("is_place"))["word"]
    sets = {
        "written": written,
        "written, new names": written.filter(~pl.col("word").is_in(taught.implode())),
        "real": real,
        "real, large towns": real.filter(pl.col("name").is_in(large_places()["word"].implode())),
    }
    is_place, senses = pl.col("is_place"), load_senses(held_out=False)
    places, others = is_place.sum(), (~is_place).sum()
    return pl.concat(
        scored(phrases.filter("held_out"), senses).select(
            phrases=pl.lit(name),
            places=places,
            others=others,
            auc=(pl.col("sense").rank().filter(is_place).mean() - (places + 1) / 2) / others,
            places_passing=pl.col("passes").filter(is_place).mean(),
            others_passing=pl.col("passes").filter(~is_place).mean(),
        )
        for name, phrases in sets.items()
    )
