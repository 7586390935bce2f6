"""A picture's keywords, sorted into people and everything else."""

from collections.abc import Iterable, Sequence
from unicodedata import normalize

from placer.readers.pictures.metadata import Metadata

# Branches of a keyword tree, as programs and people name them in the commoner languages.
_PEOPLE = frozenset({
    "people", "person", "persons", "faces", "family", "friends", "names", "pets", "who",
    "personen", "leute", "menschen", "familie", "freunde", "personnes", "famille", "amis",
    "personas", "gente", "familia", "amigos", "pessoas", "família", "persone", "famiglia", "amici",
    "mensen", "vrienden", "personer", "ihmiset", "henkilöt", "osoby", "ludzie", "lidé", "emberek",
    "люди", "人物", "人", "사람",
})  # fmt: skip
_PLACES = frozenset({
    "places", "place", "locations", "location", "where", "orte", "ort", "lieux", "lugares",
    "locais", "luoghi", "plaatsen", "platser", "steder", "miejsca", "места", "場所", "地点",
})  # fmt: skip
_INTERNAL = frozenset({"darktable", "_digikam_internal_tags_"})


def tags_and_people(blocks: Sequence[Metadata]) -> tuple[list[str], list[str]]:
    """Florence is no tag if she is a face, or under People; unless she is under Places as well."""
    people = [name for block in blocks for name in block.people]
    placed = [name for block in blocks for name in block.places]
    levels: list[str] = []
    headings: list[str] = []
    for path in (path for block in blocks for path in block.hierarchies):
        folded = [_key(level) for level in path]
        if folded[0] in _PLACES:
            headings.append(path[0])
            placed += path[1:]
        elif folded[0] in _INTERNAL:
            headings += path
        elif not _PEOPLE.isdisjoint(folded[:-1]):
            headings += path
            people.append(path[-1])
        else:
            levels += path
    no_tags = {*map(_key, people + headings)} - {*map(_key, placed)}
    tags = _distinct([word for block in blocks for word in block.keywords] + levels + placed)
    return [tag for tag in tags if tag.casefold() not in no_tags], _distinct(people)


def _key(word: str) -> str:
    return normalize("NFC", word).strip().casefold()


def _distinct(words: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for word in filter(None, map(str.strip, words)):
        composed = normalize("NFC", word)
        first.setdefault(composed.casefold(), composed)
    return list(first.values())
