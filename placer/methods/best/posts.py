"""Where posts put their author: by a position, or by naming a place as one who is there."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from placer.core.arrays import Features, ranks, sigmoid, taken
from placer.core.geo.quadtree import z_codes
from placer.gazetteer import Gazetteer
from placer.methods.best.clues import Clues
from placer.methods.best.evidence import named_in
from placer.methods.best.mentions import Mentions
from placer.methods.best.phrases import CUES, Source
from placer.methods.best.ranker import Network

SIGHTINGS = pl.Schema(
    {
        "post": pl.UInt32(),
        "place": pl.Int64(),  # A row of the gazetteer, or for a position minus its cell.
        "term": pl.String(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "spread_km": pl.Float32(),
        "chance": pl.Float32(),
    }
)
POSITION = "(position)"  # Stands for a term in the evidence.

_POSTS_AT_ONCE = 10_000
_LEAST_CHANCE = 0.02
_CELL_BITS = 20  # Positions within a kilometre or two are one place.
_TONES = {
    "reply": r"^\W*@",
    "question": r"\?",
    "quotation": r"""["“”]|\b(?:rt|via)\b""",
    "own": r"\b(?:i|i.m|we|we.re|my|our)\b",
    "present": r"\b(?:i.m (?:at|in)|here|arrived?|landed|just|hello|morning|tonight|today|now)\b",
    "plan": r"\b(?:tomorrow|next|will|\w+['’]ll|going|heading|off to|soon|wish|would|if)\b",
    "past": r"\b(?:was|were|last|ago|used to|yesterday|miss)\b",
    "other": r"\b(?:you|your|he|she|they|his|her|their)\b",
}
_KEPT = (
    "capital", "upper", "capital_before", "capital_after", "capitals_in_phrase", "opens", "closes",
    "text_words", "is_part", "is_county", "is_state", "is_country", "extent", "followed_by_area",
    "follows_town", "any_town_named", "stands_free", "english", "form_code",
    *(f"{side}_{cue}" for side in ("after", "before") for cue in CUES),
)  # fmt: skip


def post_clues(
    texts: pl.Series, gazetteer: Gazetteer, namesakes: Network
) -> Iterator[tuple[pl.DataFrame, Features]]:
    """Batches of SIGHTINGS as if each post were a title, with what the presence network takes."""
    for first in range(0, len(texts), _POSTS_AT_ONCE):
        batch = texts.slice(first, _POSTS_AT_ONCE)
        mentions, clues = named_in(batch, Source.POST, gazetteer)
        logits = namesakes.logits(clues.features, (len(clues.mention),))
        chance = sigmoid(logits[:, -1])
        kept = np.flatnonzero((chance > _LEAST_CHANCE) & (ranks(clues.mention) < 3))
        found = sightings(
            mentions, Clues(clues.mention[kept], clues.target[kept], {}), chance[kept], gazetteer
        )
        lower = pl.col("text").str.to_lowercase()
        tones = (
            batch.gather(found["post"])
            .to_frame("text")
            .select(**{name: lower.str.contains(pattern) for name, pattern in _TONES.items()})
        )
        features = taken({name: clues.features[name] for name in _KEPT}, kept)
        features |= {tone.name: tone.to_numpy() for tone in tones}
        features |= {"as_title": logits[kept, -1], "as_title_100km": logits[kept, 2]}
        yield found.with_columns(pl.col("post") + first), features


def sightings(
    mentions: Mentions, clues: Clues, chance: np.ndarray, gazetteer: Gazetteer
) -> pl.DataFrame:
    places = gazetteer.places.take(clues.target, ["lat", "lon", "extent_km"])
    found = places.with_columns(
        post=mentions.query[clues.mention],
        place=clues.target,
        term=mentions.term.gather(clues.mention),
        spread_km=pl.col("extent_km") / 2,
        chance=chance,
    )
    return found.select(SIGHTINGS.names()).cast(SIGHTINGS)


def worded_sightings(
    posts: pl.DataFrame, gazetteer: Gazetteer, namesakes: Network, presence: Network
) -> pl.DataFrame:
    found = [
        batch.with_columns(chance=sigmoid(presence.logits(features, (batch.height,))[:, 0]))
        for batch, features in post_clues(posts["text"], gazetteer, namesakes)
    ]
    return pl.concat([SIGHTINGS.to_frame(), *found]).filter(pl.col("chance") > _LEAST_CHANCE)


def pinned_sightings(posts: pl.DataFrame) -> pl.DataFrame:
    pinned = posts.with_row_index("post").drop_nulls(["lat", "lon"])
    found = pinned.with_columns(
        place=-1 - (z_codes(pinned["lat"].to_numpy(), pinned["lon"].to_numpy()) >> _CELL_BITS),
        term=pl.lit(POSITION),
        spread_km=pl.col("radius_km").fill_null(0) / 2,
        chance=1.0,
    )
    return found.select(SIGHTINGS.names()).cast(SIGHTINGS)
