"""Each server's official client, behind one interface. Neither retries: `connection` does."""

from typing import Any, Protocol

import orjson

from placer.engines.elastic.address import Address

TIMEOUT_SECONDS = 600
_CONNECTIONS = 64


class Client(Protocol):
    def send(
        self, method: str, path: str, params: dict[str, str], body: bytes | None, media: str
    ) -> tuple[int, Any]:
        """The status and the parsed answer. Raises ConnectionError where there is none."""

    def close(self) -> None: ...


class _Json:
    """Bodies are bytes already, and orjson reads answers several times as fast as `json`."""

    mimetype = "application/json"

    def dumps(self, body: bytes) -> bytes:
        return body

    def loads(self, answer: bytes | str) -> Any:
        try:
            return orjson.loads(answer)
        except orjson.JSONDecodeError:
            return None  # A proxy's error page, or the empty body of a 413.


class ElasticsearchClient:
    def __init__(self, address: Address, version: str) -> None:
        from elasticsearch import Elasticsearch

        tls = address.tls()
        options: dict[str, Any] = {"ssl_context": tls} if tls else {}
        self._client = Elasticsearch(
            address.root,
            headers=address.headers(),
            request_timeout=TIMEOUT_SECONDS,
            max_retries=0,
            connections_per_node=_CONNECTIONS,
            serializer=_Json(),  # type: ignore[arg-type]
            **options,
        )
        # Left alone the client asks for version 9 of the API, which a version 8 server refuses.
        # Both answer version 8, so that is also for a user who may not see the server's version.
        self._api = 8 if not version or version.startswith("8.") else 9

    def send(
        self, method: str, path: str, params: dict[str, str], body: bytes | None, media: str
    ) -> tuple[int, Any]:
        from elasticsearch import ApiError, TransportError

        form = f"application/vnd.elasticsearch+{{}}; compatible-with={self._api}"
        headers = {"accept": form.format("json"), "content-type": form.format(media)}
        try:
            answer = self._client.perform_request(
                method, path, params=params, headers=headers, body=body
            )
        except ApiError as refusal:
            return refusal.meta.status, refusal.body
        except TransportError as failure:
            raise ConnectionError(type(failure).__name__) from None
        return answer.meta.status, answer.body

    def close(self) -> None:
        self._client.close()


class OpenSearchClient:
    def __init__(self, address: Address) -> None:
        from opensearchpy import OpenSearch

        self._client = OpenSearch(
            address.root,
            headers=address.headers(),
            ssl_context=address.tls(),
            timeout=TIMEOUT_SECONDS,
            max_retries=0,
            pool_maxsize=_CONNECTIONS,
            serializer=_Json(),
        )

    def send(
        self, method: str, path: str, params: dict[str, str], body: bytes | None, media: str
    ) -> tuple[int, Any]:
        from opensearchpy import SerializationError, TransportError

        headers = {"content-type": f"application/{media}"}
        try:
            return 200, self._client.transport.perform_request(
                method, path, params=params, body=body, headers=headers
            )
        except SerializationError:
            return 200, None
        except TransportError as failure:
            if not isinstance(failure.status_code, int):
                raise ConnectionError(type(failure).__name__) from None
            return failure.status_code, failure.info

    def close(self) -> None:
        self._client.close()
