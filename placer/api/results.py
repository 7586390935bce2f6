"""From a method's answers to what the user gets."""

from pathlib import Path

import polars as pl

from placer.applying.decisions import SOURCE
from placer.core.columns import is_given, list_sizes
from placer.core.parallel import by_slices
from placer.core.unreviewed import held
from placer.core.uris import file_uris
from placer.gazetteer import open_gazetteer
from placer.methods.contract import Method
from placer.ranking.stated_names import stated_names
from placer.readers.pictures.fingerprint import fingerprints
from placer.readers.tables.positions import error_km
from placer.readers.values.rows import mend
from placer.schemas import CHANCE_KM, HELD, NAMES, RESULTS, absent, assembled, conform, with_rows
from placer.text.bags import items

_GUESS = ["lat", "lon", "place", "radius_km", *(f"p_{km}km" for km in CHANCE_KM), "alternatives"]
_DOUBTED = {"contradicted", "rejected"}
_HELD = held()


def results_of(photos: pl.DataFrame, answers: pl.DataFrame, always: bool) -> pl.DataFrame:
    """A photo's own position is kept. An unknown loses its guess, unless `always`."""
    is_placed, count = pl.Series(answers["status"].to_numpy() == "placed"), answers.height
    reason = answers.select(_HELD).to_series() if is_placed.any() else absent("held", HELD, count)
    write = pl.Series(~is_given(reason.to_numpy())) & is_placed
    columns = answers.to_dict() | {"held": reason, "write": write}
    columns["alternatives"] = _named_alternatives(columns["alternatives"])
    if not always and not is_placed.all():
        for name in _GUESS:
            columns[name] = columns[name].zip_with(is_placed, absent(name, RESULTS[name]))
    columns["place"] = _names(columns["place"], columns["lat"], columns["lon"])
    columns |= {name: photos[name] for name in ("id", "path", "fingerprint")}
    if photos["lat"].count():
        columns |= {axis: photos[axis].fill_null(columns[axis]) for axis in ("lat", "lon")}
        columns["status"] = columns["status"].fill_null("known")
    if (paths := photos["path"]).count():
        columns |= {"path": file_uris(paths), "fingerprint": _fingerprints(photos)}
    return assembled(columns, RESULTS, count)


def with_names(results: pl.DataFrame, photos: pl.DataFrame, method: Method) -> pl.DataFrame:
    """RESULTS with names for real and chosen positions, none for doubted ones, and translated."""
    if not _DOUBTED.isdisjoint(results["held"].to_list()):
        rows = results["held"].is_in(_DOUBTED).arg_true()
        results = with_rows(results, rows, conform(results[rows].drop(NAMES), RESULTS))
    if (photos["lat"].count() or photos["path"].count()) and len(rows := _stated(results)):
        radius = pl.coalesce(results["radius_km"], photos["error_km"], error_km(photos["accuracy"]))
        spots = results.select("lat", "lon", "place", radius_km=radius)[rows]
        gazetteer = open_gazetteer(getattr(method, "gazetteer", None) or ())
        named = by_slices(lambda some: stated_names(some, gazetteer).to_struct(), spots)
        results = with_rows(results, rows, results[rows].with_columns(*named.struct.unnest()))
    if language := getattr(method, "language", None):
        from placer.gazetteer.translating import in_language

        return in_language(results, language)
    return results


def _stated(results: pl.DataFrame) -> pl.Series:
    """The rows whose position came with the photo, or was chosen for a picture on disk."""
    is_chosen = results["evidence"].list.first().struct["source"] == SOURCE
    return ((results["status"] == "known") | is_chosen).arg_true()


def _fingerprints(photos: pl.DataFrame) -> pl.Series:
    """A photo that came with a position needs none, since `apply` never gives it a pin."""
    given = photos["fingerprint"]
    paths = photos["path"].set(photos["lat"].is_not_null() | given.is_not_null(), None)
    read = mend(
        paths,
        paths.is_not_null(),
        lambda some: pl.Series(fingerprints(map(Path, some)), dtype=pl.String),
    )
    return read.fill_null(given)


def _names(place: pl.Series, lat: pl.Series, lon: pl.Series) -> pl.Series:
    """`place`, filled in where the method gave a position without one."""
    if place.count() == lat.count():
        return place
    rows = (place.is_null() & lat.is_not_null()).arg_true()
    describe = open_gazetteer().describe
    unnamed = pl.DataFrame([lat, lon])[rows]
    described = by_slices(lambda at: describe(at["lat"], at["lon"]), unnamed)
    return place.clone().scatter(rows, described)


def _named_alternatives(alternatives: pl.Series) -> pl.Series:
    if not list_sizes(alternatives).any():
        return alternatives
    flat = items(alternatives, "alternative").unnest("alternative")
    if not flat["place"].has_nulls():
        return alternatives
    named = (
        flat.with_columns(place=_names(*flat["place", "lat", "lon"]))
        .group_by("row")
        .agg(found=pl.struct(pl.all()))
    )
    rows = pl.select(row=pl.int_range(len(alternatives), dtype=pl.UInt32))
    return rows.join(named, on="row", how="left", maintain_order="left")["found"].fill_null([])
