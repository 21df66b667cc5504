"""Requests to the gateway as an outsider makes them, and what their replies come to."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from tallygate.actions.action import OUTCOME
from tallygate.core import jsonio, paths, sse
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import web

OK = "ok"


class Reply(NamedTuple):
    #: Its HTTP status, `ok` or what became of it, and its reason codes.
    marks: frozenset[str] = frozenset({OK})
    text: str = ""
    value: Any = None

    @property
    def approval(self) -> str | None:
        found = (outcome.get("approval_id") for outcome in _outcomes(self.value))
        return next(filter(None, found), None)


async def send(
    client: web.Client, method: str, path: str, body: object = None, headers: Mapping[str, str] = {}
) -> Reply:
    if isinstance(body, str):
        body, headers = body.encode(), {"content-type": "application/json", **headers}
    with await client.send(method, path, body, headers) as reply:
        content, status = await reply.read(), reply.status
        streamed = reply.headers.get("content-type", "").startswith("text/event-stream")
    return reply_of(status, content, streamed=streamed)


def reply_of(status: int, content: bytes, *, streamed: bool) -> Reply:
    value = None
    with suppress(Refusal, IndexError):
        value = jsonio.parse(list(sse.events(content))[-1].data if streamed else content)
    marks = {str(status), *_codes(value)}
    failed = status >= 400 or paths.one_at(value, "error") or paths.one_at(value, "result.isError")
    return Reply(frozenset(marks | {"error" if failed else OK}), content.decode(errors="replace"), value)


async def rpc(
    client: web.Client, path: str, method: str, params: Json, headers: Mapping[str, str] = {}
) -> Reply:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return await send(
        client, "POST", path, message, {"accept": "application/json, text/event-stream", **headers}
    )


def _outcomes(value: Any) -> Iterator[Json]:
    for holder in (*paths.values_at(value, "result._meta"), *paths.values_at(value, "error.data")):
        if isinstance(holder, dict) and OUTCOME in holder:
            yield holder[OUTCOME]


def _codes(value: Any) -> Iterator[str]:
    for outcome in _outcomes(value):
        yield from (outcome["status"], *outcome["reason_codes"])
    for path in ("error.code", "error.data.reason"):
        yield from (str(code).lower() for code in paths.values_at(value, path))
