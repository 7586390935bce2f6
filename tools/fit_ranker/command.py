"""The command line of the fit."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import polars as pl
from typer import BadParameter, Option

from placer.evaluation.measures import score, summarise
from placer.gazetteer import open_gazetteer
from placer.methods.best.placing import BestPlacer
from placer.readers.options import Reading
from placer.readers.owners import match_owners
from placer.readers.photos import read_photos
from placer.readers.posts import read_posts
from placer.tally import Tally
from tools.fit_ranker.fitting import Fit
from tools.fit_ranker.situations import Maker, dealt

REFITS = 5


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
    left_out = without.read_text("utf-8").splitlines() if without else []

    def photos(path: Path) -> pl.DataFrame:
        found = pl.concat(read_photos([path], Reading(), Tally())).drop_nulls(["lat", "lon"])
        return found.filter(~pl.col("user").is_in(left_out).fill_null(False))

    if captioned and photos(captioned)["user"].n_unique() < REFITS:
        raise BadParameter(f"--captioned needs photos of {REFITS} or more owners")
    with TemporaryDirectory() as scratch:
        maker = Maker(open_gazetteer(), Path(scratch), np.random.default_rng(seed), min(effort, 1))
        training = photos(broad)
        _say("Building indexes without the owners that will query them")
        situations = list(maker.of_photos(training, photos(narrow) if narrow else None))
        _say(f"Fitting the judges of clues on {sum(len(s.photos) for s in situations):,} photos")
        fit = Fit(situations, maker.gazetteer, maker.rng, effort)
        _say("Fitting the ranker of candidates")
        if captioned is None or posts is None:
            fit.ranker([]).save(output)
            return
        authored, engine = photos(captioned), maker.indexed(training)
        texts = match_owners(authored["user"], read_posts([posts], Reading(), Tally()), Tally())
        fit.ranker(list(maker.of_posts(authored, texts, engine))).save(output)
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
