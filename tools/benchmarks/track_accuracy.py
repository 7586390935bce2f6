"""Photos along real tracks, beside `exiftool -geotag`.

python -m tools.benchmarks.track_accuracy $DATA/tracks
"""

import json
import subprocess
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import typer
from PIL import ExifTags, Image

from placer import Placer, Reading, Tally
from placer.core.clock import hours_of, local_offsets
from placer.core.geo.distance import haversine_km
from placer.readers.tracks.reading import read_tracks

THINNED = timedelta(minutes=5)
WRONG_HOURS = -9, -6, -2, -1, 1, 2, 5, 12
CAMERA_PHOTOS, PHONE_PHOTOS = 20, 3  # For a walk with a wrong clock.


def walks(folder: Path) -> Iterator[pl.DataFrame]:
    """Each track's fixes, with `is_kept` for one every THINNED, and `offset` for local time."""
    for fixes in read_tracks([folder], Reading(), Tally()).partition_by("track"):
        kept, last = [], datetime.min
        for time in fixes["time"]:
            kept.append(time - last >= THINNED)
            last = time if kept[-1] else last
        where = fixes.select("lat", "lon", hours_of(pl.col("time"))).to_numpy().T
        yield fixes.with_columns(is_kept=pl.Series(kept), offset=local_offsets(*where))


def compared(placer: Placer, walk: pl.DataFrame) -> pl.DataFrame:
    """A photo at each fix that was thinned out. ExifTool is told the clock's zone.

    placer runs unaided, and then with the zone in placer.toml.
    """
    photos = walk.remove("is_kept")
    with TemporaryDirectory() as scratch:
        _write(folder := Path(scratch), walk, photos)
        ours = placer.place(folder).sort("id")
        offset = f"{round(walk['offset'][0]):+03}:00"
        (folder / "placer.toml").write_text(f'[[camera]]\nname = "Camera"\nclock = "{offset}"\n')
        told = placer.place(folder).sort("id")
        zone = f"-geotime<${{DateTimeOriginal}}{offset}"
        geotag = "exiftool", "-q", "-q", "-overwrite_original", "-geotag", folder / "walk.gpx", zone
        subprocess.run([*geotag, "-ext", "jpg", folder], check=False)
        read = "exiftool", "-q", "-j", "-n", "-ext", "jpg", "-GPSLatitude", "-GPSLongitude", folder
        theirs = pl.DataFrame(json.loads(subprocess.check_output(read))).sort("SourceFile")
    runs = {
        "placer, unaided": ours,
        "placer, told the zone": told,
        "ExifTool, told the zone": theirs.select(lat="GPSLatitude", lon="GPSLongitude"),
    }
    return pl.concat(
        [
            found.with_columns(run=pl.lit(run), error_km=_errors_km(photos, found["lat", "lon"]))
            for run, found in runs.items()
        ],
        how="diagonal",
    )


def measures(found: pl.DataFrame) -> pl.DataFrame:
    """By run of `compared`: median error and radius in metres, and the share in the radius."""
    return found.group_by("run", maintain_order=True).agg(
        photos=pl.len(),
        error_m=(pl.col("error_km").median() * 1000).round(1),
        radius_m=(pl.col("radius_km").median() * 1000).round(),
        in_radius=(pl.col("error_km") <= pl.col("radius_km")).mean().round(3),
    )


def with_wrong_clock(placer: Placer, walk: pl.DataFrame, hours: int) -> tuple[list[str], float]:
    """The run's notes and median error in km, with a few GPS photos beside the camera's."""
    photos = walk.remove("is_kept").sample(CAMERA_PHOTOS, seed=abs(hours)).sort("time")
    beside = photos[np.linspace(0, photos.height - 1, PHONE_PHOTOS).astype(int)]
    with TemporaryDirectory() as scratch:
        _write(folder := Path(scratch), walk, photos.with_columns(pl.col("offset") + hours))
        for number, fix in enumerate(beside.iter_rows(named=True)):
            taken = fix["time"] + timedelta(hours=fix["offset"], seconds=30)
            _save(folder / f"phone{number}.jpg", "Phone", taken, (fix["lat"], fix["lon"]))
        found = placer.place(folder, tally=(tally := Tally())).remove(status="known").sort("id")
    return tally.notes, float(np.median(_errors_km(photos, found["lat", "lon"])))


def verdict(notes: list[str], hours: int) -> str:
    """Whether the notes give the clock's error within three minutes, and as certain."""
    minutes = range(abs(hours) * 60 - 3, abs(hours) * 60 + 4)
    errors = [f"{m // 60:02}:{m % 60:02} {'fast' if hours > 0 else 'slow'}" for m in minutes]
    right = [note for note in notes if any(error in note for error in errors)]
    return "missed" if not right else "found, in doubt" if "may show" in right[0] else "found"


def _write(folder: Path, walk: pl.DataFrame, photos: pl.DataFrame) -> None:
    point = '<trkpt lat="{lat}" lon="{lon}"><time>{time:%Y-%m-%dT%H:%M:%SZ}</time></trkpt>\n'
    points = "".join(point.format(**fix) for fix in walk.filter("is_kept").iter_rows(named=True))
    (folder / "walk.gpx").write_text(
        '<?xml version="1.0"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">\n'
        f"<trk><trkseg>\n{points}</trkseg></trk></gpx>\n"
    )
    for number, (time, offset) in enumerate(photos["time", "offset"].iter_rows()):
        _save(folder / f"{number:04}.jpg", "Camera", time + timedelta(hours=offset))


def _save(path: Path, model: str, taken: datetime, at: tuple[float, float] | None = None) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = model
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if at:
        lat, lon = at
        position = "NS"[lat < 0], (abs(lat), 0, 0), "EW"[lon < 0], (abs(lon), 0, 0)
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(enumerate(position, 1))
    Image.new("RGB", (8, 8)).save(path, exif=exif)


def _errors_km(truth: pl.DataFrame, found: pl.DataFrame) -> pl.Series:
    """A photo with no position is infinitely far off."""
    km = haversine_km(*truth["lat", "lon"].to_numpy().T, *found.to_numpy().T)
    return pl.Series(km).fill_nan(np.inf)


def main(tracks: Path) -> None:
    with Placer() as placer:
        found = pl.concat(compared(placer, walk) for walk in walks(tracks))
        trials = [
            (hours, *with_wrong_clock(placer, walk, hours))
            for walk in walks(tracks)
            for hours in WRONG_HOURS
        ]
    print(measures(found))
    for hours, notes, km in trials:
        print(f"Clock off by {hours:+} h: {verdict(notes, hours)}; median error {km * 1000:.0f} m")


if __name__ == "__main__":
    typer.run(main)
