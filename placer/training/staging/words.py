"""Folders, captions and own places such as people type, some of them misleading."""

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.gazetteer import Gazetteer
from placer.ranking.decide import choose
from placer.ranking.library.anchors import SAME_TOWN_KM
from placer.ranking.ranked import Score
from placer.readers.library_file import OwnPlace
from placer.schemas import PHOTOS, conform, with_rows
from placer.training.staging.positions import stated_errors
from placer.training.staging.stage import DAY, NO_ALBUMS, NO_WORDS, Stage

# Assumed shares of tags and of titles that name a place where the photo was not taken.
_MISTAGGED, _MISTITLED = 0.015, 0.08
# And of those and of folders that name the largest town of the journey within _BASE_KM.
_CAPTIONED_FOR_BASE, _FILED_FOR_BASE, _BASE_KM = 0.12, 0.5, 150
_WITH_JOURNEY = 0.2  # The assumed share of folders that hold a photo from before, and from after.
_NAMESAKE_DOUBT = 0.4  # For a bare name that is taken for another town.


def with_names(photos: pl.DataFrame, gazetteer: Gazetteer, score: Score) -> pl.DataFrame:
    """PHOTOS, with true_lat and true_lon, and the city, state and country that each lies in.

    `doubt` is the chance, by `score`, that the city's bare name on a photo means something else.
    """
    lat, lon = photos.select(pl.col("lat", "lon").fill_null(0)).to_numpy().T
    town, places = gazetteer.nearest_towns(lat, lon), gazetteer.places
    rows = {"city": gazetteer.town_map["city"][town]}
    rows |= {level: places[level][town] for level in ("state", "country")}
    names = {
        level: pl.when(pl.col("lat").is_not_null() & pl.Series(found >= 0)).then(
            places.take(found.clip(0), ["name"])["name"]
        )
        for level, found in rows.items()
    }
    people = places["population"][rows["city"]]
    photos = photos.with_columns(**names, population=people, sights="tags")
    best = choose(
        score(conform(photos.select(tags=pl.concat_list("city").list.drop_nulls()), PHOTOS))
    )
    is_meant = haversine_km(best.lat, best.lon, lat, lon) <= 100
    doubt = np.where(is_meant, 1 - best.chance(100), _NAMESAKE_DOUBT)
    return photos.with_columns(true_lat="lat", true_lon="lon", doubt=doubt)


