"""Evidence from the rest of a library: other photos, tracks, homes and placer.toml."""
