"""placer's own method: gather candidates, rank them, and say how sure the answer is."""

from placer.methods.best.method import Best

__all__ = ["Best"]
