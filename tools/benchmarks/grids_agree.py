"""Checks that `serdyukov` gives the same cells on a search server as on the embedded engine.

python -m tools.benchmarks.grids_agree $DATA http://127.0.0.1:9200
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import placer
from placer.engines.elastic import writer
from placer.engines.locations import Location

LEAST_SAME = 0.995
METHODS = {
    f"{method.grid} km {' '.join(method.extensions)}".strip(): method
    for method in (
        placer.Serdyukov(grid=1),
        placer.Serdyukov(grid=10),
        placer.Serdyukov(grid=1, extensions=("ts", "csr", "tb", "as")),
        placer.Serdyukov(grid=10, extensions=("ts", "csr", "tb", "as")),
    )
}


def answered(data: Path, location: Location) -> placer.Report:
    settings, cluster = placer.IndexSettings(grids=(1, 10)), placer.Cluster(shards=3)
    placer.index(data / "local/train.tsv.gz", location, settings=settings, cluster=cluster)
    scoring = placer.Scoring(resamples=0)
    return placer.evaluate(
        data / "local/test.tsv.gz", index=location, runs=METHODS, scoring=scoring
    )


def main(data: Path, server_url: str) -> None:
    url = f"{server_url}/agreement-{uuid4().hex[:8]}"
    try:
        with TemporaryDirectory() as folder:
            reports = answered(data, url), answered(data, folder)
    finally:
        writer.remove(url)
    all_hold = True
    for name in METHODS:
        one, other = (report.runs[name].photos for report in reports)
        same = ((one["lat"] == other["lat"]) & (one["lon"] == other["lon"])).sum()
        print(f"{name}: {same:,} of {one.height:,} the same")
        all_hold &= same >= LEAST_SAME * one.height
    sys.exit(0 if all_hold else "The engines disagree.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
