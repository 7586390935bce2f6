"""Chooses the engine by the location: a URL is a search server, anything else a folder."""

import re
from pathlib import Path

from placer.core.engine import Engine, Tables
from placer.core.tally import Tally
from placer.engines.elastic.cluster import Cluster
from placer.engines.embedded import folder
from placer.engines.embedded import writer as embedded
from placer.engines.embedded.reader import EmbeddedEngine
from placer.errors import PlacerError

Location = str | Path

_MISTYPED_URL = r"\w\w:/|:[^/\\]*@|^[\w.-]+:\d{2,5}(/|$)"


def open_engine(location: Location) -> Engine:
    if is_url(location):
        from placer.engines.elastic.reader import ElasticEngine

        return ElasticEngine(str(location))
    return EmbeddedEngine(Path(location).expanduser())


def check_target(location: Location) -> None:
    """Fail before a long build, if its result could not be stored."""
    if is_url(location):
        from placer.engines.elastic import writer

        writer.check_target(str(location))
    else:
        folder.check_target(Path(location).expanduser())


def write_index(
    location: Location, tables: Tables, cluster: Cluster, tally: Tally, shared: bool = False
) -> None:
    if is_url(location):
        from placer.engines.elastic import writer

        writer.write(str(location), tables, cluster, tally)
    else:
        embedded.write(Path(location).expanduser(), tables, shared)


def is_url(location: Location) -> bool:
    if isinstance(location, Path):
        return False
    if re.match(r"(?i)https?://", location):
        return True
    if not location or re.search(_MISTYPED_URL, location):  # Not echoed: it may hold a password.
        raise PlacerError("give the index as a folder, or as a URL like http://localhost:9200/name")
    return False
