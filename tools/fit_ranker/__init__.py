"""Fits the ranker of `best`. Run `python -m tools.fit_ranker --help`."""
