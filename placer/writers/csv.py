"""CSV that is safe to open in a spreadsheet."""

import polars as pl

from placer.schemas import RESULTS
from placer.writers.contract import Writer, rounded
from placer.writers.output import Output

# A cell that a spreadsheet would run. Quotes in front count too, so the guard can be undone.
FORMULA = r"^'*(?:[\t\r]|\s*[=+\-@])"
BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel reads UTF-8 as the local code page.


class CsvWriter(Writer):
    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._header = (BYTE_ORDER_MARK if output.path else "") + ",".join(RESULTS) + "\n"

    def write(self, results: pl.DataFrame, photos: pl.DataFrame) -> None:
        rows = cells(results).write_csv(include_header=False, float_scientific=False)
        self.output.write(self._header + rows)
        self._header = ""

    def finish(self) -> None:
        self.output.write(self._header)


def cells(results: pl.DataFrame) -> pl.DataFrame:
    """Lists become text, and text is guarded. Numbers are not, so -33.9 stays a number."""
    field = pl.element().struct.field
    evidence = _spaced(field("term"), pl.format("({})", field("source")))
    alternative = _spaced(
        field("place"),
        pl.format("({}, {})", field("lat"), field("lon")),
        pl.format("p={}", field("probability")),
    )
    flat = rounded(results).with_columns(
        pl.col("evidence").list.eval(evidence).list.join(" | ").replace("", None),
        pl.col("alternatives").list.eval(alternative).list.join(" | ").replace("", None),
    )
    return flat.with_columns(pl.col(pl.String).str.replace(FORMULA, "'$0"))


def _spaced(*parts: pl.Expr) -> pl.Expr:
    return pl.concat_str(parts, separator=" ", ignore_nulls=True)
