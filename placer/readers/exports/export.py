"""What the readers of photo exports have in common."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from placer.core.tally import Tally
from placer.readers.files.kinds import is_picture
from placer.readers.files.sources import Member
from placer.readers.options import Reading
from placer.readers.tables.records import Row, to_frame
from placer.readers.values.cleaning import clean_photos
from placer.readers.values.texts import from_html


@dataclass(frozen=True)
class Export:
    rows: list[Row]
    used: list[Member]  # Files that must not be read again as plain pictures.
    has_html_captions: bool = False

    def photos(self, tally: Tally) -> pl.DataFrame:
        raw = to_frame(self.rows, "caption")
        if self.has_html_captions:
            raw = raw.with_columns(from_html(raw["caption"]))
        return clean_photos(raw, "", Reading(), tally)


def on_disk(picture: Member) -> Path | None:
    return picture.path.absolute() if picture.archive is None and is_picture(picture.path) else None
