"""Teach `placer.text.senses` to tell a place from the other senses of its name."""
