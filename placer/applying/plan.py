"""Which files each answer changes, if any. Nothing here writes."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from placer.applying import embedding, files, sidecar
from placer.applying.answers import Answer
from placer.applying.pin import ACCEPTED, MOVED, REJECTED, Pin
from placer.applying.seed import seeded
from placer.applying.settings import Applying
from placer.applying.steadiness import steadied
from placer.core.tally import Tally
from placer.readers.files.kinds import CAMERA_RAW, MANAGED, is_managed
from placer.readers.pictures import marker
from placer.readers.pictures.metadata import Metadata, MetadataError
from placer.readers.pictures.picture import Picture, open_pictures
from placer.readers.pictures.sidecars import Listing
from placer.readers.pictures.xmp import read_sidecar

ALREADY_THERE = "the position is already there"
VOID = "has coordinates that the camera flagged as no fix; accept the estimate to replace them"
_SHORT_NAMES = ("lightroom", "captureone")
_LARGEST_BARE_BYTES = 2**15  # With the most estimates that a mark lists.


@dataclass(frozen=True)
class Change:
    picture: Path
    file: Path  # The picture, or one of its sidecars.
    stamp: files.Stamp  # Of `file`, from before it was read.
    seed: bytes | None  # What a new or bare sidecar holds before it gets the pin.
    pin: Pin | None = None  # None only completes a bare sidecar.
    answer: Answer | None = None

    @property
    def is_embedded(self) -> bool:
        return self.file == self.picture


@dataclass(frozen=True)
class Planner:
    settings: Applying
    listing: Callable[[Path], Listing]
    tally: Tally

    def changes(self, wanted: Mapping[Path, Answer | None]) -> Iterator[Change]:
        """The changes for each picture. One with no answer only has a bare sidecar completed.

        The files are read afresh: the results may be older than the user's corrections.
        """
        namesakes: dict[Path, list[Path]] = {}
        stamps = {path: files.stamp(path) for path in wanted}
        for path in wanted:
            with suppress(OSError):  # Opening the picture reports it.
                namesakes[path] = self.listing(path.parent).namesakes(path)
            stamps.update((file, files.stamp(file)) for file in self._sidecars(path))
        paths = list(dict.fromkeys(chain(wanted, *namesakes.values())))
        pictures = {
            found.path: found for found in open_pictures(paths, self.listing, keep_raw=True)
        }
        for path, answer in wanted.items():
            others = [pictures[other] for other in namesakes.get(path, [])]
            try:
                yield from self._changes_to(pictures[path], answer, others, stamps)
            except MetadataError as refusal:
                prefix = "" if answer else "cannot complete its sidecar: "
                self.tally.skip(f"{prefix}{refusal}", str(path))

    def has_bare_sidecar(self, picture: Path) -> bool:
        return any(map(_bare_content, self._sidecars(picture)))

    def _sidecars(self, picture: Path) -> list[Path]:
        with suppress(OSError):
            folder = self.listing(picture.parent)
            return folder.long_named(picture) + folder.short_named(picture)
        return []

    def _changes_to(
        self,
        picture: Picture,
        answer: Answer | None,
        namesakes: list[Picture],
        stamps: dict[Path, files.Stamp],
    ) -> list[Change]:
        _check_readable(picture)
        changes = {
            file: Change(picture.path, file, stamps.get(file), seed)
            for file, seed in self._completions(picture)
        }
        if answer:
            try:
                pin, targets = self._decide(answer, picture, namesakes)
            except MetadataError as refusal:
                self.tally.skip(str(refusal), str(picture.path))
                return list(changes.values())
            for file in targets:
                seed = None if stamps.get(file) else seeded(picture)
                change = changes.get(file, Change(picture.path, file, stamps.get(file), seed))
                changes[file] = replace(change, pin=pin, answer=answer)
        return list(changes.values())

    def _completions(self, picture: Picture) -> Iterator[tuple[Path, bytes]]:
        """Each bare sidecar that hides something of the picture's, with its new content."""
        for file in self._own_files(picture):
            if file != picture.path and (bare := _bare_content(file)):
                seed = seeded(picture, bare)
                if not sidecar.is_bare(seed):
                    yield file, seed

    def _decide(
        self, answer: Answer, picture: Picture, namesakes: list[Picture]
    ) -> tuple[Pin, list[Path]]:
        """Raises MetadataError with the reason for leaving the picture alone."""
        if real := picture.real_positions:
            is_same = answer.decision == MOVED and answer.is_at(real[0])
            raise MetadataError(ALREADY_THERE if is_same else "has a real or corrected position")
        if picture.void_positions and not answer.decision:
            raise MetadataError(VOID)
        own = self._own_files(picture)
        pin = _pin(answer, [block for blocks in own.values() for block in blocks])
        # An earlier estimate is never left to contradict the new one.
        targets = [file for file, blocks in own.items() if any(block.position for block in blocks)]
        if picture.path in targets and not self.settings.embed:
            if pin.is_in(own[picture.path]):
                raise MetadataError(ALREADY_THERE)
            raise MetadataError("an earlier estimate is inside the picture; add --embed")
        if pin.position:
            # Nor is a sidecar's copy of void coordinates, which would come to pass for real.
            targets += [file for file in own if file != picture.path and own[file][0].void_position]
            targets.append(self._main_target(picture, list(own)))
        targets = [file for file in dict.fromkeys(targets) if not pin.is_in(own.get(file, []))]
        if not targets:
            raise MetadataError(ALREADY_THERE)
        for file in targets:
            _check_target(file, picture, namesakes)
        return pin, targets

    def _own_files(self, picture: Picture) -> dict[Path, list[Metadata]]:
        folder = self.listing(picture.path.parent)
        shared = folder.short_named(picture.path)
        own = {
            file: [block]
            for file, block in picture.sidecars.items()
            if file not in shared or folder.owns_short_name(picture.path, block.for_extension)
        }
        return {**own, picture.path: picture.embedded.blocks}

    def _main_target(self, picture: Picture, own: list[Path]) -> Path:
        path, program = picture.path, self.settings.program
        if self.settings.embed and embedding.can_hold_pin(path):
            return path
        sidecars = [file for file in own if file != path]
        if sidecars and not program:
            return sidecars[0]
        folder = self.listing(path.parent)
        if not (program in _SHORT_NAMES if program else self.settings.embed):
            return next(iter(folder.long_named(path)), path.with_name(f"{path.name}.xmp"))
        short = next(iter(folder.short_named(path)), None)
        if not (short in sidecars if short else folder.owns_short_name(path, "")):
            raise MetadataError("its sidecar's name belongs to another picture; try --embed")
        if program != "captureone" and path.suffix.lower() not in CAMERA_RAW:
            self.tally.note(
                "Lightroom reads sidecars only beside camera RAW files. For JPEG, HEIC, PNG and "
                "TIFF it needs --embed; DNG is RAW, and never written into."
            )
        return short or path.with_suffix(".xmp")


