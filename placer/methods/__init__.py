"""The placing methods."""
