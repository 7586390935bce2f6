"""Which files each answer changes, if any. Nothing here writes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from placer.applying import embedding, files
from placer.applying.answers import Answer
from placer.applying.pin import ACCEPTED, MOVED, REJECTED, Pin
from placer.applying.settings import Applying
from placer.core.tally import Tally
from placer.readers.files.kinds import CAMERA_RAW, MANAGED, is_managed
from placer.readers.pictures import marker
from placer.readers.pictures.metadata import Metadata, MetadataError
from placer.readers.pictures.picture import Picture, open_pictures
from placer.readers.pictures.sidecars import Listing

ALREADY_THERE = "the position is already there"
_SHORT_NAMES = ("lightroom", "captureone")


@dataclass(frozen=True)
class Change:
    answer: Answer
    file: Path  # The picture, or one of its sidecars.
    pin: Pin
    stamp: files.Stamp  # Of `file`, from before it was read.

    @property
    def is_embedded(self) -> bool:
        return self.file == self.answer.picture


@dataclass(frozen=True)
class Planner:
    settings: Applying
    listing: Callable[[Path], Listing]
    tally: Tally

    def changes(self, answers: Sequence[Answer]) -> Iterator[Change]:
        """The files are read afresh: the results may be older than the user's corrections."""
        paths = [answer.picture for answer in answers]
        namesakes: dict[Path, list[Path]] = {}
        stamps = {path: files.stamp(path) for path in paths}
        for path in paths:
            with suppress(OSError):  # Opening the picture reports it.
                folder = self.listing(path.parent)
                namesakes[path] = folder.namesakes(path)
                sidecars = folder.long_named(path) + folder.short_named(path)
                stamps.update((sidecar, files.stamp(sidecar)) for sidecar in sidecars)
        wanted = list(dict.fromkeys(paths + [path for some in namesakes.values() for path in some]))
        pictures = {picture.path: picture for picture in open_pictures(wanted, self.listing)}
        for answer in answers:
            others = [pictures[path] for path in namesakes.get(answer.picture, [])]
            try:
                pin, targets = self._decide(answer, pictures[answer.picture], others)
            except MetadataError as refusal:
                self.tally.skip(str(refusal), str(answer.picture))
            else:
                yield from (Change(answer, file, pin, stamps.get(file)) for file in targets)

    def _decide(
        self, answer: Answer, picture: Picture, namesakes: list[Picture]
    ) -> tuple[Pin, list[Path]]:
        """Raises MetadataError with the reason for leaving the picture alone."""
        if any(map(is_managed, picture.path.parts)):
            raise MetadataError(MANAGED)
        for problem in filter(None, (picture.embedded.problem, *picture.bad_sidecars.values())):
            raise MetadataError(problem)  # What cannot be read may hold a real position.
        if real := picture.real_positions:
            is_same = answer.decision == MOVED and answer.is_at(real[0])
            raise MetadataError(ALREADY_THERE if is_same else "has a real or corrected position")
        own = self._own_files(picture)
        pin = _pin(answer, [block for blocks in own.values() for block in blocks])
        # An earlier estimate is never left to contradict the new one.
        targets = [file for file, blocks in own.items() if any(block.position for block in blocks)]
        if picture.path in targets and not self.settings.embed:
            if pin.is_in(own[picture.path]):
                raise MetadataError(ALREADY_THERE)
            raise MetadataError("an earlier estimate is inside the picture; add --embed")
        if pin.position:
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
            sidecar: [block]
            for sidecar, block in picture.sidecars.items()
            if sidecar not in shared or folder.owns_short_name(picture.path, block.for_extension)
        }
        return {**own, picture.path: picture.embedded.blocks}

    def _main_target(self, picture: Picture, own: list[Path]) -> Path:
        path, program = picture.path, self.settings.program
        if self.settings.embed and path.suffix.lower() in embedding.SUFFIXES:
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


def _check_target(file: Path, picture: Picture, namesakes: list[Picture]) -> None:
    if os.path.islink(file):  # noqa: PTH114  Path's method raises at a name that is too long.
        raise MetadataError("the file to write is a symbolic link")
    is_shared = file != picture.path and file.stem.lower() == picture.path.stem.lower()
    if is_shared and any(other.real_positions for other in namesakes):
        raise MetadataError("shares its sidecar's name with a picture that has a real position")
