"""One title, caption and time for each picture, from the several that its metadata may offer."""

import polars as pl

from placer.core.tally import Tally
from placer.readers.values import dates, texts
from placer.readers.values.rows import Origin

_NOTE_DIVIDER = "; "
FIRST_HOME_SCANNERS = 1995  # An earlier date in a scan was typed by its owner.
# A bare date so long before the camera's own is that of a print which the camera copied.
_REPRODUCTION = pl.duration(days=2 * 365)


def chosen(rows: pl.DataFrame) -> pl.DataFrame:
    """Turns the lists `title`, `caption` and `taken` into one value each."""
    title, caption = _first_telling(rows["title"]), _first_telling(rows["caption"])
    # An unreadable time is passed on, so that it is counted.
    unreadable = pl.when(~pl.col("is_scan")).then(pl.concat_list("taken", "digitised").list.first())
    return rows.with_columns(
        title=title,
        caption=_with_notes(caption, title, rows["notes"]),
        taken=pl.coalesce(_best_times(rows), unreadable),
    )


def _first_telling(choices: pl.Series) -> pl.Series:
    """Programs copy a camera's boilerplate into XMP, where it would hide the user's words."""
    offered = _offered(choices)
    offered = offered.with_columns(text=texts.without_boilerplate(offered["text"]))
    return _first_of_each(offered.drop_nulls("text"), len(choices))


def _with_notes(captions: pl.Series, titles: pl.Series, notes: pl.Series) -> pl.Series:
    """Each caption, followed by those of the picture's notes that say something else."""
    offered = _offered(notes)
    text, picture = texts.without_boilerplate(offered["text"]), offered["picture"]
    is_new = text.ne_missing(titles.gather(picture)) & text.ne_missing(captions.gather(picture))
    new = offered.filter(is_new & text.is_not_null()).unique(maintain_order=True)
    joined = new.group_by("picture").agg(pl.col("text").str.join(_NOTE_DIVIDER))
    both = [captions.alias("caption"), _first_of_each(joined, len(notes))]
    return pl.select(pl.concat_str(both, separator=_NOTE_DIVIDER, ignore_nulls=True)).to_series()


def _best_times(rows: pl.DataFrame) -> pl.Series:
    """The most trusted real time, in its fullest spelling: programs drop zones and hours."""
    kinds = ("taken", "digitised", "named")
    offered = pl.concat(_offered(rows[kind]).with_columns(kind=pl.lit(kind)) for kind in kinds)
    times = dates.read_times(offered["text"], None, Origin("", offered["text"], Tally()))
    offered = offered.hstack(times).with_columns(rows["is_scan"].gather(offered["picture"]))
    offered = offered.drop_nulls("time").filter(~pl.col("is_scan") | _is_typed())
    offered = offered.remove(_is_overruled())
    time, precision = pl.col("time"), pl.col("precision")
    same_day = time.dt.date() == time.first().dt.date()
    same_second = time.dt.truncate("1s") == time.first().dt.truncate("1s")
    agrees = same_second | ((precision.first() == "day") & same_day)
    ranked = offered.filter(agrees.over("picture")).sort(
        precision != "second", pl.col("offset").is_null(), maintain_order=True
    )
    return _first_of_each(ranked, rows.height)


def _is_typed() -> pl.Expr:
    """Whether a scan's time is its owner's word on the original, and not the scanner's clock."""
    time, kind = pl.col("time"), pl.col("kind")
    scanned = pl.when(kind == "digitised").then(time.dt.year()).min().over("picture")
    is_round = (kind == "taken") & (time == time.dt.truncate("1h"))
    is_earlier = (time.dt.year() < scanned).fill_null(is_round)
    return is_earlier | (time.dt.year() < FIRST_HOME_SCANNERS)


def _is_overruled() -> pl.Expr:
    """Whether a bare date stands beside a full time of capture. Programs add the day of import."""
    time, is_full = pl.col("time"), pl.col("precision") == "second"
    full = pl.when(is_full, pl.col("kind") == "taken").then(time).min().over("picture")
    return ~is_full & (time > full - _REPRODUCTION).fill_null(False)


def _offered(choices: pl.Series) -> pl.DataFrame:
    table = choices.to_frame("text").with_row_index("picture")
    return table.filter(choices.list.len() > 0).explode("text")


def _first_of_each(offered: pl.DataFrame, pictures: int) -> pl.Series:
    first = offered.unique("picture", keep="first")
    return first["text"].clear(pictures).scatter(first["picture"], first["text"])
