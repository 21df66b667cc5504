"""Shows a reviewer a server's definitions, and pins exactly what was shown."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs
from sqlalchemy import Connection

from tallygate.config.registry import Canary
from tallygate.core.callers import Actor
from tallygate.core.definitions import Definitions
from tallygate.core.errors import Conflict, NotFound, Refusal, did_you_mean, quoted
from tallygate.core.findings import verdict
from tallygate.core.jsonio import Json
from tallygate.registry import acceptance, drift, faults, items, lifecycle, monitoring, records
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.artifacts import name_of
from tallygate.registry.candidates import Candidate
from tallygate.registry.items import Items
from tallygate.registry.records import Record, Server
from tallygate.registry.versions import Dossier, State, digest_of, manifest_in, with_manifest
from tallygate.store import Transaction, Vault


class Terms(NamedTuple):
    """What goes with an approval."""

    dossier: Dossier = Dossier()
    #: The reason to approve in spite of findings that block.
    override: str | None = None
    canary: Canary | None = None


_UNEXAMINED = Terms()


def take_reading(tx: Transaction, vault: Vault, server: Server, definitions: Definitions) -> Json:
    """Records any drift, and returns the content that an approval of this reading would pin."""
    found = items.items_of(definitions)
    record = drift.observe(tx, vault, server, items.digests_of(found))
    if record is None:
        raise Conflict(f"the settings of {server.name!r} changed while it was being read", hint="try again")
    return with_manifest({"origin": record.origin, "items": found}, server.spec.manifest)


def show(tx: Transaction, actor: Actor, candidate: Candidate) -> None:
    """Remembers what this reviewer saw, for when they approve it."""
    artifact, dossier = candidate.artifact, candidate.dossier
    artifact.forget_waiting(tx, reviewer=name_of(actor))
    version = artifact.add(tx, actor, candidate.content, State.SHOWN, dossier)
    artifact.audit(tx, actor, "review", None, digest=version.digest, verdict=verdict(dossier.findings))


def last_shown(connection: Connection, actor: Actor, record: Record) -> Candidate | None:
    """What this reviewer saw last, unless they have approved all of it since."""
    shown = record.artifact.shown(connection, actor)
    if shown is None:
        return None
    return Candidate(record.artifact, shown.content, record.artifact.dossier(connection, shown))


def check_digest(candidate: Candidate | None, digest: str) -> Candidate:
    if candidate is None or digest_of(candidate.content) != digest:
        raise outdated(digest)
    return candidate


def outdated(digest: str) -> Conflict:
    return Conflict(
        f"{quoted(digest)} is not the digest of your last review",
        code="review_outdated",
        hint="review the server again",
    )


def check_fit(record: Record, content: Json, canary: Canary | None = None) -> None:
    """Refuses pins that the server, as it is set up now, could not be held to."""
    if content["origin"] != record.origin:
        raise Conflict(
            f"{record.server.name!r} has been pointed at another URL or command since that review",
            code="review_outdated",
            hint="review it again",
        )
    if canary and record.approval and manifest_in(content).permissions != record.approval.permissions:
        raise Conflict(
            "a server has one set of permissions for all callers, so a canary cannot change them",
            hint="approve it for everybody",
        )


def approve(
    tx: Transaction,
    vault: Vault,
    actor: Actor,
    name: str,
    content: Json,
    tools: Collection[str] | None = None,
    accept: Acceptance | None = None,
    terms: Terms = _UNEXAMINED,
) -> Record:
    """Pins all of `content`, or only `tools`, in which case the other pins stay as they are.

    No contract is accepted unless `accept` asks for it.
    """
    record = records.get(tx.connection, vault, tx.tenant, name)
    check_fit(record, content, terms.canary)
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
    dossier = lifecycle.cleared(
        tx, actor, record.artifact, _concerning(terms.dossier, shown, pins), terms.override
    )
    pinned = with_manifest(
        {"origin": record.origin, "items": pins, "contracts": kept | new}, manifest_in(content)
    )
    candidate = Candidate(record.artifact, pinned, dossier)
    _pin(tx, actor, "approve", record, candidate, left_out.values(), terms.canary, detail)
    after = records.get(tx.connection, vault, tx.tenant, name)
    peers = records.peers(tx.connection, vault, tx.tenant)
    for tool, found in faults.of_pins(after.as_canary or after, peers).items():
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
    kept = record.accepted_for(items.digests_of(pins))
    _unpin(tx, actor, record, pins, kept, tools=sorted(map(drift.printable, tools)))
    return records.get(tx.connection, vault, tx.tenant, name)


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
    _unpin(tx, actor, record, record.pins, kept, contracts=sorted(map(drift.printable, dropped)))
    return records.get(tx.connection, vault, tx.tenant, name)


def _tool_keys(tools: Collection[str], among: Items, where: str) -> list[str]:
    if not tools:
        raise Refusal("the list of tools is empty", hint="leave it out to mean the whole server")
    for name in tools:
        if items.key_of(items.TOOL, name) not in among:
            hint = did_you_mean(name, items.names(items.TOOL, among))
            raise NotFound(f"no tool {quoted(name)} is {where}", hint=hint)
    return [items.key_of(items.TOOL, name) for name in tools]


def _concerning(dossier: Dossier, shown: Items, pins: Items) -> Dossier:
    """Without the findings about items that are left out, which is one way to answer them."""

    def places(keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(f"{items.place_of(key)}/" for key in keys)

    pinned = {key for key, item in shown.items() if pins.get(key) == item}
    taken, left_out = places(pinned), places(shown.keys() - pinned)
    kept = (
        one
        for one in dossier.findings
        if not (place := f"{one.place}/").startswith(left_out) or place.startswith(taken)
    )
    return structs.replace(dossier, findings=tuple(kept))


def _unpin(tx: Transaction, actor: Actor, record: Record, pins: Items, kept: Json, **detail: object) -> None:
    """Takes something away from the approval, and changes neither its manifest nor its isolation."""
    before = lifecycle.in_force(tx.connection, record.artifact)
    content = before.content | {"items": pins, "contracts": kept}
    candidate = Candidate(record.artifact, content, record.artifact.dossier(tx.connection, before))
    known = drift.marks(items.digests_of(pins), record.seen or {}) if pins != record.pins else {}
    _pin(tx, actor, "withdraw", record, candidate, known.values(), None, detail)
    if before.held:
        monitoring.mark_drifted(tx, record.artifact, "an earlier version drifted", before.digest, hold=True)


def _pin(
    tx: Transaction,
    actor: Actor,
    verb: str,
    record: Record,
    candidate: Candidate,
    not_drift: Iterable[str],
    canary: Canary | None,
    detail: Json,
) -> None:
    pinned = items.digests_of(candidate.content["items"])
    version = lifecycle.pin(tx, actor, candidate, verb, canary, pinned=len(pinned), **detail)
    if canary:
        records.change(tx, record.server.name, noted=[*record.noted, *not_drift])
        return
    # The upstream may have moved on since the review, which is drift from the new pins.
    seen = pinned if record.seen is None else record.seen
    still_open = set(drift.marks(pinned, seen).values()).intersection(record.noted)
    after = replace(record, approval=version, canary=None, noted=[*still_open.union(not_drift)])
    records.change(tx, record.server.name, noted=drift.note(tx, after, seen))
