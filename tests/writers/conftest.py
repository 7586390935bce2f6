import polars as pl
import pytest

from placer.schemas import PHOTOS, RESULTS, conform
from placer.writers.formats import open_writer


@pytest.fixture(scope="session")
def write_rows():
    """Writes rows that mix the fields of RESULTS and PHOTOS. `file` is a picture's Path."""

    def write(target, rows):
        files = [row.get("file") for row in rows]
        frame = pl.DataFrame(rows, schema={**PHOTOS, **RESULTS})
        uris = pl.Series("path", [file and file.as_uri() for file in files], pl.String)
        paths = pl.Series("path", [file and str(file) for file in files], pl.String)
        results = conform(frame.with_columns(uris), RESULTS)
        photos = conform(frame.with_columns(paths), PHOTOS)
        with open_writer(target) as writer:
            for start in range(0, len(rows), size := max(2, len(rows) // 3)):
                writer.write(results.slice(start, size), photos.slice(start, size))
        return target

    return write
