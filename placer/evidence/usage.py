"""Evidence from the index: where other people used the photo's terms."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from placer.core.arrays import (
    arcsinh,
    best_rows,
    first_axis_innermost,
    log1p,
    log_chance,
    padded,
    squared_km,
)
from placer.core.columns import as_frame
from placer.core.features import Features, feature_group, prefixed, prefixed_names, taken
from placer.core.store import Array, Rows, spans
from placer.evidence.contract import Assessment, Candidates, Evidence, Findings, Proposals, Role
from placer.evidence.footprints import REGION, Footprints, index_traits
from placer.evidence.mentions.finding import MENTION_FEATURES, Mentions
from placer.evidence.nearness import SCALES_KM
from placer.evidence.places import place_points
from placer.evidence.slots import WITHIN_KM, Meanings, Slots, pooled, strongest
from placer.gazetteer import Gazetteer
from placer.methods.contract import Explanation

_TERMS_PER_PHOTO = 10
_SPOTS_PER_TERM = 10
_PHOTOS_AT_ONCE = 500  # Their arrays by term and candidate stay in the processor's cache.
_CHIEF_AMONG = 4  # A footprint's chief spot is one of its heaviest few.
_WITHIN_OF_SCALE = (0, 0, 0, 1, 1, 2, 3)  # For each of SCALES_KM, the nearest of WITHIN_KM.
_SCALES = "{0.15,0.5,1.1,4,15,120,800}km"


@feature_group(f"owners one_owner photos_per_owner spots {{share,owners,usual}}_{_SCALES}")
def footprint_shape(footprints: Footprints, shares: Array, background: Array) -> Features:
    """Measures how many owners use each term, and how closely they gather around its chief spot.

    `shares` and `background` run by scale and term. They are the shares of the term's owners, and
    of all owners, near that spot. The features named `usual` give the second.
    """
    features = {
        "owners": np.log(footprints.owners),
        "one_owner": footprints.owners < 1.5,
        "photos_per_owner": np.log(footprints.photos / footprints.owners),
        "spots": np.log(np.diff(footprints.offsets)),
    }
    for km, share, usual in zip(SCALES_KM, shares, background, strict=True):
        features[f"share_{km}km"] = share
        features[f"owners_{km}km"] = log1p(share * footprints.owners)
        features[f"usual_{km}km"] = log_chance(usual)
    return features


@feature_group("is_name name_weight name_extent name_distance")
def as_place_name(name: Rows, chief_points: Array, gazetteer: Gazetteer) -> Features:
    """Whether each term is also a place's name, and how far that place is from its chief spot."""
    places, place = gazetteer.places, gazetteer.names["place"][name]
    points = place_points(place, gazetteer)
    features = {
        "is_name": np.ones(len(name)),
        "name_weight": log1p(places["weight"][place]),
        "name_extent": log1p(places["extent_km"][place]),
        "name_distance": log1p(squared_km(points, chief_points)),
    }
    return {label: values * (name >= 0) for label, values in features.items()}


def chief_spots(mentions: Mentions, gazetteer: Gazetteer) -> Meanings:
    """Gives one meaning for each mention that the index knows, with the classifier's features.

    Its target is the term's chief spot: of the footprint's heaviest few, the one with most of the
    term's owners around it.
    """
    mention = np.flatnonzero(mentions.footprint >= 0)
    if not len(mention):
        return Meanings(mention, mention, {})
    footprints, term = mentions.footprints, mentions.footprint[mention]
    starts, ends = footprints.offsets[:-1, None], footprints.offsets[1:, None]
    terms, options = np.arange(len(starts)), np.minimum(starts + np.arange(_CHIEF_AMONG), ends - 1)
    shares = footprints.shares(terms, footprints.points.take(options, axis=1))
    best = shares.sum(axis=0).argmax(axis=1)
    spot = options[terms, best]
    chief = footprints.points.take(spot, axis=1)
    background = mentions.index.background(footprints.spots["lat"][spot], chief)
    features = (
        taken(mentions.features, mention)
        | taken(footprint_shape(footprints, shares[:, terms, best], background), term)
        | as_place_name(mentions.name[mention], chief.take(term, axis=1), gazetteer)
        | mentions.index.features
    )
    return Meanings(mention, spot[term], features)


