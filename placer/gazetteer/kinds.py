"""The codes in the gazetteer's tables."""

from enum import IntEnum


class Kind(IntEnum):
    TOWN = 0
    LANDMARK = 1
    COUNTY = 2
    STATE = 3
    COUNTRY = 4


class Form(IntEnum):
    """How a name belongs to its place."""

    MAIN = 0
    ALTERNATE = 1
    SHORTENED = 2  # "Marin" for Marin County.
    CODE = 3  # Postal, ISO and airport codes.


# Each is a column of the places table, which holds the row of the enclosing area, or -1.
AREAS = {"county": Kind.COUNTY, "state": Kind.STATE, "country": Kind.COUNTRY}

# Those that `wordfreq` covers. English comes first.
LANGUAGES = tuple(
    "en ar bg bn ca cs da de el es fa fi fil fr he hi hu id is it ja ko lt lv mk ms nb nl pl pt "  # noqa: SIM905
    "ro ru sh sk sl sv ta tr uk ur vi zh".split()
)
HUBS_PER_AREA = 4
