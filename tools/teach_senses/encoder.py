"""Word vectors from a multilingual sentence encoder. Each word is encoded once, then cached."""

from pathlib import Path

import numpy as np
import polars as pl
import torch
from transformers import AutoModel, AutoTokenizer

from placer.core.store import Array

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_WIDTH = 384
_BATCH = 128
_SCHEMA = pl.Schema({"text": pl.String(), "vector": pl.Array(pl.Int8, _WIDTH)})


def encoded(spellings: pl.Series, cache: Path) -> Array:
    """A unit vector for each spelling. The folder `cache` keeps them for the next run."""
    path = cache / "vectors.parquet"
    known = pl.read_parquet(path) if path.exists() else pl.DataFrame(schema=_SCHEMA)
    new = spellings.filter(~spellings.is_in(known["text"].implode())).unique().sort()
    if len(new):
        known = pl.concat([known, pl.DataFrame([new, _encode(new.to_list())], _SCHEMA)])
        cache.mkdir(parents=True, exist_ok=True)
        known.write_parquet(path)
    rows = spellings.to_frame("text").join(known, on="text", how="left", maintain_order="left")
    vectors = rows["vector"].to_numpy().astype(np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _encode(texts: list[str]) -> pl.Series:
    """Each text's mean token state, scaled to fill a byte."""
    torch.set_num_threads(1)
    model = AutoModel.from_pretrained(MODEL).eval()
    # Eight-bit weights are three times as quick.
    model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    pieces = AutoTokenizer.from_pretrained(MODEL)(texts)["input_ids"]
    lengths = np.array([len(each) for each in pieces])
    vectors = np.empty((len(texts), _WIDTH), np.int8)
    for length in np.unique(lengths):  # Texts of one length need no padding.
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, len(alike) // _BATCH + 1):
            with torch.inference_mode():
                states = model(torch.tensor([pieces[row] for row in rows])).last_hidden_state
            mean = states.mean(1).numpy()
            vectors[rows] = np.rint(mean * 127 / np.abs(mean).max(1, keepdims=True))
    return pl.Series(vectors)
