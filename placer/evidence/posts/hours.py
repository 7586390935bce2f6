"""People sleep at night, so the hours at which they post hint at their longitude."""

from dataclasses import dataclass

import numpy as np

from placer.core.features import Features, feature_group
from placer.core.store import Array
from placer.evidence.contract import Assessment, Candidates, Findings
from placer.evidence.posts.timeline import Times, day_phase

_WINDOWS_HOURS = (36, 24 * 365)
_DAMPING_POSTS = 5  # A few posts say little of a daily rhythm.


@feature_group("{photo,posts_36h,posts_8760h}_{midnight,morning}")
def solar_time(phases: Features, lon: Array) -> Features:
    """Turns times of day in UTC into solar time at each candidate's longitude.

    `phases` are those of `DayPhases`. Each gives two features by photo and candidate: `midnight` is
    its cosine, which peaks at 00:00, and `morning` its sine, which peaks at 06:00.
    """
    turn = np.exp(1j * np.radians(lon))
    features: Features = {}
    for name, phase in phases.items():
        local = phase[:, None] * turn
        features |= {f"{name}_midnight": local.real, f"{name}_morning": local.imag}
    return features


@dataclass(frozen=True)
class DayPhases(Findings):
    """The times of day of the photo and of posts, which hint at a longitude."""

    phases: Features  # By photo: its own `day_phase`, and the mean one in each window of posts.

    def assess(self, candidates: Candidates) -> Assessment:
        return Assessment(solar_time(self.phases, candidates.lon))


class PostingHours:
    """The times of day of all posts that have an exact time."""

    def __init__(self, posts: Times) -> None:
        self._hours = np.sort(posts.hours[posts.is_dated & (posts.slack_hours == 0)])
        self._sums = np.append(0, np.cumsum(day_phase(self._hours)))

    def around(self, photos: Times) -> DayPhases:
        """Gives each photo's time of day, and the mean one of its owner's posts in each window.

        All are 0 for a photo with no date, or with no post within a year.
        """
        phases = {"photo": day_phase(photos.hours) * (photos.is_zoned & (photos.slack_hours == 0))}
        for window in _WINDOWS_HOURS:
            first, last = self._hours.searchsorted([photos.hours - window, photos.hours + window])
            total = self._sums[last] - self._sums[first]
            phases[f"posts_{window}h"] = total / (last - first + _DAMPING_POSTS)
        counts = photos.is_dated & (last > first)
        return DayPhases({name: phase * counts for name, phase in phases.items()})
