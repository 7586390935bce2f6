"""The files of a run that have other names now, recognised by their content."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from placer.applying import files
from placer.applying.journal import Entry, Run
from placer.readers.files.kinds import is_picture
from placer.readers.pictures.fingerprint import fingerprint

_CLOCK_SLACK_SECONDS = 120  # A network disk has its own clock, and FAT rounds times.


def find_renamed(lost: Sequence[Entry], candidates: Iterable[Path], run: Run) -> dict[Entry, Path]:
    """For each entry that it can find, the file that holds exactly what the run wrote."""
    wanted = defaultdict(list)
    for entry in lost:
        wanted[entry.after].append(entry)
    embedded = [entry for entry in lost if is_picture(Path(entry.path))]
    pictures = {fingerprint(run.originals / str(entry.before)) for entry in embedded} - {None}
    earliest = run.started() - _CLOCK_SLACK_SECONDS

    def may_match(path: Path) -> bool:
        """Spares most files the hashing. An older sidecar is another run's, however alike."""
        if path.suffix.lower() == ".xmp":
            return path.is_file() and path.stat().st_mtime >= earliest
        return bool(pictures) and is_picture(path) and fingerprint(path) in pictures

    found = {}
    for path in candidates:
        with suppress(OSError):
            if may_match(path) and (entries := wanted.get(files.digest(path))):
                found[entries.pop()] = path
    return found


def neighbours(lost: Sequence[Entry]) -> list[Path]:
    """All files in the entries' folders."""
    folders = dict.fromkeys(Path(entry.path).parent for entry in lost)
    return [path for folder in folders for path in sorted(folder.glob("*"))]
