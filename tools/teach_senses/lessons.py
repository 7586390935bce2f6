"""The examples that the network is fitted on: written phrases, variations of them, real labels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from placer.core.columns import text_series
from placer.core.store import Array, Rows
from placer.text.senses import REACH, Special, Surroundings
from tools.teach_senses import wordnet
from tools.teach_senses.labels import located, terms
from tools.teach_senses.lexicon import Lexicon
from tools.teach_senses.people import people
from tools.teach_senses.phrases import read
from tools.teach_senses.places import famous_places, large_places, places
from tools.teach_senses.templates import drawn_places, filled
from tools.teach_senses.vocabulary import WORDS

LEFT, RIGHT = 1, 1 + REACH  # The columns of a name's nearest neighbours.
_MANY = 30_000  # Examples of each generated kind.
_SYNONYMS, _SYNONYM_COSINE = 200, 0.68
_PERSON_OR_PLACE = 0.1  # The chance of a place in "Sofia in the snow".
_MOST_PHOTOGRAPHED = 250  # Of the towns with such names. The others are never sure anyway.
_UNKNOWN_NAMES = 0.15  # Most villages and landmarks have no word vector.


@dataclass(frozen=True)
class Examples:
    """The `rows` and `traits` of Surroundings, and the two chances that the network gives."""

    rows: Rows
    traits: Array
    chances: Array  # That the name means the place.
    away: Array  # That the writer is elsewhere, if it does.

    def __getitem__(self, chosen: Array) -> "Examples":
        return Examples(*(array[chosen] for array in vars(self).values()))


class Lessons:
    """Makes the training examples, as rows of the lexicon."""

    def __init__(self, lexicon: Lexicon, doubts: pl.DataFrame, random: np.random.Generator) -> None:
        """`doubts` has the `word`, `doubt` and `kind` of each listed name."""
        self.lexicon, self.doubts, self.random = lexicon, doubts, random

    def mixture(
        self, written: pl.DataFrame, patterns: pl.DataFrame, real: pl.DataFrame
    ) -> list[tuple[float, Examples]]:
        """Each kind of example, with its share of a batch."""
        other = written.filter(~pl.col("is_place"), pl.col("text") != pl.col("name"))
        # With another name, a title or an idiom is often a true label.
        productive = self.read(other.filter(~pl.col("kind").is_in(["word", "title"])))
        renamed = self.renamed(self.drawn(productive), 1)
        is_pair, is_wording = pl.col("kind") == "word", pl.col("kind") == "wording"
        true = self.filled(patterns.filter(~is_pair, ~is_wording), 30, 0.3)
        pairs = self.filled(patterns.filter(is_pair), 10, 0.5)
        wordings = self.filled(patterns.filter(is_wording), 30, 0.3)
        plain = patterns.filter(~pl.col("template").str.contains(r"\b[WFP]\b"))
        explaining = np.unique(self.read(filled(plain, 1, self.random)).rows[:, 1:])
        synonyms = self.synonyms(explaining)
        words = self.word_classes(synonyms[explaining])
        dates = np.array([Special.YEAR, Special.NUMBER])
        listed = self.doubts.select(text="word", name="word", is_place=1 - pl.col("doubt"))
        famous = self.famous_names()
        # Folders of weddings and feasts are dated, as those of trips are.
        dated = listed.with_columns(pl.col("text") + " 2010", pl.col("is_place").sqrt())
        return [
            (0.15, true),
            (0.16, pairs),
            (0.12, wordings),
            (0.02, self.reworded(wordings, synonyms)),
            (0.05, self.lengthened(wordings, np.concatenate([words["common"], explaining]))),
            (0.03, self.reworded(true, synonyms)),
            (0.06, self.reworded(pairs, synonyms)),
            (0.03, self.lengthened(true, words["common"])),
            (0.03, self.lengthened(pairs, dates)),
            (0.07, self.beside(np.array([Special.NOTHING]), 1, 0)),
            (0.02, self.beside(dates, 1, 0.3)),
            (0.02, self.read(dated)),
            (0.07, famous),
            (0.04, self.renamed(self.drawn(true), 1, famous)),
            (0.02, self.renamed(self.drawn(productive), 1, famous)),
            (0.02, self.beside(words["sights"], 0.85, 0.2)),
            (0.01, self.beside(words["settings"], 0.7, 0.2)),
            (0.03, self.beside(self.neighbouring_places(), 0.9, 0.2)),
            (0.11, self.read(other)),
            (0.09, renamed),
            (0.02, self.lengthened(renamed, np.concatenate([explaining, dates.repeat(500)]))),
            (0.03, self.read(_known_compounds())),
            (0.04, self.beside(words["things"], 0.03, 0.2)),
            (0.04, self.beside(words["common"], 0.15, 0.4)),
            (0.025, self.beside(words["first_names"], 0.03, 0.9)),
            (0.025, self.beside(words["last_names"], 0.03, 0.05)),
            (0.06, self.as_people()),
            (0.04, self.read(listed)),
            (0.13, self.read(real)),
        ]

    def word_classes(self, explaining: Rows) -> dict[str, Rows]:
        """Rows of words by class. None is a place, or among the `explaining`."""
        common = self.lexicon.table.filter(pl.max_horizontal(*WORDS) > 0)["word"]
        nouns, kind = wordnet.nouns().filter(~pl.col("is_instance"), sense=0), pl.col("class")
        usual = nouns.filter(pl.col("word").is_in(common.implode()))
        classes = {
            "sights": usual.filter("is_sight")["word"],
            "settings": usual.filter(kind.is_in(wordnet.SETTINGS))["word"],
            "things": nouns.filter(kind.is_in(wordnet.THINGS), ~pl.col("is_sight"))["word"],
            "first_names": people("first_names")["word"],
            "last_names": people("last_names")["word"],
            "common": common,
        }
        taken, found = np.union1d(explaining, self.lexicon.rows(places()["word"])), {}
        for name, words in classes.items():
            found[name] = np.setdiff1d(self.lexicon.rows(words), taken)
            if name in ("sights", "settings"):
                taken = np.union1d(taken, found[name])
        unknown = np.full(len(common) // 20, Special.UNKNOWN)
        return found | {"common": np.concatenate([found["common"], unknown])}

    def lengthened(self, examples: Examples, words: Rows) -> Examples:
        """Add some of `words` beyond the nearest neighbours, which still decide the sense."""
        rows = examples.rows.copy()
        for column in (*range(LEFT + 1, RIGHT), *range(RIGHT + 1, RIGHT + REACH)):
            free = (rows[:, column] == Special.NOTHING) & (rows[:, column - 1] != Special.NOTHING)
            chosen = np.flatnonzero(free & (self.random.random(len(rows)) < 0.6))
            rows[chosen, column] = self.random.choice(words, len(chosen))
        return replace(examples, rows=rows)

    def read(self, phrases: pl.DataFrame) -> Examples:
        """Examples from the columns text, name, is_place and presence. A missing one is 1."""
        words, start, end, names = located(phrases["text"], phrases["name"])
        found = Surroundings(words, start, end, names, self.lexicon.keys)
        doubts = text_series(names).replace_strict(
            self.doubts["word"], self.doubts["doubt"], default=0.0
        )
        chances, presence = (
            phrases.get_column(name, default=pl.ones(len(phrases), eager=True)).to_numpy() * 1.0
            for name in ("is_place", "presence")
        )
        return Examples(found.rows, found.traits(doubts.to_numpy()), chances, 1 - presence)

    def filled(self, patterns: pl.DataFrame, times: int, renamed: float) -> Examples:
        """Each of the `patterns` so many times, with the share `renamed` for lesser places."""
        return self.renamed(self.read(filled(patterns, times, self.random)), renamed)

    def drawn(self, examples: Examples, count: int = _MANY) -> Examples:
        """A sample, drawn with replacement."""
        return examples[self.random.integers(len(examples.rows), size=count)]

    def names(self, count: int) -> Examples:
        """Places' names alone. Those that usually mean something else are not drawn."""
        named = drawn_places("latin", 5000, self.random).with_columns(text="name")
        pool = self.read(named)
        names = self.drawn(pool[pool.traits[:, 2] < 1], count)
        unknown = self.random.random(count) < _UNKNOWN_NAMES
        names.rows[unknown, 0] = Special.UNKNOWN
        names.traits[unknown] = np.outer(self.random.random(unknown.sum()) < 0.6, [1, 0, 0])
        return names

    def famous_names(self) -> Examples:
        """The names of famous places alone, in every script, but for those of another sense.

        Hotels, teams and films borrow such names, which the network would otherwise hold
        against the names themselves.
        """
        taken = pl.concat([people("first_names")["word"], self.doubts["word"]])
        listed = famous_places().filter(~pl.col("word").is_in(taken.implode()))
        names = self.read(listed.with_columns(text="name"))
        known = np.flatnonzero(names.rows[:, 0] != Special.UNKNOWN)
        return names[known.repeat(listed["rank"].to_numpy()[known] ** 2)]

    def as_people(self) -> Examples:
        """Towns that are common first names or words, in patterns that suit those as well."""
        common = people("first_names").filter(pl.col("lists") > 1).select("word")
        others = pl.concat([common, self.doubts.filter(kind="word").select("word")])
        names = large_places().join(others, on="word", how="semi", maintain_order="left")
        names = names.sort("weight").tail(_MOST_PHOTOGRAPHED).with_columns(text="name")
        patterns = read(Path(__file__).with_name("person_templates.tsv"))
        phrases = filled(patterns, 100, self.random).with_columns(is_place=_PERSON_OR_PLACE)
        return self.renamed(self.read(phrases), 1, self.read(names))

    def renamed(self, examples: Examples, share: float, pool: Examples | None = None) -> Examples:
        """Swap the name in a share of the examples, so that the neighbours must tell the sense."""
        chosen = np.flatnonzero(self.random.random(len(examples.rows)) < share)
        names = self.drawn(pool, len(chosen)) if pool else self.names(len(chosen))
        rows, traits = examples.rows.copy(), examples.traits.copy()
        rows[chosen, 0], traits[chosen, ::2] = names.rows[:, 0], names.traits[:, ::2]
        return replace(examples, rows=rows, traits=traits)

    def beside(self, words: Rows, chance: float, on_left: float) -> Examples:
        """Names with one of `words` as their only neighbour."""
        names = self.names(_MANY)
        side = np.where(self.random.random(_MANY) < on_left, LEFT, RIGHT)
        names.rows[np.arange(_MANY), side] = self.random.choice(words, _MANY)
        return replace(names, chances=np.full(_MANY, float(chance)))

    def neighbouring_places(self) -> Rows:
        """Rows of the towns and, more often, the areas that may stand beside a name."""
        named = drawn_places("latin", 5000, self.random)
        return self.lexicon.rows(pl.concat([named, *[places().filter("is_area")] * 5])["word"])

    def synonyms(self, words: Rows) -> Rows:
        """For each row of the lexicon, rows of like meaning. All but `words` get only their own."""
        meanings = self.lexicon.meanings
        synonyms = np.repeat(np.arange(len(meanings))[:, None], _SYNONYMS, 1)
        for some in np.array_split(words, len(words) // 100 + 1):
            cosines = meanings[some] @ meanings.T
            nearest = np.argpartition(-cosines, _SYNONYMS, axis=1)[:, :_SYNONYMS]
            alike = np.take_along_axis(cosines, nearest, 1) > _SYNONYM_COSINE
            synonyms[some] = np.where(alike, nearest, some[:, None])
        return synonyms

    def reworded(self, examples: Examples, synonyms: Rows) -> Examples:
        """Swap each neighbour for one of its synonyms."""
        rows = examples.rows.copy()
        rows[:, 1:] = synonyms[rows[:, 1:], self.random.integers(_SYNONYMS, size=rows[:, 1:].shape)]
        return replace(examples, rows=rows)


def _known_compounds() -> pl.DataFrame:
    """WordNet's compounds that hold the name of a place."""
    parts = (
        wordnet.compounds()
        .filter(pl.col("lemma").str.contains("^[a-z ]+$"))
        .select(text="lemma", name=pl.col("lemma").str.split(" "), is_place=False)
        .explode("name", empty_as_null=False)
    )
    large = places().filter(pl.col("population") > 100_000)
    return parts.filter(terms(parts["name"]).is_in(large["word"].implode()))
