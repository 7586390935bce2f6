"""The query-time parameters. The defaults are the paper's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from placer.core.parameters import Parameters, parameter
from placer.errors import UsageError

_LEAST_SMOOTHING = 0.001


@dataclass(frozen=True, kw_only=True)
class HauffParameters(Parameters):
    smoothing: float = parameter(
        10_000.0, "Dirichlet smoothing of regions (μ).", low=_LEAST_SMOOTHING, high=1e12
    )
    photo_smoothing: float | None = parameter(
        None, "Smoothing of photos; as for regions, unless set.", low=_LEAST_SMOOTHING, high=1e12
    )
    min_owners: int = parameter(2, "Drop terms that fewer owners used (U).", low=0)
    geo_filter: bool = parameter(True, "Drop terms whose geo-spread is too high.")
    max_spread: float = parameter(0.1, "The highest geo-spread that is kept.", low=0)
    title_fallback: bool = parameter(True, "Query a photo that has no tags with its title.")
    days: int = parameter(2, "Use posts within this many days of the photo (d).", low=0, high=3660)
    tag_weight: float = parameter(0.8, "The weight of tags against posts (λ).", low=0, high=1)
    mix: Literal["log", "linear"] = parameter("log", "How tags and posts are mixed.")
    max_terms: int = parameter(
        400, "A bag keeps this many terms of lowest spread.", low=1, high=500
    )
    prior: tuple[Literal["population", "climate"], ...] = parameter(
        (), "A prior over regions: population or climate. Repeats."
    )
    gazetteer: tuple[Path, ...] | None = parameter(
        None, "A GeoNames dump, for the population prior. Repeats."
    )
    climate: Path | None = parameter(None, "GHCN-Monthly files, for the climate prior.")
    home: str | None = parameter(None, "The owner's home, for photos that state none.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if "climate" in self.prior and self.climate is None:
            raise UsageError("the climate prior needs GHCN-Monthly files: name them with --climate")
