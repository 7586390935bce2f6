"""Picture files and their sidecars."""
