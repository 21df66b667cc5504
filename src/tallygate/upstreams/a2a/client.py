"""Sends requests to a remote agent. All that comes back has the gateway's credentials taken out."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tallygate.core import jsonio, sse
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, UpstreamFailed, UpstreamTimeout
from tallygate.core.jsonio import Json
from tallygate.egress import Egress, Reply, Unreachable
from tallygate.telemetry import spans
from tallygate.upstreams.a2a.cards import MAX_CARD_BYTES
from tallygate.upstreams.a2a.protocol import DEPTH_HEADER, MAX_MESSAGE_BYTES, VERSION
from tallygate.upstreams.credentials import Broker, Lease
from tallygate.upstreams.mcp import Lost, RpcError
from tallygate.upstreams.target import Target

CARD_SECONDS = 15
_RESERVED_CODES = range(-32768, -31999)
_HEADERS = {"a2a-version": VERSION, "content-type": "application/json"}


async def fetch_card(egress: Egress, target: Target) -> bytes:
    url, headers = target.spec.url or "", {**target.spec.headers, "a2a-version": VERSION}
    try:
        async with asyncio.timeout(CARD_SECONDS):
            with await egress.request("GET", url, reach=target.reach, headers=headers, timeout=None) as reply:
                if reply.status != 200:
                    raise UpstreamFailed(f"the agent answered {reply.status} when asked for its card")
                return await reply.read(MAX_CARD_BYTES)
    except TimeoutError:
        raise UpstreamTimeout(f"the agent's card did not come within {CARD_SECONDS} s") from None


@dataclass(frozen=True)
class Client:
    egress: Egress
    broker: Broker

    async def ask(
        self, target: Target, caller: Caller, method: str, params: Json, about: str | None
    ) -> AsyncGenerator[Any]:
        """Gives the one result, or each of a stream's. The token is for this `method` and task only.

        Raises the agent's `RpcError`; `Lost` if it may have acted; or another refusal if it has not.
        """
        lease = await self.broker.lease(target, caller, method, about)
        headers = {**_HEADERS, **lease.headers, DEPTH_HEADER: str(caller.depth)}
        headers |= spans.current.get().carrier()
        body = jsonio.encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        try:
            with await self.egress.request(
                "POST",
                target.spec.url or "",
                reach=target.reach,
                headers=headers,
                body=body,
                timeout=target.spec.timeout,
            ) as reply:
                status = reply.status
                if not 300 <= status < 500:
                    async for data in _answers(reply):
                        yield _result(lease.redact(data))
                    return
                if status != 401 and (error := await _protocol_error(reply, lease)):
                    raise error
        except Unreachable:
            raise
        except UpstreamFailed as failure:
            raise Lost(failure.message, code=failure.code) from None
        if status == 401:
            await self.broker.rejected(lease)
        raise UpstreamFailed(f"the agent turned the request away with {status}", code="upstream_refused")


async def _answers(reply: Reply) -> AsyncGenerator[bytes]:
    if not reply.headers.get("content-type", "").startswith("text/event-stream"):
        yield await reply.read(MAX_MESSAGE_BYTES)
        return
    framer, silent = sse.Framer(), True
    while chunk := await reply.chunk():
        for event in sse.events(framer.feed(chunk)):
            silent = False
            yield event.data
    if silent:
        raise UpstreamFailed("the agent's stream ended with no event")


async def _protocol_error(reply: Reply, lease: Lease) -> RpcError | None:
    """Some agents send theirs with a 4xx. A code outside JSON-RPC's own range may be a proxy's."""
    try:
        _result(lease.redact(await reply.read(MAX_MESSAGE_BYTES)))
    except RpcError as error:
        return error if error.code in _RESERVED_CODES else None
    except Refusal:
        pass
    return None


def _result(data: bytes) -> Any:
    with suppress(Refusal):
        match jsonio.parse(data):
            case {"error": {"code": int(code)} as error}:
                raise RpcError(code, str(error.get("message", "")))
            case {"result": result}:
                return result
    raise UpstreamFailed("the agent's answer is not JSON-RPC", code="invalid_agent_response")
