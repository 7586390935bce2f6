"""The outcome of an evaluation, and the forms that it prints in."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Self

import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.parameters import refuse_unknown
from placer.errors import PlacerError, UsageError
from placer.evaluation import labels
from placer.evaluation.comparison import Comparison, ScoredRun, Scoring, Section
from placer.evaluation.findings import Findings, leading_runs
from placer.evaluation.measures import score
from placer.schemas import PHOTOS, conform
from placer.writers.output import open_output
from placer.writers.overwriting import refuse_overwriting

FORMATS = ("table", "json", "html", "latex")
_SUFFIXES = {".txt": "table", ".json": "json", ".html": "html", ".htm": "html", ".tex": "latex"}

DEFAULT_SECTIONS = (
    Section(title="Accuracy"),
    Section(title="Grid measures", measures=tuple(labels.CELLS)),
    Section(title="Calibration", measures=tuple(labels.CALIBRATION)),
    Section(title="Photo by photo", measures=tuple(labels.CHANGES)),
)


@dataclass(frozen=True, repr=False)
class Report(Findings):
    """A report prints as tables. `runs[name].photos` has each test photo's id, answer and
    `error_km`.
    """

    sources: tuple[Path, ...] = ()  # The files that were read, which `save` never overwrites.

    @classmethod
    def of(
        cls,
        truth: pl.DataFrame,
        runs: Mapping[str, pl.DataFrame | ScoredRun],
        *,
        title: str = "Evaluation",
        baseline: str | None = None,
        sections: Sequence[Section] = DEFAULT_SECTIONS,
        scoring: Scoring | None = None,
        inputs: Mapping[str, str] | None = None,
        skipped: Mapping[str, str] | None = None,
        notes: Sequence[str] = (),
        units: pl.Series | None = None,
    ) -> Self:
        """Compare any answers with any true positions, row for row. Both need `lat` and `lon`.

        The bootstrap resamples by `user`, or by other `units` whose photos succeed
        together. The baseline is the first run unless named. `inputs` are digests to record.
        """
        from importlib.metadata import version

        scoring, skipped = scoring or Scoring(), dict(skipped or {})
        truth = conform(truth, PHOTOS)
        if not runs or truth.is_empty() or truth["lat"].has_nulls() or truth["lon"].has_nulls():
            raise UsageError("a report needs a run, and photos that all have a true position")
        scored = {name: _scored(truth, run, scoring) for name, run in runs.items()}
        baseline = baseline or next(iter(scored))
        refuse_unknown([baseline], [*scored, *skipped], "baseline")
        drawn = truth if units is None else truth.with_columns(user=units)
        comparison, tables = Comparison(drawn, scored, scoring), []
        for section in sections:
            present = tuple(name for name in section.runs or scored if name in scored)
            base = section.baseline or baseline
            if reason := _obstacle(section, present, truth):
                skipped[section.title] = reason
                continue
            section = replace(section, runs=present)
            tables.append(comparison.table(section, base if base in scored else None))
        record = {
            "version": version("photo-placer"),
            "photos": truth.height,
            "owners": truth["user"].drop_nulls().n_unique(),
            **asdict(scoring),
            "inputs": {"test": digest(truth), **(inputs or {})},
        }
        tables = [table for table in tables if table.rows]
        lead = comparison.lead(leading_runs(tables) or list(scored))
        return cls(title, record, scored, tables, skipped, list(notes), lead)

    def render(self, format_name: str = "table") -> str:
        """The report as `table`, `json`, `html` or `latex`."""
        if choose_format(None, format_name) == "json":
            return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, default=str) + "\n"
        if format_name == "html":
            from placer.evaluation.forms import html  # It imports matplotlib.

            return html.render(self)
        from placer.evaluation.forms import latex, table

        return latex.render(self) if format_name == "latex" else table.render(self)

    def save(self, path: str | Path, format_name: str | None = None) -> None:
        """Write the report in the format that the suffix names, unless one is given."""
        refuse_overwriting(self.sources, [Path(path)])
        text = self.render(choose_format(Path(path), format_name))
        with open_output(Path(path)) as output:
            output.write(text)

    def __repr__(self) -> str:
        return self.render()


def choose_format(path: Path | None, format_name: str | None) -> str:
    """The format to write. It fails if that cannot be made, so call it before the work."""
    if format_name is None:
        format_name = "table" if path is None else _SUFFIXES.get(path.suffix.lower())
    if format_name is None:
        raise UsageError(f"no report format for {path}: end it in {', '.join(_SUFFIXES)}")
    refuse_unknown([format_name], list(FORMATS), "report format")
    if format_name == "html" and find_spec("matplotlib") is None:
        raise PlacerError("the HTML report draws plots: pip install matplotlib")
    return format_name


def digest(table: pl.DataFrame) -> str:
    """A hash of the records as read, which is the same for any file format that holds them."""
    hashed = hashlib.sha256()
    for part in table.iter_slices(100_000):
        hashed.update(part.write_ndjson().encode())
    return hashed.hexdigest()[:16]


def _scored(truth: pl.DataFrame, run: pl.DataFrame | ScoredRun, scoring: Scoring) -> ScoredRun:
    answers = run.photos if isinstance(run, ScoredRun) else run
    if answers.height != truth.height:
        raise UsageError(f"{answers.height} answers for {truth.height} photos: give one for each")
    if not isinstance(run, ScoredRun):
        run = ScoredRun(score(truth, answers, scoring.distance))
    ends = (truth[name].to_numpy() for name in ("lat", "lon", "home_lat", "home_lon"))
    home_km = pl.Series(haversine_km(*ends), nan_to_null=True)
    return replace(run, photos=run.photos.with_columns(truth["id"], home_km=home_km))


def _obstacle(section: Section, runs: Sequence[str], truth: pl.DataFrame) -> str | None:
    if len(runs) < (2 if section.kind == "sweep" else 1):
        return "its runs were skipped"
    if section.kind == "by_home" and truth.drop_nulls(["home_lat", "home_lon"]).is_empty():
        return "no homes: the test set needs the columns home_lat and home_lon"
    return None
