"""A picture with all that is said about it, inside the file and beside it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from placer.readers.pictures.embedded import Embedded, read_embedded
from placer.readers.pictures.metadata import Metadata, MetadataError, Position
from placer.readers.pictures.sidecars import Listing
from placer.readers.pictures.xmp import read_sidecar, read_xmp


@dataclass
class Picture:
    path: Path
    embedded: Embedded
    sidecars: dict[Path, Metadata] = field(default_factory=dict)
    bad_sidecars: dict[Path, str] = field(default_factory=dict)  # With the reason.

    @property
    def blocks(self) -> list[Metadata]:
        """Sidecars come first: that is where edits go."""
        return [*self.sidecars.values(), *self.embedded.blocks]

    @property
    def estimates(self) -> list[Position]:
        return list(dict.fromkeys(found for block in self.blocks for found in block.estimates))

    @property
    def real_positions(self) -> list[Position]:
        """Those that placer did not estimate. A mark in any block covers copies in the others."""
        estimates = self.estimates
        return [
            block.position
            for block in self.blocks
            if block.position and not any(map(block.position.is_copy_of, estimates))
        ]


def listings() -> Callable[[Path], Listing]:
    """Lists each folder once, for as long as the caller keeps this."""
    return lru_cache(maxsize=1024)(Listing)


def open_pictures(paths: Sequence[Path], listing: Callable[[Path], Listing]) -> Iterator[Picture]:
    for path, embedded in zip(paths, read_embedded(paths), strict=True):
        picture = Picture(path, embedded)
        try:
            _add_sidecars(picture, listing(path.parent))
        except OSError as error:
            picture.bad_sidecars[path.parent] = f"cannot look for sidecars: {error.strerror}"
        yield picture


def _add_sidecars(picture: Picture, listing: Listing) -> None:
    own = listing.long_named(picture.path)
    for sidecar in own + listing.short_named(picture.path):
        try:
            if not sidecar.is_file():
                raise MetadataError("is not a file")
            metadata = read_xmp(read_sidecar(sidecar))
        except MetadataError as error:
            picture.bad_sidecars[sidecar] = f"sidecar {error}"
        except OSError as error:
            picture.bad_sidecars[sidecar] = f"sidecar cannot be read: {error.strerror}"
        else:
            if sidecar in own or listing.shares_short_name(picture.path, metadata.for_extension):
                picture.sidecars[sidecar] = metadata
