"""What the library's network sees. Times are in hours and distances in km, on log scales."""

import numpy as np
import polars as pl

from placer.core.arrays import closeness, log1p, log_odds, padded, points_km, squared_km
from placer.core.features import Features, feature_group, prefixed, taken
from placer.core.store import Array
from placer.ranking.chances import ERRORS_KM, logits_within, radius_km
from placer.ranking.library.anchors import IS_LABEL
from placer.ranking.library.candidates import IS_OWN, OWN, SLOTS, Candidates
from placer.ranking.library.company.routes import travel_hours
from placer.ranking.library.devices import ALL_HOURS, OUTING_HOURS, occasions

SUREST, _TOWN = 0.9995, ERRORS_KM.index(25)
_TIMED = "fix,fix_far,route,route_far,spot,spot_far,label,label_far,other"
_NEAREST, _SURE = "fix,route,spot,label", "own,own_2,fix,spot,spot_far,label,album,home"
_SHORT_PAUSE_HOURS = 0.15  # Nobody leaves town between two photos so close in time.
_TRAIL_HOURS = {"hours": 0.5, "days": 12}  # A trail keeps one position for each such span.
_TRAIL_STEPS = 4  # To either side of a photo.
_FAR = 8  # The logarithm of a distance or time that says nothing.


