"""Work out where a photo was taken from its words."""
