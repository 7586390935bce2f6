"""Stores the tables of an index in a folder."""

from pathlib import Path

import polars as pl

from placer.core import store
from placer.core.engine import Tables
from placer.engines.embedded.folder import new_generation, publish


def write(folder: Path, tables: Tables, shared: bool = False) -> None:
    with new_generation(folder) as generation:
        store.save(generation / "terms", tables.terms())
        photos = (batch.select("id", "lat", "lon", "length") for batch in tables.positions())
        store.save(generation / "photos", photos)
        names = pl.concat([tables.owners(), tables.owners().str.to_lowercase()]).unique()
        store.save(generation / "owners", [store.keys(names).sort().to_frame()])
        for partition, regions in tables.regions.items():
            store.save(generation / partition, [regions])
        publish(generation, tables.manifest(), shared)
