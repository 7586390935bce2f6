"""Measures, comparison, tuning and reports."""
