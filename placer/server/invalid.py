"""The answer to a request whose body or parameters are wrong."""

from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

_LISTED_FAULTS = 5


async def invalid(request: Request, failure: RequestValidationError) -> Response:
    """Names each fault's place. FastAPI's own answer repeats the input, which may not be JSON."""
    if isinstance(failure.body, bytes) and "json" not in request.headers.get("content-type", ""):
        cure = "send the header Content-Type: application/json"
        return JSONResponse({"detail": f"the body is not marked as JSON: {cure}"}, 422)
    faults = map(_worded, failure.errors()[:_LISTED_FAULTS])
    return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)


def _worded(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: see character {fault['loc'][-1]}"
    is_time = fault["type"] == "string_pattern_mismatch"  # No other field has a pattern.
    why = "give a time in ISO 8601, such as 2019-07-20T11:59:00" if is_time else fault["msg"]
    return f"{'.'.join(map(str, fault['loc']))}: {why}"
