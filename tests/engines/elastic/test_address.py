from base64 import b64decode

import pytest

from placer.engines.elastic.address import Address
from placer.errors import PlacerError


@pytest.mark.parametrize(
    ("url", "plain"),
    [
        ("http://localhost:9200/flickr", "http://localhost:9200/flickr"),
        ("HTTPS://Search.Example/flickr/", "https://search.example:443/flickr"),
        ("http://[::1]:9200/behind/proxy/a.b-c", "http://[::1]:9200/behind/proxy/a.b-c"),
    ],
)
def test_the_last_part_names_the_index(url, plain):
    address = Address.parse(url)
    assert (str(address), address.name) == (plain, plain.rsplit("/", 1)[1])


@pytest.mark.parametrize("password", ["s3cret", "s3cret@/#?:x", "s3cret%40"])
def test_a_password_in_the_url_is_used_and_never_shown(password):
    address = Address.parse(f"https://ann:{password}@search.example/flickr")
    sent = b64decode(address.headers()["authorization"].removeprefix("Basic ")).decode()
    assert sent == f"ann:{password.replace('%40', '@')}"
    assert "s3cret" not in f"{address} {address!r}"


@pytest.mark.parametrize(
    "url",
    [
        "http://ann:s3cret@localhost:9200",
        "http://ann:s3cret/flickr",
        "http://ann:s3cret@localhost:99999/flickr",
        "http://localhost:9200/flickr?api_key=s3cret",
        *(f"http://ann:s3cret@localhost/{name}" for name in ("Flickr", "_all", "a*", "a,b", "..")),
    ],
)
def test_a_malformed_url_is_refused_without_quoting_it(url):
    with pytest.raises(PlacerError, match="URL") as raised:
        Address.parse(url)
    assert "s3cret" not in str(raised.value)


def test_credentials_do_not_cross_the_network_in_the_clear(monkeypatch):
    monkeypatch.setenv("PLACER_API_KEY", "a2V5\n")
    expected = {"authorization": "ApiKey a2V5"}
    assert Address.parse("http://127.0.0.1:9200/a").headers() == expected
    with pytest.raises(PlacerError, match="unencrypted"):
        Address.parse("http://search.example/a").headers()
    monkeypatch.setenv("PLACER_ALLOW_HTTP", "1")
    assert Address.parse("http://search.example/a").headers() == expected


@pytest.mark.parametrize(
    ("variable", "cure"), [("PLACER_PASSWORD", "PLACER_USER"), ("PLACER_API_KEY", "encoded")]
)
def test_unusable_credentials_are_named_but_not_shown(monkeypatch, variable, cure):
    monkeypatch.setenv(variable, "id:s3cret")
    with pytest.raises(PlacerError, match=cure) as raised:
        Address.parse("https://search.example/a").headers()
    assert "s3cret" not in str(raised.value)
