"""The command line of the fit."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import polars as pl
from typer import BadParameter, Option

from placer.core.tally import Tally
from placer.errors import PlacerError
from placer.evaluation.measures import score, summarise
from placer.gazetteer import open_gazetteer
from placer.methods.best.placing import BestPlacer
from placer.readers.options import Reading
from placer.readers.photos import read_photos
from placer.readers.posts import read_posts
from placer.schemas import PHOTOS, POSTS
from tools.fit_ranker.fitting import Fit
from tools.fit_ranker.situations import Maker, dealt

REFITS = 5
_FEWEST_OWNERS = 30  # Most situations deal the owners into folds.


def fit_ranker(
    broad: Path,
    output: Annotated[Path, Option(help="Where to write the ranker.")],
    narrow: Annotated[Path | None, Option(help="Photos that are dense in a few places.")] = None,
    captioned: Annotated[Path | None, Option(help="Photos by the authors of --posts.")] = None,
    posts: Annotated[Path | None, Option(help="Posts, with a user column.")] = None,
    without: Annotated[
        Path | None, Option(help="A file of owners to leave out, one a line.")
    ] = None,
    refits: Annotated[bool, Option(help="Also score --captioned by five refits.")] = False,
    effort: Annotated[float, Option(min=0.001, help="Scales the examples and the steps.")] = 1.0,
    seed: int = 0,
) -> None:
    """Fit the ranker of `best` on BROAD: photos with positions, from many owners and places."""
    if (captioned is None) != (posts is None) or (refits and posts is None):
        raise BadParameter("--captioned and --posts go together, and --refits needs both")
    if not output.parent.is_dir():
        raise BadParameter(f"there is no folder {output.parent} for --output")
    left_out = without.read_text("utf-8").splitlines() if without else []

    def photos(path: Path, fewest_owners: int = _FEWEST_OWNERS) -> pl.DataFrame:
        found = pl.concat([PHOTOS.to_frame(), *read_photos([path], Reading(), Tally())])
        is_left_out = pl.col("user").is_in(left_out).fill_null(False)
        found = found.drop_nulls(["lat", "lon"]).filter(~is_left_out)
        if found.select(pl.coalesce("user", "id").n_unique()).item() < fewest_owners:
            raise PlacerError(
                f"{path} needs photos with positions of {fewest_owners} owners or more"
            )
        return found

    training, dense = photos(broad), photos(narrow) if narrow else None
    authored, texts = PHOTOS.to_frame(), POSTS.to_frame()
    if captioned and posts:
        authored = photos(captioned, REFITS).drop_nulls("user")
        texts = read_posts([posts], Reading(), Tally()).join(
            authored, on="user", how="semi", maintain_order="left"
        )
        if texts["user"].n_unique() < REFITS:
            raise PlacerError(
                f"{posts} needs a user column that names {REFITS} or more owners of {captioned}"
            )
    with TemporaryDirectory() as scratch:
        maker = Maker(open_gazetteer(), Path(scratch), np.random.default_rng(seed), min(effort, 1))
        _say("Building indexes without the owners that will query them")
        situations = list(maker.of_photos(training, dense))
        _say(f"Fitting the judges of clues on {sum(len(s.photos) for s in situations):,} photos")
        fit = Fit(situations, maker.gazetteer, maker.rng, effort)
        _say("Fitting the ranker of candidates")
        engine = maker.indexed(training)
        fit.ranker(list(maker.of_posts(authored, texts, engine)) if posts else []).save(output)
        _say(f"Wrote {output}")
        if not refits:
            return
        scored, folds = [], dealt(authored, REFITS)
        for fold in np.unique(folds):
            _say(f"Refit {fold + 1} of {REFITS}")
            rest, held = authored.filter(folds != fold), authored.filter(folds == fold)
            ranker = fit.ranker(list(maker.of_posts(rest, texts, engine)))
            own = texts.join(held, on="user", how="semi")
            for label, used in ("with posts", own), ("caption alone", own.clear()):
                answers = BestPlacer(maker.gazetteer, ranker, engine, used).place(held)
                scored.append(score(held, answers).with_columns(run=pl.lit(label)))
        for (run,), rows in pl.concat(scored).group_by("run", maintain_order=True):
            print(run, {name: round(value, 3) for name, value in summarise(rows).items()})


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
