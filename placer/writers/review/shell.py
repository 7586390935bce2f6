"""The page around the data: its markup, with the style, the scripts and their policy inlined."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from placer.core.unreviewed import WIDEST_KM

TILE_SERVERS = {
    "OpenStreetMap": "https://tile.openstreetmap.org",
    "OpenTopoMap": "https://tile.opentopomap.org",
}
STYLES = ("theme", "layout", "list", "detail", "map", "dialogs")
# One scope, in this order. `streets` tightens the policy before anything else runs.
SCRIPTS = (
    *("streets", "dom", "words", "geo", "decisions", "effects", "groups", "picture", "list"),
    *("land", "labels", "dots", "map", "finding", "moving", "detail", "review", "keys"),
)
# Each form defines `source`, which loads and saves.
ONE_FILE, SERVED = ("export", "one_file"), ("writing", "stating", "served")


def shell(*, is_served: bool) -> tuple[str, str]:
    """The text before the data, and the text after it. A served page fetches its data."""
    page, leaflet = files(__package__) / "page", files("xstatic.pkg.leaflet") / "data"
    styles = [leaflet / "leaflet.css", *(page / f"{name}.css" for name in STYLES)]
    style = "\n".join(file.read_text("utf-8") for file in styles)
    library = (leaflet / "leaflet.js").read_text("utf-8")
    pictures = "data: 'self'" if is_served else "data: file:"
    constants = {"TILE_SERVERS": TILE_SERVERS, "PICTURE_SOURCES": pictures, "WIDEST_KM": WIDEST_KM}
    names = *SCRIPTS, *(SERVED if is_served else ONE_FILE), "main"
    script = "\n".join(
        [
            '"use strict";',
            *(f"const {name} = {json.dumps(value)};" for name, value in constants.items()),
            *((page / f"{name}.js").read_text("utf-8") for name in names),
        ]
    )
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; "
        f"img-src {pictures} {' '.join(TILE_SERVERS.values())}"
    ) + "; connect-src 'self'" * is_served
    parts = {"policy": policy, "style": style, "library": library, "script": script}
    parts["form"] = "served" if is_served else "one-file"
    before, after = (page / "page.html").read_text("utf-8").split("$data")
    return Template(before).substitute(parts), Template(after).substitute(parts)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
