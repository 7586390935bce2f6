"""Results as tables and maps."""
