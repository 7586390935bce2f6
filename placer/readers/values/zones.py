"""Time zones, as people type them."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_OFFSET = re.compile(r"(?i)(?:UTC|GMT)?\s*([-+−])(\d\d?)(?::?([0-5]\d)(?::([0-5]\d))?)?")


@cache
def zone_names() -> dict[str, str]:
    """The IANA zones, by their names in lower case."""
    # "localtime" is the computer's own zone, which says nothing about a photo.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def zone_of(text: str) -> tzinfo | None:
    """The zone that "Europe/Berlin", "UTC", "+02:00" or "UTC-5" names, or None."""
    text = text.strip()
    if text.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if match := _OFFSET.fullmatch(text):
        sign, hours, minutes, seconds = match.groups("0")
        size = timedelta(hours=int(hours), minutes=int(minutes), seconds=int(seconds))
        return timezone(size if sign == "+" else -size) if int(hours) < 24 else None
    name = zone_names().get(text.lower().replace(" ", "_"))
    return ZoneInfo(name) if name else None
