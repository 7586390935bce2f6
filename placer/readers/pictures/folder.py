"""A folder of pictures as the photo table."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import polars as pl

from placer.core.tally import Tally
from placer.readers.files.kinds import is_picture
from placer.readers.options import Reading
from placer.readers.pictures.embedded import NEEDS_EXIFTOOL
from placer.readers.pictures.keywords import tags_and_people
from placer.readers.pictures.metadata import Metadata
from placer.readers.pictures.picture import Picture, open_pictures
from placer.readers.pictures.sidecars import listings
from placer.readers.values import dates, texts
from placer.readers.values.cleaning import clean_photos
from placer.readers.values.rows import ROW, Origin

__all__ = ["is_picture", "read_pictures"]

BATCH_PICTURES = 2000
VOID = "coordinates that the camera flagged as no fix (GPSStatus V); they stay in the file"

_SCREENSHOT = re.compile(
    r"[\d\W_]*(screen[ _-]?(shot|capture|grab)|bildschirm(foto|aufnahme)|capture d.écran"
    r"|captura de (pantalla|tela|ecrã)|schermata|scherm(afbeelding|opname)|skärm(bild|avbild)"
    r"|skjermbilde|skærmbillede|zrzut ekranu|снимок экрана"
    r"|スクリーンショット|(屏幕)?截[屏图圖]|스크린샷)"
)
# Named by a camera or a system: their pictures have nothing in common.
_NO_ALBUM = re.compile(
    r"(?i)(my |google )?(pictures|photos|images|fotos|bilder)|dcim|camera( roll| uploads)?"
    r"|desktop|downloads|documents|screenshots|originals|masters"
    r"|\d{3}(?-i:[A-Z_][A-Z\d_]{4})|"
)
_NOTE_DIVIDER = "; "
_OF_PEOPLE = re.compile(r"(?i)people|persons|faces|kids|children|personen|kinder|enfants|personas")
# Cameras and apps fill comments with settings and credits, and owners with their address.
_MACHINE_MADE = re.compile(
    r"(?i)[\x00-\x08\x0e-\x1f\ufffd={}<>_@©]|\w: ?[-\d.]+[;,]|\(c\)|copyright|^\S*\d\S*$|^\W*$"
    r"|^(processed|created|made|edited|taken|shot|scanned|generated) (with|by|using)\b"
    r"|^(user ?comments?|metadata-start)"
)
_RAW_ROWS = pl.Schema(
    {
        **dict.fromkeys(("id", "path", "camera"), pl.String()),
        **dict.fromkeys(("lat", "lon"), pl.Float64()),
        **dict.fromkeys(("tags", "location_tags", "people", "albums"), pl.List(pl.String())),
        **dict.fromkeys(("taken", "title", "caption"), pl.List(pl.String())),  # To choose from.
        "notes": pl.List(pl.String()),
        "is_screenshot": pl.Boolean(),
    }
)


def read_pictures(root: Path, files: Sequence[Path], tally: Tally) -> Iterator[pl.DataFrame]:
    """PHOTOS for those of `files` that are pictures. Folders below `root` are their albums."""
    paths = [path for path in files if is_picture(path) and _has_plain_name(path, tally)]
    listing, top = listings(), root.absolute()
    for start in range(0, len(paths), BATCH_PICTURES):
        pictures = open_pictures(paths[start : start + BATCH_PICTURES], listing)
        rows = [_row(picture, top) for picture in pictures if _is_usable(picture, tally)]
        if rows:
            yield clean_photos(_chosen(pl.DataFrame(rows, _RAW_ROWS)), str(root), Reading(), tally)


def _has_plain_name(path: Path, tally: Tally) -> bool:
    name = str(path.absolute())
    plain = name.encode(errors="replace").decode()
    if plain != name:
        tally.skip("file name is not UTF-8", plain)
    return plain == name


def _is_usable(picture: Picture, tally: Tally) -> bool:
    """Also reports what could not be read."""
    problem = picture.embedded.problem
    if problem:
        tally.skip(problem, str(picture.path))
    if not picture.embedded.blocks and not (problem == NEEDS_EXIFTOOL and picture.sidecars):
        return False
    for sidecar, reason in picture.bad_sidecars.items():
        tally.skip(reason, str(sidecar))
    if not all(position.is_on_earth() for position in picture.real_positions):
        tally.skip("position that is incomplete or out of range", str(picture.path))
    if picture.void_positions and not picture.real_positions:
        tally.skip(VOID, str(picture.path))
    return True


def _row(picture: Picture, root: Path) -> dict[str, Any]:
    path, absolute, blocks = picture.path, picture.path.absolute(), picture.blocks
    tags, people = tags_and_people(blocks)
    real = (position for position in picture.real_positions if position.is_on_earth())
    lat, lon = next(real, (None, None))
    notes = [note for block in blocks for note in block.notes if note]
    signs = [*path.parts[-2:], *notes]
    return {
        "id": str(path),
        "path": str(absolute),
        "camera": max((block.camera for block in blocks), key=len, default=None),
        "lat": lat,
        "lon": lon,
        "tags": tags,
        "location_tags": _location_tags(blocks),
        "people": people + _pictured(absolute.parent),
        "albums": _albums(absolute.parent, root),
        "taken": [time for time in picture.times if time.strip(" :")],
        "title": [block.title for block in blocks if block.title],
        "caption": [block.caption for block in blocks if block.caption],
        "notes": [note for note in notes if not _is_machine_made(note)],
        "is_screenshot": any(_SCREENSHOT.match(normalize("NFC", sign).lower()) for sign in signs),
    }


def _is_machine_made(note: str) -> bool:
    return bool(_MACHINE_MADE.search(note) or _SCREENSHOT.match(note.lower()))


def _location_tags(blocks: Sequence[Metadata]) -> list[str]:
    typed = {word.casefold() for block in blocks for word in block.keywords}
    places = dict.fromkeys(name for block in blocks for name in block.places)
    return [name for name in places if name.casefold() not in typed]


def _pictured(folder: Path) -> list[str]:
    return [folder.name] if _OF_PEOPLE.fullmatch(folder.parent.name) else []


@lru_cache(maxsize=64)
def _albums(folder: Path, root: Path) -> list[str]:
    """A library's own name, such as that of its disk, says nothing of the albums in it."""
    below = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
    own = [] if below or folder == Path.home() else [folder.resolve().name]
    return [name for name in (*reversed(below), *own) if not _NO_ALBUM.fullmatch(name)]


