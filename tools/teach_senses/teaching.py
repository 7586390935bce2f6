"""From the written phrases to the files of `placer.text.senses`."""

from pathlib import Path

import numpy as np
import polars as pl

from placer.core.store import Array
from placer.text.senses import FOLDER, Letters, Topic
from tools.teach_senses import wordnet
from tools.teach_senses.labels import terms
from tools.teach_senses.lessons import Lessons
from tools.teach_senses.lexicon import lexicon
from tools.teach_senses.network import fitted
from tools.teach_senses.phrases import read
from tools.teach_senses.places import compound_homographs, homographs, towns
from tools.teach_senses.templates import templates

_TOPICS = {topic.name.lower(): int(topic) for topic in Topic} | {"pet": int(Topic.ANIMAL)}
_IS_LONE = pl.col("text") == pl.col("name")


def taught(written: pl.DataFrame, real: pl.DataFrame, cache: Path) -> dict[str, Array]:
    """The arrays to save. Held-out written phrases enter the look-ups, but not the fitting."""
    patterns = templates()
    seen, names = written.filter(~pl.col("held_out")), _doubtful_names(written)
    remainders = patterns["template"].str.replace_all(r"\b[XPWFMYN]\b|X", " ")
    other = seen.filter(~pl.col("is_place"))["text"]
    known = lexicon(pl.concat([other, remainders]), cache)
    lessons = Lessons(known, names.filter(~pl.col("held_out")), np.random.default_rng(0))
    compounds = _compounds(written)
    return fitted(known, lessons.mixture(seen, patterns, real)) | {
        "words": known.keys,
        "topics": known.topics(),
        "compounds": compounds["key"].to_numpy(),
        "compounds_held_out": compounds["held_out"].to_numpy(),
        "names": names["key"].to_numpy(),
        "names_held_out": names["held_out"].to_numpy(),
        "doubts": names["doubt"].to_numpy(),
        "rivals": names["kind"].replace_strict(_TOPICS, default=0).cast(pl.UInt8).to_numpy(),
    }


def save(arrays: dict[str, Array], folder: Path = FOLDER) -> None:
    folder.mkdir(exist_ok=True)
    small = dict(arrays)
    for name in ("words", "vectors", "topics"):
        np.save(folder / f"{name}.npy", small.pop(name))
    np.savez(folder / "network.npz", allow_pickle=False, **small)


def _doubtful_names(written: pl.DataFrame) -> pl.DataFrame:
    """The names that usually or often mean something else when alone."""
    usually = written.filter(~pl.col("is_place"), _IS_LONE).select("name", "kind", "held_out")
    often = read(Path(__file__).with_name("ambiguous_names.tsv"))
    names = pl.concat([usually.with_columns(doubt=1.0), often.with_columns(doubt=0.5)])
    words = pl.concat([homographs(), compound_homographs()]).to_frame()
    words = words.with_columns(kind=pl.lit("word"), held_out=False, doubt=0.9)
    words = words.filter(~terms(words["name"]).is_in(terms(names["name"]).implode()))
    names = pl.concat([names, words])
    return _keyed(names.with_columns(word=terms(names["name"])))


def _compounds(written: pl.DataFrame) -> pl.DataFrame:
    """The phrases that are no place, and their plurals, unless a town has that name."""
    own = written.filter(~pl.col("is_place"), ~_IS_LONE)
    both = pl.concat(
        [
            wordnet.compounds().select("word", held_out=False),
            own.select(word=terms(own["text"]), held_out="held_out"),
        ]
    )
    both = pl.concat([both, both.with_columns(pl.col("word") + "s")])
    return _keyed(both.filter(~pl.col("word").is_in(towns()["word"].implode())))


def _keyed(table: pl.DataFrame) -> pl.DataFrame:
    keyed = table.with_columns(key=Letters(table["word"]).whole_keys())
    return keyed.sort("key", "held_out").unique("key", keep="first", maintain_order=True)
