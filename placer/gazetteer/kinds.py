"""The codes in the gazetteer's tables."""

from enum import IntEnum


class Kind(IntEnum):
    TOWN = 0
    LANDMARK = 1  # Whatever is neither a town nor an administrative area, however wide.
    COUNTY = 2
    STATE = 3
    COUNTRY = 4


class Category(IntEnum):
    """What sort of landmark a place is."""

    NONE = 0  # It is no landmark, or its source does not say.
    BUILDING = 1  # Also monuments, bridges, squares and streets.
    VENUE = 2  # Stadiums, theme parks, zoos, campuses, stations and airports.
    BUSINESS = 3  # Hotels, restaurants and shops.
    QUARTER = 4
    PARK = 5
    MOUNTAIN = 6  # Also valleys, glaciers and caves.
    WATER = 7  # Also beaches and capes.
    ISLAND = 8
    REGION = 9


class Origin(IntEnum):
    """The source that a place first came from."""

    GEONAMES = 0  # A built-in town or area.
    BUILT_IN = 1  # The built-in list of landmarks and towns.
    DUMP = 2
    TABLE_WITH_FAME = 3
    TABLE = 4  # It has no column of fame, as a list of one's own places has none.


class Form(IntEnum):
    """How a name belongs to its place."""

    MAIN = 0
    ALTERNATE = 1
    SHORTENED = 2  # "Marin" for Marin County.
    CODE = 3  # Postal, ISO and airport codes.
    COMMON = 4  # The built-in list says that people type it: "Venezia", "Gardasee".
    INFLECTED = 5  # "Praze", as in "v Praze".


# Each is a column of the places table, which holds the row of the enclosing area, or -1.
AREAS = {"county": Kind.COUNTY, "state": Kind.STATE, "country": Kind.COUNTRY}

# Those that `wordfreq` covers. English comes first.
LANGUAGES = tuple(
    "en ar bg bn ca cs da de el es fa fi fil fr he hi hu id is it ja ko lt lv mk ms nb nl pl pt "  # noqa: SIM905
    "ro ru sh sk sl sv ta tr uk ur vi zh".split()
)
HUBS_PER_AREA = 4
MAX_RANK = 5  # The built-in list ranks places from 1, known locally, to 5, known everywhere.
NATURAL = (Category.PARK, Category.MOUNTAIN, Category.WATER, Category.ISLAND, Category.REGION)
REMOTE_KM = 400  # Further than this from any town, a position is in no country and has no name.
