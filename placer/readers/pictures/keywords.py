"""A picture's keywords, sorted into people and everything else."""

import re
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
# A branch of occasions, such as Family|Holidays or Friends|2019, has places for its leaves.
_OCCASION = re.compile(
    r"\b((19|20)\d\d|(holiday|vacation|trip|travel|outing|visit|event|excursion|weekend|wedding"
    r"|reunion|voyage|sortie|viaje|evento|vakantie)s?|\w*urlaube?|ferien|\w*reisen?|ausfl[uü]ge?"
    r"|vacances|vacaciones|férias|viage(m|ns)|vacanz[ae]|viaggio?|reizen|semester|resor|ferie"
    r"|wakacje|отпуск|поездки|путешествия|旅行|여행)\b"
)
_DIVIDER = re.compile(r"[/|]")
_INTERNAL = frozenset({"darktable", "_digikam_internal_tags_"})


def tags_and_people(blocks: Sequence[Metadata]) -> tuple[list[str], list[str]]:
    """Florence is no tag if she is a face, or under People; unless she is under Places as well."""
    people = [name for block in blocks for name in block.people]
    placed = [name for block in blocks for name in block.places]
    levels: list[str] = []
    headings: list[str] = []
    keywords: list[str] = []
    paths = [path for block in blocks for path in block.hierarchies]
    for word in (word for block in blocks for word in block.keywords):
        # Some programs write a whole path as a keyword. "AC/DC" is none.
        path = _DIVIDER.split(word)
        if len(path) > 1 and (_key(path[0]) in _PLACES or _key(path[0]) in _PEOPLE):
            paths.append(path)
        else:
            keywords.append(word)
    for path in paths:
        folded = [_key(level) for level in path]
        if folded[0] in _PLACES:
            headings.append(path[0])
            placed += path[1:]
        elif folded[0] in _INTERNAL:
            headings += path
        elif _names_person(folded):
            headings += path
            people.append(path[-1])
        else:
            levels += path
    no_tags = {*map(_key, people + headings)} - {*map(_key, placed)}
    tags = _distinct(keywords + levels + placed)
    return [tag for tag in tags if tag.casefold() not in no_tags], _distinct(people)


def _names_person(path: list[str]) -> bool:
    """The branch nearest to the leaf that says what it holds decides."""
    for branch in reversed(path[:-1]):
        if branch in _PEOPLE:
            return True
        if branch in _PLACES or _OCCASION.search(branch):
            return False
    return False


def _key(word: str) -> str:
    return normalize("NFC", word).strip().casefold()


def _distinct(words: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for word in filter(None, map(str.strip, words)):
        composed = normalize("NFC", word)
        first.setdefault(composed.casefold(), composed)
    return list(first.values())
