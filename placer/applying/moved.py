"""A library that is no longer where the results or the journal say."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePath

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.readers.files.sources import walk
from placer.readers.pictures.fingerprint import fingerprints


class MovedLibrary:
    """The folder that the user named, and the old folder that it best stands for."""

    def __init__(self, folder: str | Path, old_paths: Iterable[Path]) -> None:
        self.folder = Path(folder).expanduser().resolve()
        if not self.folder.is_dir():
            raise PlacerError(f"{folder} is no folder: give --library the one with the pictures")
        names = list(walk(self.folder, Tally()))
        self.files = [self.folder / name for name in names]
        self._old_folder = self._best_match(set(map(_shot, names)), set(map(_shot, old_paths)))

    def new_path(self, old: Path) -> Path | None:
        """Where the file is if it moved with the rest. None if it lay outside the library."""
        if self._old_folder and old.is_relative_to(self._old_folder):
            return self.folder / old.relative_to(self._old_folder)
        return None

    def with_fingerprint(self, fingerprint: str, name: str) -> list[Path]:
        """The copies of a picture, or those of them that still have its name."""
        copies = self._by_fingerprint.get(fingerprint, [])
        return [path for path in copies if path.name == name] or copies

    @cached_property
    def _by_fingerprint(self) -> dict[str | None, list[Path]]:
        found = defaultdict(list)
        for path, fingerprint in zip(self.files, fingerprints(self.files), strict=True):
            found[fingerprint].append(path)
        return found

    def _best_match(self, present: set[tuple[str, ...]], old: set[tuple[str, ...]]) -> Path | None:
        """None at a tie: cameras reuse names, so two albums can look alike."""
        votes = Counter(
            parts[:cut] for parts in old for cut in range(1, len(parts)) if parts[cut:] in present
        )
        scores = {parts: (count, parts[-1] == self.folder.name) for parts, count in votes.items()}
        top = max(scores.values(), default=None)
        best = [parts for parts, score in scores.items() if score == top]
        return Path(*best[0]) if len(best) == 1 else None


def _shot(path: PurePath) -> tuple[str, ...]:
    """The same for a picture and its sidecars."""
    return (*path.parts[:-1], path.name.partition(".")[0])
