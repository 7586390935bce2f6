"""A network chooses between a photo's own candidates and its neighbours' positions."""

import numpy as np

from placer.core.network import Network
from placer.core.parallel import ordered_map
from placer.core.store import Array, Rows
from placer.ranking.chances import ERRORS_KM, error_curves
from placer.ranking.library.devices import NEAR_HOURS
from placer.ranking.library.features import Neighbourhood
from placer.ranking.library.neighbours import ALBUM, OWN, Neighbours
from placer.ranking.library.pins import SAME_TOWN_KM, Pins, curves_of
from placer.ranking.library.routes import travel_hours

SOURCE = "nearby photo"

_PHOTOS_AT_ONCE = 1000
_SAME_SPOT_KM = 10
_SAME_TRIP_KM = 300  # A neighbour within this distance speaks for one of a photo's own candidates.
_ALBUM_ALONE_KM = 30  # Up to this distance, chances that rest on an album alone are capped.
# Chosen factors by which a place within a day trip of a witness is likelier than it is in general,
# and one further off. Without them no trip could choose the lesser Perth.
_DAY_TRIP_KM, _ON_THE_TRIP, _OFF_THE_TRIP = 150, 100, 0.05
_NO_PLACE = 0.03  # The least chance that a name means none of its places.
_LEAST_NAMESAKE = 0.005  # And that it means any one of them.
_SETTLED = 0.5
_SLACK_HOURS = 0.1
_SURE_WORDS, _AMPLE = 0.9, 2  # A chance of being within 100 km; a multiple of the travel time.
_TOWN_KM = 7


def borrowed(library: Neighbours, network: Network, min_chance: float) -> Pins:
    """`library.pins`, with new ones where the neighbours have something to say."""
    rows = library.open_rows()
    if not len(rows):
        return library.pins
    parts = np.split(rows, range(_PHOTOS_AT_ONCE, len(rows), _PHOTOS_AT_ONCE))
    found = list(
        ordered_map(
            lambda part: _chosen(Neighbourhood.of(library, part), network, min_chance), parts
        )
    )
    values = {name: np.concatenate([each[name] for each in found]) for name in found[0]}
    pins = Pins.at(library.table.height, **values, source=SOURCE)
    return pins.where(pins.source == SOURCE, library.pins)


def _chosen(near: Neighbourhood, network: Network, min_chance: float) -> dict[str, Array]:
    """The `rows` of the photos whose pins the neighbours change, and the new fields of `Pins`."""
    library, rows, slots = near.library, near.rows, near.slots
    outputs = network.logits(near.features(), near.valid.shape, near.valid)
    photo, is_other = np.arange(len(rows)), (slots >= 0) & (slots != rows[:, None])
    was_placed, is_near = library["is_placed"][rows], near.gap_hours <= NEAR_HOURS

    # Only other evidence can settle a name: the same word twice may be the same mistake twice.
    is_echo = is_other & (library.pins.term[slots] == library.pins.term[rows, None])
    is_witness = is_other & ~is_echo & (is_near | near.in_album)
    settles = is_witness[:, None] & (near.squares[:, OWN] <= _SAME_TRIP_KM**2)
    valid = near.valid & ~(is_echo & was_placed[:, None] & (near.squares[:, 0] <= 1))
    valid &= ~(is_other & was_placed[:, None] & _is_label_around(near))
    valid[:, 1 : OWN.stop] &= settles.any(axis=2)[:, 1:]
    slot = np.where(valid, outputs[..., -1], -np.inf).argmax(axis=1)
    namesake, chance = _namesakes(near, is_witness & is_near)
    is_settled = (near.squares[photo, 0, namesake] > _SAME_TRIP_KM**2) & (chance >= _SETTLED)
    is_settled &= (slot < OWN.stop) | (near.squares[photo, slot, namesake] > _SAME_SPOT_KM**2)
    slot = np.where(is_settled, namesake, slot)
    best, is_own = (photo, slot), slot < OWN.stop
    own = photo, slot * is_own
    # The candidate that the photo's own words back at the chosen spot, which keeps their reasons.
    is_at = (near.squares[best][:, OWN] <= _SAME_SPOT_KM**2) & (slots[:, OWN] >= 0)
    is_at[:, 0] &= was_placed | is_own
    named = np.where(is_at.any(axis=1), library.ranked_slots[rows, is_at.argmax(axis=1)], -1)

    # Any neighbour at the chosen spot speaks for it, and the nearest in time is cited.
    is_there = np.where(
        is_own[:, None], settles[own], is_other & (near.squares[best] <= _SAME_SPOT_KM**2)
    )
    cited = slots[photo, np.where(is_there, near.gap_hours, np.inf).argmin(axis=1)]
    is_backed = (is_there & is_near).any(axis=1) | was_placed

    # On an album's word alone, n days at one spot make it (n + 1) / (n + 2) likely: Laplace's rule.
    days = (library.album_weights[rows, :-1] * is_there[:, ALBUM]).sum(axis=1, keepdims=True)
    is_capped = ~is_backed[:, None] & (np.array(ERRORS_KM) <= _ALBUM_ALONE_KM)
    curves = error_curves(outputs[best][:, :-1]) * np.where(is_capped, (days + 1) / (days + 2), 1)
    is_named = near.squares[:, 0][best] <= _SAME_SPOT_KM**2
    curves = np.where(is_own[:, None], curves, np.minimum(curves, _surest(near, slot, is_witness)))
    is_tour = _is_tour(near, is_witness) & (near.squares[:, 0][best] <= 1)
    curves[is_tour] = np.maximum(curves, near.curves[:, 0])[is_tour]
    curves[is_settled] = _at_least(curves[is_settled], chance[is_settled])
    in_album = (is_there & near.in_album).any(axis=1)
    is_backed |= in_album & (curves[:, ERRORS_KM.index(100)] >= min_chance)
    is_likely = curves[:, ERRORS_KM.index(1000)].round(3) >= min_chance
    values = {
        "rows": rows,
        "lat": near.lat[best],
        "lon": near.lon[best],
        "curves": curves,
        "term": library.pins.term[cited],
        "slot": named,
        "is_placed": (is_backed & is_likely) | (was_placed & is_named),
    }
    is_changed = is_there.any(axis=1) & (is_own | ~_words_hold(near, slot))
    # Neighbours that place nothing take no folder's country away.
    is_changed &= values["is_placed"] | ~(was_placed & (library["radius_km"][rows] > _SAME_TRIP_KM))
    return {name: each[is_changed] for name, each in values.items()}


