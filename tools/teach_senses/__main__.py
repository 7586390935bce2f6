"""Write the data of `placer.text.senses`, and print how it does on the held-out phrases."""

from argparse import ArgumentParser
from pathlib import Path

import polars as pl

from placer.text.senses import load_senses
from tools.teach_senses.real import real_phrases
from tools.teach_senses.teaching import save, scored, taught, written_phrases
from tools.teach_senses.templates import templates


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a training set, such as world/train.tsv.gz")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for word vectors")
    options = parser.parse_args()
    written = written_phrases()
    save(taught(written, templates(), real_phrases(options.photos), options.cache))
    results = scored(written.filter("held_out"), load_senses(held_out=False))
    results = results.with_columns(alone=pl.col("text") == pl.col("name"))
    for groups in (
        ["is_place"],
        ["is_place", "alone"],
        ["is_place", "kind"],
        ["is_place", "language"],
    ):
        shares = results.group_by(groups).agg(pl.len(), (100 * pl.col("passes").mean()).round(1))
        print(shares.sort(groups).write_csv(separator="\t"))


if __name__ == "__main__":
    main()
