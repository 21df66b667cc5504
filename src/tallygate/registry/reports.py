"""What a person is told about a server. None of it holds a secret from the server's settings."""

from dataclasses import dataclass, replace
from io import StringIO
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from ruamel.yaml import YAML

from tallygate.config.contracts import Contract
from tallygate.core import clock
from tallygate.core.errors import did_you_mean, quoted
from tallygate.core.findings import verdict
from tallygate.core.jsonio import Json
from tallygate.registry import differences, faults, items
from tallygate.registry.candidates import Candidate
from tallygate.registry.drafts import plain
from tallygate.registry.items import Change
from tallygate.registry.records import Peers, Record
from tallygate.registry.versions import digest_of

Status = Literal["unreviewed", "approved", "drifted", "isolated", "expired"]


@dataclass(frozen=True)
class Summary:
    tenant: str
    name: str
    transport: Literal["http", "stdio"]
    #: Only for a server that the tenant registered.
    host: str | None
    in_config: bool
    state: Status
    #: The names on offer, as of the last reading.
    tools: list[str]
    prompts: list[str]
    #: Items that the upstream has, or had, and that are not on offer.
    withheld: dict[str, Change]
    #: Those in force, for the tools on offer.
    contracts: dict[str, Json]
    #: On offer, but treated as writes with no target, which ask a person.
    without_contract: list[str]
    #: Pinned tools that are not on offer until their contracts are mended.
    faults: dict[str, list[str]]
    version: int | None
    approved_by: str | None
    approved_at: str | None
    #: The version that some callers get instead.
    canary: int | None
    #: Its settings have another manifest than the approved one, which stays in force.
    manifest_changed: bool


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    #: added, changed, removed, unchanged or duplicate.
    status: str
    #: As the upstream has it now; None once it is removed.
    definition: Any
    #: The definition, each line marked ' ', '+' or '-' against the pin, with nothing invisible.
    lines: list[str]
    invisible_characters: int
    #: What would be in force for a tool if the review were approved as it is.
    contract: Json | None = None
    #: For a tool with no such contract: one to accept, from the review's pack or guessed.
    draft: Json | None = None
    from_pack: bool = False


@dataclass(frozen=True)
class Pack:
    name: str
    note: str
    #: The server's own, which some of the pack's contracts allow.
    folders: list[str]


@dataclass(frozen=True)
class Review:
    tenant: str
    name: str
    #: Names exactly this content, for approving it.
    digest: str
    items: list[Entry]
    pack: Pack | None
    #: The drafts, to edit or to paste into the server's settings.
    yaml: str
    warnings: list[str]
    #: Each line marked ' ', '+' or '-' against the approved manifest.
    manifest: list[str]
    #: clean, review or block.
    verdict: str
    findings: list[Json]
    #: The digest of its definitions, which a publisher signs; who did; and how it says it was built.
    provenance: Json | None


def summary(record: Record, peers: Peers) -> Summary:
    server, approval, withheld = record.server, record.approval, record.drift
    state = _status(record)
    offered = [
        key for key in record.pins if state != "expired" and key not in withheld and record.allows(key)
    ]
    faulty, contracts = faults.of_pins(record, peers), record.contracts
    tools = [name for name in items.names(items.TOOL, offered) if name not in faulty]
    return Summary(
        tenant=server.tenant,
        name=server.name,
        transport="http" if server.spec.url else "stdio",
        host=None if record.in_config else urlsplit(server.spec.url or "").netloc,
        in_config=record.in_config,
        state=state,
        tools=tools,
        prompts=items.names(items.PROMPT, offered),
        withheld=withheld,
        contracts={name: plain(contracts[name]) for name in tools if name in contracts},
        without_contract=[name for name in tools if name not in contracts],
        faults=faulty,
        version=approval.number if approval else None,
        approved_by=approval.reviewer if approval else None,
        approved_at=clock.iso(approval.time) if approval else None,
        canary=record.canary.number if record.canary else None,
        manifest_changed=record.manifest_changed,
    )


def _status(record: Record) -> Status:
    if record.approval is None:
        return "unreviewed"
    if record.expires_at <= clock.now():
        return "expired"
    return "isolated" if record.server.isolated else "drifted" if record.drift else "approved"


def review(record: Record, candidate: Candidate, peers: Peers) -> Review:
    content, dossier = candidate.content, candidate.dossier
    found, server = content["items"], record.server
    digests = items.digests_of(found)
    changes, contracts = items.differences(record.pinned, digests), record.contracts_for(digests)
    entries = [
        _with_contract(
            _entry(key, record.pins.get(key), found.get(key), changes.get(key)), contracts, content
        )
        for key in {**found, **record.pins}
    ]
    pack = Pack(**content["pack"]) if content.get("pack") else None
    warnings = _warnings(record, items.tools_in(found), contracts, peers)
    approved = record.approval.content if record.approval else {}
    return Review(
        tenant=server.tenant,
        name=server.name,
        digest=digest_of(content),
        items=entries,
        pack=pack,
        yaml=as_yaml(entries),
        warnings=warnings,
        manifest=differences.marked(approved.get("manifest"), content.get("manifest")),
        verdict=verdict(dossier.findings),
        findings=list(msgspec.to_builtins(dossier.findings)),
        provenance=dossier.provenance,
    )


def _with_contract(entry: Entry, contracts: dict[str, Contract], content: Json) -> Entry:
    draft = content.get("drafts", {}).get(entry.name)
    if entry.kind != items.TOOL or draft is None:
        return entry
    if entry.name in contracts:
        return replace(entry, contract=plain(contracts[entry.name]))
    return replace(entry, draft=draft["contract"], from_pack=draft.get("packed", False))


def _warnings(record: Record, tools: Json, contracts: dict[str, Contract], peers: Peers) -> list[str]:
    warnings: list[str] = []
    for name in sorted(contracts.keys() - tools.keys()):
        hint = len(warnings) < faults.MAX_HINTS and did_you_mean(name, tools)
        warnings.append(
            f"{quoted(name)} has a contract, but is no tool here" + (f" ({hint})" if hint else "")
        )
    for name, found in faults.find(record.server.name, tools, contracts, peers).items():
        warnings += [f"{quoted(name)} cannot be called until its contract is mended: {one}" for one in found]
    lapsed = (record.contracts.keys() & tools.keys()) - contracts.keys()
    return warnings + [f"{quoted(name)} has changed, so its contract lapses" for name in sorted(lapsed)]


def as_yaml(entries: list[Entry]) -> str:
    """In ASCII and one line a tool, whatever the upstream calls its tools and arguments."""
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style, writer.allow_unicode, writer.width = True, False, 2**30
    writer.representer.sort_base_mapping_type_on_output = False

    def flow(value: object) -> str:
        writer.dump(value, text := StringIO())
        return text.getvalue().strip()

    lines = [
        f"  {flow([entry.name])[1:-1]}: {flow(entry.draft)}  # {'pack' if entry.from_pack else 'guess'}\n"
        for entry in entries
        if entry.draft
    ]
    return "tools:\n" + "".join(lines)


def _entry(key: str, pinned: Any, found: Any, change: Change | None) -> Entry:
    status = "duplicate" if items.is_duplicate(found) else change.value if change else "unchanged"
    lines, invisible = differences.marked(pinned, found), differences.count_invisible(found)
    return Entry(*items.kind_and_name(key), status, found, lines, invisible)
