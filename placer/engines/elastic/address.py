"""Where an index is on a search server, and the credentials that open it."""

import ipaddress
import os
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from placer.errors import PlacerError

LOADING, PREVIOUS = "-loading", "-previous"  # The endings of aliases that mark a state.

_URL = re.compile(
    r"(?P<scheme>https?)://(?:(?P<login>.*)@)?"  # The last @: a password may hold any character.
    r"(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?"
    r"(?P<prefix>(?:/[\w.~%-]+)*)/(?P<name>[^/?#]+)/?",
    re.IGNORECASE | re.DOTALL,
)
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,149}")
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    """Neither its `str` nor its `repr` holds a credential."""

    root: str  # The server's URL, with its port.
    name: str
    login: str | None = field(default=None, repr=False)  # user:password, if the URL had them.

    @classmethod
    def parse(cls, url: str) -> Self:
        # The messages quote nothing: in a malformed URL, any part could be a password.
        parts = _URL.fullmatch(url.strip())
        if not parts or int(parts["port"] or 0) > 65535:
            raise PlacerError(
                "the URL must be a server and then an index name: write it like"
                " http://localhost:9200/flickr"
            )
        if not _NAME.fullmatch(parts["name"]):
            raise PlacerError(
                "the URL does not end in a valid index name: use up to 150 lower-case letters,"
                " digits, '-', '_' and '.', and start with a letter or digit"
            )
        scheme = parts["scheme"].lower()
        port = parts["port"] or _DEFAULT_PORTS[scheme]
        root = f"{scheme}://{parts['host'].lower()}:{port}{parts['prefix']}"
        if parts["name"].endswith((LOADING, PREVIOUS)):
            raise PlacerError(
                f"placer's aliases end in {LOADING}, {PREVIOUS}: end the index name otherwise"
            )
        return cls(root, parts["name"], parts["login"] and unquote(parts["login"]))

    def __str__(self) -> str:
        return f"{self.root}/{self.name}"

    def headers(self) -> dict[str, str]:
        authorization = self._authorization()
        if not authorization:
            return {}
        if not (self._is_private() or os.environ.get("PLACER_ALLOW_HTTP") == "1"):
            raise PlacerError(
                f"credentials would cross the network to {self.root} unencrypted:"
                " use https, or set PLACER_ALLOW_HTTP=1"
            )
        return {"authorization": authorization}

    def tls(self) -> ssl.SSLContext | None:
        if not self.root.startswith("https:"):
            return None
        ca_file = os.environ.get("PLACER_CA_FILE") or None
        try:
            context = ssl.create_default_context(cafile=ca_file)
        except OSError:
            raise PlacerError(
                f"no certificate can be read from {ca_file}: set PLACER_CA_FILE to a PEM file"
            ) from None
        # Python 3.13 sets this flag, which refuses the CA that Elasticsearch makes for itself.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context

    def _authorization(self) -> str | None:
        key = os.environ.get("PLACER_API_KEY", "").strip()
        if key and not self.login:
            if not re.fullmatch(r"[\w+/=-]+", key, re.ASCII):
                raise PlacerError("PLACER_API_KEY is not Base64: set it to the key's encoded form")
            return f"ApiKey {key}"
        login = self.login or os.environ.get("PLACER_USER", "")
        password = os.environ.get("PLACER_PASSWORD", "")
        if password and not login:
            raise PlacerError("PLACER_PASSWORD is set without a user: set PLACER_USER too")
        pair = login if ":" in login else f"{login}:{password}"
        return f"Basic {b64encode(os.fsencode(pair)).decode()}" if login else None

    def _is_private(self) -> bool:
        parts = urlsplit(self.root)
        if parts.scheme == "https" or parts.hostname == "localhost":
            return True
        try:
            return ipaddress.ip_address(parts.hostname or "").is_loopback
        except ValueError:
            return False
