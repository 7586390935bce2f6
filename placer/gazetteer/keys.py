"""The keys by which the gazetteer finds names and words.

polars hashes ten times as fast as `core.store.keys`, and frees the GIL. Its hash may change with
its version, which is no harm to a cache that is then built again.
"""

import polars as pl

from placer.text.bags import hashed

_LONGEST_PROBE = 300  # Hash functions treat short, middling and long texts differently.


def keys(terms: pl.Series) -> pl.Series:
    """A 64-bit key for each term."""
    return hashed(terms.cast(pl.String)).alias("key")


def probe_keys() -> list[int]:
    """The keys of some fixed texts, which tell one hash function from another."""
    return keys(pl.Series(["x" * length for length in range(_LONGEST_PROBE)])).to_list()
