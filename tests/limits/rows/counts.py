"""How many things a tenant may have, or have open."""

import asyncio
import json
import socket
from collections import defaultdict

from aiohttp import web
from sqlalchemy import select, update

from tallygate.delegation.tables import receipts, remotes
from tallygate.evals.tables import runs as eval_runs
from tallygate.incident.tables import entries
from tallygate.memory.tables import notes
from tallygate.registry.tables import artifacts, servers
from tallygate.runs.tables import runs
from tallygate.runtime.tables import events, hosted
from tallygate.store import Payloads, let_workers_catch_up
from tallygate.switches.tables import switches
from tests.a2a.team import VERSION, Wire, message, rpc
from tests.console.people import Person
from tests.isolation.cases import a2a, admin, agents, hub, incidents
from tests.isolation.cases.runs import a_run
from tests.limits.probes import (
    JSON,
    a_hosted_run,
    call_back,
    configure,
    crowded,
    memory,
    once,
    run,
    sending,
    skill,
    uploading,
)
from tests.limits.site import an_agent
from tests.support.gateway import bearer
from tests.support.spending import spend


def repeated(probe):
    """The answer to the `n`th of a new tenant's calls, where all before it succeed."""
    made = defaultdict(list)

    def last(party, n):
        answers = made[party]
        while len(answers) < n:
            assert not answers or answers[-1].is_success, answers[-1].text
            answers.append(probe(party, len(answers)))
        return answers[-1]

    return last


def registering(path, **settings):
    return lambda party, n: party.send("POST", path, {"name": f"n{n}", "url": party.site.url, **settings})


def request(party, route, body=None, headers=None, ready=b"\r\n\r\n"):
    """Its bytes, and what the answer holds once the request counts as open."""
    content = json.dumps(body) if body else ""
    fields = (
        {"host": "127.0.0.1", "content-length": len(content)} | bearer(party.key) | JSON | (headers or {})
    )
    lines = (f"{route} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", content)
    return "\r\n".join(lines).encode(), ready


def held_open(make):
    """Whether the `n`th request is taken while all before it are open. The gateway has one worker."""
    opened = defaultdict(list)

    def is_taken(connection, ready):
        heard = b""
        while ready not in heard and b"too_many" not in heard.lower():
            heard += (more := connection.recv(4096))
            assert more, heard
        return heard.startswith(b"HTTP/1.1 200") and b"too_many" not in heard.lower()

    def probe(party, n):
        (content, ready), connections = once(make, party), opened[party]
        address = "127.0.0.1", party.gateway.http.base_url.port
        while len(connections) < n:
            connections.append(party.cleanup.enter_context(socket.create_connection(address, 60)))
            connections[-1].sendall(content)
            if not is_taken(connections[-1], ready):
                return False
        return True

    return probe


def a2a_stream(party):
    async def working(asked):
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await stream.prepare(asked)
        task = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}
        await stream.write(
            b"data: %b\n\n" % json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"task": task}}).encode()
        )
        await asyncio.Future()

    route = f"POST /a2a/{(name := an_agent(party, working))}"
    body = rpc("SendStreamingMessage", message=message("Hi"))
    with party.gateway.http.stream(
        "POST", f"/a2a/{name}", json=body, headers=bearer(party.key) | VERSION
    ) as first:
        task = json.loads(next(line for line in first.iter_lines() if line.startswith("data:"))[5:])[
            "result"
        ]["task"]
    return request(party, route, rpc("SubscribeToTask", id=task["id"]), VERSION, b"TASK_STATE_WORKING")


def event_stream(party):
    party.site.serve(lambda _: asyncio.Future(), "v1")
    return request(party, f"GET /runs/{a_hosted_run(party, 'site')}/events")


def notice_stream(party):
    return request(party, "GET /mcp", headers=hub.ACCEPT | {"mcp-session-id": hub.a_session(party)})


def local_call(party):
    configure(party, local_tools={"look": {"effect": "read"}})
    return request(party, "POST /actions", {"tool": "look"}, ready=b'"go"')


def _a_task(party):
    wire = Wire(party.gateway, party.key, a2a.an_approved_remote(party))
    return wire, wire.task("Hi")["id"]


def push_config(party, n):
    wire, task = once(_a_task, party)
    return wire.post("CreateTaskPushNotificationConfig", taskId=task, id=f"n{n}", url=party.site.url)


def _a_held_queue(party):
    party.ok("POST", "/switches", {"kind": "queue", "target": "runs", "reason": "r"})
    let_workers_catch_up()
    a_hosted_run(party, "none")


def queued_run(party, _):
    once(_a_held_queue, party)
    return party.send("POST", "/runs", {"agent": "clerk", "input": "Hi"})