class Context:
    """What is worked out once for a library. Arrays run by photo."""

    def __init__(self, found: Candidates, company: pl.DataFrame) -> None:
        table, anchors = found.table, found.anchors
        self.by_photo = _timing(table) | _company(company)
        self.widths_km = 2 * radius_km(anchors.curves).astype(np.float32)
        # The photos' times in order, and the idle hours up to each.
        times = table["time"].drop_nulls().sort().to_numpy()
        idle = np.cumsum((np.diff(times, prepend=times[:1]) - _SHORT_PAUSE_HOURS).clip(0, 1e4))
        self.clock = np.append(times, np.inf), np.append(idle, 0)
        # The photos whose position is roughly known, in order of time, and those positions.
        is_known = table["is_spot"] | ((company["chance"] > 0.5) & (company["lag"].abs() < 1))
        known = table["row", "time", "id"].filter(is_known).drop_nulls().sort("time", "id")
        self.trails = {
            name: known.filter((pl.col("time") // hours).is_first_distinct())["row"].to_numpy()
            for name, hours in _TRAIL_HOURS.items()
        }
        own, beside = (anchors.lat, anchors.lon), company["lat", "lon"].to_numpy().T
        self.points = np.nan_to_num(points_km(*np.where(table["is_spot"], own, beside)))

    def speaks(self, found: Candidates) -> Array:
        """Whether the library says anything of each photo. If not, its own curves stand."""
        is_filed = self.by_photo["words_photos"] + self.by_photo["is_received"] > 0
        return np.asarray(found.priors.exists[:, OWN:].any(axis=1) | is_filed[found.rows])

    def features(self, found: Candidates, logits: Array) -> Features:
        """All of LIBRARY_FEATURES for these candidates and their priors' `logits`."""
        points = np.nan_to_num(points_km(found.priors.lat, found.priors.lon))
        own = taken(self.by_photo, found.rows[:, None]) | _priors(found, logits)
        return own | _gaps(self, found, points) | _trails(self, found, points)


@feature_group(
    f"is_{{{','.join(SLOTS)},stated}} {{{_SURE}}}_sureness",
    "prior_{0.3,3,25,300}km anchor_{3,25,300}km own_{1,10,100,1000}km",
)
def _priors(found: Candidates, logits: Array) -> Features:
    """Each candidate's slot, its prior and its anchor's error, and how sure the others are."""
    lenders = padded(found.anchors.curves, found.priors.row, 0.5)
    features = {f"is_{name}": np.arange(len(SLOTS)) == slot for slot, name in enumerate(SLOTS)}
    for name, values, distances in [
        ("prior", logits, (0.3, 3, 25, 300)),
        ("anchor", log_odds(lenders, SUREST), (3, 25, 300)),
        ("own", log_odds(found.by_words, SUREST)[:, None], (1, 10, 100, 1000)),
    ]:
        features |= {f"{name}_{km}km": values[..., ERRORS_KM.index(km)] for km in distances}
    for name in _SURE.split(","):
        curves = found.priors.curves if name in ("own", "own_2", "album", "home") else lenders
        features[f"{name}_sureness"] = log_odds(curves[:, [SLOTS.index(name)], _TOWN], SUREST)
    return features | {"is_stated": found.ranked_slots[:, :1] < 0}


@feature_group(
    f"near_{{{','.join(SLOTS)}}} {{{_TIMED}}}_{{recency,haste}} {{{_NEAREST}}}_{{step,idle}}",
    "recency idle is_later in_album beyond_words",
)
def _gaps(context: Context, found: Candidates, points: Array) -> Features:
    """The distances between the candidates, and the time from the photo to each anchor.

    `haste` is the time that the journey to the anchor takes, over the time that there was. `idle`
    leaves out the time in which the camera was taking photos. `step` is from an anchor to the one
    on the photo's other side. `beyond_words` is the words' logit that the photo is less far off.
    """
    priors, rows, table = found.priors, found.rows[:, None], found.table
    times, doubt, album = (table[name].to_numpy() for name in ("time", "doubt_hours", "album"))
    doubt, times = np.maximum(doubt[rows], padded(doubt, priors.row)), times[rows]
    hours = np.abs(priors.lag) + doubt
    idle = np.abs(np.interp(times + priors.lag, *context.clock) - np.interp(times, *context.clock))
    recency, idle = np.nan_to_num(_FAR - np.log([hours + 0.01, idle + doubt + 0.03])).clip(0)
    widths = padded(context.widths_km, priors.row) * ~IS_OWN
    in_album = (priors.row >= 0) & (album[priors.row] == album[rows])
    features = {"recency": recency, "idle": idle, "is_later": priors.lag > 0, "in_album": in_album}
    apart = [np.sqrt(squared_km(points, points[..., slot, None])) for slot in range(len(SLOTS))]
    features["beyond_words"] = logits_within(found.by_words, apart[0]).clip(0)
    for slot, (name, km) in enumerate(zip(SLOTS, apart, strict=True)):
        exists, width = priors.exists[:, [slot]], widths[:, [slot]]
        features[f"near_{name}"] = (_FAR - np.log(km + 0.3 + width / 4)).clip(0) * exists
        if name in _TIMED.split(","):
            haste = travel_hours((km - width).clip(0)) / (hours[:, [slot]] + 0.05)
            features[f"{name}_haste"] = np.nan_to_num(log1p(10 * haste).clip(max=5)) * exists
            features[f"{name}_recency"] = recency[:, [slot]]
        if name in _NEAREST.split(","):
            features[f"{name}_step"] = log1p(km[:, [slot + 1]]) * priors.exists[:, [slot + 1]]
            features[f"{name}_idle"] = idle[:, [slot]]
    return features


@feature_group("{hours,days}_{within_3km,within_25km,within_150km,seen,pace}")
def _trails(context: Context, found: Candidates, points: Array) -> Features:
    """How much of the hours and days around the photo was spent near each candidate.

    `seen` is how much is known of them, and `pace` how far the owner moved in a step.
    """
    features, times, terms = {}, found.table["time"].to_numpy(), found.table["number"].to_numpy()
    own, is_spot = found.rows[:, None], found.table["is_spot"].to_numpy()
    for name, trail in context.trails.items():
        at = times[trail].searchsorted(times[own]) + np.arange(-_TRAIL_STEPS, _TRAIL_STEPS)
        rows = padded(trail.astype(int), np.where(at < len(trail), at, -1).clip(-1), -1)
        hours = np.nan_to_num(np.abs(times[rows] - times[own]), nan=ALL_HOURS)
        is_news = (rows >= 0) & ((terms[rows] != terms[own]) | (terms[own] < 0))
        weights = (is_news / (1 + np.square(hours / _TRAIL_HOURS[name] / 8))).astype(np.float32)
        there, widths = context.points[:, rows], context.widths_km[rows] * is_spot[rows]
        squares = squared_km(points[..., None], there[:, :, None]) + (widths**2 / 16)[:, None]
        total = weights.sum(axis=1, keepdims=True)
        for km in 3, 25, 150:
            near = np.einsum("pst,pt->ps", closeness(squares, km), weights)
            features[f"{name}_within_{km}km"] = near / (total + 0.5)
        steps, both = squared_km(there[..., 1:], there[..., :-1]), weights[:, 1:] * weights[:, :-1]
        pace = (log1p(np.sqrt(steps)) * both).sum(axis=1) / (both.sum(axis=1) + 0.1)
        features |= {f"{name}_seen": total, f"{name}_pace": pace[:, None]}
    return features


@feature_group(
    "{words,album,day}_{since,until,photos} hour_{sin,cos}",
    "has_{album,hour,day} is_{outing,received,loose,prose} album_anchors",
)
def _timing(table: pl.DataFrame) -> Features:
    """Where each photo lies in its album and day, and in the run of its own words.

    `since` is from the first photo of each, and `until` to the last.
    """
    time, hour = pl.col("time"), pl.col("reading") * (2 * np.pi / 24)
    table = table.with_columns(day=(pl.col("reading") - 4) // 24)
    table = table.sort("device", "time", "row").with_columns(occasion=occasions(time))
    run = "number", pl.when(time.is_null()).then("album").otherwise("occasion")
    columns = {}
    for name, group, is_set in [
        ("words", run, pl.col("number") >= 0),
        ("album", ("album",), pl.lit(True)),
        ("day", ("device", "day"), time.is_not_null()),
    ]:
        for side, span in ("since", time - time.min()), ("until", time.max() - time):
            quarters = span.over(group).clip(0, OUTING_HOURS) * 4
            columns[f"{name}_{side}"] = quarters.log1p() * is_set
        columns[f"{name}_photos"] = pl.len().over(group).clip(1, 30).log() * is_set
    found = table.select(
        "row",
        "has_hour",
        **columns,
        hour_sin=hour.sin() * pl.col("has_hour"),
        hour_cos=hour.cos() * pl.col("has_hour"),
        has_album=pl.col("albums").list.len() > 0,
        has_day=time.is_not_null(),
        is_outing=pl.col("outing").is_not_null(),
        is_loose=IS_LABEL,
        is_prose=pl.col("source").is_in(["title", "caption"]),
        is_received=~pl.col("is_own"),
        album_anchors=pl.col("is_spot").mean().over("album").sqrt(),
    )
    return _arrays(found.sort("row").drop("row"))


@feature_group(
    "company_{odds,evidence,clock_error,is_given,is_track,is_seen}", "company_days_{for,against}"
)
def _company(company: pl.DataFrame) -> Features:
    """How likely the camera was with its route, and how well its clock is known."""
    chance = pl.col("chance").clip(0.001, 0.999)
    found = company.select(
        pl.col("is_given", "is_seen"),
        pl.col("days_for", "days_against").log1p(),
        odds=(chance / (1 - chance)).log(),
        evidence=pl.col("evidence").arcsinh(),
        is_track=pl.col("kind") != "device",
        clock_error=(pl.col("clock_error_hours") * 10).log1p(),
    )
    return prefixed("company", _arrays(found))


def _arrays(columns: pl.DataFrame) -> Features:
    return {each.name: each.cast(pl.Float32).fill_null(0).to_numpy() for each in columns}


LIBRARY_FEATURES = _priors.names + _gaps.names + _trails.names + _timing.names + _company.names