def _chosen(rows: pl.DataFrame) -> pl.DataFrame:
    """One title, caption and time a picture, from those of its blocks."""
    title, caption = _first_telling(rows["title"]), _first_telling(rows["caption"])
    return rows.with_columns(
        pl.col("id").alias(ROW),
        title=title,
        caption=_with_notes(caption, title, rows["notes"]),
        taken=_best_times(rows["taken"]).fill_null(rows["taken"].list.first()),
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


def _best_times(choices: pl.Series) -> pl.Series:
    """The most trusted real time, in its fullest spelling: programs drop zones and hours."""
    offered = _offered(choices)
    times = dates.read_times(offered["text"], None, Origin("", offered["text"], Tally()))
    time, precision = pl.col("time"), pl.col("precision")
    is_day = precision.first() == "day"
    same_day = time.dt.date() == time.first().dt.date()
    agrees = (time.dt.truncate("1s") == time.first().dt.truncate("1s")) | (is_day & same_day)
    agreeing = offered.hstack(times).drop_nulls("time").filter(agrees.over("picture"))
    ranked = agreeing.sort(precision != "second", pl.col("offset").is_null(), maintain_order=True)
    return _first_of_each(ranked, len(choices))


def _offered(choices: pl.Series) -> pl.DataFrame:
    table = choices.to_frame("text").with_row_index("picture")
    return table.filter(choices.list.len() > 0).explode("text")


def _first_of_each(offered: pl.DataFrame, pictures: int) -> pl.Series:
    first = offered.unique("picture", keep="first")
    return first["text"].clear(pictures).scatter(first["picture"], first["text"])
