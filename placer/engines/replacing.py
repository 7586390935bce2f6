"""The rules by which a new generation takes the place of the one that serves, on both engines."""

from dataclasses import dataclass
from typing import NamedTuple

from placer.contract import Manifest
from placer.errors import PlacerError

# An index seldom loses half its photos on purpose, and does when the wrong input is named.
_LEAST_SHARE = 0.5


class DamagedIndexError(PlacerError):
    """An index cannot be read. A build may replace it, whatever its size."""


class RebuiltError(PlacerError):
    """The generation that a run began with is deleted, and another serves."""


class Stored(NamedTuple):
    """A generation that serves, or that is kept to go back to."""

    generation: str
    manifest: Manifest


@dataclass(frozen=True)
class Replacing:
    """What the user allows a build to do to the index that is there."""

    may_shrink: bool = False
    keep_previous: bool = True
    readmitted: frozenset[str] = frozenset()  # The keys of owners whose erasure ends.

    def check(self, served: Manifest | None, new: Manifest) -> None:
        if served is None:
            return
        if new.photos < _LEAST_SHARE * served.photos and not self.may_shrink:
            raise PlacerError(
                f"the index has {served.photos:,} photos, and the new one would have only"
                f" {new.photos:,}, so nothing was changed: check the input, or add --replace"
            )
        if set(served.erased_owners) - set(new.erased_owners) - self.readmitted:
            raise PlacerError(
                "owners were erased from the index while this build read its photos, so nothing"
                " was changed: build again"
            )

    def keeps(self, served: Manifest | None, new: Manifest) -> bool:
        """Whether the replaced generation stays. One that may hold an erased owner does not."""
        is_clean = served is not None and set(new.erased_owners) <= set(served.erased_owners)
        return self.keep_previous and is_clean


CAUTIOUS = Replacing()
