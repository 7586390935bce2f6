"""Chooses the engine by the location: a URL is a search server, anything else a folder."""

import re
from contextlib import closing
from pathlib import Path

from placer.contract import Engine, Manifest, Tables
from placer.core.tally import Tally
from placer.engines.elastic.cluster import Cluster
from placer.engines.embedded import folder
from placer.engines.embedded import writer as embedded
from placer.engines.embedded.reader import EmbeddedEngine
from placer.engines.replacing import CAUTIOUS, DamagedIndexError, Replacing, Stored
from placer.errors import NoIndexError, PlacerError

Location = str | Path

_MISTYPED_URL = r"\w\w:/|:[^/\\]*@|^[\w.-]+:\d{2,5}(/|$)"


def open_engine(location: Location, previous: bool = False) -> Engine:
    if is_url(location):
        from placer.engines.elastic.reader import ElasticEngine

        return ElasticEngine(str(location), previous=previous)
    return EmbeddedEngine(Path(location).expanduser(), previous=previous)


def check_target(location: Location) -> None:
    """Fail before a long build, if its result could not be stored."""
    if is_url(location):
        from placer.engines.elastic import writer

        writer.check_target(str(location))
    else:
        folder.check_target(Path(location).expanduser())


def stored(location: Location, previous: bool = False) -> Stored:
    """The generation that serves, or the previous one, without opening it."""
    if is_url(location):
        from placer.engines.elastic import manifests
        from placer.engines.elastic.connection import connect

        with closing(connect(str(location))) as server:
            return manifests.stored(server, previous)[0]
    return folder.stored(Path(location).expanduser(), previous)


def readable_manifest(location: Location, previous: bool = False) -> Manifest | None:
    try:
        return stored(location, previous).manifest
    except (NoIndexError, DamagedIndexError):
        return None


def write_index(
    location: Location,
    tables: Tables,
    cluster: Cluster,
    tally: Tally,
    replacing: Replacing = CAUTIOUS,
    shared: bool = False,
) -> None:
    if is_url(location):
        from placer.engines.elastic import writer

        writer.write(str(location), tables, cluster, tally, replacing)
    else:
        embedded.write(Path(location).expanduser(), tables, replacing, shared)


def roll_back(location: Location) -> None:
    if is_url(location):
        from placer.engines.elastic import writer

        writer.roll_back(str(location))
    else:
        embedded.roll_back(Path(location).expanduser())


def delete(location: Location) -> None:
    if is_url(location):
        from placer.engines.elastic import writer
        from placer.engines.elastic.address import Address

        if not writer.remove(str(location)):
            raise NoIndexError(f"no index at {Address.parse(str(location))}: check the name")
    elif folder.is_ours(path := Path(location).expanduser()) and not folder.is_deleted(path):
        folder.remove(path)
    else:
        raise NoIndexError(f"no index in {path}: check the path")


def is_url(location: Location) -> bool:
    if isinstance(location, Path):
        return False
    if re.match(r"(?i)https?://", location):
        return True
    if not location or re.search(_MISTYPED_URL, location):  # Not echoed: it may hold a password.
        raise PlacerError("give the index as a folder, or as a URL like http://localhost:9200/name")
    return False
