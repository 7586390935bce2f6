"""What placer concluded about a library by itself, for the page to show."""

from collections.abc import Iterator
from datetime import date, timedelta, timezone
from typing import Any

from placer.gazetteer import Gazetteer
from placer.ranking.library.homes import OwnersHome
from placer.ranking.library.survey import Survey
from placer.readers.library_editing import Statement, as_document
from placer.readers.library_file import Camera, Home, OwnPlace


def conclusions(survey: Survey, gazetteer: Gazetteer) -> list[dict[str, Any]]:
    """Each conclusion in `words`, with a `draft` of the statement that would overrule it."""
    found = _concluded(survey, gazetteer)
    return [{"words": words, "draft": as_document(draft)} for words, draft in found]


def _concluded(survey: Survey, gazetteer: Gazetteer) -> Iterator[tuple[str, Statement]]:
    for name in survey.people:
        words = f"“{name}” is taken for no place, since it recurs in photos from elsewhere."
        yield words, OwnPlace(name=name, place=name)
    stated: list[Home] = []  # Those before a home by GPS overrule it.
    for home in survey.lived:
        if not isinstance(home, OwnersHome):
            stated.append(home)
        elif not any(_spans(each, home) for each in stated):
            # The survey's numbers are NumPy's, which JSON does not take.
            lat, lon = (round(float(degrees or 0), 6) for degrees in (home.lat, home.lon))
            town = gazetteer.describe(lat, lon)[0]
            words = f"By GPS, your home was {town} from {home.start:%Y-%m} to {home.end:%Y-%m}."
            yield words, Home(place=town, lat=lat, lon=lon, start=home.start, end=home.end)
    for clock in survey.clocks:
        if clock.is_sure and clock.is_odd and clock.camera:
            zone = timezone(timedelta(minutes=round(60 * clock.expected)))
            yield (
                f"{clock}.",
                Camera(name=clock.camera, clock=zone, start=clock.first, end=clock.last),
            )


def _spans(home: Home, other: Home) -> bool:
    return home.covers(other.start or date.min) and home.covers(other.end or date.max)
