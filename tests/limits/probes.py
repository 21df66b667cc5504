"""Ways to ask for `n` of something. Each takes a party and `n`, and returns the gateway's answer."""

import json

from tallygate.skills.archives import pack
from tests.a2a.team import VERSION, message
from tests.console.people import Person
from tests.isolation.cases import a2a, hub, incidents, servers
from tests.isolation.world import unique

JSON = {"content-type": "application/json"}
CHAT = {"model": "openai/m", "messages": [{"role": "user", "content": "Hi"}]}


def names(n):
    return [f"n{number}" for number in range(n)]


def nested(n):
    return json.loads("[" * n + "]" * n)


def sending(route, body, make=lambda _: ""):
    """`body` is a function of `n`. What `make` returns goes into the route."""
    method, path = route.split()
    return lambda party, n: party.send(method, path.format(make(party)), body(n))


def padded(path, body, headers=JSON, make=lambda _: ""):
    """A body of `n` bytes, of which most are spaces."""

    def probe(party, n):
        content = json.dumps(body).encode().ljust(n)
        return party.send("POST", path.format(make(party)), content=content, headers=JSON | headers)

    return probe


def repeated(probe):
    """The answer to the `n`th of a new tenant's calls, where all before it succeed."""

    def last(party, n):
        for _ in range(n - party.notes.get("made", 0) - 1):
            probe(party, n).raise_for_status()
        party.notes["made"] = n
        return probe(party, n)

    return last


def chat_values(party, n):
    """The gateway counts the marks that may come before a value."""
    marks = sum(map(json.dumps(CHAT | {"filler": [0]}).count, ",[{"))
    return party.send("POST", "/v1/chat/completions", CHAT | {"filler": [0] * (n - marks + 1)})


def mcp_call(arguments=lambda _: {}, headers=lambda _: {}):
    def probe(party, n):
        request = hub.rpc("tools/call", headers(n), name="read", arguments=arguments(n))
        path = f"/mcp/{servers.an_approved_server(party)}"
        return party.send("POST", path, request["json"], headers=request["headers"])

    return probe


def a2a_call(method, params):
    """`params` is a function of `n` and a task's id."""

    def probe(party, n):
        wire = a2a.Wire(party.gateway, party.key, a2a.an_approved_remote(party))
        return wire.post(method, **params(n, wire.task("Hi")["id"]))

    return probe


def skill(*, name="notes", description="Takes notes.", files=lambda _instructions: {}):
    instructions = f"---\nname: {name}\ndescription: {description}\n---\nTake notes.\n".encode()
    return pack(name, {"SKILL.md": instructions, **files(instructions)})


def uploading(archive):
    return lambda party, n: party.send("POST", "/skills", content=archive(n))


def form(filler):
    """`filler` is a function of `n` and the form's own text."""

    def probe(party, n):
        with Person(party.gateway.url) as person:
            own = f"csrf={person.enter('sign-in', key=party.key).csrf}&scopes=mcp"
            kind = {"content-type": "application/x-www-form-urlencoded"}
            return person.post("keys/new", content=own + filler(n, own), headers=kind)

    return probe


def policy(text):
    return sending("POST /policy/test", lambda n: {"text": text(n)})


def rule(condition):
    return f'@id("{unique("rule")}") forbid (principal, action, resource) when {{ {condition} }};\n'


def rule_of_operators(n):
    """`when` is one of them. They come in groups, since one chain cannot be that long."""
    groups = (" && ".join(["true"] * min(25, left)) for left in range(n, 0, -25))
    return rule(" && ".join(f"({group})" for group in groups))


def registering(path, **settings):
    def probe(party, _):
        return party.send("POST", path, {"name": unique("one"), "url": party.world.agent_url, **settings})

    return repeated(probe)


a2a_bytes = padded("/a2a/{}", a2a.rpc("ListTasks"), VERSION, a2a.an_approved_remote)
a2a_references = a2a_call(
    "SendMessage", lambda n, task: {"message": message("Hi", referenceTaskIds=[task] * n)}
)
incident_note = sending("POST /incidents/{}/notes", lambda n: {"text": "a" * n}, incidents.an_incident)