def _surest(near: Neighbourhood, slot: Rows, is_witness: Array) -> Array:
    """The most that each photo's curve can be at the position in `slot`.

    It is no surer than the lender's words make it, with the best other words that agree.
    """
    best, terms = (np.arange(len(slot)), slot), near.library.pins.term[near.slots]
    is_first = np.arange(terms.shape[1]) == 0
    agrees = (is_witness | is_first) & (near.squares[best] <= _SAME_SPOT_KM**2)
    is_echo = terms == terms[best][:, None]
    same = (near.curves * (agrees & is_echo)[..., None]).max(axis=1)
    other = (near.curves * (agrees & ~is_echo)[..., None]).max(axis=1)
    return np.asarray(1 - (1 - np.maximum(near.curves[best], same)) * (1 - other))


def _is_label_around(near: Neighbourhood) -> Array:
    """Whether each slot has only a folder's region, which holds the photo's own narrower spot."""
    radius = near.library["radius_km"][near.slots]
    is_wider = (radius > SAME_TOWN_KM) & (radius > radius[:, :1])
    is_label = near.library["is_label"][near.slots]
    return np.asarray(is_label & is_wider & (near.squares[:, 0] <= radius**2))


def _is_tour(near: Neighbourhood, is_witness: Array) -> Array:
    """Whether each photo names its own spot in an outing, with ample time to come from the others.

    Yesterday's town casts no doubt on today's then.
    """
    library, km = near.library, np.sqrt(near.squares[:, 0])
    is_stop = is_witness & library["is_narrow"][near.slots]
    is_hasty = (km > SAME_TOWN_KM) & ~_had_time(km, near.gap_hours)
    is_on_tour = (is_stop & near.in_outing & (km <= _SAME_TRIP_KM)).any(axis=1)
    return np.asarray(
        is_on_tour & ~(is_stop & is_hasty).any(axis=1) & ~library["is_label"][near.rows]
    )


def _had_time(km: Array, hours: Array) -> Array:
    return np.asarray(hours >= _AMPLE * (travel_hours(km) + _SLACK_HOURS))


def _words_hold(near: Neighbourhood, slot: Rows) -> Array:
    """Whether each photo's own sure words name another spot than that in `slot`, to which there
    was ample time to go. Lunch in the old town says nothing against a tower an hour later.
    """
    own, best = near.library.pins.take(near.rows), (np.arange(len(slot)), slot)
    km = np.sqrt(near.squares[:, 0][best])
    is_sure = own.is_placed & ~own.is_label & (own.chance(100) >= _SURE_WORDS)
    had_time = _had_time(km, near.gap_hours[best])
    is_in_reach = (km <= _DAY_TRIP_KM) | (near.in_outing[best] & (km <= _SAME_TRIP_KM))
    return np.asarray(is_sure & had_time & (km > own.radius_km) & is_in_reach)


def _namesakes(near: Neighbourhood, is_witness: Array) -> tuple[Rows, Array]:
    """Each photo's likeliest own candidate, given where its witnesses were, and its chance.

    Real libraries have too few such cases to teach a network, so this is Bayes' rule.
    """
    km, sureness = np.sqrt(near.squares[:, OWN]), near.curves[..., ERRORS_KM.index(100)]
    in_reach = (km <= _DAY_TRIP_KM) & (travel_hours(km) <= near.gap_hours[:, None] + _SLACK_HOURS)
    backing = (in_reach * (is_witness * sureness)[:, None]).max(axis=2)
    priors = np.maximum(sureness[:, OWN], _LEAST_NAMESAKE) * (near.slots[:, OWN] >= 0)
    odds = priors * (_OFF_THE_TRIP + _ON_THE_TRIP * backing)
    no_place = np.maximum(1 - priors.sum(axis=1), _NO_PLACE)
    best = np.arange(len(odds)), odds.argmax(axis=1)
    return best[1], odds[best] / (odds.sum(axis=1) + no_place) * backing[best]


def _at_least(curves: Array, chance: Array) -> Array:
    """`curves`, raised to those of a town that is the right one with this `chance`."""
    return np.asarray(np.maximum(curves, curves_of(_TOWN_KM) * chance[:, None]))
