"""Real sentences with other places' names in them.

A few authors name the same few places, which a network would learn in place of their wording.
"""

import re

import numpy as np
import polars as pl

from placer.core.geo.distance import haversine_km
from placer.core.unreviewed import WIDEST_KM
from placer.evidence.toponyms.lookup import toponyms_in
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.text.phrases import PIN, Field
from placer.training.typed.names import typed_names
from placer.training.typed.places import drawn, place_weights, positions_near

_CLEAR = 0.5  # A name's plausibility, times the place's share of its renown.
_WITH_STATE = 0.25


def renamed_photos(
    photos: pl.DataFrame, repeats: int, gazetteer: Gazetteer, rng: np.random.Generator
) -> pl.DataFrame:
    """Each of the `photos` whose text clearly names one place, `repeats` times with other places.

    Each copy is as far from its new place as the photo was from the old one.
    """
    found = _naming_one_place(photos, gazetteer)
    if found.is_empty():
        return photos.clear()
    found, weights = pl.concat([found] * repeats), place_weights(gazetteer)
    towns, landmarks = (weights[name] for name in ("best-known town of its name", "landmark"))
    place = drawn(found.height, 2 * towns / towns.sum() + landmarks / landmarks.sum(), rng)
    names = typed_names(place, gazetteer, rng)
    state = pl.when(pl.Series(rng.random(len(place)) < _WITH_STATE)).then("state")
    name = names.select(pl.concat_str("name", state, separator=", ", ignore_nulls=True)).to_series()
    name = name.str.to_lowercase().zip_with(found["is_lower"], name)
    away_km = found["km"].to_numpy() * (found["km"] > WIDEST_KM).to_numpy()
    moved = found.with_columns(
        *positions_near(place, gazetteer, rng, away_km),
        title=pl.lit(None, pl.String),
        caption=pl.col("before") + name + pl.col("after"),
    )
    return moved.select(photos.columns)


def _naming_one_place(photos: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    """Those photos, with the text `before` and `after` the name, and their `km` from the place."""
    texts, places = photos["caption"].fill_null(photos["title"]), gazetteer.places
    mentions, toponyms = toponyms_in(texts, Field.CAPTION, gazetteer)
    features, photo = toponyms.features, mentions.photo[toponyms.mention]
    is_area = places["kind"][toponyms.target] > Kind.LANDMARK
    belief = features["plausible"] * np.where(is_area, features["share"], features["renown_share"])
    is_clear = (belief > _CLEAR) & features["stands_free"] & (features["sense_alone"] > 0)
    is_only = is_clear & ~is_area & (np.bincount(photo, is_clear)[photo] == 1)
    # A venue that seems far away is a namesake, and says nothing of wording.
    is_only &= ~texts.str.contains(f"@ |{PIN}").fill_null(False).to_numpy()[photo]
    place, found = toponyms.target[is_only], photos[pl.Series(photo[is_only])]
    there = places["sight_lat"][place], places["sight_lon"][place]
    km = haversine_km(found["lat"].to_numpy(), found["lon"].to_numpy(), *there)
    terms = mentions.term[toponyms.mention[is_only]]
    cuts = [_cut(*each) for each in zip(texts[photo[is_only]], terms, strict=True)]
    parts = pl.DataFrame(cuts, {"before": str, "is_lower": bool, "after": str}, orient="row")
    beyond = pl.Series("km", km - places["extent_km"][place])
    return found.with_columns(*parts, beyond).drop_nulls("before")


def _cut(text: str, term: str) -> tuple[str | None, bool, str]:
    """The text before the term, whether the term is in lower case, and the text after it."""
    found = re.search(r"\b" + r"\W?".join(map(re.escape, term)) + r"\b", text, re.IGNORECASE)
    if not found:
        return None, False, ""
    return text[: found.start()], found[0].islower(), text[found.end() :]
