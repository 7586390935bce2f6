"""What an answer does to a picture, given what its files hold. `apply` and the pages share it."""

from dataclasses import dataclass

from placer.applying.pin import ACCEPTED, MOVED, REJECTED, Pin
from placer.applying.steadiness import steadied
from placer.core.geo.distance import haversine_km
from placer.core.unreviewed import WIDEST_KM
from placer.readers.pictures import marker
from placer.readers.pictures.in_file import InFile
from placer.readers.pictures.metadata import MetadataError, Position

ALREADY_THERE = "the position is already there"
NEEDS_EMBED = "an earlier pin is inside the picture; add --embed"
VOID = "has coordinates that the camera flagged as no fix; accept the estimate to replace them"


@dataclass(frozen=True)
class Answer:
    position: Position | None  # None for an unknown that was rejected.
    radius_km: float | None
    decision: str = ""
    place: str | None = None
    reason: str = ""  # The deciding word and its source, in words.
    was_cleared: bool = False  # The user has taken an earlier decision back.


def pin_for(answer: Answer, in_file: InFile) -> Pin:
    """What to write. Raises MetadataError with the reason for leaving the picture alone."""
    if in_file.obstacle:
        raise MetadataError(in_file.obstacle)
    position, radius_km, estimates = answer.position, answer.radius_km, in_file.estimates
    if answer.decision == REJECTED or position is None:
        if not in_file.pin:
            raise MetadataError("rejected")
        return Pin(None, None, REJECTED, estimates)
    if not answer.decision:
        _check_unreviewed(answer, position, in_file)
        position, radius_km = steadied(position, radius_km, in_file)
    # A pin moved to "somewhere in Spain" is still an estimate.
    is_vague = answer.decision == MOVED and (radius_km or 0) > WIDEST_KM
    decision = ACCEPTED if is_vague else answer.decision
    if decision == MOVED:
        estimates = tuple(found for found in estimates if not position.is_copy_of(found))
    else:
        estimates = (*(found for found in estimates if found != position), position)
    error_m = None if radius_km is None else max(1, round(radius_km * 1000))
    return Pin(position, error_m, decision, estimates[-marker.MAX_ESTIMATES :])


def _check_unreviewed(answer: Answer, position: Position, in_file: InFile) -> None:
    if in_file.is_void:
        raise MetadataError(VOID)
    if in_file.pin and in_file.decision in (ACCEPTED, MOVED):
        raise MetadataError(f"has a pin that you {in_file.decision}")
    if in_file.pin or (answer.was_cleared and in_file.decision == REJECTED):
        return
    if any(haversine_km(*position, *found) <= WIDEST_KM for found in in_file.estimates):
        raise MetadataError("you removed this estimate before; accept it to write it again")
