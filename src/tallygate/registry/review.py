"""Shows a reviewer a server's definitions, and pins exactly what was shown."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection

from tallygate import audit
from tallygate.core.callers import Actor
from tallygate.core.definitions import Definitions
from tallygate.core.errors import Conflict, NotFound, Refusal, did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.registry import acceptance, drift, faults, items, lifecycle, records
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.artifacts import digest_of, name_of
from tallygate.registry.candidates import Candidate
from tallygate.registry.items import Items
from tallygate.registry.records import Record, Server
from tallygate.registry.versions import Dossier, State
from tallygate.store import Transaction, Vault

#: Reads a server's definitions afresh.
Reader = Callable[[Server], Awaitable[Definitions]]


def take_reading(tx: Transaction, vault: Vault, server: Server, definitions: Definitions) -> Json:
    """Records any drift, and returns the content that an approval of this reading would pin."""
    found = items.items_of(definitions)
    record = drift.observe(tx, vault, server, items.digests_of(found))
    if record is None:
        raise Conflict(f"the settings of {server.name!r} changed while it was being read", hint="try again")
    return {"origin": record.origin, "items": found}


def show(tx: Transaction, actor: Actor, record: Record, content: Json) -> None:
    """Remembers what this reviewer saw, for when they approve it."""
    record.artifact.forget_waiting(tx, reviewer=name_of(actor))
    record.artifact.add(tx, actor, content, State.SHOWN, Dossier())
    audit.record(
        tx, actor, "server.review", resource=record.server.name, detail={"digest": digest_of(content)}
    )


def last_shown(connection: Connection, actor: Actor, record: Record) -> Json | None:
    """What this reviewer saw last, unless they have approved all of it since."""
    shown = record.artifact.shown(connection, actor)
    return shown.content if shown else None


def check_digest(content: Json | None, digest: str) -> Json:
    if content is None or digest_of(content) != digest:
        raise Conflict(
            f"{quoted(digest)} is not the digest of your last review",
            code="review_outdated",
            hint="review the server again",
        )
    return content


def approve(
    tx: Transaction,
    vault: Vault,
    actor: Actor,
    name: str,
    content: Json,
    tools: Collection[str] | None = None,
    accept: Acceptance | None = None,
) -> Record:
    """Pins all of `content`, or only `tools`, in which case the other pins stay as they are.

    No contract is accepted unless `accept` asks for it.
    """
    record = records.get(tx.connection, vault, tx.tenant, name)
    if content["origin"] != record.origin:
        raise Conflict(
            f"{name!r} has been pointed at another URL or command since that review",
            code="review_outdated",
            hint="review it again",
        )
    shown: Items = content["items"]
    if tools is None:
        pins = {key: item for key, item in shown.items() if not items.is_duplicate(item)}
        record.artifact.forget_waiting(tx, reviewer=name_of(actor))
    else:
        pins = {**record.pins, **{key: shown[key] for key in _tool_keys(tools, shown, "in the review")}}
        if any(map(items.is_duplicate, pins.values())):
            raise Refusal("a name that the server lists twice cannot be approved")
    kept = record.accepted_for(items.digests_of(pins))
    new = acceptance.chosen(accept, record, content, tools or items.tools_in(pins), kept) if accept else {}
    # What the reviewer saw and left out is their choice, and not drift.
    left_out = drift.marks(items.digests_of(pins), items.digests_of(shown))
    effects = {drift.printable(tool): contract["effect"] for tool, contract in new.items()}
    detail = {"reviewed": digest_of(content), "left_out": len(left_out), "contracts": effects}
    after = _pin(tx, vault, actor, "approve", record, pins, kept | new, left_out.values(), detail)
    for tool, found in faults.of_pins(after, records.peers(tx.connection, vault, tx.tenant)).items():
        if tool in new:
            raise Refusal(f"the contract for {quoted(tool)}: {found[0]}", code="faulty_contract")
    return after


def withdraw(
    tx: Transaction, vault: Vault, actor: Actor, name: str, tools: Collection[str] | None = None
) -> Record:
    """Unpins `tools`, or with None makes the whole server unreviewed again."""
    record = records.get(tx.connection, vault, tx.tenant, name)
    if tools is None:
        lifecycle.withdraw(tx, actor, record.artifact)
        records.change(tx, name, noted=[])
        return records.get(tx.connection, vault, tx.tenant, name)
    keys = _tool_keys(tools, record.pins, "pinned")
    pins = {key: item for key, item in record.pins.items() if key not in keys}
    known = drift.marks(items.digests_of(pins), record.seen or {})
    detail = {"tools": sorted(map(drift.printable, tools))}
    kept = record.accepted_for(items.digests_of(pins))
    return _pin(tx, vault, actor, "withdraw", record, pins, kept, known.values(), detail)


def withdraw_contracts(
    tx: Transaction, vault: Vault, actor: Actor, name: str, tools: Collection[str] | None = None
) -> Record:
    """Takes back the contracts that were accepted for `tools`, or with None for all. The pins stay."""
    record = records.get(tx.connection, vault, tx.tenant, name)
    accepted = record.accepted_for(record.pinned)
    if tools is not None:
        keys = {items.key_of(items.TOOL, tool): contract for tool, contract in accepted.items()}
        _tool_keys(tools, keys, "under an accepted contract")
    if not accepted:
        return record
    dropped = set(tools or accepted)
    kept = {tool: contract for tool, contract in accepted.items() if tool not in dropped}
    detail = {"contracts": sorted(map(drift.printable, dropped))}
    return _pin(tx, vault, actor, "withdraw", record, record.pins, kept, (), detail)


def _tool_keys(tools: Collection[str], among: Items, where: str) -> list[str]:
    if not tools:
        raise Refusal("the list of tools is empty", hint="leave it out to mean the whole server")
    for name in tools:
        if items.key_of(items.TOOL, name) not in among:
            hint = did_you_mean(name, items.names(items.TOOL, among))
            raise NotFound(f"no tool {quoted(name)} is {where}", hint=hint)
    return [items.key_of(items.TOOL, name) for name in tools]


def _pin(
    tx: Transaction,
    vault: Vault,
    actor: Actor,
    action: str,
    record: Record,
    pins: Items,
    contracts: Json,
    not_drift: Iterable[str],
    detail: Json,
) -> Record:
    name = record.server.name
    version = lifecycle.pin(
        tx,
        actor,
        Candidate(record.artifact, {"origin": record.origin, "items": pins, "contracts": contracts}),
        action,
        pinned=len(pins),
        **detail,
    )
    # The upstream may have moved on since the review, which is drift from the new pins.
    seen = items.digests_of(pins) if record.seen is None else record.seen
    still_open = set(drift.marks(items.digests_of(pins), seen).values()).intersection(record.noted)
    pinned = replace(record, approval=version, noted=[*still_open.union(not_drift)])
    records.change(tx, name, noted=drift.note(tx, pinned, seen))
    return records.get(tx.connection, vault, tx.tenant, name)
