"""The terms in a photo's text that the gazetteer or the index knows."""
