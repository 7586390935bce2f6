"""What a camera's clock may be set to over a stretch of days, and how a run reports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from placer.core.store import Array
from placer.ranking.chances import RADIUS_CHANCE

SAME_HOURS = 10 / 60  # Offsets that differ by less count as one setting of the clock.

_SEARCHED_HOURS = 15  # To either side: enough for any zone, or for 12 hours and a near zone.
# Chosen shares of cameras whose files state no offset. The rest are set to nothing in particular.
_LOCAL, _HOME, _UTC = 0.45, 0.3, 0.02
_SUMMER_TIME_MISSED, _WHOLE_HOURS, _ANYTHING = 0.08, 0.12, 0.03
_AS_LAST_TIME = 0.6  # Added for an odd offset that the stretch before has shown.
_AS_STATED = 20  # Added for the offset that the files state, which makes it 95% likely.
_DRIFT_HOURS = 4 / 60  # The mean error of a clock that is set by hand.
_EXACT = 0.4  # The share of clocks that are right to the minute.
# Local hours, and the rate of photos then. Flickr's, with wrong clocks, fall to a sixth at night.
_AWAKE = (0, 2, 5, 9, 19, 24), (0.3, 0.1, 0.1, 1, 1, 0.3)
_SESSION_HOURS = 4  # Photos within this time count as one, since a party lasts.
MOST_NOTED = 5
_FEW = 5  # The clock of fewer photos is nearly always in doubt, which is no news.


def prior_offsets(
    local: Sequence[float], home: float | None, stated: float | None, last: float | None
) -> tuple[Array, Array]:
    """Offsets a minute apart, and the chance of each.

    `local` has the offsets where the camera may have been, and `last` one that it had before.
    """
    centre = local[0] if stated is None else stated
    offsets = centre + np.arange(-60 * _SEARCHED_HOURS, 60 * _SEARCHED_HOURS + 1) / 60
    zones = [(each, _LOCAL / len(local)) for each in local]
    # An unknown home is as likely to be in another zone as in this one.
    abroad = _HOME / 2 * (home is None)
    zones += [(local[0] if home is None else home, _HOME - abroad)]
    missed = [(zone + hour, _SUMMER_TIME_MISSED * p / 1.5) for zone, p in zones for hour in (-1, 1)]
    settings = [*zones, *missed, (0, _UTC), (last, _AS_LAST_TIME), (stated, _AS_STATED)]
    exact = np.zeros(len(offsets))
    exact[::60] = (_WHOLE_HOURS + abroad) / len(exact[::60])
    for offset, share in settings:
        if offset is not None and abs(offset - centre) <= _SEARCHED_HOURS:
            exact[round((offset - offsets[0]) * 60)] += share
    drift = np.exp(-np.abs(np.arange(-30, 31)) / 60 / _DRIFT_HOURS)
    drifted = np.convolve(exact, drift / drift.sum(), "same")
    chances = _EXACT * exact + (1 - _EXACT) * drifted + _ANYTHING / len(offsets)
    return offsets, chances / chances.sum()


def daytime(readings: Array, offsets: Array, local: float) -> Array:
    """For each of `offsets`, the log-likelihood of the local times that it gives the photos."""
    sessions = readings[np.unique(readings // _SESSION_HOURS, return_index=True)[1]]
    hours = (sessions[:, None] + local - offsets) % 24
    return np.asarray(np.log(np.interp(hours, *_AWAKE)).sum(axis=0))


@dataclass(frozen=True)
class Clock:
    """The likeliest setting of one camera's clock over a stretch of days."""

    camera: str | None
    first: date
    last: date
    photos: int
    offset: float
    chance: float  # That it is right within SAME_HOURS.
    expected: float  # The offset that the files state, or else that of local time.

    @property
    def is_sure(self) -> bool:
        return self.chance >= RADIUS_CHANCE

    @property
    def is_odd(self) -> bool:
        return abs(self.offset - self.expected) > SAME_HOURS

    def __str__(self) -> str:
        days = f"{self.first}" + f" to {self.last}" * (self.last > self.first)
        error = self.offset - self.expected
        way = f", {_span(error)} {'fast' if error > 0 else 'slow'}" * self.is_odd
        shown = f"UTC{'+-'[self.offset < 0]}{_span(self.offset)}{way}"
        verdict = f"shows {shown}" if self.is_sure else f"may show {shown}, so radii are wider"
        return f"The clock of {self.camera or 'an unnamed camera'}, {days}, {verdict}"


def clock_notes(clocks: Sequence[Clock]) -> list[str]:
    """Lines on the clocks that are wrong, then on those in doubt, those of most photos first."""
    noted = [clock for clock in clocks if (clock.is_odd if clock.is_sure else clock.photos >= _FEW)]
    noted.sort(key=lambda clock: (not clock.is_sure, -clock.photos))
    more = f"Clocks are wrong or in doubt in {len(noted) - MOST_NOTED:,} more stretches of days"
    return [*map(str, noted[:MOST_NOTED]), *[more] * (len(noted) > MOST_NOTED)]


def _span(hours: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(abs(hours) * 60), 60))
