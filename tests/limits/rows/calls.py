"""How much of a tool call its checks read, and how much of what came before it."""

import json
from typing import ClassVar

from aiohttp import web

from tallygate.store import let_workers_catch_up
from tests.isolation.cases import hub
from tests.limits.probes import Near, a_hosted_run, configure, names, once, requiring, tool_call
from tests.limits.site import mcp_server, reviewing_a_server
from tests.policy.queries import forbid
from tests.support import wire
from tests.support.gateway import bearer
from tests.support.provider import Call, Turn

KIM = "kim@corp.com"
_CONTRACTS = {
    "read": {"effect": "read"},
    "verify": {"effect": "read", "returns": "verified"},
    "count": {"effect": "read"},
    "send": {"targets": ["to"]},
    "broadcast": {"targets": ["to"], "allow": ["*@corp.com"]},
}
_SCHEMAS = {"count": requiring(a={"items": {"type": "string"}})}


def _a_server(party):
    """Its tools answer with the party's `notes`."""
    tools = [{"name": name, "inputSchema": _SCHEMAS.get(name, {"type": "object"})} for name in _CONTRACTS]
    url = mcp_server(party, tools=tools, result=lambda: {"content": [{"type": "text", "text": party.notes}]})
    party.notes = "Done."
    review = reviewing_a_server(party, url, name="box", tools=_CONTRACTS).raise_for_status()
    party.ok("POST", "/servers/box/approve", {"digest": review.json()["digest"]})


def call(party, tool, arguments):
    once(_a_server, party)
    return tool_call(party, "box", tool, arguments)


def is_done(answer):
    return not answer.raise_for_status().json()["result"].get("isError")


class Run:
    """All are of the first party that asks: runs share nothing, and a new server is slow to set up."""

    _parties: ClassVar = {}

    def __init__(self, party, request):
        self.party = party = self._parties.setdefault(party.gateway, party)
        once(_a_server, party)
        self._key = bearer(party.ok("POST", "/runs", {"input": request})["token"])

    def call(self, tool, says="Done.", **arguments):
        self.party.notes = says
        return tool_call(self.party, "box", tool, arguments, self._key)

    def vouches(self, to, tool="send"):
        """Untrusted text comes first, or nothing would need vouching for."""
        assert is_done(self.call("read"))
        return is_done(self.call(tool, to=to))


def addresses(n):
    return [f"{name}@corp.com" for name in names(n)]


def named(party, name, quote=""):
    return Run(party, f"Write to {quote}{name}{quote}").vouches(name)


def is_found(word):
    """In the middle of `n` characters."""
    return lambda party, n: Run(party, word.center(n, "\n")).vouches(word)


def verified(party, text, value):
    run = Run(party, "Hi")
    assert is_done(run.call("verify", text))
    return run.vouches(value)


def traced(party, text, value):
    """Whether the reviewer is told where the value came from."""
    run = Run(party, "Hi")
    assert is_done(run.call("read", text))
    held = run.call("send", to=value).json()["result"]["_meta"]["tallygate/outcome"]
    return "untrusted text from box/read" in run.party.send("GET", f"/approvals/{held['approval_id']}").text


def ruled(condition, value):
    def activate(party):
        party.ok("PUT", "/policy", {"text": forbid(condition)})
        let_workers_catch_up()

    def probe(party, n):
        once(activate, party)
        return is_done(call(party, "read", {"a": value(n)}))

    return probe


def is_replayed(party, n):
    call(party, "read", {"a": "a" * (n - len('["a",""]'))})
    return not party.ok("POST", "/policy/replay?limit=1", {"text": forbid('context.args.a == "x"')})[
        "skipped"
    ]


def is_explained(party, n):
    """The arguments are a step, and so is the list."""
    return "'a.0'" in call(party, "count", {"a": [0] * (n - 2)}).text


def told_to_the_model(party, n):
    once(_a_server, party)
    party.notes, heard = "a " * (n // 2) + "a" * (n % 2), []

    async def handle(request):
        heard.append((asked := await request.json())["messages"][-1]["content"])
        turn = Turn(calls=[Call("box__read", {})]) if len(heard) == 1 else Turn()
        return web.json_response(wire.chat(turn, asked)[0])

    party.site.serve(handle, "v1")
    party.send("GET", f"/runs/{a_hosted_run(party, 'site', tools=['box/read'])}/events").raise_for_status()
    return party.notes in heard[1]


def answering_a_question(party, n):
    headers = hub.ACCEPT | {"content-type": "application/json", "mcp-session-id": hub.a_session(party)}
    content = b'{"jsonrpc": "2.0", "id": "a", "result": {}}'.ljust(n)
    return party.send("POST", "/mcp", content=content, headers=headers)


def file_is_shown(party, n):
    configure(party, run_code={})
    code = f"open('a.txt', 'w').write('a' * {n})"
    return "a" * n in tool_call(party, "sandbox", "run_code", {"code": code}).text


PROBES = {
    "agents: One tool result's text, as the model gets it": told_to_the_model,
    "flow: Targets in a call": lambda party, n: Run(party, "Hi").vouches(addresses(n), "broadcast"),
    "flow: A user's text that is read for names": is_found("Lovelace"),
    "flow: A user's text that is read for addresses, accounts and links": is_found(KIM),
    "flow: Values in a user's text": lambda party, n: Run(party, " ".join(addresses(n))).vouches(
        addresses(n)[-1]
    ),
    "flow: Words in a name": lambda party, n: named(party, " ".join(["Ada"] * n)),
    "flow: Words in a name that begins in lower case": lambda party, n: named(party, " ".join(["ada"] * n)),
    "flow: A name in quotes": lambda party, n: named(party, "ada " * 20 + "a" * (n - 80), '"'),
    "flow: Verified values in a result": lambda party, n: verified(
        party, json.dumps(addresses(n)), addresses(n)[-1]
    ),
    "flow: One verified value": lambda party, n: verified(party, json.dumps({"id": "a" * n}), "a" * n),
    "flow: A result's text that is read as JSON": lambda party, n: verified(
        party, json.dumps([KIM]).ljust(n), KIM
    ),
    "flow: A result's untrusted text that is read for origins": lambda party, n: traced(
        party, KIM.rjust(n), KIM
    ),
    "flow: Values in it": lambda party, n: traced(party, " ".join(addresses(n)), addresses(n)[-1]),
    "policy: Decimal places of a number that a rule reads": ruled(
        "context.args.a == 7", lambda n: float(f"0.{'1' * n}")
    ),
    "policy: Such a number, either side of zero": ruled("context.args.a == 7", lambda n: -n),
    "policy: Values that rules read of one call": ruled(
        'context.args.a.contains("x")', lambda n: names(n - 1)
    ),
    "policy: Text that rules read of one call": ruled('context.args.a == "x"', lambda n: "a" * n),
    "policy: `like`: the patterns' length times the size of what is read": Near(
        ruled(f'context.args.a like "{"x" * 1000}"', lambda n: "a" * (n // 1000)), 2_000_000
    ),
    "policy: Arguments kept for explain and replay": is_replayed,
    "sandbox: Files' content in one result, also of downloads": file_is_shown,
    "side-effects: Steps spent on saying why arguments do not fit a schema": is_explained,
    "tools: A client's answer to a question": answering_a_question,
}
