"""The name of every measure, and how it is written for people."""

from dataclasses import dataclass

from placer.evaluation.cells import WITHIN_CELLS
from placer.evaluation.measures import WITHIN_KM
from placer.schemas import CHANCE_KM


@dataclass(frozen=True)
class Label:
    heading: str
    decimals: int | None  # None: as many as the size of the number calls for.
    scale: int = 1

    def write(self, value: float, sign: str = "") -> str:
        decimals = self.decimals
        if decimals is None:
            decimals = 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
        return f"{value * self.scale:{sign}z,.{decimals}f}"

    def span(self, interval: tuple[float, float], sign: str = "") -> str:
        return (" to " if sign else "–").join(self.write(end, sign) for end in interval)


DISTANCES = {
    **{f"within_{km}km": Label(f"{km} km %", 1, 100) for km in WITHIN_KM},
    "median_km": Label("Median km", None),
    "coverage": Label("Placed %", 1, 100),
}
CHANGES = {
    "better": Label("Better", 0),
    "better_km": Label("Mean km gained", None, -1),
    "worse": Label("Worse", 0),
    "worse_km": Label("Mean km lost", None),
    "same": Label("Same", 0),
}
CELLS = {
    "accuracy": Label("Acc", 3),
    "mrr": Label("MRR", 3),
    **{f"within_{k}_cells": Label(f"Acc@{k}", 3) for k in WITHIN_CELLS[:3]},
    "parent_accuracy": Label("PAcc", 3),
}
CELL_RANGE = {
    "accuracy": CELLS["accuracy"],
    **{f"within_{k}_cells": Label(f"Acc@{k}", 3) for k in WITHIN_CELLS},
}
CALIBRATION = {
    "within_radius": Label("In radius %", 1, 100),
    **{f"ece_{km}km": Label(f"ECE {km} km", 3) for km in CHANCE_KM},
    "confident_share": Label("Confident %", 1, 100),
}
VOCABULARY = {"terms_seen": Label("Distinct terms", 0), "terms_kept": Label("Kept", 0)}

LABELS = DISTANCES | CHANGES | CELLS | CELL_RANGE | CALIBRATION | VOCABULARY