@dataclass(frozen=True)
class Shares:
    """The owners of each photo's terms around its candidates. Lists run by SCALES_KM."""

    of_term: list[Array]  # By photo, term and candidate: the share of the term's owners.
    backing: list[Array]  # The term's chance, times that share relative to its chief spot's.
    surprise: list[Array]  # The log of that share over the background's, damped for few owners.
    background: list[Array]  # By photo and candidate: the share of all owners.
    owners: Array
    trust: Array  # The chance that the photo is within 100 km of the term's chief spot.
    alone: Array


@feature_group(
    f"{_SCALES}{{,_log,_more,_usual,_surprise,_trusted_surprise,_share,_owners}}",
    "{1.1,4,15,120,800}km_alone",
)
def owners_around(shares: Shares) -> Features:
    """At each scale, how many of the terms' owners were near a candidate, against chance."""
    features: Features = {}
    for scale, km in enumerate(SCALES_KM):
        share, surprise, owners = shares.of_term[scale], shares.surprise[scale], shares.owners
        features |= pooled(f"{km}km", shares.backing[scale]) | {
            f"{km}km_usual": log_chance(shares.background[scale]),
            f"{km}km_surprise": arcsinh(surprise.sum(axis=1)),
            f"{km}km_trusted_surprise": arcsinh((surprise * shares.trust).sum(axis=1)),
            f"{km}km_share": (share * _reliability(owners)).max(axis=1),
            f"{km}km_owners": log1p((share * share * owners).sum(axis=1)),
        }
        if km > 1:
            features[f"{km}km_alone"] = arcsinh((surprise * shares.alone).sum(axis=1))
    return features


@feature_group("{0.15,0.5,1.1,4}km_{lift,most_lift,inside,votes} elsewhere alone{,_log,_more}")
def within_region(shares: Shares) -> Features:
    """Measures whether the terms back a candidate's region, and its spot in that region.

    `inside` is the share of a term's owners in the region (120 km) who were near the candidate,
    smoothed towards that of all owners. `lift` is the log of the first over the second. So
    "waterfall" cannot say which park is meant, but it can say where in the park.
    """
    backing, owners, background = shares.backing[REGION], shares.owners, shares.background
    features = pooled("alone", backing * (shares.alone > 0))
    features["elsewhere"] = (shares.trust - backing).max(axis=1)
    in_region = shares.of_term[REGION] * owners + 2
    for scale, km in enumerate(SCALES_KM[: REGION - 1]):
        usual = (background[scale] + 1e-4 * km)[:, None] / (background[REGION] + 1e-2)[:, None]
        inside = (shares.of_term[scale] * owners + 2 * usual) / in_region
        lift = np.log(inside / usual)
        features |= {
            f"{km}km_lift": arcsinh(lift.sum(axis=1)),
            f"{km}km_most_lift": lift.max(axis=1),
            f"{km}km_inside": inside.max(axis=1),
            f"{km}km_votes": log1p((inside * inside).sum(axis=1) * 10),
        }
    return features


def _reliability(owners: Array) -> Array:
    """Gives the weight, from 0 to 1, of a term's own shares in a mix with the background.

    The background counts as two owners.
    """
    return np.asarray(owners / (owners + 2))


