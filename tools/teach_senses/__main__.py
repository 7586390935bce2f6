"""Write the data of `placer.text.senses`, and print how it does on the held-out phrases."""

from argparse import ArgumentParser
from pathlib import Path

import polars as pl

from tools.teach_senses.evaluation import evaluation
from tools.teach_senses.phrases import written_phrases
from tools.teach_senses.real import real_phrases


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a training set, such as world/train.tsv.gz")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--cache", type=Path, help="teach, and keep the encoder's vectors here")
    mode.add_argument("--score-only", action="store_true", help="score the present weights")
    options = parser.parse_args()
    written, real = written_phrases(), real_phrases(options.photos)
    if not options.score_only:
        from tools.teach_senses.teaching import save, taught  # Only this needs the extra.

        save(taught(written, real.filter(~pl.col("held_out")), options.cache))
    print(evaluation(written, real).write_csv(separator="\t", float_precision=3), end="")


if __name__ == "__main__":
    main()
