"""Building an index."""

from placer.api.inputs import Input, photo_batches
from placer.core.engine import Manifest
from placer.core.tally import Tally
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import Location, check_target, write_index
from placer.indexing.settings import IndexSettings
from placer.readers.options import Reading


def index(
    photos: Input,
    location: Location,
    *,
    settings: IndexSettings | None = None,
    cluster: Cluster | None = None,
    reading: Reading | None = None,
    shared: bool = False,
    tally: Tally | None = None,
) -> Manifest:
    """Build an index of photos with positions, in a folder or at a search server's URL.

    An index that is already there serves until the new one is complete. Only its owner can
    read a folder's index, unless it is `shared`.
    """
    from placer.indexing.build import build_tables

    tally = tally or Tally()
    check_target(location)
    batches = photo_batches(photos, reading or Reading(), tally, need=("lat", "lon"))
    with build_tables(batches, settings or IndexSettings(), tally) as tables:
        write_index(location, tables, cluster or Cluster(), tally, shared)
        return tables.manifest()
