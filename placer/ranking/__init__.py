"""The method `best`: score candidates, refine them by the library, and decide."""