def _pin(answer: Answer, blocks: list[Metadata]) -> Pin:
    """What to write, given what placer wrote before and what the user has made of that."""
    answer = steadied(answer, blocks)
    estimates = list(dict.fromkeys(found for block in blocks for found in block.estimates))
    present = [block.position for block in blocks if block.position]
    is_accepted = any(block.decision == ACCEPTED for block in blocks)
    if answer.decision == REJECTED or answer.position is None:
        is_stale = answer.position is None and present and not is_accepted
        if not (is_stale or any(map(answer.is_at, present))):
            raise MetadataError("rejected")
        return Pin(None, None, REJECTED, tuple(estimates))
    others = [found for found in estimates if not answer.position.is_copy_of(found)]
    if not answer.decision:
        if present and is_accepted:
            raise MetadataError("has an estimate that you accepted")
        if not present and others != estimates:
            raise MetadataError("you removed this estimate before; accept it to write it again")
    if answer.decision != MOVED:
        others = [*(estimates if answer.position not in estimates else others), answer.position]
    error_m = None if answer.radius_km is None else max(1, round(answer.radius_km * 1000))
    return Pin(answer.position, error_m, answer.decision, tuple(others[-marker.MAX_ESTIMATES :]))


def _check_readable(picture: Picture) -> None:
    if any(map(is_managed, picture.path.parts)):
        raise MetadataError(MANAGED)
    for problem in filter(None, (picture.embedded.problem, *picture.bad_sidecars.values())):
        raise MetadataError(problem)  # What cannot be read may hold a real position.


def _bare_content(file: Path) -> bytes | None:
    with suppress(OSError, MetadataError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_BARE_BYTES:
            packet = read_sidecar(file)
            return packet if sidecar.is_bare(packet) else None
    return None


def _check_target(file: Path, picture: Picture, namesakes: list[Picture]) -> None:
    if os.path.islink(file):  # noqa: PTH114  Path's method raises at a name that is too long.
        raise MetadataError("the file to write is a symbolic link")
    is_shared = file != picture.path and file.stem.lower() == picture.path.stem.lower()
    if is_shared and any(other.real_positions or other.void_positions for other in namesakes):
        raise MetadataError("shares its sidecar's name with a picture that has a real position")
