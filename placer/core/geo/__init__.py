"""Distances, the quadtree and the grids."""
