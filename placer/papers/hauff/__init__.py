"""The two-stage method of Hauff and Houben (SIGIR 2012)."""

from placer.papers.hauff.method import Hauff

__all__ = ["Hauff"]
