"""Folders, archives and compressed files, as bytes and text."""