def worded(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """The owner's own words and albums, or fewer, or such as people type."""
    if stage.draws(0.45):
        return photos
    is_wordless = pl.Series(stage.each(photos) >= stage.rng.choice([0, 0, 0.1, 0.4]))
    photos = photos.with_columns(
        pl.when(is_wordless).then(none).otherwise(name).alias(name)
        for name, none in NO_WORDS.items()
    )
    photos = _filed(stage, photos) if stage.draws(0.75) else photos.with_columns(albums=NO_ALBUMS)
    if stage.draws(0.35):
        photos = _captioned(stage, photos)
    return _with_own_place(stage, photos) if stage.draws(0.1) else photos


def stay_folder(stage: Stage, stay: pl.DataFrame) -> pl.Expr:
    """One album, named for where the photos of a `stay` lie, or for nothing."""
    names = _name(stage, stay, 0.3, stay) if stage.draws(0.8) else []
    return pl.lit(names or ["Roll"])


def _filed(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Cuts the days into trips, and names each for where most of it lies, or for nothing."""
    days = photos.group_by(day=DAY, maintain_order=True).agg(pl.col("lat", "lon").median())
    day, lat, lon = days.with_columns(pl.col("day").to_physical()).to_numpy().T
    moved_km = haversine_km(lat, lon, np.roll(lat, 1), np.roll(lon, 1))
    is_new = (np.diff(day, prepend=day[0]) > stage.rng.integers(1, 5)) | (
        moved_km > stage.between(60, 3000)
    )
    is_new |= stage.rng.random(len(day)) < stage.rng.choice([1, 0.4, 0.15, 0, 0])
    trip = days.select("day", trip=np.cumsum(is_new))
    trips = photos.select(day=DAY).join(trip, "day", nulls_equal=True, maintain_order="left")
    least, named = stage.rng.uniform(0.3, 0.7), stage.rng.choice([0, 0.6, 1, 1, 1])
    parts = photos.with_columns(trips["trip"]).partition_by("trip", include_key=False)
    albums = [
        [*(_name(stage, part, least, photos) if stage.draws(named) else []), f"Roll {number}"]
        for number, part in enumerate(parts)
    ]
    rows = np.arange(len(parts)).repeat([part.height for part in parts])
    # A trip's folder often begins with the setting out, and ends with the return.
    for step in 1, -1:
        is_taken_along = stage.rng.random(len(parts))[rows] < _WITH_JOURNEY
        neighbours = np.roll(rows, -step)
        rows = np.where(is_taken_along & (neighbours == rows + step), neighbours, rows)
    joined = [[f"{name} {roll[5:]}" for name in names] or [roll] for *names, roll in albums]
    return pl.concat(parts).with_columns(albums=pl.Series(joined, dtype=pl.List(pl.String))[rows])


def _name(stage: Stage, trip: pl.DataFrame, least_share: float, photos: pl.DataFrame) -> list[str]:
    """The town or sights with `least_share` of the trip's photos, or else its area."""
    if (trip := trip.drop_nulls("country")).is_empty():
        return []
    lat, lon = trip["lat"].to_numpy(), trip["lon"].to_numpy()
    is_near = haversine_km(lat, lon, lat[:, None], lon[:, None]) <= SAME_TOWN_KM
    there = trip.filter(is_near[is_near.sum(axis=1).argmax()])
    chief = there[there["population"].arg_max() or 0]
    chief = _or_base(stage, chief, photos, _FILED_FOR_BASE)
    city, state, country = chief["city", "state", "country"].row(0)
    if there.height >= least_share * trip.height and stage.draws(0.8):
        if stage.draws(0.4) and len(sights := there["sights"][0]):
            return [", ".join(sights)]
        return [f"{city}, {country}"] if stage.draws(0.4) else [_bare(stage, chief)[0] or city]
    in_state = state and (trip["state"] == state).sum() >= least_share * trip.height
    return [state if in_state and stage.draws(0.5) else country]


def _or_base(stage: Stage, named: pl.DataFrame, photos: pl.DataFrame, share: float) -> pl.DataFrame:
    """`named`, with a `share` of its rows replaced by one in the largest town around."""
    lat, lon = named["lat", "lon"].to_numpy().T[..., None]
    is_near = haversine_km(lat, lon, *photos["lat", "lon"].to_numpy().T) <= _BASE_KM
    bases = (is_near * photos["population"].to_numpy()).argmax(axis=1)
    rows = np.flatnonzero((stage.each(named) < share) & is_near.any(axis=1))
    return with_rows(named, rows, photos.select(named.columns)[bases[rows]])


def _bare(stage: Stage, named: pl.DataFrame) -> pl.Series:
    """The rows' cities, each swapped for a misleading name as often as its own is doubted.

    Otherwise the network would learn that a doubtful name is always a place.
    """
    pool = pl.concat(
        stage.owners[each]["city", "doubt"]
        for each in stage.rng.integers(len(stage.owners), size=4)
    )
    weights = pool["doubt"].to_numpy() + 1e-6
    # A child's or a pet's name recurs, so the photos of one town share their misleading name.
    drawn = np.cumsum(weights / weights.sum()).searchsorted(
        stage.each(named, pl.col("city")) * 0.999999
    )
    is_swapped = pl.Series(stage.each(named, pl.col("city"))) < named["doubt"]
    return pl.Series(pool["city"].gather(drawn).zip_with(is_swapped, named["city"]))


def _captioned(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Gives some photos the name of their town, and a few that of another."""
    stranger = stage.owners[stage.rng.integers(len(stage.owners))]
    others = (photos if stage.draws(0.4) else stranger)["city", "country"]
    others = others[stage.rng.integers(others.height, size=photos.height)]
    own, is_title = _or_base(stage, photos, photos, _CAPTIONED_FOR_BASE), stage.draws(0.5)
    if is_bare := stage.draws(0.6):
        own = own.with_columns(_bare(stage, own))
    is_misnamed = pl.Series(stage.each(photos) < (_MISTITLED if is_title else _MISTAGGED))
    city, country = (
        pl.when(is_misnamed).then(others[name]).otherwise(own[name]) for name in ("city", "country")
    )
    tags = pl.concat_list(city, *[country] * (not is_bare)).list.drop_nulls()
    column, words = ("title", tags.list.join(", ")) if is_title else ("tags", tags)
    is_named = pl.Series(stage.each(photos) < stage.between(0.03, 0.8))
    return photos.with_columns(pl.when(is_named).then(words).otherwise(column).alias(column))


def _with_own_place(stage: Stage, photos: pl.DataFrame) -> pl.DataFrame:
    """Gives a spot a name in placer.toml, and tags some of the photos from there with it."""
    lat, lon = photos["lat"].to_numpy(), photos["lon"].to_numpy()
    row, radius = stage.rng.integers(photos.height), stage.between(0.3, 8)
    if np.isnan(lat[row]):
        return photos
    name = f"ours{len(stage.places)}"
    stage.places.append(OwnPlace(name=name, lat=lat[row], lon=lon[row], radius_km=radius))
    is_there = haversine_km(lat, lon, lat[row], lon[row]) <= stated_errors(
        stage.each(photos), radius
    )
    is_named = pl.Series(is_there & (stage.each(photos) < 0.5))
    return photos.with_columns(tags=pl.when(is_named).then(pl.lit([name])).otherwise("tags"))
