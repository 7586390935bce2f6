"""Building an index, going back to its previous generation, and deleting it."""

from collections.abc import Sequence
from contextlib import closing

from placer.api.inputs import Input, photo_batches
from placer.contract import Manifest
from placer.core.tally import Tally, counted
from placer.engines import locations
from placer.engines.elastic.cluster import Cluster
from placer.engines.locations import Location
from placer.engines.replacing import DamagedIndexError, Replacing
from placer.errors import NoIndexError, PlacerError, UsageError
from placer.indexing.erasure import erasure_keys, is_held, without_owners
from placer.indexing.settings import IndexSettings
from placer.readers.options import Reading


def index(
    photos: Input,
    location: Location,
    *,
    settings: IndexSettings | None = None,
    cluster: Cluster | None = None,
    reading: Reading | None = None,
    replace: bool = False,
    erase: str | Sequence[str] = (),
    readmit: str | Sequence[str] = (),
    shared: bool = False,
    tally: Tally | None = None,
) -> Manifest:
    """Build an index of photos with positions, in a folder or at a search server's URL.

    An index that is already there serves until the new one is complete, and is then kept for
    `rollback`.

    Args:
        replace: Whether to replace an index that has over twice as many photos as the new one.
        erase: Owners to leave out of this build and all later ones. Generations that may hold
            them are deleted. A name that neither the photos nor the index have is noted in the
            `tally`, and not added to the manifest's `erased_owners`.
        readmit: Erased owners to take in again.
        shared: Whether the machine's other users may read a folder's index.
    """
    from placer.indexing.build import build_tables

    tally, cluster = tally or Tally(), cluster or Cluster()
    named, readmitted = _by_key(erase), _by_key(readmit)
    if named.keys() & readmitted.keys():
        raise UsageError("an owner is both erased and readmitted: choose one")
    locations.check_target(location)
    old = locations.readable_manifest(location)
    remembered = set(old.erased_owners if old else ())
    erased = sorted((remembered | named.keys()) - readmitted.keys())
    replacing = Replacing(replace, cluster.keep_previous, frozenset(readmitted))
    found = (remembered - readmitted.keys()) | _held(named, location)
    batches = photo_batches(photos, reading or Reading(), tally, need=("lat", "lon"))
    batches = without_owners(batches, erased, found, tally)
    with build_tables(batches, settings or IndexSettings(), tally, found) as tables:
        locations.write_index(location, tables, cluster, tally, replacing, shared)
        new = tables.manifest()
    for key in sorted(named.keys() - found):
        tally.note(
            f"No photo in the input or the index is by {named[key]}, who was not erased: "
            "check the spelling of that owner"
        )
    for key in sorted(readmitted.keys() - remembered):
        tally.note(f"{readmitted[key]} was not erased: check the spelling of that owner")
    if old and old != new:
        is_kept = replacing.keeps(old, new)
        fate = "`placer rollback` brings it back" if is_kept else "no earlier generation is kept"
        tally.note(f"Replaced an index of {counted(old.photos, 'photo')}: {fate}")
        for name in sorted(old.settings.keys() & new.settings.keys()):
            if (was := old.settings[name]) != (now := new.settings[name]):
                tally.note(f"The setting {name} was {was}, and is now {now}: a build inherits none")
    return new


def rollback(index: Location) -> Manifest:
    """Serve the previous generation, and give its manifest. A second rollback undoes the first."""
    if locations.readable_manifest(index, previous=True) is None:
        locations.stored(index)  # Says so if there is no index at all.
        raise PlacerError("the index has no previous generation: build the one that you want")
    locations.roll_back(index)
    return locations.stored(index).manifest


def delete(index: Location) -> None:
    """Delete every generation of an index, and nothing that placer did not make."""
    locations.delete(index)


def _held(named: dict[str, str], location: Location) -> set[str]:
    """The keys of the `named` owners whom a generation holds. A damaged one may hold anyone."""
    held: set[str] = set()
    for previous in (False, True) if named else ():
        try:
            with closing(locations.open_engine(location, previous)) as engine:
                held.update(key for key, name in named.items() if is_held(name, engine))
        except NoIndexError:
            continue
        except DamagedIndexError:
            return set(named)
    return held


def _by_key(owners: str | Sequence[str]) -> dict[str, str]:
    names = [owners] if isinstance(owners, str) else list(owners)
    return dict(zip(erasure_keys(names), names, strict=True))
