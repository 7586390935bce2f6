"""What `placer fit` runs."""
