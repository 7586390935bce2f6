"""The routes of `placer serve`, and the statuses of its failures."""

import logging
from asyncio import wrap_future
from concurrent.futures import Future
from importlib.metadata import version

from fastapi import FastAPI, HTTPException, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp

from placer.errors import PlacerError, UnclearOwnerError
from placer.server import openapi
from placer.server.answering import OUTAGES, Answer, Answerer
from placer.server.bodies import MOST_BYTES, ExplainRequest, PlaceRequest
from placer.server.following import Follower
from placer.server.guards import LOOPBACK, guarded
from placer.server.invalid import invalid

GENERATION_HEADER = "Placer-Generation"

_PROBES = ("/health", "/ready")
_UNAVAILABLE = "the index cannot answer now: try again, or see the service's log"

_log = logging.getLogger(__name__)


def service(follower: Follower, host: str = LOOPBACK, key: str | None = None) -> ASGIApp:
    # FastAPI's pages of documentation would load their scripts from another site.
    app = FastAPI(title="placer", version=version("photo-placer"), docs_url=None, redoc_url=None)
    app.exception_handler(RequestValidationError)(invalid)
    answerer = Answerer(follower)

    @app.post("/place", responses=openapi.PLACED, operation_id="place")
    async def place(request: PlaceRequest) -> Response:
        """Work out where photos were taken."""
        return await _response(answerer.place(request))

    @app.post("/explain", responses=openapi.EXPLAINED, operation_id="explain")
    async def explain(request: ExplainRequest) -> Response:
        """Show how one of the photos is placed."""
        return await _response(answerer.explain(request))

    @app.get("/health", operation_id="health")
    async def health() -> dict[str, str]:
        """Answers as long as the process runs."""
        return {"state": "alive"}

    @app.get("/ready", responses=openapi.READY, operation_id="ready")
    async def ready() -> dict[str, str]:
        """Answers while the index's served generation is open."""
        if not follower.is_ready:
            raise HTTPException(503, _UNAVAILABLE)
        return {"state": "ready"}

    return guarded(app, most_bytes=MOST_BYTES, host=host, key=key, open_paths=_PROBES)


async def _response(pending: Future[Answer]) -> Response:
    try:
        answer = await wrap_future(pending)
    except OUTAGES as outage:
        # A search server's message can quote the words of any request in the batch.
        _log.warning("The index did not answer: %s", getattr(outage, "kind", outage))
        raise HTTPException(503, _UNAVAILABLE) from None
    except UnclearOwnerError as refusal:
        cure = "give each post the `user` of its photos"
        raise HTTPException(422, f"{refusal.cause}: {cure}") from None
    except PlacerError as refusal:
        raise HTTPException(422, str(refusal)) from None
    headers = {GENERATION_HEADER: answer.generation} if answer.generation else {}
    return Response(answer.json, headers=headers, media_type="application/json")
