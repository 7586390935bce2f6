"""Whether a new estimate is really another one. Each new post or photo nudges many answers."""

from placer.core.geo.distance import haversine_km
from placer.readers.pictures.in_file import InFile
from placer.readers.pictures.metadata import Position

# With these, the two circles still cover much the same ground.
MOST_SHIFT = 0.25  # Of the smaller radius.
MOST_RADIUS_FACTOR = 1.5


def steadied(
    position: Position, radius_km: float | None, in_file: InFile
) -> tuple[Position, float | None]:
    """An unreviewed estimate and its radius, or those in the file if the two hardly differ."""
    if not (radius_km and in_file.pin and in_file.error_m):
        return position, radius_km
    written_km = in_file.error_m / 1000
    smaller, larger = sorted((written_km, radius_km))
    is_near = haversine_km(*in_file.pin, *position) <= MOST_SHIFT * smaller
    if is_near and larger <= MOST_RADIUS_FACTOR * smaller:
        return in_file.pin, written_km
    return position, radius_km
