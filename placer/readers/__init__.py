"""Files as people have them, read into the photo and post tables."""
