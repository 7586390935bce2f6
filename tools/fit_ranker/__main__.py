"""Fit the ranker of `best`. With the benchmark data, this gives the shipped one:

    python -m tools.fit_ranker $DATA/world/train.tsv.gz --narrow $DATA/local/train.tsv.gz \\
        --captioned $DATA/posts/photos.tsv.gz --posts $DATA/posts/posts.tsv.gz \\
        --output placer/methods/best/ranker.json
"""

import os
import sys

# The matrices are small. Threads serve better on whole networks, and leave the sums in one order.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import typer

from placer import PlacerError
from tools.fit_ranker.command import fit_ranker

try:
    typer.run(fit_ranker)
except PlacerError as error:
    sys.exit(f"fit_ranker: {error}")
