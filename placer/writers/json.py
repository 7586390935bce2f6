"""JSON Lines, and GeoJSON."""

import polars as pl

from placer.writers.contract import Writer, rounded
from placer.writers.output import Output

_COLLECTION = '{"type":"FeatureCollection","features":['


class JsonLinesWriter(Writer):
    def write(self, results: pl.DataFrame, photos: pl.DataFrame) -> None:
        self.output.write(rounded(results).write_ndjson())


class GeoJsonWriter(Writer):
    """One feature a photo. A photo with no position has a null geometry, as RFC 7946 allows."""

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._begun = False

    def write(self, results: pl.DataFrame, photos: pl.DataFrame) -> None:
        if results.is_empty():
            return
        point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list("lon", "lat"))
        has_position = pl.col("lat").is_finite() & pl.col("lon").is_finite()
        features = rounded(results).select(
            type=pl.lit("Feature"),
            geometry=pl.when(has_position).then(point),
            properties=pl.struct(pl.all()),
        )
        lines = features.write_ndjson().removesuffix("\n").replace("\n", ",\n")
        self.output.write(f"{',' if self._begun else _COLLECTION}\n{lines}")
        self._begun = True

    def finish(self) -> None:
        self.output.write("\n]}\n" if self._begun else _COLLECTION + "]}\n")
