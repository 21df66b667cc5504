"""The limits that a caller can reach: for each, the page that gives it, its constant, and a probe."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from tests.isolation.cases import approvals, evals, hub, knowledge
from tests.limits import probes
from tests.limits.probes import CHAT, names, nested, padded, policy, rule, sending, skill, uploading


class Limit(NamedTuple):
    page: str
    constant: str
    probe: Callable

    @property
    def value(self):
        return resolve_name(f"tallygate.{self.constant}")


def _key(grant):
    return sending("POST /keys", lambda n: {"scopes": ["mcp"], **grant(n)})


def _run(order):
    return sending("POST /runs", order)


def _result(n):
    return {"id": str(n), "passed": True}


LARGE = [
    Limit("tenants", "api.intake:MAX_BODY_BYTES", padded("/keys", {"scopes": ["mcp"]})),
    Limit(
        "models",
        "doors.exchange:MAX_BODY_BYTES",
        padded("/v1/messages/count_tokens", CHAT | {"model": "anthropic/m"}),
    ),
    Limit("models", "core.jsonio:MAX_VALUES", probes.chat_values),
    Limit(
        "tools", "doors.exchange:MAX_BODY_BYTES", padded("/mcp", hub.rpc("tools/list")["json"], hub.ACCEPT)
    ),
    Limit("a2a", "upstreams.a2a.protocol:MAX_MESSAGE_BYTES", probes.a2a_bytes),
    Limit("runs", "runs.narrowing:MAX_INPUT_CHARACTERS", _run(lambda n: {"input": "é" * n})),
    Limit("policy", "policy.drafts:MAX_BYTES", policy(lambda n: "//".ljust(n))),
    Limit("policy", "policy.rules:MAX_RULES", policy(lambda n: "".join(rule("false") for _ in range(n)))),
    Limit(
        "evals",
        "evals.submissions:MAX_CASES",
        sending("POST /evals/runs", lambda n: {"results": [*map(_result, range(n))]}),
    ),
    Limit(
        "skills",
        "skills.tree:MAX_BYTES",
        uploading(lambda n: skill(files=lambda first: {"data.bin": bytes(n - len(first))})),
    ),
    Limit(
        "console", "console.forms:MAX_FORM_BYTES", probes.form(lambda n, own: "&a=".ljust(n - len(own), "a"))
    ),
]
MANY = [
    Limit("review", "registry.registration:MAX_REGISTERED", probes.registering("/servers")),
    Limit("a2a", "delegation.remotes:MAX_REGISTERED", probes.registering("/remotes", unsigned=True)),
    Limit(
        "knowledge",
        "knowledge.snapshots:MAX_SNAPSHOTS",
        probes.repeated(sending("POST /knowledge/snapshots", lambda _: {})),
    ),
    Limit(
        "skills",
        "skills.tree:MAX_FILES",
        uploading(lambda n: skill(files=lambda _: dict.fromkeys(names(n - 1), b"a"))),
    ),
    Limit("console", "console.forms:MAX_FIELDS", probes.form(lambda n, _: "&a=a" * (n - 2))),
    Limit("a2a", "upstreams.a2a.protocol:MAX_REFERENCES", probes.a2a_references),
    Limit("a2a", "doors.a2a.methods:MAX_PAGE", probes.a2a_call("ListTasks", lambda n, _: {"pageSize": n})),
    Limit("runs", "runs.narrowing:MAX_CONSTRAINTS", _run(lambda n: {"tools": names(n)})),
    Limit(
        "knowledge",
        "knowledge.access:MAX_READERS",
        sending("PATCH /knowledge/documents/{}", lambda n: {"users": names(n)}, knowledge.a_document),
    ),
    Limit(
        "knowledge",
        "knowledge.hits:MAX_RESULTS",
        sending("POST /knowledge/search", lambda n: {"query": "a", "limit": n}),
    ),
    Limit(
        "policy",
        "policy.past:MAX_CALLS",
        lambda party, n: party.send("POST", f"/policy/replay?limit={n}", {"text": ""}),
    ),
]
DEEP_OR_LONG = [
    Limit(
        "models",
        "core.jsonio:MAX_DEPTH",
        sending("POST /v1/chat/completions", lambda n: CHAT | {"a": nested(n)}),
    ),
    Limit("tenants", "core.jsonio:MAX_DEPTH", sending("POST /evals/runs", lambda n: {"a": nested(n)})),
    Limit(
        "policy", "policy.source:MAX_NESTING", policy(lambda n: rule("(" * (n - 1) + "true" + ")" * (n - 1)))
    ),
    Limit("policy", "policy.source:MAX_OPERATORS", policy(probes.rule_of_operators)),
    Limit("tenants", "identity.principals:MAX_NAME_LENGTH", _key(lambda n: {"users": ["é" * n]})),
    Limit(
        "side-effects",
        "actions.claims:MAX_KEY_LENGTH",
        probes.mcp_call(headers=lambda n: {"idempotency-key": "k" * n}),
    ),
    Limit("skills", "skills.frontmatter:MAX_NAME_CHARACTERS", uploading(lambda n: skill(name="a" * n))),
    Limit(
        "skills",
        "skills.frontmatter:MAX_DESCRIPTION_CHARACTERS",
        uploading(lambda n: skill(description="é" * n)),
    ),
    Limit(
        "skills",
        "skills.tree:MAX_PATH_BYTES",
        uploading(lambda n: skill(files=lambda _: {"a" * (n - len("notes/")): b"a"})),
    ),
    Limit(
        "evals",
        "evals.submissions:MAX_LABEL_CHARACTERS",
        sending("POST /evals/runs", lambda n: {"dataset": "é" * n}),
    ),
    Limit(
        "evals",
        "evals.failures:MAX_NOTE_CHARACTERS",
        sending(
            "POST /evals/failures/{}/triage", lambda n: {"triage": "real", "note": "é" * n}, evals.a_failure
        ),
    ),
    Limit("incidents", "incident.records:MAX_NOTE_CHARACTERS", probes.incident_note),
    Limit(
        "approvals",
        "approvals.desk:MAX_REASON_LENGTH",
        sending("POST /approvals/{}/reject", lambda n: {"reason": "é" * n}, approvals.a_request),
    ),
    Limit(
        "switches",
        "switches.records:MAX_TEXT",
        sending("POST /switches", lambda n: {"kind": "writes", "reason": "é" * n}),
    ),
]
