"""Place names, populations, and the name of a position."""
