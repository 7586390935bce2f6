"""Fame and weight, on one scale for all sources.

A place's fame is the number of names that GeoNames lists for an equally well-known town: the
world translates what it talks about. Its weight is a rough measure of how much it is photographed.
"""

import numpy as np
import polars as pl

from placer.gazetteer.kinds import MAX_RANK

# The median fame of the GeoNames towns that the built-in list gives each rank from 2 up.
_FAME_BY_RANK = {1: 8, 2: 13, 3: 22, 4: 52, 5: 72}
# The median fame of 116,000 GeoNames towns, by the bytes of their English Wikipedia article.
_FAME_BY_BYTES = {
    500: 2, 5_500: 3, 11_200: 5, 21_100: 8, 41_700: 14, 84_500: 24, 167_000: 46, 288_000: 65,
}  # fmt: skip
# The median population of GeoNames towns, by their fame. Fame 1 is less than any town has.
_POPULATION_BY_FAME = {1: 1, 2: 1_300, 5: 1_700, 10: 2_200, 20: 10_600, 39: 93_000, 73: 824_000}
# Their median fame, by their weight.
_FAME_BY_WEIGHT = {1: 2, 1.8: 5, 6.8: 10, 29: 20, 93: 39, 590: 73, 4_000: 130}
# Someone who lists places without any fame has chosen each of them.
CHOSEN_FAME = _FAME_BY_RANK[3]
# An area's weight is that of all its towns, yet its name often means only the chief one.
AREA_DISCOUNT = 0.2

_ENGLISH = "AU CA GB GG IE IM JE NZ US"
_HIGH_INCOME = (
    "AD AE AT BE CH CL CY CZ DE DK EE ES FI FO FR GL GR HK HR HU IL IS IT JP KR LI LT LU LV MC MO "
    "MT NL NO PL PR PT QA SE SG SI SK SM TW UY VA"
)
HIGH_INCOME_PRIOR = 1.5
OTHER_PRIOR = 0.4


def country_prior(code: pl.Expr) -> pl.Expr:
    """Guess how many labelled photos a country has for each of its people, relative to others."""
    is_rich, is_english = code.is_in(_HIGH_INCOME.split()), code.is_in(_ENGLISH.split())
    return (
        pl.when(is_english).then(4.0).when(is_rich).then(HIGH_INCOME_PRIOR).otherwise(OTHER_PRIOR)
    )


def fame_of_stated(values: pl.Series) -> pl.Series:
    """Convert ranks from 1 to 5, and larger numbers as the bytes of an article. Nulls stay."""
    by_rank, by_bytes = _interpolated(values, _FAME_BY_RANK), _interpolated(values, _FAME_BY_BYTES)
    return by_rank.zip_with(values <= MAX_RANK, by_bytes)


def fame_of_weight(weight: pl.Series) -> pl.Series:
    """Give the fame of a typical town of each weight."""
    return _interpolated(weight, _FAME_BY_WEIGHT)


def typical_population(fame: pl.Series) -> pl.Series:
    """Give the population of a typical town of each fame."""
    return _interpolated(fame, _POPULATION_BY_FAME)


def town_size(population: pl.Expr) -> pl.Expr:
    """Give the root of a population, which both a town's width and its photos follow."""
    return (population + 300).sqrt()


def town_extent_km(population: pl.Expr) -> pl.Expr:
    return 0.3 + 0.007 * town_size(population)


def weight_of(population: pl.Expr, fame: pl.Expr, prior: pl.Expr) -> pl.Expr:
    return town_size(population) * fame / 100 * prior


def _interpolated(values: pl.Series, points: dict[float, int] | dict[int, int]) -> pl.Series:
    """Interpolate between `points` on logarithmic axes. The ends hold for all beyond them."""
    known_x, known_y = np.log(list(points)), np.log(list(points.values()))
    logs = np.log(np.maximum(values.cast(pl.Float64).to_numpy(), min(points)))
    return pl.Series(np.exp(np.interp(logs, known_x, known_y)), dtype=pl.Float32).fill_nan(None)
