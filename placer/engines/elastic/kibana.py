"""Kibana's data views and dashboard for an index, from mappings/kibana.json."""

from dataclasses import replace
from importlib.resources import files
from string import Template
from typing import Any

import orjson

from placer.engines.elastic.address import Address
from placer.engines.elastic.connection import RefusalError, plain_request
from placer.errors import PlacerError


def saved_objects(name: str) -> bytes:
    """The file that Kibana imports: one object a line."""
    template = Template((files("placer.mappings") / "kibana.json").read_text(encoding="utf-8"))
    objects = orjson.loads(template.substitute(name=name))
    return b"".join(orjson.dumps(_as_stored(each)) + b"\n" for each in objects)


def _as_stored(values: dict[str, Any]) -> dict[str, Any]:
    """Kibana keeps some parts as JSON inside a string. In mappings/ they are spelt out."""

    def stored(key: str, value: Any) -> Any:
        if key.endswith("JSON") or key == "visState":
            return orjson.dumps(value).decode()
        return _as_stored(value) if isinstance(value, dict) else value

    return {key: stored(key, value) for key, value in values.items()}


def install(kibana_url: str, index: Address, overwrite: bool) -> str:
    """Import the objects, and give the dashboard's URL."""
    name = index.name
    try:
        kibana = Address.parse(f"{kibana_url.rstrip('/')}/{name}")
    except PlacerError:
        raise PlacerError(
            "Kibana's URL is malformed: write it like http://localhost:5601"
        ) from None
    kibana = replace(kibana, login=kibana.login or index.login)
    response = plain_request(
        kibana,
        "POST",
        f"/api/saved_objects/_import?overwrite={str(overwrite).lower()}",
        {"kbn-xsrf": "true"},
        fields={"file": ("placer.ndjson", saved_objects(name), "application/x-ndjson")},
    )
    if response.status == 401:
        raise RefusalError(kibana, response.status, None)
    try:
        answer = orjson.loads(response.data)
    except orjson.JSONDecodeError:
        answer = None
    if response.status == 503:
        raise PlacerError(f"Kibana at {kibana.root} is not ready: wait until it has started")
    match answer:
        case {"success": True}:
            return f"{kibana.root}/app/dashboards#/view/placer-{name}-dashboard"
        case {"errors": [*errors]} if all(e["error"]["type"] == "conflict" for e in errors):
            raise PlacerError(
                f"Kibana has the objects of {name} already, perhaps with your changes:"
                " pass --overwrite to replace them"
            )
        case {"errors": [{"id": failed, "error": {"type": why}}, *_]}:
            raise PlacerError(f"Kibana refused {failed} ({why}): use Kibana 8.9 or later")
        case {"message": why} if response.status != 404:
            raise PlacerError(f"Kibana refused the import ({why}): check its version and your role")
    raise PlacerError(
        f"no Kibana answers at {kibana.root} (HTTP {response.status}): give its base URL"
    )
