"""Dates, numbers and texts, however they are spelt."""
