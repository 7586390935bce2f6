"""What one term may mean: a namesake in the gazetteer, or the spot where its owners were.

A small network judges each such clue by itself, from the features given here.
"""

from dataclasses import dataclass, field

import numpy as np

from placer.core.arrays import (
    Features,
    best_first,
    best_rows,
    log_chance,
    padded,
    points_km,
    ranks,
    sigmoid,
    squared_km,
    taken,
)
from placer.core.store import Array, Rows
from placer.gazetteer import Gazetteer
from placer.gazetteer.kinds import AREAS, Form, Kind
from placer.methods.best.footprints import REGION, TrainingPhotos
from placer.methods.best.mentions import Mentions
from placer.methods.best.nearness import SCALES_KM
from placer.methods.best.phrases import Source

# A clue's network gives the chance that the photo is within each of these, then that it is right.
CLUE_KM = (1, 10, 100, 1000)
NAMESAKES_PER_TERM = 5


@dataclass(frozen=True)
class Clues:
    mention: Rows
    target: Rows  # A row of the gazetteer's places, or of the footprints' spots.
    features: Features
    of_index: Features = field(default_factory=dict)  # What the index adds to a namesake's.


def find_namesakes(mentions: Mentions, gazetteer: Gazetteer, training: TrainingPhotos) -> Clues:
    """Each term's weightiest namesakes, and those that another term bears out."""
    mention, name = gazetteer.namesakes(mentions.name)
    names = gazetteer.names
    place, form, share = names["place"][name], names["form"][name], names["share"][name]
    shouted = mentions.features["upper"][mention] & (form == Form.CODE)
    english, words, rarer = (mentions.features[each] for each in ("english", "words", "rarer_end"))
    # Ordinary words in a row, as in "golden gate", are a tenth as common as the rarer one.
    zipf = np.where(
        shouted, 2, np.where(words > 1, np.maximum(english, rarer - 1), english)[mention]
    )
    known = renown(place, gazetteer) * np.where(form == Form.MAIN, 1, 0.1)
    known_as_town = known * (gazetteer.places["kind"][place] <= Kind.LANDMARK)
    renown_share = known_as_town / (np.bincount(mention, known_as_town)[mention] + 1)
    plausible = plausibility(gazetteer.places["weight"][place], zipf)
    plausible *= np.where(mentions.features["stands_free"][mention], 1, 0.2)
    context = _context(mentions, mention, place, plausible * np.sqrt(share), gazetteer)

    backing = (
        1
        + 300 * context["state_named"]
        + 1000 * context["county_named"]
        + 30 * context["country_named"]
        + 30 * context["state_shared"]
    )
    order = best_first(mention, share * backing)
    kept = order[ranks(mention[order]) < NAMESAKES_PER_TERM]
    mention, name, place, form = mention[kept], name[kept], place[kept], form[kept]
    features = taken(mentions.features, mention) | taken(context, kept)
    features |= place_traits(place, gazetteer)
    features |= {f"form_{each.name.lower()}": form == each for each in Form}
    features |= {
        "share": share[kept],
        "log_share": np.log(share[kept] + 1e-5),
        "namesakes": np.log(names["namesakes"][name].astype(np.float32)),
        "plausible": plausible[kept],
        "renown_share": renown_share[kept],
        "renown": sigmoid(2 * (np.log10(known[kept]) - zipf[kept] + 0.7)) * renown_share[kept],
        "name_words": np.minimum(names["words"][name], 4),
        "split_name": features["words"] > names["words"][name],
    }
    country = gazetteer.places["country"][place]
    features |= language_fit(mentions.languages, mentions.query[mention], country, gazetteer)
    if not training.features:
        return Clues(mention, place, features)
    of_index = _usage_at(mentions, mention, place, gazetteer, training) | training.features
    return Clues(mention, place, features, of_index)


def renown(place: Rows, gazetteer: Gazetteer) -> Array:
    """How often a town goes by its name alone. Fame tells more than size: Venice is small."""
    weight, fame = (gazetteer.places[name][place].astype(np.float64) for name in ("weight", "fame"))
    return np.asarray(weight**0.7 * fame**1.3)


def plausibility(weight: Array, zipf: Array) -> Array:
    """A rough chance that a word means its namesake: enough to tell which terms back which."""
    return sigmoid(2 * (np.log10(weight) - zipf + 1.7))


