"""`fit`: from tables of geotagged photos to a model file."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from placer.api.inputs import Input, photo_batches, read_post_table
from placer.contract import Engine
from placer.core.scratch import scratch_folder
from placer.core.tally import Tally
from placer.errors import PlacerError, UsageError
from placer.evaluation.measures import score, summarise
from placer.evaluation.trial import without_positions
from placer.evidence.contract import Evidence, Resources
from placer.evidence.kinds import KINDS
from placer.gazetteer import open_gazetteer
from placer.ranking.estimator import BestEstimator
from placer.ranking.method import Best
from placer.ranking.model import Model, load_model, save_model
from placer.readers.options import Reading
from placer.schemas import PHOTOS, POSTS

REFITS = 5

_FEWEST_OWNERS = 30  # Most scenarios deal the owners into folds.


def fit(
    photos: Input,
    output: str | Path,
    *,
    narrow: Input | None = None,
    captioned: Input | None = None,
    posts: Input | None = None,
    gazetteers: Sequence[str | Path] = (),
    without: Collection[str] = (),
    refits: bool = False,
    effort: float = 1.0,
    seed: int = 0,
    evidence: Sequence[type[Evidence]] = KINDS,
    tally: Tally | None = None,
) -> dict[str, dict[str, float]]:
    """Fits the model of `best`, and writes it to `output` for `Best(ranker=...)`.

    Args:
        photos: Geotagged photos from many owners and places.
        narrow: Geotagged photos that are dense in a few places.
        captioned: Geotagged photos by the authors of `posts`.
        posts: Posts, with a column `user`.
        gazetteers: GeoNames dumps or tables of places. Some of the fit is repeated with each.
        without: Owners to leave out.
        refits: Whether to also score `captioned` by five more fits, each without a fifth of them.
        effort: Scales the number of examples and of steps.
        evidence: The kinds of evidence to fit the model for.

    Returns:
        With `refits`, the measures of the runs "with posts" and "caption alone".
    """
    if (captioned is None) != (posts is None) or (refits and posts is None):
        raise UsageError("--captioned and --posts go together, and --refits needs both")
    if not (output := Path(output)).parent.is_dir():
        raise UsageError(f"there is no folder {output.parent} for --output")
    try:
        from placer.training.fitting import Fit
        from placer.training.library import fit_library
        from placer.training.scenarios import ScenarioMaker, dealt
    except ModuleNotFoundError as error:
        raise PlacerError(f"fitting needs {error.name}: pip install '.[train]'") from None

    tally, rng = tally or Tally(), np.random.default_rng(seed)
    broad = _geotagged(photos, "the photos", without, _FEWEST_OWNERS, tally)
    dense = (
        None if narrow is None else _geotagged(narrow, "--narrow", without, _FEWEST_OWNERS, tally)
    )
    authored, texts = _authors(captioned, posts, without, tally)
    gazetteer, *larger = (
        open_gazetteer(added, tally, downloaded=False)
        for added in [(), *([Path(path)] for path in gazetteers)]
    )

    def estimator(model: Model, engine: Engine | None, posts: pl.DataFrame) -> BestEstimator:
        return BestEstimator(evidence, Resources(gazetteer, model, posts), engine, Best.min_chance)

    with scratch_folder() as scratch:
        tally.on_progress("Building indexes without the owners that will query them")
        maker = ScenarioMaker(gazetteer, scratch, rng, min(effort, 1))
        scenarios = list(maker.of_photos(broad, dense, larger))
        engine = maker.indexed(broad) if authored.height else None  # For the posts' scenarios.
        tally.on_progress("Fitting the classifiers")
        fitted = Fit(scenarios, evidence, rng, effort)
        tally.on_progress("Fitting the ranking network")
        model = fitted.model(list(maker.of_posts(authored, texts, engine)))
        tally.on_progress("Fitting the library's network")
        owned, plain = pl.concat([broad, authored]), estimator(model, None, texts.clear())
        library = fit_library(owned, plain, np.random.default_rng(seed), effort)
        if library is None:
            tally.note("No owner has two photos, so the library's network is the shipped one")
        save_model(model | {"library": library or load_model(None, KINDS)["library"]}, output)

        scored: dict[str, list[pl.DataFrame]] = {}
        for fold in range(REFITS * refits):
            tally.on_progress(f"Refit {fold + 1} of {REFITS}")
            is_held = dealt(authored, REFITS) == fold
            model = fitted.model(list(maker.of_posts(authored.filter(~is_held), texts, engine)))
            held = authored.filter(is_held)
            own = texts.join(held, on="user", how="semi")
            for run, used in ("with posts", own), ("caption alone", own.clear()):
                answers = estimator(model, engine, used).place(without_positions(held))
                scored.setdefault(run, []).append(score(held, answers))
    return {run: summarise(pl.concat(parts)) for run, parts in scored.items()}


def _geotagged(
    source: Input, label: str, without: Collection[str], fewest_owners: int, tally: Tally
) -> pl.DataFrame:
    found = pl.concat([PHOTOS.to_frame(), *photo_batches(source, Reading(), tally)])
    is_left_out = pl.col("user").is_in(list(without)).fill_null(False)
    found = found.drop_nulls(["lat", "lon"]).filter(~is_left_out)
    if found.select(pl.coalesce("user", "id").n_unique()).item() < fewest_owners:
        raise PlacerError(f"{label} must have positions, and {fewest_owners} owners or more")
    return found


def _authors(
    captioned: Input | None, posts: Input | None, without: Collection[str], tally: Tally
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The PHOTOS of named owners, and their POSTS."""
    if captioned is None or posts is None:
        return PHOTOS.to_frame(), POSTS.to_frame()
    photos = _geotagged(captioned, "--captioned", without, REFITS, tally).drop_nulls("user")
    texts = read_post_table(posts, Reading(), tally)
    texts = texts.join(photos, on="user", how="semi", maintain_order="left")
    if texts["user"].n_unique() < REFITS:
        raise PlacerError(
            f"--posts needs a user column that names {REFITS} or more owners of --captioned"
        )
    return photos, texts
