"""A gateway's API over HTTP. Commands use it through `gateway`, unless they stream or have no endpoint.

An answer is read into the type that the API wrote it from, so that one printer serves both modes.
"""

import asyncio
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, TypeAdapter, ValidationError

from tallygate.cli import address, mode
from tallygate.cli.output import to_json, visible
from tallygate.core.callers import EXPECTED_TENANT
from tallygate.core.errors import Refusal, Unavailable, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.egress import ANYWHERE, Egress, Reply

T = TypeVar("T")

ALLOW_HTTP = "TALLYGATE_ALLOW_HTTP"
#: Longer than the audit stream, which is silent while nothing happens, stays open.
SILENCE_SECONDS = 330
_PAGE = 1000

_reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True, repr=False)
class Api:
    url: str
    key: str | None = None
    #: The gateway refuses a key of any other.
    tenant: str | None = None
    timeout: float = SILENCE_SECONDS

    @classmethod
    def from_environment(cls, tenant: str | None) -> Self:
        key, url = address.key(mode.ADMIN_KEY), os.environ.get("TALLYGATE_URL")
        if not key:
            raise Refusal(f"{mode.ADMIN_KEY} is empty", hint="give it a key, or unset it to work locally")
        if not url:
            raise Refusal(f"{mode.ADMIN_KEY} is set, and TALLYGATE_URL is not", hint="name the gateway in it")
        url = address.checked(url)
        is_safe = url.lower().startswith("https:") or mode.is_this_machine(url)
        if not (is_safe or os.environ.get(ALLOW_HTTP) == "1"):
            raise Refusal(
                f"the key would go to {url} unencrypted",
                code="plain_http",
                hint=f"use https, or set {ALLOW_HTTP}=1 on a network that you trust",
            )
        return cls(url, key, tenant)

    def get(self, kind: type[T], route: str, /, **query: object) -> T:
        return self.call(kind, "GET", route, **query)

    def post(self, kind: type[T], route: str, body: object = None, /, **query: object) -> T:
        return self.call(kind, "POST", route, body, **query)

    def call(self, kind: type[T], method: str, route: str, body: object = None, /, **query: object) -> T:
        return self.read(kind, b"".join(self.stream(method, route, body, **query)))

    def read(self, kind: type[T], content: bytes) -> T:
        with self._understanding():
            answer: T = _reader(kind).validate_json(content or b"null")
        return answer

    def items(self, kind: type[T], route: str, most: int | None = None, /, **query: object) -> list[T]:
        """Every page of a list, or its first `most` items."""
        found: list[T] = []
        cursor = None
        while True:
            page = self.get(Json, route, **query, limit=min(most or _PAGE, _PAGE), cursor=cursor)
            with self._understanding():
                found += [self.read(kind, to_json(item)) for item in page["items"]]
            if not (cursor := page.get("next")) or (most and len(found) >= most):
                return found[:most]

    def stream(self, method: str, route: str, body: object = None, /, **query: object) -> Iterator[bytes]:
        """The answer, as it arrives. A body that is not bytes is sent as JSON."""
        given = {name: value for name, value in query.items() if value is not None}
        url = f"{self.url}{route}?{urlencode(given, doseq=True)}".removesuffix("?")
        if isinstance(body, BaseModel):
            body = body.model_dump(mode="json", by_alias=True, exclude_unset=True)
        content = body if body is None or isinstance(body, bytes) else to_json(body)
        with asyncio.Runner() as loop:
            egress = Egress()
            try:
                request = egress.request(
                    method,
                    url,
                    reach=ANYWHERE,
                    headers=self._headers(body),
                    body=content,
                    timeout=self.timeout,
                )
                with loop.run(request) as reply:
                    if reply.status >= 300:
                        raise self._refusal(reply, loop.run(reply.read()))
                    while chunk := loop.run(reply.chunk()):
                        yield chunk
            except UpstreamFailed as failure:
                raise Unavailable(
                    f"no gateway answers at {self.url}: {failure.message}",
                    hint="is `tallygate serve` running?",
                ) from None
            finally:
                loop.run(egress.close())

    def _headers(self, body: object) -> Mapping[str, str]:
        headers = {
            "content-type": "application/octet-stream" if isinstance(body, bytes) else "application/json",
            "authorization": self.key and f"Bearer {self.key}",
            EXPECTED_TENANT: None if self.tenant is None else quote(self.tenant),
        }
        return {name: value for name, value in headers.items() if value is not None}

    def _refusal(self, reply: Reply, content: bytes) -> Refusal:
        with self._understanding(f"with status {reply.status}"):
            error = _reader(Json).validate_json(content)["error"]
            refusal = Refusal("\n".join(map(visible, str(error["message"]).split("\n"))), code=error["code"])
        refusal.status = reply.status
        return refusal

    @contextmanager
    def _understanding(self, how: str = "in a form that this version does not know") -> Iterator[None]:
        try:
            yield
        except (ValidationError, KeyError, TypeError):
            raise Unavailable(f"{self.url} answered {how}", hint="is it a Tallygate gateway?") from None
