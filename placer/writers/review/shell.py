"""The page around the data: its markup, with the style, the scripts and their policy inlined."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

TILE_SERVERS = {
    "OpenStreetMap": "https://tile.openstreetmap.org",
    "OpenTopoMap": "https://tile.opentopomap.org",
}
STYLES = ("theme", "layout", "list", "detail", "map")
# One scope, in this order. `streets` tightens the policy before anything else runs.
SCRIPTS = (
    *("streets", "dom", "words", "geo", "decisions", "export", "groups", "picture", "list"),
    *("land", "labels", "dots", "map", "moving", "detail", "review", "keys", "main"),
)


def shell() -> tuple[str, str]:
    """The text before the data, and the text after it."""
    page, leaflet = files(__package__) / "page", files("xstatic.pkg.leaflet") / "data"
    styles = [leaflet / "leaflet.css", *(page / f"{name}.css" for name in STYLES)]
    style = "\n".join(file.read_text("utf-8") for file in styles)
    library = (leaflet / "leaflet.js").read_text("utf-8")
    script = f'"use strict";\nconst TILE_SERVERS = {json.dumps(TILE_SERVERS)};\n'
    script += "\n".join((page / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; "
        f"img-src data: file: {' '.join(TILE_SERVERS.values())}"
    )
    parts = {"policy": policy, "style": style, "library": library, "script": script}
    before, after = (page / "page.html").read_text("utf-8").split("$data")
    return Template(before).substitute(parts), Template(after).substitute(parts)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
