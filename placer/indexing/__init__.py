"""Turns the photo table into tables of terms, regions and photos."""
