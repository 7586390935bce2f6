"""The written phrases, and their scores."""

from pathlib import Path

import polars as pl

import placer
from placer.text.senses import Senses, sense_features
from tools.teach_senses.labels import located

PHRASES = Path(placer.__file__).parent / "training" / "phrases"
TRUE_PASSED = 0.92  # Sets of phrases are compared at this recall of places.


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None)


def written_phrases() -> pl.DataFrame:
    """The model-labelled phrases: text, name, is_place, kind, language, held_out."""
    return pl.concat(read(path) for path in sorted(PHRASES.glob("*.tsv")))


def scored(phrases: pl.DataFrame, senses: Senses) -> pl.DataFrame:
    """Add the features, and `passes`: whether `sense` reaches that of TRUE_PASSED of the places."""
    features = sense_features(*located(phrases["text"], phrases["name"]), senses)
    threshold = pl.col("sense").filter("is_place").quantile(1 - TRUE_PASSED)
    return phrases.with_columns(**features).with_columns(passes=pl.col("sense") >= threshold)
