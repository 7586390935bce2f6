"""Which files each answer changes, if any. Nothing here writes."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from placer.applying import embedding, files, sidecar
from placer.applying.pin import Pin
from placer.applying.rule import ALREADY_THERE, NEEDS_EMBED, Answer, is_stale, pin_for
from placer.applying.seed import seeded
from placer.applying.settings import Applying
from placer.core.tally import Tally
from placer.readers.files.kinds import CAMERA_RAW, MANAGED, is_managed, is_video
from placer.readers.pictures.in_file import REAL, InFile, own_files
from placer.readers.pictures.metadata import MetadataError
from placer.readers.pictures.picture import Picture, open_pictures
from placer.readers.pictures.sidecars import Listing
from placer.readers.pictures.xmp import read_sidecar, read_xmp
from placer.text.spelling import spelling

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
    _spellings: dict[str, str] = field(default_factory=dict)  # By term.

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

    def may_hold_estimate(self, picture: Path) -> bool:
        """A quick look. Without `embed` a pin inside the picture could not be removed anyway."""
        if self.settings.embed and embedding.can_hold_pin(picture):
            return True
        return any(map(_holds_estimate, self._sidecars(picture)))

    def stale(self, unwritten: Mapping[Path, Answer]) -> Iterator[Path]:
        """The pictures that hold an estimate which their answer no longer supports."""
        for picture in open_pictures(list(unwritten), self.listing):
            if is_stale(unwritten[picture.path], InFile.of(picture, self.listing)):
                yield picture.path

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
        if any(map(is_managed, picture.path.parts)):
            raise MetadataError(MANAGED)
        in_file = InFile.of(picture, self.listing)
        if in_file.obstacle not in ("", REAL):
            raise MetadataError(in_file.obstacle)
        changes = {
            file: Change(picture.path, file, stamps.get(file), seed)
            for file, seed in self._completions(picture)
        }
        if answer:
            try:
                pin = pin_for(answer, in_file)
                targets = self._targets(pin, picture, namesakes)
            except MetadataError as refusal:
                self.tally.skip(str(refusal), str(picture.path))
                return list(changes.values())
            for file in targets:
                seed = None if stamps.get(file) else seeded(picture)
                change = changes.get(file, Change(picture.path, file, stamps.get(file), seed))
                changes[file] = replace(change, pin=pin, answer=self._spelt(answer, picture))
        return list(changes.values())

    def _spelt(self, answer: Answer, picture: Picture) -> Answer:
        """With its term as the first picture spells it, so that a summary has one spelling."""
        if not (term := answer.term) or "." in term:  # A path is no word.
            return answer
        if term not in self._spellings:
            self._spellings[term] = spelling(term, _texts(picture))
        return replace(answer, term=self._spellings[term])

    def _completions(self, picture: Picture) -> Iterator[tuple[Path, bytes]]:
        """Each bare sidecar that hides something of the picture's, with its new content."""
        for file in own_files(picture, self.listing):
            if file != picture.path and (bare := _bare_content(file)):
                seed = seeded(picture, bare)
                if not sidecar.is_bare(seed):
                    yield file, seed

    def _targets(self, pin: Pin, picture: Picture, namesakes: list[Picture]) -> list[Path]:
        """Raises MetadataError with the reason for leaving the picture alone."""
        own = own_files(picture, self.listing)
        # An earlier estimate is never left to contradict the new one.
        targets = [file for file, blocks in own.items() if any(block.position for block in blocks)]
        if picture.path in targets and not self.settings.embed:
            if pin.is_in(own[picture.path]):
                raise MetadataError(ALREADY_THERE)
            raise MetadataError(NEEDS_EMBED)
        if pin.position:
            # Nor is a sidecar's copy of void coordinates, which would come to pass for real.
            targets += [file for file in own if file != picture.path and own[file][0].void_position]
            targets.append(self._main_target(picture, list(own)))
        targets = [file for file in dict.fromkeys(targets) if not pin.is_in(own.get(file, []))]
        if not targets:
            raise MetadataError(ALREADY_THERE)
        for file in targets:
            _check_target(file, picture, namesakes)
        return targets

    def _main_target(self, picture: Picture, own: list[Path]) -> Path:
        path, program = picture.path, self.settings.program
        if self.settings.embed and embedding.can_hold_pin(path):
            return path
        sidecars = [file for file in own if file != path]
        if sidecars and not program:
            return sidecars[0]
        folder = self.listing(path.parent)
        is_short = program in _SHORT_NAMES if program else self.settings.embed
        if not is_short or is_video(path):  # Lightroom and Capture One read none for a video.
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


def _texts(picture: Picture) -> Iterator[str]:
    for block in picture.blocks:
        yield from (*block.keywords, *block.places, *chain(*block.hierarchies))
    yield from reversed(picture.path.parts)
    for block in picture.blocks:
        yield from (block.title, block.caption, *block.notes)


def _holds_estimate(file: Path) -> bool:
    with suppress(OSError, MetadataError):
        block = read_xmp(read_sidecar(file)) if file.is_file() else None
        return bool(block and block.position and block.estimates)
    return False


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
    if is_shared and any(other.foreign_positions or other.void_positions for other in namesakes):
        raise MetadataError("shares its sidecar's name with a picture that has a real position")
