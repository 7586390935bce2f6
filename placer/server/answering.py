"""From requests to the JSON of their answers. Small requests share one call of the Placer."""

from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import orjson
import polars as pl

from placer.api.placer import Placer
from placer.core.parallel import worker_count
from placer.core.tally import Tally
from placer.engines.elastic.connection import RefusalError
from placer.engines.replacing import DamagedIndexError, RebuiltError
from placer.errors import NoIndexError, NoServerError
from placer.server.bodies import ExplainRequest, PlaceRequest, table
from placer.server.following import Follower
from placer.server.gathering import Gatherer
from placer.writers.contract import rounded

# The index is at fault in these, and not the request.
OUTAGES = (NoServerError, NoIndexError, DamagedIndexError, RebuiltError, RefusalError)

_MOST_GATHERED_PHOTOS = 100  # A larger request gains little, and would hold up the small ones.


class Answer(NamedTuple):
    json: bytes
    generation: str


class Answerer:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._gatherer = Gatherer(self._place_gathered)
        self._threads = ThreadPoolExecutor(max(2, worker_count()))

    def place(self, request: PlaceRequest) -> Future[Answer]:
        # Posts and library evidence pass from photo to photo, so such a request is placed alone.
        if request.posts or request.library or len(request.photos) > _MOST_GATHERED_PHOTOS:
            return self._threads.submit(self._place_alone, request)
        return self._gatherer.submit(request)

    def explain(self, request: ExplainRequest) -> Future[Answer]:
        work = partial(_explained, request)
        return self._threads.submit(lambda: Answer(*self._follower.run(work)))

    def _place_alone(self, request: PlaceRequest) -> Answer:
        work = partial(_placed, request, request.photo_rows())
        (results, notes), generation = self._follower.run(work)
        return Answer(_json(results, notes), generation)

    def _place_gathered(self, requests: list[PlaceRequest]) -> list[Answer | Exception]:
        alike = defaultdict(list)
        for number, request in enumerate(requests):
            alike[request.always, request.top].append(number)
        outcomes: dict[int, Answer | Exception] = {}
        for numbers in alike.values():
            outcomes |= zip(numbers, self._together([requests[n] for n in numbers]), strict=True)
        return [outcomes[number] for number in range(len(requests))]

    def _together(self, requests: list[PlaceRequest]) -> list[Answer | Exception]:
        """A note or a failure belongs to one request, so a batch that has one is halved."""
        try:
            if len(requests) == 1:
                return [self._place_alone(requests[0])]
            # Without posts an owner tells nothing, and one request's must not meet another's.
            rows = [row | {"user": None} for request in requests for row in request.photo_rows()]
            (results, notes), generation = self._follower.run(partial(_placed, requests[0], rows))
            if not notes:
                rest = iter(results)
                shares = (list(islice(rest, len(request.photos))) for request in requests)
                return [Answer(_json(share, []), generation) for share in shares]
        except Exception as failure:  # noqa: BLE001 (The request's own task raises it.)
            if len(requests) == 1 or isinstance(failure, OUTAGES):
                return [failure] * len(requests)
        half = len(requests) // 2
        return self._together(requests[:half]) + self._together(requests[half:])


def _placed(
    request: PlaceRequest, rows: list[dict[str, object]], placer: Placer
) -> tuple[list[bytes], list[str]]:
    """Each photo's result as `jsonl` has it, and the notes."""
    if not rows:
        return [], []
    tally = Tally()
    results = placer.place(
        table(rows),
        posts=request.post_table(),
        library=request.library,
        always=request.always,
        top=request.top,
        tally=tally,
    )
    return _objects(rounded(results)), _notes(tally)


def _explained(request: ExplainRequest, placer: Placer) -> bytes:
    tally = Tally()
    explanation = placer.explain(
        table(request.photo_rows()),
        id=request.id,
        posts=request.post_table(),
        library=request.library,
        tally=tally,
    )
    tables = [
        {"title": title, "rows": orjson.Fragment(rows.write_json())}
        for title, rows in explanation.items()
    ]
    return orjson.dumps({"tables": tables, "notes": _notes(tally)})


def _objects(results: pl.DataFrame) -> list[bytes]:
    return results.write_ndjson().encode().splitlines()


def _notes(tally: Tally) -> list[str]:
    """What was skipped and why. The caller knows what was read."""
    return replace(tally, read=Counter()).lines()


def _json(results: list[bytes], notes: list[str]) -> bytes:
    return b'{"results":[%b],"notes":%b}' % (b",".join(results), orjson.dumps(notes))
