"""Place names, populations, word frequencies, and the name of a position."""

from placer.gazetteer.cache import open_gazetteer
from placer.gazetteer.lookup import Gazetteer

__all__ = ["Gazetteer", "open_gazetteer"]
