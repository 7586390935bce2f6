"""Queries and homes made up from the gazetteer, for what the real photos show too seldom."""

from functools import cache

import numpy as np
import polars as pl
from wordfreq import top_n_list

from placer.core.store import Array
from placer.evidence.toponyms.lookup import plausibility, renown
from placer.gazetteer import Gazetteer, sources
from placer.gazetteer.kinds import Form
from placer.schemas import PHOTOS, conform

_DECOYS = {"stray", "peer", "phrase", "person"}  # Names of other towns than the photo's.
_LARGE_WEIGHT = 150
# How a query names its place, and how often.
_FORMS = {
    ("town",): 4,
    ("alias",): 2,
    ("town", "state"): 4,
    ("town", "country"): 2,
    ("town", "state", "country"): 1,
    ("town", "county"): 0.5,
    ("state",): 1,
    ("state", "country"): 0.5,
    ("country",): 1.5,
    ("stray", "town"): 2.5,
    ("phrase", "town"): 1.5,
    ("peer", "town"): 0.4,
    ("town", "peer"): 0.4,
    ("phrase",): 0.8,
    ("person",): 0.3,
    (): 4,
}
_SIGHTS = ("", "", " Bridge", " Park", " Hotel", " Road")
_LINKS, _SIGHT_LINKS = (", ", " ", " in ", " at "), (", ", " ", " at the ")
_WITH_YEAR = 0.12  # As albums are named.
_MISLEADING = 0.03  # The share that name a place where the photo was not taken.
_AT_HOME = 0.45  # An assumption: no corpus at hand states its owners' homes.
_KM_PER_DEGREE = 111
_all_towns = cache(sources.towns)


