"""JSON over HTTP to the gateway."""

import dataclasses
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from tallygate.client.errors import GatewayError

#: The gateway writes to a waiting connection far more often than this.
SILENCE_SECONDS = 60


def encode(value: Any) -> bytes:
    return json.dumps(value, default=_plain, ensure_ascii=False).encode(errors="replace")


def _plain(value: Any) -> Any:
    """Anything else, such as a date or a decimal, is sent as the text that a model would be shown."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return list(value)
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


class Post:
    """One request, whose reply is read a line at a time."""

    _response: HTTPResponse

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = urlsplit(url)
        self._headers = {**headers, "content-type": "application/json"}
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        self._connection = kind(self._url.netloc, timeout=SILENCE_SECONDS)

    def send(self, body: bytes) -> None:
        with self._reporting():
            self._connection.request("POST", self._url.path, body, self._headers)
            self._response = response = self._connection.getresponse()
            if response.status >= 300:
                raise GatewayError(f"the gateway answered {response.status}: {_reason(response.read())}")

    def receive(self) -> Any:
        """Blank lines only keep the connection alive."""
        with self._reporting():
            for line in self._response:
                if line.strip():
                    return json.loads(line)
            raise ConnectionError("the connection closed early")

    def close(self) -> None:
        """The shutdown wakes another thread that is reading."""
        if connected := self._connection.sock:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)
        self._connection.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, HTTPException, ValueError) as error:
            raise GatewayError(f"no answer from the gateway at {self._url.hostname}: {error}") from error


def _reason(body: bytes) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return body[:200].decode(errors="replace")
