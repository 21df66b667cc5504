"""Sizes of what an admin sends to the control API and the console."""

import json

from tallygate.api.servers import NewServer
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.findings import Finding, Severity
from tallygate.registry import Artifact, Candidate, Kind, lifecycle
from tallygate.skills import MANIFEST
from tallygate.skills.trial import TESTS
from tests.console.people import Person
from tests.isolation.cases import admin, credentials, evals, incidents, knowledge, registry, servers
from tests.isolation.world import unique
from tests.knowledge.files import line, pdf
from tests.limits.probes import (
    FORM,
    configure,
    names,
    nested,
    once,
    padded,
    sending,
    skill,
    tool_call,
    uploading,
)
from tests.skills.support import files_of, zipped
from tests.support.gateway import bearer


def key(grant):
    return sending("POST /keys", lambda n: {"scopes": ["mcp"], **grant(n)})


def evaluation(submission):
    return sending("POST /evals/runs", submission)


def form(filler):
    """`filler` is a function of `n` and the form's own text."""

    def probe(party, n):
        with Person(party.gateway.url) as person:
            own = f"csrf={person.enter('sign-in', key=party.key).csrf}&scopes=mcp"
            return person.post("keys/new", content=own + filler(n, own), headers=FORM)

    return probe


def search_of_the_record(party, n):
    with Person(party.gateway.url) as person:
        return person.enter("sign-in", key=party.key).get("audit", params={"action": "a" * n})


def connecting_form(party, n):
    content = f"key={party.key}&a=".ljust(n, "a")
    return party.gateway.http.post(
        f"/connect/{credentials.an_oauth_server(party)}", content=content, headers=FORM
    )


def audit_stream(party, n):
    with party.gateway.http.stream("GET", f"/audit/stream?seconds={n}", headers=bearer(party.key)) as answer:
        return answer.is_success


def policy(text):
    return sending("POST /policy/test", lambda n: {"text": text(n)})


def policy_tests(tests):
    return sending("POST /policy/test", lambda n: {"text": "", "tests": tests(n)})


def rule(condition):
    return f'@id("{unique("rule")}") forbid (principal, action, resource) when {{ {condition} }};\n'


def rule_of_operators(n):
    """`when` is one of them. They come in groups, since one chain cannot be that long."""
    groups = (" && ".join(["true"] * min(25, left)) for left in range(n, 0, -25))
    return rule(" && ".join(f"({group})" for group in groups))


def server(settings):
    return lambda party, n: party.send(
        "POST", "/servers", {"name": unique("one"), "url": party.site.url, **settings(n)}
    )


def settings_of_size(party, n):
    own = len(NewServer(name=unique("one"), url=party.site.url, not_secrets=[""]).model_dump_json())
    return server(lambda _: {"not_secrets": ["a" * (n - own)]})(party, n)


def accepting_drafts(party, n):
    name = servers.a_reviewed_server(party)
    return party.send("POST", f"/servers/{name}/approve", party.notes | {"accept": {"drafts": ["read"] * n}})


def canary(kind):
    def probe(party, n):
        name = registry.an_artifact(party)
        return party.send("POST", f"/registry/remote_agent/{name}/canary", party.notes | {kind: names(n)})

    return probe


def overriding(party, n):
    artifact = Artifact(party.name, Kind.REMOTE_AGENT, unique("remote"))
    blocked = Candidate(artifact, {}).adding([Finding("made_up", Severity.BLOCK, "a", "made up")])
    with party.gateway.installation.database.transaction(party.name) as tx:
        decision = {"digest": lifecycle.submit(tx, COMMAND_LINE, blocked).digest, "override": "a" * n}
    return party.send("POST", f"/registry/remote_agent/{artifact.name}/approve", decision)


def skill_tests(text):
    def probe(party, n):
        files = {TESTS: text(n).encode(), "a.sh": b"true"}
        return (
            '"block"'
            not in uploading(lambda _: skill(files=lambda _: files))(party, n).raise_for_status().text
        )

    return probe


def labelling(party, n):
    examples = [{"id": name, "input": "Hi", "expected": "a"} for name in names(n)]
    task = {"model": "openai/m", "instructions": "Label it.", "budget": 1, "max_tokens": 5}
    return party.send("POST", "/evals/labels", task | {"examples": examples})


def script(arguments):
    def probe(party, n):
        review = party.ok("POST", "/skills", content=skill(files=lambda _: {"a.sh": b"true\n"}))
        party.send("POST", "/registry/skill/notes/approve", {"digest": review["digest"]})
        return tool_call(party, "skills", "run", {"skill": "notes", "script": "a.sh", "args": arguments(n)})

    return probe


def document(source, content):
    def probe(party, n):
        configure(party, knowledge={"max_file_megabytes": 64})
        return party.send("POST", f"/knowledge/documents?source={source}", content=content(n))

    return probe


def last_word_finds_a_document(party, n):
    document_id = once(knowledge.a_document, party)
    query = " ".join([*names(n - 1), "refunds"])
    return document_id in party.send("POST", "/knowledge/search", {"query": query}).text


