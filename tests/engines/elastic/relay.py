"""A loopback relay in front of the real test server. It can add faults, TLS or a disguise."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

HANG_UP = None


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    upstream: str

    def forward(self, body=None):
        """The real server's status and answer."""
        media = self.headers.get("content-type", "application/json")
        media = re.sub(r"vnd\.elasticsearch\+|;.*", "", media)
        with urllib3.PoolManager() as pool:
            answer = pool.request(
                self.method,
                self.upstream + self.path,
                body=body or self.body or None,
                headers={"content-type": media},
            )
        return answer.status, answer.json()


class Relay(ThreadingHTTPServer):
    """`meddle(request)` gives the status and answer to send, or HANG_UP."""

    request_queue_size = 64

    def __init__(self, upstream, as_elasticsearch, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.upstream, self.as_elasticsearch = upstream, as_elasticsearch
        self.meddle, self.requests = Request.forward, []

    def to(self, url):
        return url.replace(self.upstream, self.url)

    def on(self, endpoint, fault):
        self.meddle = lambda request: (fault if endpoint in request.path else Request.forward)(
            request
        )


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body, self.server.upstream)
        self.server.requests.append(request)
        outcome = self.server.meddle(request)
        if outcome is not HANG_UP:
            with suppress(OSError):  # The client has given up.
                self.answer(*outcome, headers.get("accept", ""))

    def answer(self, status, answer, accepted):
        is_json = not isinstance(answer, bytes)
        media = accepted if "vnd.elasticsearch" in accepted else "application/json"
        if self.path == "/" and is_json and "version" in answer:
            answer = ELASTICSEARCH if self.server.as_elasticsearch else OPENSEARCH
        data = json.dumps(answer).encode() if is_json else answer
        self.send_response(status)
        if data:
            self.send_header("content-type", media if is_json else "text/html")
        self.send_header("content-length", str(len(data)))
        if self.server.as_elasticsearch and status != 401:
            self.send_header("x-elastic-product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass


ELASTICSEARCH = {"version": {"number": "9.1.5"}}
OPENSEARCH = {"version": {"number": "3.5.0", "distribution": "opensearch"}}


@contextmanager
def relaying(upstream, as_elasticsearch=False, tls=None):
    with Relay(upstream, as_elasticsearch, tls) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        try:
            yield relay
        finally:
            relay.shutdown()


def error(status, kind, reason=""):
    return {"status": status, "error": {"type": kind, "reason": reason}}
