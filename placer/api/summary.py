"""What the user needs to know at the end of a run: what would be written, and what would help."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from placer.applying.decisions import decisions_on_photos
from placer.applying.foresight import foreseen
from placer.applying.rule import ALREADY_THERE
from placer.applying.summary import needing_encoding, reasons_to_wait, stale_words
from placer.core.unreviewed import WIDER_CHANCE, WIDER_KM, WIDEST_KM, is_written
from placer.errors import UnknownPlaceError
from placer.gazetteer import open_gazetteer
from placer.gazetteer.geocoding import geocode
from placer.ranking.library import homes
from placer.ranking.library.devices import OUTING_HOURS
from placer.ranking.library.outcome import POSSIBLE

_HINTS = 3
_FEWEST_PHOTOS = 2  # That a hint is worth giving for.
_NAME_A_TOWN = 'add a town to the name of "{}", or place one of its photos'
_WAITS = reasons_to_wait(WIDEST_KM)


def _hint() -> pl.Expr:
    """What would settle each photo that is not written, if anything simple would."""
    reason = pl.col("evidence").list.first().struct
    source, camera = reason.field("source"), pl.col("camera").fill_null("an unnamed camera")
    is_suggested, album = pl.col("held") == "suggested", pl.col("albums").list.first()
    span = (pl.col("taken").max() - pl.col("taken").min()).dt.total_hours().over("albums")
    is_outing = (span.fill_null(0) <= OUTING_HOURS) & album.str.contains(r"\p{L}")
    companion = "name the companions of {} in placer.toml, if it travelled with them"
    return (
        pl.when(is_suggested, source.str.starts_with(POSSIBLE))
        .then(pl.format(companion, camera))
        .when(pl.col("held") == "contradicted")
        .then(pl.lit("review the contradictions, and list any people's names in not_places"))
        .when(pl.col("is_received") | pl.col("is_screenshot") | (pl.col("held") == "unsure"))
        .then(None)
        .when(is_outing, ~is_suggested.fill_null(False) | (source == homes.SOURCE))
        .then(pl.lit(_NAME_A_TOWN))
        .when(is_suggested, source == homes.SOURCE)
        .then(pl.lit("review the suggestions of home, or give it write = true in placer.toml"))
        .when(pl.col("path").is_not_null(), pl.col("taken").is_not_null(), status="unknown")
        .then(pl.lit("state the home of their dates in placer.toml, or give a track with --tracks"))
    )


def _worded(hint: str, album: str) -> str:
    """An album that names a town is not asked for one. Only the hints shown are looked up."""
    if not album:
        return hint
    with suppress(UnknownPlaceError):
        (match,) = geocode(album, open_gazetteer(), limit=1)
        if match.kind == "town" and not match.is_respelt:
            return f'place one of the photos of "{album}"'
    return hint.format(album)


@dataclass
class Summary:
    """Add each batch of a run, then read the `lines`."""

    counts: Counter[str] = field(default_factory=Counter)  # By status, and by why a photo is held.
    hints: Counter[tuple[str, str]] = field(default_factory=Counter)  # With any album.

    def add(self, results: pl.DataFrame, photos: pl.DataFrame) -> None:
        """Counts RESULTS, which are row for row those of these PHOTOS."""
        both = photos.hstack(results["status", "held", "write", "evidence"])
        is_open = ~pl.col("write") & (pl.col("status") != "known")
        is_open &= ~pl.col("held").is_in(["rejected", "protected"]).fill_null(False)
        has_file = results["path"].is_not_null()
        self.counts["written"] += int((results["write"] & has_file).sum())
        self.counts["fileless"] += int((results["write"] & ~has_file).sum())
        is_wider = is_written(WIDER_KM) & pl.col("held").is_in(["wide", "unsure"])
        wider = results.with_columns(write=is_wider.fill_null(False))
        self.counts["wider"] += int(wider["write"].sum())
        if photos["in_file"].count():
            self.counts["old text"] += needing_encoding(photos.filter(results["write"]))
            decisions = decisions_on_photos(photos.with_columns(results["fingerprint"]))
            for each in foreseen(results, photos["in_file"], decisions):
                self.counts["there"] += each.refusal == ALREADY_THERE
                self.counts["stale"] += each.is_stale
            for each in foreseen(wider, photos["in_file"].set(~wider["write"], None), decisions):
                self.counts["wider"] -= each.refusal is not None
        self.counts.update(results.select(**_WAITS).sum().row(0, named=True))
        self.counts.update(dict(results["status"].drop_nulls().value_counts().iter_rows()))
        album = pl.when(hint=_NAME_A_TOWN).then(pl.col("albums").list.first()).fill_null("")
        hints = both.with_columns(hint=_hint()).filter(is_open).drop_nulls("hint")
        self.hints.update({row[:2]: row[2] for row in hints.group_by("hint", album).len().rows()})

    def lines(self, outputs: Sequence[Path] = ()) -> list[str]:
        """The summary. Its commands name the table among the run's `outputs`."""
        table = next((str(path) for path in outputs if path.suffix.lower() == ".csv"), None)
        apply = f"`placer apply {shlex.quote(table or 'placed.csv')}"
        apply = apply if table else f"after --output placed.csv, {apply}"
        counts = self.counts
        fileless, there, stale = counts["fileless"], counts["there"], counts["stale"]
        old, wider = counts["old text"], counts["wider"]
        roughly = f"each {WIDER_CHANCE:.0%} sure of {WIDER_KM} km"
        widen = f"To write {wider:,} more, {roughly}: {apply} --max-radius-km {WIDER_KM}`"
        waiting = sum(counts[reason] for reason in _WAITS)
        why = ", ".join(f"{counts[reason]:,} {reason}" for reason in _WAITS if counts[reason])
        hints = sorted(self.hints.items(), key=lambda each: (-each[1], each[0]))[:_HINTS]
        helps = [f"  {n:,} photos: {_worded(*hint)}" for hint, n in hints if n >= _FEWEST_PHOTOS]
        return [
            f"Placed {counts['placed']:,}; {counts['unknown']:,} unknown; "
            f"{counts['known']:,} had a position",
            f"`placer apply` would write {counts['written'] - there - old:,}; "
            f"{waiting:,} wait for review" + f" ({why})" * bool(why),
            *[widen] * bool(wider),
            *[f"With --encoding, for old code pages, it would write {old:,} more"] * bool(old),
            *[f"In the files already: {there:,}"] * bool(there),
            *[stale_words(stale, f"{apply} --remove-stale`")] * bool(stale),
            *[f"Sure enough to write, but with no picture file: {fileless:,}"] * bool(fileless),
            *["What would help most:"] * bool(helps),
            *helps,
        ]
