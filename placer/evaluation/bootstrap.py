"""Intervals and paired tests. Owners are resampled, since one owner's photos succeed together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from placer.contract import Floats
from placer.evaluation.measures import outcomes

Numbers = npt.NDArray[np.int64]

CONFIDENCE = 0.95
BLOCK_CELLS = 4_000_000  # Resamples × photos held at once.


@dataclass(frozen=True)
class Estimate:
    """A measure and its interval; then the run's value less the baseline's, and the same for it."""

    value: float
    interval: tuple[float, float] | None = None
    difference: float | None = None
    difference_interval: tuple[float, float] | None = None
    p_value: float | None = None

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < 1 - CONFIDENCE


def owner_numbers(users: pl.Series) -> Numbers:
    """Owners numbered from 0. A photo with no owner stands alone."""
    numbers = users.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    alone = numbers < 0
    numbers[alone] = numbers.max() + 1 + np.arange(alone.sum())
    return numbers


def resample(
    runs: Mapping[str, pl.DataFrame], owners: Numbers, resamples: int, seed: int
) -> dict[str, pl.DataFrame]:
    """Each run's means and median, a row for each resample. Row i is the same draw in all runs."""
    photos = np.bincount(owners)
    by_owner = {
        name: outcomes(scored)
        .group_by(pl.Series("owner", owners))
        .sum()
        .sort("owner")
        .drop("owner")
        for name, scored in runs.items()
    }
    orders = {name: np.argsort(scored["error_km"].to_numpy()) for name, scored in runs.items()}
    blocks: dict[str, list[pl.DataFrame]] = {name: [] for name in runs}
    for weights in _draws(len(photos), resamples, max(BLOCK_CELLS // len(owners), 1), seed):
        for name, sums in by_owner.items():
            means = weights @ sums.to_numpy() / (weights @ photos)[:, None]
            errors_km = runs[name]["error_km"].to_numpy()[orders[name]]
            medians = _weighted_medians(errors_km, weights[:, owners[orders[name]]])
            block = pl.DataFrame(means, sums.columns, orient="row")
            blocks[name].append(block.with_columns(median_km=medians))
    return {name: pl.concat(parts) for name, parts in blocks.items()}


def interval(draws: Floats) -> tuple[float, float]:
    """The percentile interval. One of differences leaves out zero just when `p_value` is low."""
    rank = max(int((1 - CONFIDENCE) / 2 * (len(draws) + 1)), 1)
    ascending = np.sort(draws)
    return float(ascending[rank - 1]), float(ascending[-rank])


def p_value(differences: Floats) -> float:
    """Two-sided: twice the share of resamples on the rarer side of zero."""
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return float(min(2 * (rarer + 1) / (len(differences) + 1), 1))


def _draws(owners: int, resamples: int, block: int, seed: int) -> Iterator[Floats]:
    """How often each owner is drawn, a row for each resample."""
    dice = np.random.default_rng(seed)
    for start in range(0, resamples, block):
        drawn = dice.integers(owners, size=(min(block, resamples - start), owners))
        yield np.array([np.bincount(row, minlength=owners) for row in drawn], np.float64)


def _weighted_medians(ascending: Floats, weights: Floats) -> Floats:
    running = weights.cumsum(axis=1)
    half = running[:, -1:] / 2
    lower, upper = (running >= half).argmax(axis=1), (running > half).argmax(axis=1)
    return np.asarray((ascending[lower] + ascending[upper]) / 2)