def invented_photos(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    """Typed queries: "town, state", a country alone, names in any script, and plain words."""
    forms = list(_FORMS)
    shares = np.array(list(_FORMS.values()))
    chosen = [forms[n] for n in rng.choice(len(forms), count, p=shares / shares.sum())]
    # Someone who adds the state is likelier to mean a small town.
    towns = np.where(
        [len(form) > 1 and not _DECOYS & {*form} for form in chosen],
        np.where(
            rng.random(count) < 0.4,
            _lesser_namesakes(count, gazetteer, rng),
            _towns(count, 0.6, gazetteer, rng),
        ),
        _visited(count, gazetteer, rng),
    )
    names, words = _names(towns, gazetteer, rng), _plain_words(gazetteer)
    # Sights and streets share their names with small towns elsewhere.
    strays, peers = (
        gazetteer.places.take(rows, ["name", "weight"])
        for rows in (_towns(count, 0.3, gazetteer, rng), _visited(count, gazetteer, rng))
    )
    is_large = pl.Series(gazetteer.places["weight"][towns] > _LARGE_WEIGHT)
    names = names.with_columns(
        stray=pl.when(is_large).then(strays["name"]),
        peer=pl.when(is_large & (peers["weight"] > _LARGE_WEIGHT)).then(peers["name"]),
        phrase=_phrase_names(count, gazetteer, rng) + pl.Series(rng.choice(_SIGHTS, count)),
        person=peers["name"] + "'s " + pl.Series(rng.choice(words, count)),
    )
    rows = []
    for form, name in zip(chosen, names.iter_rows(named=True), strict=True):
        filler = " ".join(
            words[n] for n in rng.integers(len(words), size=rng.integers(0 if form else 1, 3))
        )
        links = _SIGHT_LINKS if {"stray", "phrase"} & {*form} else _LINKS
        rows.append(_typed([name[part] for part in form if name[part]], filler, links, rng))
    towns = np.where(rng.random(count) < _MISLEADING, rng.permutation(towns), towns)
    photos = pl.DataFrame(rows, {"tags": PHOTOS["tags"], "title": pl.String}, orient="row")
    return conform(photos.hstack(_near(towns, gazetteer, rng)), PHOTOS)


def invented_homes(
    photos: pl.DataFrame, gazetteer: Gazetteer, rng: np.random.Generator
) -> pl.Series:
    """For each photo a town near it, one in its country, or that of any other photo."""
    lat, lon, count = photos["lat"].to_numpy(), photos["lon"].to_numpy(), photos.height
    lat = np.clip(lat + rng.normal(0, 0.08, count) * rng.lognormal(0, 1, count), -90, 90)
    own = gazetteer.town_map["city"][gazetteer.nearest_towns(lat, lon)]
    country = gazetteer.places["country"][own]
    compatriots = np.empty_like(own)
    compatriots[np.argsort(country, kind="stable")] = own[np.lexsort((rng.random(count), country))]
    draw = rng.random(count)
    towns = np.select(
        [draw < _AT_HOME, draw < _AT_HOME + 0.25], [own, compatriots], rng.permutation(own)
    )
    names = _names(towns, gazetteer, rng).with_columns(form=rng.integers(5, size=count))
    form = pl.col("form")
    parts = (
        pl.when(form < 4).then("town"),
        pl.when(form < 2).then("state"),
        pl.when(form > 2).then("country"),
    )
    return names.select(pl.concat_str(parts, separator=", ", ignore_nulls=True)).to_series()


def _plain_words(gazetteer: Gazetteer) -> list[str]:
    """Common words, but for those that mostly name a place: "nice" stays, and "venice" goes."""
    words = pl.Series(top_n_list("en", 9000)[150:])
    names, lexemes = gazetteer.find(words)
    weights = gazetteer.places["weight"][gazetteer.names["place"][names]]
    is_place = (names >= 0) & (plausibility(weights, gazetteer.zipfs(lexemes)[:, 0]) > 0.5)
    return words.filter(~is_place).to_list()


def _phrase_names(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.Series:
    """Small towns' names that are ordinary phrases too, as Golden Gate and Santa Claus are."""
    small = np.flatnonzero(gazetteer.places["weight"][: len(gazetteer.town_map)] < 30)
    name, common = pl.col("name"), top_n_list("en", 9000)
    is_common = name.str.to_lowercase().str.split(" ").list.eval(pl.element().is_in(common))
    towns = gazetteer.places.take(small, ["name", "weight"])
    towns = towns.filter(name.str.contains(" "), is_common.list.all())
    weights = towns["weight"].to_numpy().astype(np.float64)
    return towns["name"].gather(rng.choice(towns.height, count, p=weights / weights.sum()))


def _towns(count: int, power: float, gazetteer: Gazetteer, rng: np.random.Generator) -> Array:
    weights = gazetteer.places["weight"][: len(gazetteer.town_map)].astype(np.float64) ** power
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _visited(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> Array:
    weights = renown(np.arange(len(gazetteer.town_map)), gazetteer)
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _lesser_namesakes(count: int, gazetteer: Gazetteer, rng: np.random.Generator) -> Array:
    """Towns whose name usually means a greater place."""
    names = gazetteer.names
    rows = np.flatnonzero(
        (names["form"] == Form.MAIN)
        & (names["place"] < len(gazetteer.town_map))
        & (names["share"] < 0.3)
    )
    own = gazetteer.places["weight"][names["place"][rows]].astype(np.float64)
    weights = own * names["share"][rows].astype(np.float64) ** -0.4
    return rng.choice(names["place"][rows], count, p=weights / weights.sum())


def _names(towns: Array, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    places = gazetteer.places
    names = places.take(towns, ["name", "lat", "lon"]).rename({"name": "town"})
    for level in ("county", "state", "country"):
        area = places[level][towns]
        names = names.with_columns(
            pl.when(pl.Series(area >= 0))
            .then(places.take(np.maximum(area, 0), ["name"])["name"])
            .alias(level)
        )
    aliases = pl.col("aliases").list.filter(pl.element().str.contains(r"[^\x00-\x7f]"))
    known = _all_towns().select("lat", "lon", aliases).unique(["lat", "lon"], keep="first")
    pick = (pl.Series(rng.random(len(towns))) * pl.col("aliases").list.len()).cast(pl.Int64)
    joined = names.join(known, on=["lat", "lon"], how="left", maintain_order="left")
    return joined.with_columns(
        alias=pl.col("aliases").list.get(pick, null_on_oob=True).fill_null(pl.col("town"))
    ).drop("aliases")


def _typed(
    names: list[str], filler: str, links: tuple[str, ...], rng: np.random.Generator
) -> tuple[list[str], str | None]:
    """Tags and title: people type commas or not, and capitals or not."""
    text = str(rng.choice([", ", ", ", " "])).join(names)
    if filler:
        text = filler + str(rng.choice(links)) + text if text else filler
    if rng.random() < _WITH_YEAR:
        year = rng.integers(1970, 2030)
        text = f"{text} {year}" if rng.random() < 0.6 else f"{year} {text}"
    if rng.random() < 0.2:
        return [], text
    return [tag.replace(" ", "") if rng.random() < 0.15 else tag for tag in text.split(",")], None


def _near(towns: Array, gazetteer: Gazetteer, rng: np.random.Generator) -> pl.DataFrame:
    places = gazetteer.places
    degrees = (
        (1 + places["extent_km"][towns] / 5) * rng.lognormal(0.2, 1.3, len(towns)) / _KM_PER_DEGREE
    )
    bearing, lat = rng.uniform(0, 2 * np.pi, len(towns)), places["lat"][towns]
    lon = places["lon"][towns] + degrees * np.sin(bearing) / np.cos(np.radians(lat))
    return pl.DataFrame(
        {"lat": np.clip(lat + degrees * np.cos(bearing), -90, 90), "lon": (lon + 180) % 360 - 180}
    )
