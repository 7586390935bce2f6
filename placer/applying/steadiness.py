"""Whether a new estimate is really another one. Each new post or photo nudges many answers."""

from collections.abc import Sequence
from dataclasses import replace

from placer.applying.answers import Answer
from placer.applying.pin import REJECTED
from placer.core.geo.distance import haversine_km
from placer.readers.pictures.metadata import Metadata

# With these, the two circles still cover much the same ground.
MOST_SHIFT = 0.25  # Of the smaller radius.
MOST_RADIUS_FACTOR = 1.5


def steadied(answer: Answer, blocks: Sequence[Metadata]) -> Answer:
    """The answer, as the estimate that `blocks` hold if the two hardly differ.

    A pin that the user accepted or moved is written just as given. A rejection applies to the
    pin that was kept in its place.
    """
    written = next((block for block in blocks if block.position), None)
    if answer.decision not in ("", REJECTED) or not (answer.position and answer.radius_km):
        return answer
    if not (written and written.position and written.error_m) or written.decision:
        return answer
    radius_km = written.error_m / 1000
    smaller, larger = sorted((radius_km, answer.radius_km))
    is_near = haversine_km(*written.position, *answer.position) <= MOST_SHIFT * smaller
    if is_near and larger <= MOST_RADIUS_FACTOR * smaller:
        return replace(answer, position=written.position, radius_km=radius_km)
    return answer
