"""Sizes of what comes back from models, servers, agents and identity providers."""

import json
from itertools import product

from aiohttp import web

from tests.a2a.team import Wire, message
from tests.limits.probes import (
    CHAT,
    a_hosted_run,
    configure,
    names,
)
from tests.limits.site import (
    Issuer,
    an_agent,
    as_json,
    cards_of,
    mcp_server,
    reviewing_a_server,
    reviewing_an_agent,
    reviewing_with_tokens,
    signs_in,
)
from tests.support import wire
from tests.support.gateway import bearer
from tests.support.provider import Call, Turn

_FINISH = b'data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}\n\n'
_ENDING = _FINISH + b"data: [DONE]\n\n"


def card(answer):
    """`answer` is a function of the card's text and `n`."""

    def probe(party, n):
        async def handle(request):
            return answer(json.dumps(cards_of(request)), n)

        return reviewing_an_agent(party, party.site.serve(handle))

    return probe


def redirects(party, n):
    async def handle(request):
        if (hop := int(request.query.get("hop", 0))) < n:
            raise web.HTTPTemporaryRedirect(request.url.with_query(hop=hop + 1))
        return as_json(json.dumps(cards_of(request)))

    return reviewing_an_agent(party, party.site.serve(handle))


def agents_answer(party, n):
    async def handle(_):
        task = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"}}
        return as_json(json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"task": task}}).ljust(n))

    return Wire(party.gateway, party.key, an_agent(party, handle)).post("SendMessage", message=message("Hi"))


def tokens(answer):
    def probe(party, n):
        async def handle(_):
            return as_json(answer(n))

        return reviewing_with_tokens(party, party.site.serve(handle))

    return probe


def long_token(party, n):
    """Base64 skips some lengths, so two parts are padded."""
    issuer = Issuer(party)
    most = (n - len(issuer.token({"a": ""}, a=""))) * 3 // 4
    near = (
        issuer.token({"a": "a" * some}, a="a" * (most - less))
        for some, less in product(range(3), range(-1, 4))
    )
    return party.gateway.http.get("/v1/models", headers=bearer(next(one for one in near if len(one) == n)))


def answering(party, *turns, size=0):
    """The name of a model that takes these turns."""
    waiting = list(turns)

    async def handle(request):
        asked = await request.json()
        whole, events = wire.chat(waiting.pop(0), asked)
        if asked.get("stream"):
            return web.Response(body=b"".join(events), content_type="text/event-stream")
        return web.Response(body=json.dumps(whole).encode().ljust(size), content_type="application/json")

    party.site.serve(handle, "v1")
    return "site"


def models_reply(party, n):
    return party.send("POST", "/v1/chat/completions", CHAT | {"model": answering(party, Turn(), size=n)})


def _events(delta, n):
    """One event of a chat stream, and then comments, `n` bytes in all."""
    yield (first := b"data: %b\n\n" % json.dumps({"choices": [{"index": 0, "delta": delta}]}).encode())
    whole, rest = divmod(n - len(first), 2**20)
    yield from (b":".ljust(size - 2) + b"\n\n" for size in [2**20] * whole + [rest])


def streaming(events, **settings):
    """Whether all of a model's stream arrives."""

    def probe(party, n):
        async def handle(_):
            return web.Response(body=b"".join([*events(n), _ENDING]), content_type="text/event-stream")

        configure(party, **settings)
        party.site.serve(handle, "v1")
        answer = party.send("POST", "/v1/chat/completions", CHAT | {"model": "site", "stream": True})
        return b"[DONE]" in answer.content[-100:] and len(answer.content) >= n - 2**20

    return probe


def _calling(n):
    return Turn(calls=[Call("look", {"at": name}) for name in names(n)])


def calls_in_a_reply(party, n):
    reply = party.ok("POST", "/v1/chat/completions", CHAT | {"model": answering(party, _calling(n))})
    return len(reply["choices"][0]["message"].get("tool_calls") or ()) == n


def last_deployment(party, n):
    failures = [web.Response(status=500) for _ in range(n - 1)]

    async def handle(request):
        return failures.pop() if failures else web.json_response(wire.chat(Turn(), await request.json())[0])

    party.site.serve(handle, "v1")
    return party.send("POST", "/v1/chat/completions", CHAT | {"model": "spread"}).is_success


def calls_in_a_turn(party, n):
    run_id = a_hosted_run(party, answering(party, _calling(n), Turn()))
    return "too_many_proposals" not in party.send("GET", f"/runs/{run_id}/events").raise_for_status().text


PROBES = {
    "a2a: An agent's answer": agents_answer,
    "a2a: A card": card(lambda body, n: as_json(body.ljust(n))),
    "agents: Calls in one turn": calls_in_a_turn,
    "credentials: A provider's answer": tokens(lambda n: '{"access_token": "fake-token"}'.ljust(n)),
    "credentials: An access or refresh token": tokens(
        lambda n: json.dumps({"access_token": "fake-token", "refresh_token": "r" * n})
    ),
    "egress: Redirects for one request": redirects,
    "egress: One event of a stream": streaming(lambda n: [b":".ljust(n - 2), b"\n\n"]),
    "guard: Events that wait for a decision": streaming(
        lambda n: _events({"content": "AKIA"}, n - len(_FINISH)), guard={"replies": {"secrets": "mask"}}
    ),
    "models: Tool calls that are held back from a stream": streaming(
        lambda n: _events(
            {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "pay"}}]}, n - len(_ENDING)
        )
    ),
    "tenants: A provider's document": lambda party, n: signs_in(party, Issuer(party, size=n).token()),
    "tenants: A token": long_token,
    "local-tools: Tool calls in one reply": calls_in_a_reply,
    "models: A reply": models_reply,
    "models: Deployments tried for one request": last_deployment,
    "tools: A message from a server": lambda party, n: reviewing_a_server(party, mcp_server(party, size=n)),
    "tools: Pages of one list of a server": lambda party, n: reviewing_a_server(
        party, mcp_server(party, pages=n)
    ),
}
