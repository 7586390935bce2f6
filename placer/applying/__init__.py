"""Writes estimates to a photo library, and takes them back."""
