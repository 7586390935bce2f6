"""Tracks: GPX, Google Timeline, and tables of times and positions."""
