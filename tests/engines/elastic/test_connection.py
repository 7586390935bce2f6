import json
import socket
import ssl
from base64 import b64encode

import pytest
import trustme

import placer
from placer.errors import NoServerError, PlacerError
from tests.engines.elastic.relay import HANG_UP, error, relaying
from tests.engines.elastic.support import ask, generations, load, served

pytestmark = pytest.mark.server


def test_info_tells_the_three_states_apart(url, old_url, cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        nowhere = f"http://ann:s3cret@127.0.0.1:{silent.getsockname()[1]}/flickr"
        code, output, messages = cli("info", "--index", nowhere)
    assert (code, output, messages.count("\n")) == (1, "no server\n", 1)
    assert "s3cret" not in messages
    assert [placer.info(each).state for each in (url, old_url)] == ["no index", "ready"]


def test_a_web_server_is_no_search_server(relay):
    relay.meddle = lambda _: (200, b"<html>OpenSearch Dashboards</html>")
    with pytest.raises(NoServerError, match="neither Elasticsearch"):
        served(f"{relay.url}/flickr")


def test_each_server_is_reached_through_its_own_client(either_client, url, new):
    load(either_client.to(url), new.tables)
    assert served(either_client.to(url)) == new.answers
    agents = {
        r.headers["user-agent"].split("/")[0] for r in either_client.requests if r.path != "/"
    }
    assert agents == {"elasticsearch-py" if either_client.as_elasticsearch else "opensearch-py"}


def test_elasticsearch_8_is_asked_in_its_own_version(relay, old_url, old, monkeypatch):
    monkeypatch.setattr(
        "tests.engines.elastic.relay.ELASTICSEARCH", {"version": {"number": "8.19"}}
    )
    relay.as_elasticsearch = True
    assert served(relay.to(old_url)) == old.answers
    assert relay.requests[-1].headers["content-type"].endswith("x-ndjson; compatible-with=8")


def test_a_user_who_may_not_see_the_version_asks_for_version_8(relay, old_url, old):
    def elasticsearch_8(request):
        if request.path == "/":
            return 403, error(403, "security_exception")
        if not request.headers["accept"].endswith("compatible-with=8"):
            return 400, error(400, "media_type_header_exception")
        return request.forward()

    relay.as_elasticsearch, relay.meddle = True, elasticsearch_8
    assert served(relay.to(old_url)) == old.answers


def test_a_name_that_is_kept_for_data_streams_is_named(url, new):
    root, name = url.rsplit("/", 1)
    template = f"{root}/_index_template/{name}"
    ask("PUT", template, {"index_patterns": [f"{name}-*-*"], "data_stream": {}})
    try:
        with pytest.raises(PlacerError, match=r"for data streams.*choose another name"):
            load(url, new.tables)
    finally:
        ask("DELETE", template)
    assert generations(url) == 0


def test_serverless_is_named(relay, url, new):
    reason = "Settings [index.number_of_shards] are not available when running in serverless mode"
    refusal = 400, error(400, "illegal_argument_exception", reason)
    relay.as_elasticsearch = True
    relay.meddle = lambda request: refusal if request.method == "PUT" else request.forward()
    with pytest.raises(PlacerError, match=r"is Elasticsearch Serverless.*use a hosted"):
        load(relay.to(url), new.tables)


def test_every_search_of_regions_sorts_by_a_field(relay, old_url):
    """That alone keeps Elasticsearch from running the scripted similarity in parallel."""
    served(relay.to(old_url))
    asked = [r.body for r in relay.requests if "-regions-" in r.path or "-cells-" in r.path]
    searches = [json.loads(line) for body in asked for line in body.splitlines()[1::2]]
    scored = [search for search in searches if "query" in search]
    assert {"script_score", "bool"} == {kind for search in scored for kind in search["query"]}
    assert all("region" in search["sort"] for search in scored)


@pytest.fixture
def guarded(either_client, old_url):
    accepted = [f"Basic {b64encode('ann:rïght@'.encode()).decode()}", "ApiKey a2V5"]
    either_client.meddle = lambda request: (
        request.forward()
        if request.headers.get("authorization") in accepted
        else (401, error(401, "security_exception", str(request.headers)))
    )
    return either_client.to(old_url)


def test_credentials_come_from_the_url_or_the_environment(guarded, old, monkeypatch):
    assert served(guarded.replace("//", "//ann:rïght%40@")) == old.answers
    monkeypatch.setenv("PLACER_USER", "ann")
    monkeypatch.setenv("PLACER_PASSWORD", "rïght@")
    assert served(guarded) == old.answers
    monkeypatch.setenv("PLACER_PASSWORD", "wrong")
    monkeypatch.setenv("PLACER_API_KEY", "a2V5")
    assert served(guarded) == old.answers


def test_a_wrong_password_is_one_line_without_it(guarded, old_url, old, cli, examples):
    location = guarded.replace("//", "//ann:s3cret@")
    code, output, messages = cli("index", examples / "train.tsv.gz", "--index", location)
    assert (code, output, messages.count("\n")) == (1, "", 1)
    assert "PLACER_PASSWORD" in messages
    assert "s3cret" not in messages
    assert served(old_url) == old.answers


def test_a_user_who_may_only_read_the_index_can_place(either_client, old_url, old, new):
    denied = 403, error(403, "security_exception")
    either_client.meddle = lambda r: r.forward() if "_msearch" in r.path else denied
    assert served(either_client.to(old_url)) == old.answers
    with pytest.raises(PlacerError, match="ask for rights"):
        load(either_client.to(old_url), new.tables)


@pytest.mark.parametrize("as_elasticsearch", [False, True])
def test_certificates_are_verified(
    server_url, old_url, old, new, as_elasticsearch, monkeypatch, tmp_path
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with relaying(server_url, as_elasticsearch, tls) as relay:
        url = relay.to(old_url)
        with pytest.raises(PlacerError, match=r"not trusted.*PLACER_CA_FILE"):
            load(url, new.tables)
        monkeypatch.setenv("PLACER_CA_FILE", str(tmp_path / "ca.pem"))
        with pytest.raises(PlacerError, match="no certificate can be read"):
            served(url)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        with pytest.raises(PlacerError, match="Hostname mismatch"):
            served(url.replace("127.0.0.1", "localhost"))
        with pytest.raises(NoServerError, match="write https"):
            served(url.replace("https", "http"))
        assert relay.requests == []
        assert served(url) == old.answers


def test_https_to_a_plain_server_says_so(old_url):
    with pytest.raises(NoServerError, match="write http://"):
        served(old_url.replace("http", "https"))


def test_dropped_connections_and_gateway_errors_are_retried(either_client, old_url, old):
    faults = [HANG_UP, (502, b"<html>Bad gateway</html>"), (429, error(429, "rejected"))]
    either_client.on("_msearch", lambda request: faults.pop() if faults else request.forward())
    assert served(either_client.to(old_url)) == old.answers
    assert faults == []


def test_a_server_that_stays_away_is_an_error(either_client, old_url, impatient):
    either_client.on("-photos-", lambda _: HANG_UP)
    with pytest.raises(NoServerError, match="stopped answering"):
        served(either_client.to(old_url))
