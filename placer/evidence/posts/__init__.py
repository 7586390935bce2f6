"""Evidence from what a photo's owner posted."""
