"""Times, tried on a gateway whose clocks leap forward: `party.leap(seconds)`."""

import asyncio
import json
import time
from functools import partial

from aiohttp import web

from tallygate.core import clock
from tests.console.people import Person, hidden, link
from tests.isolation.cases import approvals, credentials, hub
from tests.limits.probes import (
    CHAT,
    Near,
    call_back,
    configure,
    once,
)
from tests.limits.rows.upstreams import answering
from tests.limits.site import (
    Issuer,
    cards_of,
    mcp_server,
    reviewing_a_server,
    reviewing_an_agent,
    reviewing_with_tokens,
    signs_in,
)
from tests.runs.holder import Holder
from tests.runs.holder import answering as answers_to
from tests.support.gateway import bearer
from tests.support.provider import Call, Turn


def outwait(party, n):
    """Leaps, and lets the timers fire that are now due."""
    party.leap(n)
    time.sleep(0.5)


def lasting(begin):
    """`begin` makes something, and returns a function that uses it."""

    def probe(party, n):
        use = begin(party)
        party.leap(n)
        return use()

    return probe


def console_link(party):
    address = link(party.gateway.installation, party.gateway.url, party.name, "admin")
    return partial(party.cleanup.enter_context(Person(party.gateway.url)).post, address)


def console_session(party):
    person = party.cleanup.enter_context(Person(party.gateway.url))
    # After a leap, the gateway closes a connection that was kept, perhaps just as it is used.
    person.headers["connection"] = "close"
    return partial(person.enter("sign-in", key=party.key).get, "keys")


def review_page(party):
    post = partial(party.gateway.http.post, f"/review/{approvals.a_request(party)}")
    ticket = hidden(post(data={"key": party.key}).text, "ticket")
    return partial(post, data={"ticket": ticket, "answer": "reject"})


def consent(party):
    server = credentials.a_consent(party)
    return partial(party.send, "POST", f"/connections/{server}/confirm", party.notes)


def answered_call(party):
    """The answer is metered on the run whose model made the call."""
    call, holder = Call("look", {}), Holder(party.gateway, party.name, party.key, party.key_id)
    party.ok("POST", "/v1/chat/completions", CHAT | {"model": answering(party, Turn(calls=[call]))})

    def answer():
        holder.chat(messages=answers_to(call)).raise_for_status()
        return len({row["run"] for row in party.ok("GET", "/usage/calls")["items"]}) == 1

    return answer


def mcp_session(party):
    headers = hub.ACCEPT | {"mcp-session-id": hub.a_session(party)}
    return partial(party.send, "POST", "/mcp", hub.rpc("ping")["json"], headers=headers)


def after_the_provider(change):
    def begin(party):
        issuer = Issuer(party)
        token = issuer.token()
        assert signs_in(party, token)
        change(issuer)
        return partial(signs_in, party, token)

    return begin


def running_function(party, n):
    configure(party, local_tools={"look": {"effect": "read"}})
    with party.gateway.http.stream(
        "POST", "/actions", json={"tool": "look"}, headers=bearer(party.key)
    ) as call:
        lines = filter(None, call.iter_lines())
        started = json.loads(next(lines))
        outwait(party, n)
        party.send("POST", "/actions/outcome", {"id": started["go"], "text": "done"})
        return '"done"' in next(lines)


def slow(ask, answer):
    """The upstream that `ask` is given takes `n` seconds."""

    def probe(party, n):
        async def handle(request):
            await asyncio.to_thread(outwait, party, n)
            return web.json_response(answer(request))

        return ask(party, party.site.serve(handle))

    return probe


def to_the_second(probe):
    """For a time that is sent in whole seconds. It is tried again if a new second began meanwhile."""

    def within_one(party, n):
        while True:
            second, answer = clock.now() // clock.SECOND, probe(party, n)
            if second == clock.now() // clock.SECOND:
                return answer

    return within_one


def slow_server(party, n):
    delays = [n]

    async def first_is_slow():
        if delays:
            await asyncio.to_thread(outwait, party, delays.pop())

    return reviewing_a_server(party, mcp_server(party, before_listing=first_is_slow))


PROBES = {
    "a2a: Reading a card": Near(slow(reviewing_an_agent, cards_of), 8),
    "a2a: A signed callback's clock may differ by": to_the_second(
        lambda party, n: call_back(party, age=n).is_success
    ),
    "approvals: From signing in on the page to answering": Near(lasting(review_page), 20),
    "console: A link": Near(lasting(console_link), 20),
    "console: A session": Near(lasting(console_session), 20),
    "credentials: Waiting for a provider": Near(
        slow(reviewing_with_tokens, lambda _: {"access_token": "fake-token"}), 8
    ),
    "credentials: Each step of connecting": Near(lasting(consent), 20),
    "tenants: A withdrawn signing key is still trusted for": Near(
        lasting(after_the_provider(Issuer.rotate)), 20
    ),
    "tenants: The last keys are trusted while the provider is down for": Near(
        lasting(after_the_provider(Issuer.go_down)), 20
    ),
    "tenants: The provider's clock may be ahead by": to_the_second(
        lambda party, n: signs_in(party, once(Issuer, party).token(nbf=clock.now() // 1000 + n))
    ),
    "local-tools: A function's running time": Near(running_function, 20),
    "runs: A tool call's id leads back to its run for": Near(lasting(answered_call), 20),
    "tools: Each request to connect or read definitions, over HTTP": Near(slow_server, 10),
    "tools: A client's session": Near(lasting(mcp_session), 20),
}
