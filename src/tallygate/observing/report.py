"""Sums up a window from the audit record."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice, takewhile

from tallygate.config.fields import LOCAL
from tallygate.core.decisions import Verdict
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.observing import drafts, windows
from tallygate.policy.past import Decided, Past
from tallygate.store import Vault


@dataclass
class Finding:
    """What was seen of one tool, as SERVER/TOOL, or of one model."""

    name: str
    calls: int = 0
    would_hold: int = 0
    would_deny: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    #: Calls whose arguments have expired or been erased, and so are in no draft.
    forgotten: int = 0


@dataclass(frozen=True)
class Report:
    status: windows.Status
    #: The window has more calls than were read.
    cut_short: bool
    items: list[Finding]
    #: In the shape of a tenant's settings: `servers` and `local_tools`.
    contracts: Json


def report(past: Past, vault: Vault, limit: int) -> Report:
    if (window := windows.latest(past.connection, past.tenant)) is None:
        raise NotFound(f"{past.tenant!r} has not been observed", hint="see: tallygate observe start --help")
    findings: dict[str, Finding] = {}
    seen: defaultdict[tuple[str, str], drafts.Seen] = defaultdict(drafts.Seen)
    calls = takewhile(lambda call: call.time >= window.since, past.calls(limit + 1, before=window.until))
    for call in islice(calls, limit):
        name = call.event.get("resource", "")
        _count(findings.setdefault(name, Finding(name)), call)
        if (query := call.query) and query.tool:
            seen[query.server, query.tool].add(query, call.detail.get("would_reasons", ()))
    contracts: Json = {}
    for (server, tool), contract in drafts.drafted(past.connection, vault, past.tenant, seen):
        if server == LOCAL:
            contracts.setdefault("local_tools", {})[tool] = contract
        else:
            contracts.setdefault("servers", {}).setdefault(server, {"tools": {}})["tools"][tool] = contract
    items = sorted(findings.values(), key=lambda one: (-one.would_hold - one.would_deny, one.name))
    cut_short = next(calls, None) is not None
    return Report(windows.status(past.connection, past.tenant), cut_short, items, contracts)


def _count(finding: Finding, call: Decided) -> None:
    would = call.detail.get("would")
    finding.calls += 1
    finding.would_deny += would == Verdict.DENY
    finding.would_hold += would in (Verdict.CONFIRM, Verdict.HUMAN)
    finding.reasons.update(call.detail.get("would_reasons", ()))
    finding.forgotten += call.query is None
