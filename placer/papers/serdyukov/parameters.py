"""The method's parameters. The paper's symbols stand in brackets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from placer.core.parameters import Parameters, parameter


@dataclass(frozen=True, kw_only=True)
class SerdyukovParameters(Parameters):
    grid: Literal[1, 5, 10, 50, 100] = parameter(10, "The size of the cells, in km.")
    smoothing: float = parameter(
        100_000.0, "Dirichlet smoothing of cells (λ).", low=0.001, high=1e12
    )
    extensions: tuple[Literal["ts", "cs", "csr", "tb", "as"], ...] = parameter(
        (),
        "Smooth terms (ts) or scores (cs; csr: upwards only) with neighbours, boost place names "
        "(tb), or smooth ambiguous terms more (as). Repeats.",
    )
    own_term_weight: float = parameter(
        0.7, "For ts: the weight of a cell's own terms against its neighbours' (μ).", low=0, high=1
    )
    own_score_weight: float = parameter(
        0.9, "For cs and csr: the weight of a cell's own score (α).", low=0, high=1
    )
    neighbour_steps: int = parameter(1, "Cells this near are neighbours (d).", low=1, high=5)
    place_name_boost: float = parameter(
        1.0, "For tb: the extra weight of a place name (β).", low=0, high=1e9
    )
    ambiguity_weight: float = parameter(
        10_000.0,
        "For as: extra smoothing for each degree of a term's deviation (γ).",
        low=0,
        high=1e9,
    )
    gazetteer: tuple[Path, ...] | None = parameter(
        None, "For tb: a GeoNames dump or a table of more place names. Repeats."
    )
    title_fallback: bool = parameter(True, "Query a photo that has no tags with its title words.")
