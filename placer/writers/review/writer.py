"""Streams the page: the shell, the photos batch by batch, then the map that they need."""

import base64
import gzip

import orjson
import polars as pl

from placer.errors import PlacerError
from placer.writers.contract import Writer
from placer.writers.output import Output
from placer.writers.review import basemap
from placer.writers.review.rows import page_rows
from placer.writers.review.shell import shell
from placer.writers.review.thumbnails import make_thumbnails

MAX_PHOTOS = 200_000  # A longer list is taller than browsers can scroll.


class ReviewWriter(Writer):
    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._count = 0
        self._cells: set[basemap.Cell] = set()
        self._pictures: list[pl.DataFrame] = []
        before, self._after = shell()
        output.write(before)

    def write(self, results: pl.DataFrame, photos: pl.DataFrame) -> None:
        if self._count + len(results) > MAX_PHOTOS:
            raise PlacerError(
                f"a review page holds at most {MAX_PHOTOS:,} photos: place a part at a time"
            )
        rows = page_rows(results, photos)
        self._embed("photos", rows.write_json().encode())
        pictures = pl.DataFrame([photos["path"], rows["doubt"]]).with_row_index("row", self._count)
        self._pictures.append(pictures.drop_nulls("path"))
        self._cells |= basemap.cells_of(results)
        self._count += len(results)

    def finish(self) -> None:
        thumbnails = make_thumbnails(pl.concat(self._pictures)) if self._pictures else {}
        self._embed("thumbnails", orjson.dumps(thumbnails))
        self._embed("countries", basemap.countries_json())
        self._embed("towns", orjson.dumps(basemap.towns_near(self._cells).rows()))
        self.output.write(self._after)

    def _embed(self, kind: str, json: bytes) -> None:
        """Base64 has no `<`, so no text of a user's can close the element."""
        packed = base64.b64encode(gzip.compress(json, compresslevel=4, mtime=0)).decode()
        self.output.write(f'<script type="text/plain" data-kind="{kind}">{packed}</script>\n')
