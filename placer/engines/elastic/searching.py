"""Runs many searches at once. A partial result is never handed on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import orjson

from placer.engines.elastic.batches import chunks, deliver, in_parallel
from placer.engines.elastic.connection import RefusalError, Server

Json = dict[str, Any]

MOST_HITS = 10_000  # The servers' index.max_result_window.
_FIRST_PAGE = 500
_THREADS = 3
_SEARCHES_A_REQUEST = 100
_HITS_A_REQUEST = 20_000
_BYTES_A_REQUEST = 2 << 20
_WANTED = ",".join(
    f"responses.{part}"
    for part in (
        *("status", "error", "timed_out", "terminated_early", "_shards", "hits.total"),
        *("hits.hits._score", "hits.hits._source", "hits.hits.sort"),
    )
)


class Search(NamedTuple):
    body: Json
    routing: str | None = None

    def lines(self, **defaults: Any) -> bytes:
        header = {"routing": self.routing} if self.routing else {}
        body = {"track_total_hits": False, **defaults, **self.body}
        return b"%b\n%b\n" % (orjson.dumps(header), orjson.dumps(body))


def top_hits(
    server: Server, index: str, searches: Iterable[Search], size: int
) -> Iterator[list[Json]]:
    """The first `size` hits of each search, in order. A search may ask for fewer."""
    items = (search.lines(size=size) for search in searches)
    return (result.get("hits", []) for result in _results(server, index, items, size))


def all_hits(
    server: Server, index: str, searches: Sequence[Search]
) -> Iterator[tuple[int, list[Json]]]:
    """Every hit, in pages, each with its search's number. The sort order must have no ties."""
    cursors: dict[int, Json] = {number: {} for number in range(len(searches))}
    size = _FIRST_PAGE
    while cursors:
        paged = (Search(searches[n].body | at, searches[n].routing) for n, at in cursors.items())
        unfinished = {}
        for number, page in zip(cursors, top_hits(server, index, paged, size), strict=True):
            yield number, page
            if len(page) == size:
                unfinished[number] = {"search_after": page[-1]["sort"]}
        cursors, size = unfinished, MOST_HITS


def count_documents(server: Server, index: str) -> int:
    counting = Search({}).lines(size=0, track_total_hits=True)
    (result,) = _results(server, index, [counting], 1)
    return int(result["total"]["value"])


def _results(server: Server, index: str, items: Iterable[bytes], size: int) -> Iterator[Json]:
    at_once = max(1, min(_SEARCHES_A_REQUEST, _HITS_A_REQUEST // size))
    run = partial(deliver, server, partial(_send, server, index))
    requests = chunks(items, at_once, _BYTES_A_REQUEST)
    return chain.from_iterable(in_parallel(run, requests, _THREADS))


def _send(server: Server, index: str, items: list[bytes]) -> list[Json | RefusalError]:
    answer = server.request("POST", f"/{index}/_msearch", b"".join(items), filter_path=_WANTED)
    return [_whole(server, response) for response in answer["responses"]]


def _whole(server: Server, response: Json) -> Json | RefusalError:
    if "error" in response:
        # A node that dies under a search shows as a 500, and a second try finds the replica.
        status = response.get("status", 500)
        return RefusalError(server.address, 503 if status == 500 else status, response)
    shards = response["_shards"]
    missing = max(shards["failed"], shards["total"] - shards["successful"])
    if missing or response["timed_out"] or response.get("terminated_early"):
        why = f"{missing} of {shards['total']} shards gave no answer" if missing else "timed out"
        error = {"type": "partial result", "reason": why}
        return RefusalError(server.address, 503, {"error": error})
    hits: Json = response.get("hits", {})
    return hits