def find_usages(mentions: Mentions, gazetteer: Gazetteer, training: TrainingPhotos) -> Clues:
    """For each term that the index knows, its chief spot."""
    mention = np.flatnonzero(mentions.footprint >= 0)
    if not len(mention):
        return Clues(mention, mention, {})
    footprints, term = mentions.footprints, mentions.footprint[mention]
    spot, shares = chief_spots(mentions)
    usual = training.usual_shares(footprints.spots["lat"][spot], footprints.points[:, spot])
    of_term = {
        "owners": np.log(footprints.owners),
        "one_owner": footprints.owners < 1.5,
        "photos_per_owner": np.log(footprints.photos / footprints.owners),
        "spots": np.log(np.diff(footprints.offsets)),
    }
    for km, share, usual_share in zip(SCALES_KM, shares, usual, strict=True):
        of_term[f"share_{km}km"] = share
        of_term[f"owners_{km}km"] = np.log1p(share * footprints.owners)
        of_term[f"usual_{km}km"] = log_chance(usual_share)
    name = mentions.name[mention]
    place = gazetteer.names["place"][name]
    chief = points_km(gazetteer.places["lat"][place], gazetteer.places["lon"][place])
    as_name = {
        "is_name": np.ones(len(name)),
        "name_weight": np.log1p(gazetteer.places["weight"][place]),
        "name_extent": np.log1p(gazetteer.places["extent_km"][place]),
        "name_distance": np.log1p(squared_km(chief, footprints.points[:, spot[term]])),
    }
    features = taken(mentions.features, mention) | taken(of_term, term) | training.features
    features |= {label: values * (name >= 0) for label, values in as_name.items()}
    return Clues(mention, spot[term], features)


def chief_spots(mentions: Mentions) -> tuple[Rows, Array]:
    """For each footprint, the spot with most owners around it, and their shares by scale."""
    footprints = mentions.footprints
    starts, ends = footprints.offsets[:-1, None], footprints.offsets[1:, None]
    terms = np.arange(len(starts))
    options = np.minimum(starts + np.arange(4), ends - 1)
    shares = footprints.shares(terms, footprints.points[:, options])
    best = shares.sum(axis=0).argmax(axis=1)
    return options[terms, best], shares[:, terms, best]


def place_traits(place: Rows, gazetteer: Gazetteer) -> Features:
    """A landmark passes for a town that is as well known: no landmark was seen in fitting."""
    places = gazetteer.places
    kind, country = places["kind"][place], places["country"][place]
    fame = places["fame"][place].astype(np.float32)
    population = places["population"][place].astype(np.float32)
    return {
        **{f"is_{level}": kind == area for level, area in AREAS.items()},
        "population": np.log1p(np.where(kind == Kind.LANDMARK, 300 * fame, population)),
        "fame": np.log(fame),
        "weight": np.log(places["weight"][place]),
        "extent": np.log(places["extent_km"][place]),
        **country_traits(country, gazetteer),
    }


def country_traits(country: Rows, gazetteer: Gazetteer) -> Features:
    """Stand-ins for how much a country is photographed. A country's fame is its count of towns."""
    towns = gazetteer.places["fame"][country].astype(np.float32)
    return {
        "country_towns": np.log(towns),
        "country_town_size": np.log1p(
            gazetteer.places["population"][country].astype(np.float32) / towns
        ),
        "country_extent": np.log(gazetteer.places["extent_km"][country]),
        "country_cameras": np.log1p(gazetteer.of_country("cameras", country)),
        "country_english": gazetteer.of_country("languages", country) & 1,
    }


def language_fit(languages: Array, query: Rows, country: Rows, gazetteer: Gazetteer) -> Features:
    """Whether the query's words lean to a language of the country."""
    likeliest = np.argsort(-languages, axis=1, kind="stable")[:, :3]
    leads, spoken = (
        np.take_along_axis(languages, likeliest, 1),
        gazetteer.of_country("languages", country),
    )
    fit = np.max(
        [leads[query, n] * (spoken >> likeliest[query, n] & 1).astype(bool) for n in range(3)],
        axis=0,
    )
    return {
        "language_lead": np.log1p(leads[query, 0]),
        "language_margin": np.log1p(leads[query, 0] - leads[query, 2]),
        "language_fit": np.log1p(fit),
        "language_misfit": np.log1p(leads[query, 0] - fit),
    }


