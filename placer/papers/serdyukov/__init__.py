"""The grid method of Serdyukov, Murdock and van Zwol (SIGIR 2009)."""

from placer.papers.serdyukov.method import Serdyukov

__all__ = ["Serdyukov"]
