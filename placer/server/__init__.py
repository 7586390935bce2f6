"""Placer over HTTP: `app` is `placer serve`, and `review` is `placer review`."""