def _context(
    mentions: Mentions, mention: Rows, place: Rows, belief: Array, gazetteer: Gazetteer
) -> Features:
    """What the query's other terms say of the areas around each namesake."""
    query, kind = mentions.query[mention], gazetteer.places["kind"][place]
    start, end = mentions.start[mention], mentions.end[mention]
    is_town = kind <= Kind.LANDMARK
    may_rival = mentions.source[mention] != Source.ALBUM  # An album gives way to a photo's words.
    features: Features = {
        "followed_by_area": np.zeros(len(place)),
        "follows_town": np.zeros(len(place)),
    }
    features["holds_town"] = np.zeros(len(place))
    for level, area_kind in AREAS.items():
        area = gazetteer.places[level][place]
        keys = query << 32 | np.where(area >= 0, area, np.arange(len(area)) | 1 << 31)
        group, is_area = np.unique(keys, return_inverse=True)[1], kind == area_kind
        named = _best_other(group, start, belief, is_area)
        features[f"{level}_named"] = padded(belief, named)
        follows = (named >= 0) & (start[named] - end >= 0) & (start[named] - end <= 1) & ~is_area
        features["followed_by_area"] = np.maximum(
            features["followed_by_area"], follows * padded(np.sqrt(belief), named)
        )
        shared = _best_other(group, start, belief, is_town)
        features[f"{level}_shared"] = padded(belief, shared)
        features["holds_town"] += is_area * features[f"{level}_shared"]
        features["follows_town"] += (
            is_area & (shared >= 0) & (start - end[shared] >= 0) & (start - end[shared] <= 1)
        )
        any_named = padded(belief, _best_other(query, start, belief, is_area & may_rival))
        features[f"any_{level}_named"] = np.maximum(any_named, features[f"{level}_named"])
        features[f"{level}_twin"] = _is_paired(group, mention, is_area, is_town)
        features[f"other_{level}_named"] = (
            features[f"any_{level}_named"] - features[f"{level}_named"]
        )
    weight = np.log1p(gazetteer.places["weight"][place])
    rival = _best_other(query, start, belief * weight, is_town & may_rival)
    features["any_town_named"], features["rival_weight"] = (
        padded(belief, rival),
        padded(belief * weight, rival),
    )
    named_from = np.zeros(end.max(initial=0) + 1, np.float32)
    np.maximum.at(named_from, start[kind >= Kind.STATE], belief[kind >= Kind.STATE])
    # The word after a query's last is another query's first.
    is_last = end > start[query.searchsorted(query, "right") - 1]
    features["next_names_area"] = named_from[end] * ~is_last
    return features


def _is_paired(groups: Rows, mention: Rows, is_area: Array, is_town: Array) -> Array:
    """Whether an area shares its term and group with a town, or any other row with an area."""
    keys = mention.astype(np.int64) << 32 | groups
    areas = np.append(np.sort(keys[is_area]), np.iinfo(np.int64).max)
    at = areas.searchsorted(keys)
    has_area = areas[at] == keys
    has_town = np.bincount(at[has_area & is_town], minlength=len(areas)) > 0
    return np.where(is_area, has_town[at], has_area)


def _best_other(groups: Rows, owners: Rows, scores: Array, eligible: Array) -> Rows:
    """For each row, the best eligible row of its group that has another owner, or -1."""
    rows, count = np.flatnonzero(eligible), groups.max(initial=0) + 1
    best = best_rows(rows, groups[rows], scores[rows], count)[groups]
    is_own = (best >= 0) & (owners[best] == owners)
    rows = rows[~is_own[rows]]
    return np.where(is_own, best_rows(rows, groups[rows], scores[rows], count)[groups], best)


def _usage_at(
    mentions: Mentions, mention: Rows, place: Rows, gazetteer: Gazetteer, training: TrainingPhotos
) -> Features:
    """Whether the term's owners were at the namesake, and whether the index has been there."""
    footprints, term = mentions.footprints, mentions.footprint[mention]
    distinct, number = np.unique(place, return_inverse=True)
    points = points_km(gazetteer.places["lat"][distinct], gazetteer.places["lon"][distinct])
    used = np.flatnonzero(term >= 0)
    shares = np.zeros((len(SCALES_KM), len(term)), np.float32)
    shares[:, used] = footprints.shares(term[used], points[:, number[used], None])[..., 0]
    owners = padded(footprints.owners, term)
    features = {"owners": np.log1p(owners), "share_15km": shares[REGION - 1]}
    usual = training.regional_shares(points)[:, number]
    for km, share, usual_share in zip(SCALES_KM[REGION:], shares[REGION:], usual, strict=True):
        features[f"share_{km}km"] = share
        features[f"usual_{km}km"] = log_chance(usual_share)
        features[f"owners_within_{km}km"] = np.log1p(owners * share)
        features[f"owners_beyond_{km}km"] = np.log1p(owners * np.maximum(1 - share, 0))
    return features
