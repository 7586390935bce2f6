"""Text as tokens and terms."""
