"""The words around the names in an invented label."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from wordfreq import top_n_list

from placer.core.store import Array
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import Kind
from placer.text.phrases import PIN
from placer.training.patterns import UNSPACED, occasions, wordings
from placer.training.typed.names import SPEAKERS

PHRASES = Path(__file__).parents[1] / "phrases"

# The shares of labels with a written phrase, an occasion or a sentence's wording around the names,
# and of those that an app has pinned to a caption. The rest have ordinary words or none.
_IN_PHRASE, _WITH_OCCASION, _IN_WORDING, _PINNED = np.cumsum([0.22, 0.18, 0.1, 0.08])
_SAID_BEFORE_PIN = 0.25  # The share of those captions that also name the venue or its area.
_CHATTER = 1500  # A caption is mostly made of so many of a language's commonest words.
_LINKS = 30  # So many of the commonest words are mostly articles and prepositions.
_WITH_YEAR = 0.2  # As albums are named.
Row = tuple[Any, ...]
_SLOT = re.compile("(?<![A-Za-z])[XP](?![A-Za-z])")


@dataclass(frozen=True)
class Text:
    """A label, and what its words say of the name in it."""

    text: str
    presence: float = 1.0  # As in `wordings`.
    has_cue: bool = False  # Whether a word such as "in" shows that the name is a place.


class Writer:
    """Puts words around names, in any language of SPEAKERS."""

    def __init__(self, gazetteer: Gazetteer, rng: np.random.Generator) -> None:
        self._rng = rng
        self._words = {language: ordinary_words(language, gazetteer) for language in SPEAKERS}
        self._frames, self._wordings = _by_language(_frames()), _by_language(wordings())
        listed = occasions()  # People know more of them than any list does.
        self._occasions = _by_language(pl.concat([listed, listed.filter("held_out")]))

    def around(self, names: str, other: str, language: str) -> Text:
        """A label that holds `names`, which may be empty. `other` is an unrelated place."""
        rng, draw = self._rng, self._rng.random()
        if names and draw < _IN_PHRASE:
            before, after, _ = self._one(self._frames, language)
            return Text(before + names + after, has_cue=True)
        if names and _WITH_OCCASION <= draw < _IN_WORDING:
            template, presence, _ = self._one(self._wordings, language)
            text = _SLOT.sub(lambda slot: names if slot[0] == "X" else other, template)
            return Text(text, presence, has_cue=True)
        if names and _IN_WORDING <= draw < _PINNED:
            said = str(rng.choice(names.split(", "))) * (rng.random() < _SAID_BEFORE_PIN)
            return Text(self.pinned(names, language, said), has_cue=True)
        if draw < _WITH_OCCASION:
            pair = [self._one(self._occasions, language)[0], names][:: rng.choice([1, -1])]
            text, has_cue = (" " * (language not in UNSPACED)).join(pair), True
        else:
            count = rng.choice([0, 0, 1, 2]) if names else rng.integers(1, 4)
            filler = " ".join(rng.choice(self._words[language], count))
            link = str(rng.choice([", ", " in ", " at "])) if filler and names else ""
            text, has_cue = filler + link + names, link not in ("", ", ")
        return Text(sometimes_dated(text, _WITH_YEAR, rng), has_cue=has_cue)

    def chatter(self, word: str, language: str, joint: str) -> str:
        """The `word`, and then one or two common ones, with a `joint` between them."""
        others = self._rng.choice(self._words[language][:_CHATTER], self._rng.integers(1, 3))
        return joint.join([word, *map(str.title if "," in joint else str, others)])

    def pinned(self, venue: str, language: str = "en", said: str = "") -> str:
        """A caption of random words and what is `said`, with its `venue` as apps add it."""
        chatter = self._rng.choice(self._words[language][:_CHATTER], self._rng.integers(12))
        return " ".join([*filter(None, self._rng.permutation([*chatter, said])), PIN, venue])

    def filled(self, template: str, language: str, fields: dict[str, str]) -> str:
        """The `template`, with its `fields` and a {pin}.

        {word} and {venue} are ordinary words, {more} is one or none, and {link} one such as "of".
        """
        word, venue, more = map(str.title, self._rng.choice(self._words[language], 3))
        link, more = self._rng.choice(top_n_list(language, _LINKS)), more * self._rng.integers(2)
        text = template.format(word=word, venue=venue, more=more, link=link, pin=PIN, **fields)
        return " ".join(text.split())

    def _one(self, rows: dict[str, list[Row]], language: str) -> Row:
        own = rows.get(language, rows["en"])
        return own[self._rng.integers(len(own))]


def sometimes_dated(text: str, chance: float, rng: np.random.Generator) -> str:
    """The text, with that `chance` of a year before or after it."""
    year = str(rng.integers(1970, 2030)) * (rng.random() < chance)
    return " ".join([text, year][:: rng.choice([1, -1])]).strip()


def held_out_phrases() -> pl.DataFrame:
    """The written phrases that the scorer of word senses has not seen."""
    files = sorted(PHRASES.glob("*.tsv"))
    phrases = pl.concat(pl.read_csv(path, separator="\t", quote_char=None) for path in files)
    return phrases.filter("held_out")


def _frames() -> pl.DataFrame:
    """Before, after, language: the text around the name, in each phrase that means a place."""
    phrases = held_out_phrases().filter("is_place", pl.col("text") != pl.col("name"))
    cut = pl.col("text").str.splitn(pl.col("name"), 2).struct.rename_fields(["before", "after"])
    frames = phrases.select(cut.struct.unnest(), "language").drop_nulls()
    return frames.remove(pl.col("after").str.contains("^[a-zа-я]"))  # It fits no other name.


def _by_language(table: pl.DataFrame) -> dict[str, list[Row]]:
    return {language: rows.rows() for (language,), rows in table.group_by("language")}


def ordinary_words(language: str, gazetteer: Gazetteer) -> Array:
    """Common words of a language, but for the names of areas and of listed places."""
    words = pl.Series(top_n_list(language, 9000)[150:])
    name, _ = gazetteer.find(words)
    place, places = gazetteer.names["place"][name], gazetteer.places
    is_place = (name >= 0) & ((places["rank"][place] > 0) | (places["kind"][place] > Kind.COUNTY))
    return words.filter(~is_place).to_numpy()
