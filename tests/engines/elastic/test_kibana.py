"""No Kibana runs here: the objects are held against the live mappings, and the import is a mock."""

import json
import re
from base64 import b64encode
from email import message_from_bytes

import pytest

from placer.engines.elastic.kibana import saved_objects
from placer.papers.hauff import Hauff
from tests.engines.elastic.support import ask

pytestmark = pytest.mark.server


@pytest.fixture
def objects(old_url):
    lines = saved_objects(old_url.rsplit("/", 1)[1]).splitlines()
    return {each["id"]: each for each in map(json.loads, lines)}


def of_type(objects, *types):
    found = [each for each in objects.values() if each["type"] in types]
    assert found
    return found


def referred(objects, source, name):
    (reference,) = (each for each in source["references"] if each["name"] == name)
    assert objects[reference["id"]]["type"] == reference["type"]
    return objects[reference["id"]]


def live_fields(server_url, data_view):
    """As Kibana asks for them."""
    found = ask("GET", f"{server_url}/{data_view['attributes']['title']}/_field_caps?fields=*")
    return {name: next(iter(types.values())) for name, types in found["fields"].items()}


def test_each_data_view_shows_one_generation(objects, server_url):
    for view in of_type(objects, "index-pattern"):
        assert len(ask("GET", f"{server_url}/{view['attributes']['title']}/_mapping")) == 1


def test_the_map_draws_live_geographic_fields(objects, server_url):
    (drawn,) = of_type(objects, "map")
    types = []
    for layer in json.loads(drawn["attributes"]["layerListJSON"])[1:]:
        source = layer["sourceDescriptor"]
        fields = live_fields(server_url, referred(objects, drawn, source["indexPatternRefName"]))
        types.append(fields[source["geoField"]]["type"])
        assert fields.keys() >= set(source["tooltipProperties"])
        if shading := layer["style"]["properties"]["fillColor"]["options"].get("field"):
            assert fields[shading["name"]]["aggregatable"]
    assert types == ["geo_shape", "geo_point"]


def test_the_term_panels_use_live_fields_and_the_default_filters(objects, server_url):
    for panel in of_type(objects, "search", "visualization"):
        attributes = panel["attributes"]
        source = json.loads(attributes["kibanaSavedObjectMeta"]["searchSourceJSON"])
        view = referred(objects, panel, source["indexRefName"])
        fields = live_fields(server_url, view)
        aggregations = json.loads(attributes.get("visState", '{"aggs": []}'))["aggs"][1:]
        used = attributes.get("columns", []) + [each["params"]["field"] for each in aggregations]
        assert [fields[name]["aggregatable"] for name in used] == [True] * max(len(used), 2)
        for name, bound in re.findall(r"(\w+) [<>]=? ([\d.]+)", source["query"]["query"]):
            limits = {"count": 0, "owners": Hauff().min_owners, "geo_spread": Hauff().max_spread}
            assert float(bound) == limits[name]
            search = {"query": {"range": {name: {"gte": bound}}}}
            assert ask("POST", f"{server_url}/{view['attributes']['title']}/_count", search)[
                "count"
            ]


def test_the_dashboard_holds_every_panel(objects):
    (dashboard,) = of_type(objects, "dashboard")
    panels = json.loads(dashboard["attributes"]["panelsJSON"])
    held = [referred(objects, dashboard, f"{p['panelIndex']}:{p['panelRefName']}") for p in panels]
    assert held == of_type(objects, "map", "visualization", "search")


def test_the_objects_are_posted_as_the_import_api_documents(cli, relay, old_url, tmp_path):
    relay.meddle = lambda _: (200, {"success": True, "successCount": 9})
    name = old_url.rsplit("/", 1)[1]
    code, output, _ = cli("kibana", "--index", old_url, "--kibana", f"{relay.url}/s/maps/")
    link = f"{relay.url}/s/maps/app/dashboards#/view/placer-{name}-dashboard\n"
    assert (code, output) == (0, link)
    (request,) = relay.requests
    assert request.path == "/s/maps/api/saved_objects/_import?overwrite=false"
    assert (request.method, request.headers["kbn-xsrf"]) == ("POST", "true")
    heading = f"content-type: {request.headers['content-type']}\r\n\r\n".encode()
    (part,) = message_from_bytes(heading + request.body).get_payload()
    assert part.get_param("name", header="content-disposition") == "file"
    assert part.get_filename().endswith(".ndjson")
    assert cli("kibana", "--index", old_url, "--output", tmp_path / "objects.ndjson")[0] == 0
    assert part.get_payload(decode=True) == (tmp_path / "objects.ndjson").read_bytes()


@pytest.mark.parametrize(
    ("status", "answer", "cure"),
    [
        (
            200,
            {"success": False, "errors": [{"id": "a", "error": {"type": "conflict"}}]},
            "--overw",
        ),
        (200, {"success": False, "errors": [{"id": "a", "error": {"type": "unknown"}}]}, "8.9"),
        (401, {"message": "Unauthorized"}, "PLACER_USER"),
        (403, {"message": "Unable to bulk_create"}, "your role"),
        (404, b"<html></html>", "base URL"),
        (404, {"message": "Not Found"}, "base URL"),
        (503, b"Kibana server is not ready yet", "not ready"),
    ],
)
def test_a_refused_import_is_one_line(cli, relay, old_url, status, answer, cure):
    relay.meddle = lambda _: (status, answer)
    code, output, messages = cli("kibana", "--index", old_url, "--kibana", relay.url)
    assert (code, output, messages.count("\n")) == (1, "", 1)
    assert cure in messages


def test_nothing_is_installed_without_a_server_index(cli, relay, url, tmp_path):
    assert cli("kibana", "--index", url, "--kibana", relay.url)[0] == 1
    assert cli("kibana", "--index", tmp_path, "--kibana", relay.url)[0] == 2
    assert relay.requests == []


@pytest.mark.parametrize(("own", "sent"), [("", b"ann:index"), ("bob:kibana@", b"bob:kibana")])
def test_kibana_gets_the_index_urls_credentials_unless_it_has_its_own(
    cli, relay, old_url, own, sent
):
    relay.on("saved_objects", lambda _: (200, {"success": True}))
    index, kibana = (
        relay.to(old_url).replace("//", "//ann:index@"),
        relay.url.replace("//", f"//{own}"),
    )
    code, output, _ = cli("kibana", "--index", index, "--kibana", kibana)
    assert (code, "@" in output) == (0, False)
    assert relay.requests[-1].headers["authorization"] == f"Basic {b64encode(sent).decode()}"