def _a_run_of(n, party):
    """Its last event is repeated."""
    run_id, installation = agents.a_run(party), party.gateway.installation
    payloads = Payloads(installation.database, installation.vault)
    with installation.database.transaction(party.name) as tx:
        last = tx.connection.execute(select(events).filter_by(run=run_id).order_by(events.c.number)).all()[-1]
        content = payloads.get_many(tx.connection, party.name, [last.payload])[last.payload]
        numbers = range(last.number + 1, n + 1)
        tx.insert(
            events,
            [
                (run_id, number, last.time, payloads.put(tx, content, days=1, person=None))
                for number in numbers
            ],
        )
        tx.connection.execute(update(hosted).filter_by(id=run_id).values(length=n))
    return run_id


def long_run(party, n):
    return party.send("POST", f"/runs/{_a_run_of(n - 1, party)}/reply", {"text": "Done."})


def child(party, _):
    return party.send("POST", "/runs", {"parent": once(a_run, party)})


def descendant(party, n):
    answer = party.send("POST", "/runs", {})
    for _ in range(n):
        answer = party.send("POST", "/runs", {"parent": answer.json()["id"]})
    return answer


def listed_calls(party, n):
    run_id = once(a_run, party)
    for _ in range(n - len(party.ok("GET", f"/runs/{run_id}")["model_calls"])):
        spend(party.gateway, party.name, 1, run=run_id)
    return not party.ok("GET", f"/runs/{run_id}")["truncated"]


def oldest_of_sessions(party, n):
    key = party.gateway.key(party.name, "admin")
    with Person(party.gateway.url) as first, Person(party.gateway.url) as others:
        first.enter("sign-in", key=key)
        for _ in range(n - 1):
            others.cookies.clear()
            others.post("sign-in", data={"key": key}, follow_redirects=False)
        return first.get("keys").is_success


@repeated
def _drafts(party, n):
    return party.send("POST", "/knowledge/documents?source=a.md", content=f"Draft {n}.")


def first_version(party, n):
    return party.send(
        "GET", f"/knowledge/documents/{_drafts(party, n).json()['document']}/versions/1"
    ).is_success


@repeated
def _approved_skills(party, n):
    review = party.ok("POST", "/skills", content=skill(description=f"Draft {n}."))
    return party.send("POST", "/registry/skill/notes/approve", {"digest": review["digest"]})


def first_skill(party, n):
    _approved_skills(party, n).raise_for_status()
    party.ok("POST", "/skills", content=skill())
    return party.send("GET", "/skills/notes/archive?version=1").is_success


def stopped_key(party, _):
    return party.send("POST", "/switches", {"kind": "key", "target": admin.a_key(party), "reason": "r"})


PROBES = {
    "a2a: Agents that a tenant registers": crowded(remotes, "name", registering("/remotes", unsigned=True)),
    "a2a: Open requests and streams, for a tenant on one worker": held_open(a2a_stream),
    "a2a: Push configs of one task": repeated(push_config),
    "a2a: Callbacks for one task": crowded(receipts, "digest", lambda party, _: call_back(party)),
    "agents: Runs in a tenant's queue": crowded(hosted, "id", queued_run),
    "agents: Event streams of one tenant on one worker": held_open(event_stream),
    "agents: Events of one run": long_run,
    "console: Sessions and links of one credential": oldest_of_sessions,
    "evals: A tenant's runs": crowded(eval_runs, "id", sending("POST /evals/runs", lambda _: {})),
    "incidents: Entries in a timeline": crowded(
        entries,
        "number",
        sending("POST /incidents/{}/notes", lambda _: {"text": "Seen."}, incidents.an_incident),
    ),
    "knowledge: A tenant's snapshots": repeated(sending("POST /knowledge/snapshots", lambda _: {})),
    "knowledge: Versions of a document": first_version,
    "memory: Held notes in a namespace": crowded(
        notes, "id", memory("remember", lambda n: {"text": f"Sits at desk {n}"}, consent="user")
    ),
    "registry: Artifacts of one kind, such as skills, that a tenant submits": crowded(
        artifacts, "name", uploading(lambda n: skill(name=f"skill-{n}"))
    ),
    "review: Servers that a tenant registers": crowded(servers, "name", registering("/servers")),
    "runs: Depth of delegation": descendant,
    "runs: Children of one run": crowded(runs, "id", child, where=runs.c.parent.is_not(None)),
    "runs: Runs that a tenant starts": crowded(runs, "id", run(lambda _: {})),
    "runs: A user's reports about one run": repeated(sending("POST /runs/{}/reports", lambda _: {}, a_run)),
    "runs: Calls of each kind that `GET /runs/{id}` lists": listed_calls,
    "side-effects: Those of them at one server": held_open(local_call),
    "skills: Approved versions whose files are kept": first_skill,
    "switches: Switches with a target, set by a tenant's admins and alerts": crowded(
        switches, "target", stopped_key
    ),
    "telemetry: Audit streams of a tenant, in each worker": held_open(
        lambda party: request(party, "GET /audit/stream")
    ),
    "tools: Streams for notices, for a tenant in each worker": held_open(notice_stream),
}
