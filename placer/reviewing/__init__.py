"""A library under review: read once, placed again after each decision, and written on request."""
