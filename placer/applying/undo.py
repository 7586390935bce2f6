"""Taking back a run of `apply`, from its journal."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import polars as pl

from placer.applying import files, journal
from placer.applying.journal import Entry, Run
from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.pictures.metadata import MetadataError

BATCH_FILES = 1024


class _Outcome(Enum):
    RESTORED = "restored"
    UNCHANGED = "unchanged"
    EDITED = "edited, moved or deleted since"


@dataclass(frozen=True)
class Undone:
    run: int
    restored: list[Path]  # With the new sidecars, which are gone.
    left: dict[Path, str]  # With the reason.
    is_finished: bool  # False if some of those left may yet be restored by trying again.


def undo(run: int | None = None, *, tally: Tally | None = None) -> Undone:
    """Restore the files of a run: by default, of the last one that is not yet undone."""
    tally = tally or Tally()
    with journal.exclusively(tally):
        known = journal.all_runs()
        chosen = _choose(known, run)
        _, entries = chosen.read()
        later = {
            entry.path: other.number
            for other in known
            if other.number > chosen.number and not other.is_undone
            for entry in other.read()[1]
        }
        outcomes = _restore_all(entries, chosen, later, tally)
        restored = [path for path, outcome in outcomes.items() if outcome is _Outcome.RESTORED]
        left = {
            path: files.reason(outcome) if isinstance(outcome, Exception) else outcome.value
            for path, outcome in outcomes.items()
            if outcome not in (_Outcome.RESTORED, _Outcome.UNCHANGED)
        }
        for path, reason in left.items():
            tally.skip(reason, str(path))
        is_finished = not any(isinstance(outcome, Exception) for outcome in outcomes.values())
        if is_finished:
            for folder in {path.parent for path in outcomes}:
                files.flush_folder(folder)
            chosen.mark_undone(keep_originals=bool(left))
    return Undone(chosen.number, restored, left, is_finished)


def runs() -> pl.DataFrame:
    """Every run in the journal, oldest first."""
    rows = []
    for run in journal.all_runs():
        header, entries = run.read()
        started, source = header.get("started"), header.get("source")
        rows.append((run.number, started, len(entries), run.is_undone, source))
    schema = {"run": int, "started": str, "files": int, "undone": bool, "source": str}
    return pl.DataFrame(rows, schema, orient="row")


def _choose(known: list[Run], number: int | None) -> Run:
    for run in reversed(known):
        if run.number == number or (number is None and not run.is_undone):
            return run
    if number is None:
        raise PlacerError(f"nothing to undo: no run is left in {journal.runs_folder()}")
    raise PlacerError(f"there is no run {number}: `placer undo --list` shows them")


def _restore_all(
    entries: list[Entry], run: Run, later: dict[str, int], tally: Tally
) -> dict[Path, _Outcome | Exception]:
    # New files go first, which makes room on a full disk.
    entries = sorted(entries, key=lambda entry: entry.before is not None)
    outcomes: list[_Outcome | Exception] = []
    for start in range(0, len(entries), BATCH_FILES):
        batch = entries[start : start + BATCH_FILES]
        outcomes += files.attempt_each(lambda entry: _restore(entry, run, later), batch)
        tally.on_progress(f"Undoing run {run.number}: {len(outcomes):,} of {len(entries):,} files")
    # Parallel copies may not have fitted where one at a time does.
    for number, outcome in enumerate(outcomes):
        if isinstance(outcome, OSError):
            with suppress(OSError, MetadataError):
                outcomes[number] = _restore(entries[number], run, later)
    return {Path(entry.path): outcome for entry, outcome in zip(entries, outcomes, strict=True)}


def _restore(entry: Entry, run: Run, later: dict[str, int]) -> _Outcome:
    path = Path(entry.path)
    if not path.parent.is_dir():
        raise MetadataError("its folder is missing; connect the disk, or move the folder back")
    if files.stamp(entry.temporary_path):
        entry.temporary_path.unlink()
    stamp = files.stamp(path)
    if path.is_symlink() or (stamp and not path.is_file()):
        return _Outcome.EDITED
    now = files.digest(path) if stamp else None
    if now == entry.before:
        return _Outcome.UNCHANGED
    if entry.path in later:
        raise MetadataError(f"run {later[entry.path]} changed it again; undo that run first")
    if now != entry.after:
        return _Outcome.EDITED
    if entry.before is None:
        files.refuse_if_changed(path, stamp)
        path.unlink()
        return _Outcome.RESTORED
    original = run.originals / entry.before
    if not original.exists() or files.digest(original) != entry.before:
        raise MetadataError("its backup is missing or damaged")
    files.replace(
        path,
        original,
        temporary=entry.temporary_path,
        expected=stamp,
        like=path,
        mtime_ns=entry.mtime_ns,
    )
    return _Outcome.RESTORED
