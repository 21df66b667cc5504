"""A scripted model provider on loopback that speaks OpenAI's and Anthropic's APIs."""

import asyncio
import json
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web

from tests.support import wire
from tests.support.loopback import serving
from tests.support.wire import Call, Turn

__all__ = ["PRICE", "Call", "Fault", "Provider", "Turn", "provider"]

PROVIDER_KEY = "sk-fake-provider-key"
PRICE = {"input": 1, "output": 2}
_SPELLINGS = {
    "/v1/chat/completions": wire.chat,
    "/v1/messages": wire.messages,
    "/v1/responses": wire.responses,
}


@dataclass
class Fault:
    """A turn that is delivered badly."""

    turn: Turn = field(default_factory=Turn)
    status: int | None = None
    headers: dict = field(default_factory=dict)
    delay: float = 0
    #: Sends this many events (a negative number counts from the end), then breaks off or waits for `gate`.
    after: int | None = None
    gate: threading.Event | None = None


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    raw: bytes
    body: dict
    dropped: bool = False


class Provider:
    """`script(model, ...)` sets the turns for one model name, and `respond` answers for all others."""

    def __init__(self):
        self.url = None
        self.requests = []
        self.respond = lambda seen: Turn()
        self._scripts = {}

    def config(self):
        """Routes `openai/NAME` and `anthropic/NAME` to the model NAME here."""
        return {
            "providers": {
                "openai": {"api": "openai", "base_url": f"{self.url}/v1", "api_key": PROVIDER_KEY},
                "anthropic": {"api": "anthropic", "base_url": self.url, "api_key": PROVIDER_KEY},
            },
            "models": {
                f"{api}/*": {"provider": api, "model": "*", "price": PRICE} for api in ("openai", "anthropic")
            },
        }

    def script(self, *turns, model=None):
        """Returns the model's name. Its last turn repeats."""
        model = model or f"model-{uuid.uuid4().hex[:8]}"
        self._scripts[model] = list(turns)
        return model

    def seen(self, model):
        return [seen for seen in self.requests if seen.body.get("model") == model]

    async def handle(self, request):
        raw = await request.read()
        headers = {name.lower(): value for name, value in request.headers.items()}
        seen = Seen(request.method, request.path, headers, raw, json.loads(raw or "{}"))
        self.requests.append(seen)
        try:
            return await self._answer(request, seen)
        except asyncio.CancelledError:
            seen.dropped = True
            raise

    async def _answer(self, request, seen):
        script = self._scripts.get(seen.body.get("model"))
        step = (script.pop(0) if len(script) > 1 else script[0]) if script else self.respond(seen)
        fault = step if isinstance(step, Fault) else Fault(step)
        await asyncio.sleep(fault.delay)
        if fault.status:
            return web.json_response(
                {"error": {"message": f"scripted, for {PROVIDER_KEY}"}},
                status=fault.status,
                headers=fault.headers,
            )
        if seen.path not in _SPELLINGS:
            return web.json_response(_other(seen, fault.turn))
        whole, events = _SPELLINGS[seen.path](fault.turn, seen.body)
        if not seen.body.get("stream"):
            await _opened(fault.gate)
            return web.json_response(whole)
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for data in events[: fault.after]:
            await response.write(data)
        if fault.after is not None and not fault.gate:
            await asyncio.sleep(0.1)
            request.transport.abort()
        elif fault.after is not None:
            await _opened(fault.gate)
            await response.write(b"".join(events[fault.after :]))
        return response


async def _opened(gate):
    while gate and not gate.is_set():
        await asyncio.sleep(0.02)


def _other(seen, turn):
    if seen.path == "/v1/embeddings":
        data = [{"object": "embedding", "index": 0, "embedding": [0.5, 0.25]}]
        usage = turn.counts(prompt_tokens=turn.input, total_tokens=turn.input)
        return {"object": "list", "data": data, "model": turn.named(seen.body), "usage": usage}
    if seen.path == "/v1/models":
        return {"object": "list", "data": []}
    if seen.path.endswith("_tokens"):
        return {"input_tokens": turn.input}
    return wire.responses(turn, {"model": "stored"})[0] | {"id": seen.path.split("/")[3], "data": []}


@contextmanager
def provider():
    scripted = Provider()
    app = web.Application(client_max_size=2**27)
    app.router.add_route("*", "/v1/{rest:.*}", scripted.handle)
    with serving(app) as scripted.url:
        yield scripted
