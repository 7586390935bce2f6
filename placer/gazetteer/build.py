"""Write the gazetteer's tables. A dump passes through in batches, so its size does not matter."""

import shutil
from collections.abc import Iterator
from itertools import chain
from math import isqrt
from pathlib import Path

import polars as pl
from scipy.spatial import KDTree

from placer.core import store
from placer.core.geo.distance import unit_vectors
from placer.core.geo.quadtree import z_codes
from placer.core.tally import Tally
from placer.gazetteer import sources
from placer.gazetteer.kinds import Kind
from placer.gazetteer.lexicon import lexicon
from placer.gazetteer.names import names, ranked, with_translations
from placer.gazetteer.places import PLACES, cameras, linked, located_areas, measured, town_map

_BATCH_ROWS = 100_000
_NAME_BUCKETS = 32
# By GeoNames feature class: areas, waters, parks, roads, buildings, mountains, forests.
_EXTENT_KM = {"A": 10.0, "H": 2.0, "L": 5.0, "R": 2.0, "S": 0.3, "T": 2.0, "V": 5.0}
# Countries, states and counties are built in; the others are too large to have one position.
_LEFT_OUT = r"^(?:PCL.*|ADM[12]H?|TERR|ZN|CONT|OCN|SEA)$"


def build(folder: Path, dump: Path | None, tally: Tally) -> None:
    towns = measured(sources.towns()).with_columns(kind=int(Kind.TOWN))
    towns = towns.sort(
        pl.Series(z_codes(towns["lat"].to_numpy(), towns["lon"].to_numpy())), "geonameid"
    )
    areas = with_translations(
        located_areas(sources.areas(towns), towns), sources.subdivision_names()
    )
    towns, areas = linked(towns, areas).with_row_index("place"), linked(areas, areas)
    added = _dump_places(dump, towns, areas, tally) if dump else ()

    spill = folder / "spill"
    batches = chain(towns.iter_slices(_BATCH_ROWS), [areas], added)
    store.save(folder / "places", (_spill_names(batch, spill) for batch in batches))
    buckets = (pl.scan_ipc(sorted(bucket.iterdir())) for bucket in sorted(spill.iterdir()))
    store.save(folder / "names", (ranked(bucket.collect()) for bucket in buckets))
    shutil.rmtree(spill)
    store.save(folder / "towns", [town_map(towns)])
    store.save(
        folder / "areas",
        [
            areas.select(
                "hubs",
                pl.col("languages").fill_null(0),
                cameras=cameras(pl.col("code").str.head(2)),
            )
        ],
    )
    large = towns.filter(pl.col("weight") > 15), areas.filter(pl.col("kind") > int(Kind.COUNTY))
    store.save(folder / "words", [lexicon(pl.concat(places["name"] for places in large))])


def _spill_names(places: pl.DataFrame, spill: Path) -> pl.DataFrame:
    """Set the names aside in buckets of keys, each small enough to sort. Gives PLACES."""
    rows = names(places).with_columns(bucket=pl.col("key") // (2**64 // _NAME_BUCKETS))
    for (bucket,), part in rows.partition_by("bucket", as_dict=True, include_key=False).items():
        path = spill / f"{bucket:02}" / str(places["place"][0])
        path.parent.mkdir(parents=True, exist_ok=True)
        part.write_ipc(path)
    return places.select(PLACES.names()).cast(PLACES)


def _dump_places(
    dump: Path, towns: pl.DataFrame, areas: pl.DataFrame, tally: Tally
) -> Iterator[pl.DataFrame]:
    from placer.readers.reference.geonames import read_geonames

    row = len(towns) + len(areas)
    tree = KDTree(unit_vectors(towns["lat"].to_numpy(), towns["lon"].to_numpy()))
    feature_class = pl.col("feature_class")
    # Whatever is on a short list was worth listing. In a list of everything, only names tell.
    listed = sum(batch.height for batch in read_geonames(dump, Tally()))
    added_fame = pl.when(feature_class == "P").then(0).otherwise(min(40, 3000 // isqrt(listed + 1)))
    for batch in read_geonames(dump, tally):
        new = batch.filter(
            ~pl.col("geonameid").cast(pl.Int64).is_in(towns["geonameid"].implode()),
            ~pl.col("feature_code").fill_null("").str.contains(_LEFT_OUT),
        ).select(
            "name",
            "lat",
            "lon",
            "country",
            feature_class,
            pl.col("population").fill_null(0).clip(0, 50_000_000),
            aliases=pl.col("alternatenames").fill_null([]),
            state=pl.concat_str("country", "admin1", separator="."),
            county=pl.lit(None, pl.String),
        )
        places = linked(measured(new, added_fame), areas)
        beside = sources.nearest(places, tree)
        places = places.with_columns(
            county=pl.when(pl.col("state") == towns["state"].gather(beside))
            .then(towns["county"].gather(beside))
            .otherwise(-1),
            kind=pl.when(feature_class == "P").then(int(Kind.TOWN)).otherwise(int(Kind.LANDMARK)),
            extent_km=feature_class.replace_strict(_EXTENT_KM, default=pl.col("extent_km")),
        )
        yield from places.with_row_index("place", offset=row).iter_slices(_BATCH_ROWS)
        row += len(places)
        tally.on_progress(f"Building the gazetteer, once: {row:,} places")