@dataclass(frozen=True)
class UsedTerms(Findings):
    """Each photo's most telling terms in the index. A slot's target is the term's chief spot."""

    slots: Slots
    gazetteer: Gazetteer

    def proposals(self) -> list[Proposals]:
        """The heaviest spots of each term, the sharp ones first."""
        mentions = self.slots.mentions
        footprints = mentions.footprints
        if not len(footprints.spots):
            return []
        starts, ends = footprints.offsets[:-1, None], footprints.offsets[1:, None]
        spot = starts + np.arange(_SPOTS_PER_TERM)
        spot, is_real = np.minimum(spot, ends - 1), spot < ends
        sharpness = 1 / (1 + log1p(footprints.spots["spread_km"][spot]))
        weight = sharpness * is_real * footprints.share[spot] / footprints.share[starts]
        term = padded(mentions.footprint, self.slots.mention)
        lat, lon = (footprints.spots[axis][spot].take(term, 0) for axis in ("lat", "lon"))
        trust = self.slots.chances[:3].mean(axis=0)[..., None]
        return [Proposals(lat, lon, trust * weight.take(term, 0) / 2)]

    def assess(self, candidates: Candidates) -> Assessment:
        index = self.slots.mentions.index
        everyone = index.background(candidates.distinct_lat, candidates.distinct_points)
        count, width = candidates.valid.shape  # The results are laid out as the candidates are.
        columns = np.empty((len(Usage.features), width, count), np.float32).swapaxes(1, 2)
        features = dict(zip(Usage.features, columns, strict=True))
        support = np.empty((_TERMS_PER_PHOTO, width, count), np.float32).transpose(2, 0, 1)
        for start in range(0, count, _PHOTOS_AT_ONCE):
            photos = slice(start, start + _PHOTOS_AT_ONCE)
            background = everyone.take(candidates.distinct[photos].T, axis=1).swapaxes(1, 2)
            shares = self._shares(photos, candidates.points[:, photos], list(background))
            found = prefixed("usage", owners_around(shares) | within_region(shares))
            for name, values in found.items():
                features[name][photos] = values
            support[photos] = shares.backing[REGION] * (shares.surprise[REGION] > 0)
        return self.slots.assessment(features, support, Role.WORDS)

    def _shares(self, photos: slice, candidates: Array, background: list[Array]) -> Shares:
        """The `Shares` of some `photos`, from the points and the background of their candidates."""
        slots, footprints = self.slots, self.slots.mentions.footprints
        term = padded(slots.mentions.footprint, slots.mention[photos], -1)
        spots = footprints.points if len(footprints.spots) else np.zeros((3, 1))
        chief = spots.take(slots.target[photos, :, None], axis=1)
        of_term, at_chief = (
            list(map(first_axis_innermost, footprints.shares(term, points)))
            for points in (candidates[:, :, None], chief)
        )
        owners = padded(footprints.owners, term).astype(np.float32)[..., None]
        chances = slots.chances[:, photos, :, None]
        backing, surprise, reliability = [], [], _reliability(owners)
        for scale, km in enumerate(SCALES_KM):
            relative = (of_term[scale] / (at_chief[scale] + 0.01)).clip(0, 1.2)
            backing.append(chances[_WITHIN_OF_SCALE[scale]] * relative)
            expected = background[scale][:, None] + 1e-4 * km**0.5
            surprise.append(np.log(1 - reliability + reliability * of_term[scale] / expected))
        trust, alone = chances[WITHIN_KM.index(100)], slots.alone[photos, :, None]
        return Shares(of_term, backing, surprise, background, owners, trust, alone)

    def explain(self) -> Explanation:
        slots, mentions = self.slots, self.slots.mentions
        used = slots.mention[0] >= 0
        mention, spots = slots.mention[0, used], mentions.footprints.spots[slots.target[0, used]]
        table = as_frame(taken(mentions.labels, mention)).with_columns(
            votes=mentions.footprints.owners[mentions.footprint[mention]].round().astype(int),
            chief_spot=self.gazetteer.describe(spots["lat"], spots["lon"], spots["spread_km"]),
            chance_100km=slots.chances[WITHIN_KM.index(100), 0, used].astype(np.float64),
        )
        return {"Where training photos use the words": table}


class Usage(Evidence):
    """Where the index's owners used each of the photo's terms."""

    features = prefixed_names(("usage",), owners_around.names + within_region.names)
    classifiers = {
        "usage": MENTION_FEATURES + footprint_shape.names + as_place_name.names + index_traits.names
    }
    columns = ()

    def find(self, photos: pl.DataFrame, mentions: Mentions) -> list[Findings]:
        if not mentions.index.features:
            return []
        gazetteer = self.resources.gazetteer
        meanings = chief_spots(mentions, gazetteer)
        chances = meanings.chances(self.resources.networks["usage"])
        leads = _leads_a_token(mentions, meanings.mention, chances.sum(axis=1))
        every = np.ones(len(leads), bool)
        slots = strongest(mentions, meanings, chances, every, _TERMS_PER_PHOTO, ~leads)
        return [UsedTerms(slots, gazetteer)]


def _leads_a_token(mentions: Mentions, mention: Rows, scores: Array) -> Array:
    """Marks each `mention` that has the best score of all that cover one of its tokens.

    The overlapping runs in "place de la" are one piece of evidence, not three.
    """
    starts, ends = mentions.start[mention], mentions.end[mention]
    rows = np.arange(len(mention)).repeat(ends - starts)
    leads = best_rows(rows, spans(starts, ends), scores[rows], ends.max(initial=0))
    return np.bincount(leads[leads >= 0], minlength=len(mention)) > 0
