"""Results under the user's decisions: a decided photo keeps its place, and lends it to others."""

from collections.abc import Callable, Iterable, Mapping

import polars as pl

from placer.api.protected import with_protected
from placer.applying.decisions import CLEARED, SOURCE, Decision, decisions_on_photos
from placer.applying.pin import ACCEPTED, MOVED, REJECTED
from placer.core.unreviewed import WIDEST_KM
from placer.ranking.chances import ERRORS_KM
from placer.ranking.library import borrowing, companions
from placer.ranking.library.devices import CITY_ACCURACY
from placer.ranking.library.pins import curves_of
from placer.readers.pictures.in_file import InFile
from placer.readers.pictures.metadata import Position
from placer.readers.tables.positions import accuracy_level
from placer.schemas import CHANCE_KM, RESULTS, conform, with_rows

Place = Callable[[pl.DataFrame], pl.DataFrame]  # From PHOTOS to RESULTS, row for row.

_SAME_SPOT_DECIMALS = 4
_BORROWING = [borrowing.SOURCE, companions.SOURCES["device"]]
_SPOT = {"lat": pl.Float64, "lon": pl.Float64, "radius_km": pl.Float64, "place": pl.String}


def decided_results(photos: pl.DataFrame, place: Place, is_library: bool) -> pl.DataFrame:
    """What `place` gives for `photos`, under the stored decisions on them."""
    decisions = decisions_on_photos(photos)
    results = _under(decisions, photos, place, is_library) if decisions else place(photos)
    return with_protected(results, photos, decisions)


def _under(
    decisions: Mapping[int, Decision], photos: pl.DataFrame, place: Place, is_library: bool
) -> pl.DataFrame:
    table = _pending(photos, decisions)
    is_rejected = pl.col("kind") == REJECTED
    rejected, chosen = table.filter(is_rejected)["row"], table.remove(is_rejected)
    photos = with_rows(photos, table["row"], _as_neighbours(photos[table["row"]], table))
    results = place(photos)
    if is_library and 0 < len(rejected) < photos.height:
        # A rejected estimate must place no other photo.
        others = pl.int_range(photos.height, eager=True).is_in(rejected.implode()).not_().arg_true()
        results = with_rows(results, others, place(photos[others]))
    results = _no_surer_than(decisions.values(), results)
    held = pl.when(status="placed").then(pl.lit(REJECTED, RESULTS["held"]))
    results = with_rows(results, rejected, results[rejected].with_columns(write=False, held=held))
    return with_rows(results, chosen["row"], _chosen(results[chosen["row"]], chosen))


def _pending(photos: pl.DataFrame, decisions: Mapping[int, Decision]) -> pl.DataFrame:
    """The decisions that bear on a result. A real position is beyond them, but not a moved pin."""
    has_position, cells = photos["lat"].is_not_null().to_list(), photos["in_file"].to_list()

    def is_pending(row: int, decision: Decision) -> bool:
        if not has_position[row]:
            return True
        pin = InFile.from_cell(cells[row]).pin
        if pin is None or decision.lat is None or decision.lon is None:
            return pin is not None
        return decision.kind == REJECTED or not pin.is_copy_of(Position(decision.lat, decision.lon))

    rows = [
        (row, each.fingerprint, each.kind, each.lat, each.lon, each.radius_km, each.place)
        for row, each in sorted(decisions.items())
        if each.kind != CLEARED and is_pending(row, each)
    ]
    schema = {"row": pl.Int64, "fingerprint": pl.String, "kind": pl.String, **_SPOT}
    return pl.DataFrame(rows, schema, orient="row")


def _as_neighbours(photos: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    """A chosen position counts as a geotag. One as wide as a region is too vague to lend."""
    radius_km = decisions["radius_km"].fill_null(0)
    is_chosen = decisions["kind"] != REJECTED
    level = accuracy_level(radius_km * 1000)
    values = {
        "lat": decisions["lat"],
        "lon": decisions["lon"],
        "accuracy": level.clip(lower_bound=CITY_ACCURACY).zip_with(radius_km <= WIDEST_KM, level),
    }
    return photos.with_columns(
        pl.when(is_chosen).then(column).cast(photos[name].dtype).alias(name)
        for name, column in values.items()
    )


def _no_surer_than(decisions: Iterable[Decision], results: pl.DataFrame) -> pl.DataFrame:
    """A geotag is exact, but a chosen position has a radius, which holds for its borrowers too."""
    spot = [pl.col(axis).round(_SAME_SPOT_DECIMALS) for axis in ("lat", "lon")]
    chosen = [
        (each.lat, each.lon, each.radius_km, each.place)
        for each in decisions
        if each.kind in (ACCEPTED, MOVED) and each.radius_km
    ]
    lent = pl.DataFrame(chosen, _SPOT, orient="row").filter(pl.col("radius_km") <= WIDEST_KM)
    lent = lent.group_by(spot).agg(lent_km=pl.min("radius_km"))
    is_borrowed = pl.col("evidence").list.eval(pl.element().struct["source"].is_in(_BORROWING))
    borrowers = results.with_row_index("row").filter(is_borrowed.list.any()).select("row", *spot)
    found = borrowers.join(lent, on=["lat", "lon"])
    curves = curves_of(found["lent_km"].to_numpy())
    widened = results[found["row"]].with_columns(
        pl.col("radius_km").clip(lower_bound=found["lent_km"]),
        *(
            pl.col(f"p_{km}km").clip(upper_bound=pl.Series(curves[:, ERRORS_KM.index(km)]).round(3))
            for km in CHANCE_KM
            if km < WIDEST_KM
        ),
    )
    return with_rows(results, found["row"], widened)


def _chosen(results: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    """What spoke for an estimate says nothing of a place that the user chose."""
    rows = decisions.with_columns(
        *results["id", "path"],
        pl.col("fingerprint").replace("", None),
        status=pl.lit("placed"),
        write=True,
        evidence=pl.concat_list(pl.struct(term="kind", source=pl.lit(SOURCE))),
    )
    return conform(rows, RESULTS)
