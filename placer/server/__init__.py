"""Placer over HTTP. `guards` and `running` serve any app; the other modules are `placer serve`."""

from importlib.util import find_spec

from placer.errors import PlacerError

if not (find_spec("fastapi") and find_spec("uvicorn")):
    raise PlacerError("this command needs FastAPI and uvicorn: pip install 'photo-placer[serve]'")
