"""Tracks: GPX, Google Timeline, and tables of times and positions."""

from placer.readers.tracks.fixes import FIXES
from placer.readers.tracks.reading import found_tracks, gather_tracks, read_tracks

__all__ = ["FIXES", "found_tracks", "gather_tracks", "read_tracks"]
