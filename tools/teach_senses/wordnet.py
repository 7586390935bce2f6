"""WordNet's nouns, from the files of Debian's `wordnet-base`."""

from functools import cache
from pathlib import Path

import polars as pl

from tools.teach_senses.labels import terms

FOLDER = Path("/usr/share/wordnet")
# The numbers of its lexicographer files.
ANIMAL, ARTIFACT, FOOD, LOCATION, OBJECT, PERSON, PLANT, SUBSTANCE = 5, 6, 13, 15, 17, 18, 20, 27
CLASSES = 29
THINGS = [ANIMAL, ARTIFACT, FOOD, PLANT, SUBSTANCE]
SETTINGS = [LOCATION, OBJECT, 11, 19, 28]  # With events, weather and times.
# With attributes, body parts, knowledge, communication and illnesses.
_NO_PLACES = [*THINGS, PERSON, 7, 8, 9, 10, 26]
_SIGHTS = {"structure", "facility", "geological_formation", "body_of_water", "geographical_area"}


@cache
def nouns() -> pl.DataFrame:
    """Lemma, word, sense (0 is the commonest), class, is_instance, is_sight."""
    synsets = {}
    for fields in _lines("data.noun"):
        pointers = fields[: fields.index("|")]
        parents = [pointers[at + 1] for at, field in enumerate(pointers) if field == "@"]
        synsets[fields[0]] = fields[4], int(fields[1]), "@i" in pointers, parents

    @cache
    def is_sight(synset: str) -> bool:
        lemma, kind, _, parents = synsets[synset]
        is_root = lemma in _SIGHTS and kind in (ARTIFACT, LOCATION, OBJECT)
        return is_root or any(map(is_sight, parents))

    rows = [
        (fields[0].replace("_", " "), sense, *synsets[synset][1:3], is_sight(synset))
        for fields in _lines("index.noun")
        for sense, synset in enumerate(fields[-int(fields[2]) :])
    ]
    table = pl.DataFrame(rows, ["lemma", "sense", "class", "is_instance", "is_sight"], orient="row")
    return table.with_columns(word=terms(table["lemma"])).drop_nulls()


def compounds() -> pl.DataFrame:
    """Lemma, word, class: the nouns of several words that are no place in any sense."""
    # A named thing, such as a bridge, stands somewhere. A named person does not.
    named_thing = pl.col("is_instance") & (pl.col("class") != PERSON)
    no_place = pl.col("class").is_in(_NO_PLACES) & ~named_thing & ~pl.col("is_sight")
    return (
        nouns()
        .filter(no_place.all().over("word"), pl.col("lemma").str.contains(" "), sense=0)
        .select("lemma", "word", "class")
    )


def _lines(name: str) -> list[list[str]]:
    lines = (FOLDER / name).read_text("utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith(" ")]
