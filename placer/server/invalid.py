"""The answer to a request whose body or parameters are wrong."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

_LISTED_FAULTS = 5


async def invalid(request: Request, failure: RequestValidationError) -> Response:
    """Names each fault's place. FastAPI's own answer repeats the input, which may not be JSON."""
    if isinstance(failure.body, bytes) and "json" not in request.headers.get("content-type", ""):
        cure = "send the header Content-Type: application/json"
        return JSONResponse({"detail": f"the body is not marked as JSON: {cure}"}, 422)
    faults = (
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        for fault in failure.errors()[:_LISTED_FAULTS]
    )
    return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)