PROBES = {
    "console: A form": form(lambda n, own: "&a=".ljust(n - len(own), "a")),
    "console: Fields of a form": form(lambda n, _: "&a=a" * (n - 2)),
    "console: A search's words": search_of_the_record,
    "credentials: Secrets in one server's settings": server(
        lambda n: {"secrets": [f"made-up-{name}" for name in names(n)]}
    ),
    "credentials: Those secrets together": server(lambda n: {"secrets": ["a" * n]}),
    "credentials: A form on the page for connecting": connecting_form,
    "evals: Cases in a run": evaluation(
        lambda n: {"results": [{"id": name, "passed": True} for name in names(n)]}
    ),
    "evals: Examples in one request to label": labelling,
    "evals: A summary": evaluation(lambda n: {"summary": {"a": "a" * (n - len('{"a":""}'))}}),
    "evals: Unknown members": evaluation(lambda n: {"a": "a" * (n - len('{"a":""}'))}),
    "evals: A name or an id": evaluation(lambda n: {"dataset": "é" * n}),
    "evals: A note": sending(
        "POST /evals/failures/{}/triage", lambda n: {"triage": "real", "note": "é" * n}, evals.a_failure
    ),
    "incidents: A note": sending(
        "POST /incidents/{}/notes", lambda n: {"text": "a" * n}, incidents.an_incident
    ),
    "incidents: Keys in one step": lambda party, n: sending(
        "POST /incidents/{}/revoke", lambda _: {"keys": [admin.a_key(party)] * n}, incidents.an_incident
    )(party, n),
    "knowledge: A file": document(
        "a.pdf",
        lambda n: pdf(line("Hi", 700)).replace(b"\n", b"\n".ljust(n + 1 - len(pdf(line("Hi", 700)))), 1),
    ),
    "knowledge: A file's text": document(
        "a.txt", lambda n: b"refunding " * (n // 10 - 1) + b"a" * (10 + n % 10)
    ),
    "knowledge: Pages of a PDF": document("a.pdf", lambda n: pdf(line("Hi", 700), *[""] * (n - 1))),
    "knowledge: A passage": lambda party, n: (
        document("a.txt", lambda _: b"a" * n)(party, n).json()["passages"] == 1
    ),
    "knowledge: Users, or agents, who may read a document": sending(
        "PATCH /knowledge/documents/{}", lambda n: {"users": names(n)}, knowledge.a_document
    ),
    "knowledge: A query": sending("POST /knowledge/search", lambda n: {"query": "a" * n}),
    "knowledge: Different words of a query": last_word_finds_a_document,
    "knowledge: Results of a search": sending("POST /knowledge/search", lambda n: {"query": "a", "limit": n}),
    "policy: A policy": policy(lambda n: "//".ljust(n)),
    "policy: Its tests": policy_tests(lambda n: "a: {tool: a/b, expect: allow}\n#".ljust(n)),
    "policy: Rules": policy(lambda n: "".join(rule("false") for _ in range(n))),
    "policy: Tests": policy_tests(
        lambda n: "".join(f"{name}: {{tool: a/b, expect: allow}}\n" for name in names(n))
    ),
    "policy: Nesting of a rule": policy(lambda n: rule("(" * (n - 1) + "true" + ")" * (n - 1))),
    "policy: Operators in a rule": policy(rule_of_operators),
    "policy: Calls in a replay or a suggestion": lambda party, n: party.send(
        "POST", f"/policy/replay?limit={n}", {"text": ""}
    ),
    "registry: An override's reason": overriding,
    "registry: Keys that a canary names": canary("keys"),
    "registry: Users that a canary names": canary("users"),
    "review: A registered server's settings": settings_of_size,
    "review: Tools named in one approval": accepting_drafts,
    "skills: Files of a skill": uploading(lambda n: skill(files=lambda _: dict.fromkeys(names(n - 1), b"a"))),
    "skills: A skill, unpacked": uploading(
        lambda n: skill(files=lambda first: {"data.bin": bytes(n - len(first))})
    ),
    "skills: Entries, with folders and what is left out": uploading(
        lambda n: zipped(files_of(more={f".git/{name}": "" for name in names(n - 1)}))
    ),
    "skills: A path": uploading(lambda n: skill(files=lambda _: {"a" * (n - len("notes/")): b"a"})),
    "skills: `name`": uploading(lambda n: skill(name="a" * n)),
    "skills: `description`": uploading(lambda n: skill(description="é" * n)),
    "skills: Front matter": uploading(
        lambda n: skill(description="a\n#".ljust(n - len("---\nname: notes\ndescription: \n"), "a"))
    ),
    "skills: Nesting of front matter": uploading(lambda n: skill(description=f"a\nmore: {nested(n - 1)}")),
    "skills: The manifest": uploading(
        lambda n: skill(files=lambda _: {MANIFEST: b"permissions: {}\n#".ljust(n)})
    ),
    "skills: A skill's tests": skill_tests(lambda n: json.dumps({"tests": [{"script": "a.sh"}] * n})),
    "skills: The file that holds them": skill_tests(lambda n: "tests: []\n#".ljust(n)),
    "skills: Arguments of a script": script(lambda n: names(n)),
    "skills: One argument": script(lambda n: ["a" * n]),
    "switches: A reason": sending("POST /switches", lambda n: {"kind": "writes", "reason": "é" * n}),
    "telemetry: An audit stream's `seconds`": audit_stream,
    "telemetry: Events on a page of the audit export": lambda party, n: party.send(
        "GET", f"/audit/export?limit={n}"
    ),
    "tenants: A request to the control API": padded("/keys", {"scopes": ["mcp"]}),
    "tenants: Nesting": evaluation(lambda n: {"a": nested(n)}),
    "tenants: Items on a page": lambda party, n: party.send("GET", f"/keys?limit={n}"),
    "tenants: Users of a key": key(lambda n: {"users": names(n)}),
    "tenants: Agents of a key": key(lambda n: {"agents": names(n)}),
    "tenants: Tools of a key": key(lambda n: {"tools": names(n)}),
    "tenants: Models of a key": key(lambda n: {"models": names(n)}),
    "tenants: One such name": key(lambda n: {"users": ["é" * n]}),
    "tenants: A key's expiry": key(lambda n: {"expires": f"{n * 365}d"}),
}
