"""Numbers the photos by region, then by id: a region is one range, and ties go to its start."""

import numpy as np
import polars as pl

from placer.core.parallel import ordered_map
from placer.core.store import Array
from placer.indexing.places import Partition
from placer.indexing.spill import Spill, run_starts

DROPPED = np.iinfo(np.uint32).max
_PHOTOS_AT_ONCE = 250_000


def order_photos(
    ids: Spill, kept: Array, quadtree: Partition, by_region: Spill, sorted_ids: Spill
) -> tuple[Array, Array]:
    """Each photo's place among the kept rows, and each row's photo number or DROPPED.

    Fills `sorted_ids`, in buckets named for their first photo. `by_region` is working space.
    """
    sizes = quadtree.regions["photos"].to_numpy()
    first_regions = run_starts(sizes, _PHOTOS_AT_ONCE)
    first_photo_of_region = np.cumsum(sizes) - sizes
    done = 0
    for first_row in ids.buckets():
        batch = ids.read([first_row])
        batch = batch.filter(kept[first_row : first_row + batch.height]).with_row_index("at", done)
        region = quadtree.of_photo[done : done + batch.height]
        bucket = first_photo_of_region[first_regions][
            first_regions.searchsorted(region, "right") - 1
        ]
        order = np.argsort(bucket, kind="stable")
        by_region.scatter(bucket[order], batch.with_columns(region=region)[order])
        done += batch.height

    def sort(first_photo: int) -> Array:
        photos = by_region.read([first_photo]).sort("region", "id", "at")
        sorted_ids.add(first_photo, photos.select(pl.col("id")))
        return photos["at"].to_numpy()

    order = np.concatenate(list(ordered_map(sort, by_region.buckets())))
    photo_of_kept = np.empty(len(order), np.uint32)
    photo_of_kept[order] = np.arange(len(order), dtype=np.uint32)
    photo_of_row = np.full(len(kept), DROPPED, np.uint32)
    photo_of_row[kept] = photo_of_kept
    return order, photo_of_row
