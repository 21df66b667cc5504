"""Sizes of what an agent sends: to models, tools, other agents and runs."""

import json

from tests.a2a.team import VERSION, Wire, message, rpc
from tests.isolation.cases import a2a, agents, approvals, hub, servers
from tests.isolation.cases.runs import a_run
from tests.limits.probes import (
    CHAT,
    Near,
    call_back,
    configure,
    memory,
    names,
    nested,
    once,
    padded,
    run,
    sending,
    tool_call,
)
from tests.support.gateway import bearer


def chat_values(party, n):
    """The gateway counts the marks that may come before a value."""
    marks = sum(map(json.dumps(CHAT | {"filler": [0]}).count, ",[{"))
    return party.send("POST", "/v1/chat/completions", CHAT | {"filler": [0] * (n - marks + 1)})


def batch_of_pings(party, n):
    greeting = hub.rpc("initialize", protocolVersion="2025-03-26")["json"]
    session = party.send("POST", "/mcp", greeting, headers=hub.ACCEPT).headers["mcp-session-id"]
    pings = [hub.rpc("ping")["json"] | {"id": number} for number in range(n)]
    return party.send("POST", "/mcp", pings, headers={"mcp-session-id": session})


def a2a_call(method, params):
    """`params` is a function of `n` and a task's id."""

    def probe(party, n):
        wire = Wire(party.gateway, party.key, once(a2a.an_approved_remote, party))
        return wire.post(method, **params(n, wire.task("Hi")["id"]))

    return probe


def waiting_in_a_browser(arguments):
    """With no page open, a step whose arguments pass ends before a browser is started."""

    def probe(party, n):
        configure(party, browser={"domains": ["shop.example"]})
        answer = tool_call(party, "browser", "browser_wait_for", arguments(n))
        return '"no_page"' in answer.text or answer

    return probe


def running_code(arguments):
    def probe(party, n):
        configure(party, run_code={})
        return tool_call(party, "sandbox", "run_code", arguments(n))

    return probe


def local_tool_name(party, n):
    """The call ends at its bad key, which is checked after the name."""
    answer = party.send("POST", "/actions", {"tool": "a" * n}, headers={"idempotency-key": "k" * 600})
    return "invalid_key" in answer.text or answer


def keyed_call(party, n):
    return tool_call(party, once(servers.an_approved_server, party), "read", {}, {"idempotency-key": "k" * n})


def repeated_result(party, n):
    """The server gives back what it is told to say twice."""
    server, key = once(servers.an_approved_server, party), {"idempotency-key": str(n)}
    answers = [tool_call(party, server, "read", {"say": "a " * (n // 4)}, key) for _ in range(2)]
    return all(len(answer.content) > n for answer in answers)


def last_word_finds_a_note(party, n):
    memory("remember", lambda _: {"text": "Likes tea"})(party, n)
    return (
        "Likes tea" in tool_call(party, "memory", "recall", {"query": " ".join([*names(n - 1), "tea"])}).text
    )


def listening(uris):
    def probe(party, n):
        wanted = {"resourceSubscriptions": uris(n)}
        request = hub.stateless("subscriptions/listen", notifications=wanted)
        request["headers"] |= bearer(party.key)
        with party.gateway.http.stream("POST", "/mcp", **request) as answer:
            return "acknowledged" in next(line for line in answer.iter_lines() if "jsonrpc" in line)

    return probe


PROBES = {
    "a2a: A request": padded("/a2a/{}", rpc("ListTasks"), VERSION, a2a.an_approved_remote),
    "a2a: A callback": lambda party, n: call_back(party, size=n),
    "a2a: `referenceTaskIds`": a2a_call(
        "SendMessage", lambda n, task: {"message": message("Hi", referenceTaskIds=[task] * n)}
    ),
    "a2a: Tasks on a page": a2a_call("ListTasks", lambda n, _: {"pageSize": n}),
    "agents: One message": lambda party, n: party.send(
        "POST", f"/runs/{agents.a_run(party)}/reply", {"text": "é" * n}
    ),
    "approvals: A reason": sending(
        "POST /approvals/{}/reject", lambda n: {"reason": "é" * n}, approvals.a_request
    ),
    "browser: A wait": waiting_in_a_browser(lambda n: {"time": n}),
    "browser: A text, such as one to type": waiting_in_a_browser(lambda n: {"text": "a" * n}),
    "local-tools: A tool's name": local_tool_name,
    "local-tools: A function's result, as it is posted": padded(
        "/actions/outcome", {"id": "act_1", "text": "done"}
    ),
    "memory: A note": memory("remember", lambda n: {"text": "a" * n}),
    "memory: A topic": memory("remember", lambda n: {"text": "Likes tea", "topic": "a" * n}),
    "memory: A query": memory("recall", lambda n: {"query": "a" * n}),
    "memory: Words of a query": last_word_finds_a_note,
    "memory: Notes in one result": memory("recall", lambda n: {"limit": n}),
    "models: A request": padded("/v1/messages/count_tokens", CHAT | {"model": "anthropic/m"}),
    "models: JSON values in a request": chat_values,
    "models: Nesting": sending("POST /v1/chat/completions", lambda n: CHAT | {"a": nested(n)}),
    "models: Provider-side ids in a request": sending(
        "POST /v1/responses",
        lambda n: {
            "model": "openai/m",
            "input": [{"type": "message", "id": name, "role": "user", "content": "a"} for name in names(n)],
        },
    ),
    "runs: `ttl`": run(lambda n: {"ttl": n}),
    "runs: `duration`": run(lambda n: {"duration": n}),
    "runs: `input`": run(lambda n: {"input": "é" * n}),
    "runs: Entries in `tools`": run(lambda n: {"tools": names(n)}),
    "runs: Entries in `models`": run(lambda n: {"models": names(n)}),
    "runs: A report's comment": sending("POST /runs/{}/reports", lambda n: {"comment": "é" * n}, a_run),
    "sandbox: A program for `run_code`": running_code(lambda n: {"code": "#" * n}),
    "sandbox: Input files for `run_code` or a skill's script": running_code(
        lambda n: {"code": "", "files": dict.fromkeys(names(n), "a")}
    ),
    "side-effects: An idempotency key": keyed_call,
    "side-effects: A result that is kept for repeats": Near(repeated_result, 500),
    "tools: A request": padded("/mcp", hub.rpc("tools/list")["json"], hub.ACCEPT),
    "tools: A request's `id`": lambda party, n: party.send(
        "POST", "/mcp", hub.rpc("ping")["json"] | {"id": "a" * n}, headers=hub.ACCEPT
    ),
    "tools: Messages in a client's batch": batch_of_pings,
    "tools: Resource subscriptions of a client": listening(
        lambda n: [f"file:///{name}" for name in names(n)]
    ),
    "tools: A subscribed URI": listening(lambda n: ["file:///".ljust(n, "a")]),
}
