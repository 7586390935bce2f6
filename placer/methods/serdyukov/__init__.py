"""The grid method of Serdyukov, Murdock and van Zwol (SIGIR 2009)."""

from placer.methods.serdyukov.method import Serdyukov

__all__ = ["Serdyukov"]
