"""Evidence from the same camera's other photos."""
