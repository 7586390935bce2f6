"""Evidence from place names."""
