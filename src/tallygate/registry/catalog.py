"""A worker's view of what each tenant's servers may offer."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection

from tallygate.config.contracts import Contract
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.definitions import Definitions
from tallygate.core.jsonio import Json
from tallygate.core.tasks import spawn
from tallygate.identity import tenants
from tallygate.registry import artifacts, drift, faults, items, records, releases
from tallygate.registry.items import Digests
from tallygate.registry.records import TOPIC, Record, Server
from tallygate.registry.versions import State, Version
from tallygate.store import Cached, Changes, Vault


@dataclass(frozen=True)
class Pinned:
    definition: Json
    digest: str
    #: The one in force: from the server's settings, or else accepted at review.
    contract: Contract | None
    #: The version that pins it, if that is a canary.
    canary: Version | None = None


@dataclass(frozen=True, eq=False)
class Offer:
    """Only what is pinned, unchanged upstream and free of faults. One object, until its content changes."""

    server: Server
    reviewed: bool
    tools: Mapping[str, Pinned]
    prompts: Mapping[str, Pinned]
    instructions: str | None
    #: The names of the tools that the server has, or had when it was pinned, and that are not offered.
    withheld: frozenset[str] = frozenset()
    expired: bool = False
    #: What those who get the canary have in its place.
    canary: "Offer | None" = None
    #: The one that pins it.
    version: Version | None = None


@dataclass
class _View:
    records: dict[str, Record] = field(default_factory=dict)
    offers: dict[str, Offer] = field(default_factory=dict)
    canaries: dict[str, Offer] = field(default_factory=dict)
    #: When the next server expires.
    good_until: float = float("inf")
    #: What this worker read itself. Its own process of a stdio server may differ from another worker's.
    readings: dict[str, Digests] = field(default_factory=dict)


class Catalog:
    def __init__(self, changes: Changes, vault: Vault) -> None:
        self._changes = changes
        self._vault = vault
        self._views: dict[str, _View] = {}
        self._counting: set[asyncio.Task[None]] = set()
        self._records = Cached(changes, self._load, TOPIC, artifacts.TOPIC, tenants.TOPIC)

    async def servers(self, tenant: str) -> Mapping[str, Offer]:
        """In name order, the unreviewed ones too."""
        return (await self._view(tenant)).offers

    async def servers_for(self, caller: Caller) -> Mapping[str, Offer]:
        """The same, with the canaries that this caller gets."""
        view = await self._view(caller.tenant)
        if not view.canaries:
            return view.offers
        trials = ((name, view.records[name].canary) for name in view.canaries)
        return view.offers | {
            name: view.canaries[name] for name, one in trials if one and releases.gets(caller, one)
        }

    def count_use(self, server: Server, canary: Version, *, failed: bool) -> None:
        """In the background, so that nothing comes between a call's end and its record."""
        artifact = records.artifact_of(server.tenant, server.name)
        spawn(self._counting, releases.count_use(self._changes.database, artifact, canary, failed=failed))

    async def observe(self, server: Server, definitions: Definitions) -> None:
        """Takes a fresh reading. When this returns, drift is on record and out of this worker's offers."""
        seen = items.digests_of(items.items_of(definitions))
        view = await self._view(server.tenant)
        record = view.records.get(server.name)
        if record is None or record.server.digest != server.digest:
            return
        if view.readings.get(server.name) != seen:
            view.readings[server.name] = seen
            _offer_anew(view, [server.name])
        if record.seen != seen:
            await self._changes.database.write(
                server.tenant, lambda tx: drift.observe(tx, self._vault, server, seen)
            )
            self._records.clear()

    def _load(self, connection: Connection, tenant: str) -> dict[str, Record]:
        return records.every(connection, self._vault, tenant, self._views.get(tenant, _View()).records)

    async def _view(self, tenant: str) -> _View:
        current = await self._records.get(tenant)
        view = self._views.get(tenant) or self._views.setdefault(tenant, _View())
        if view.records is not current:
            view.readings = {
                name: reading
                for name, reading in view.readings.items()
                if name in current and _same_review(view.records[name], current[name])
            }
            same = len(current) == len(view.records) and all(
                record is view.records.get(name) for name, record in current.items()
            )
            view.records = current
            if not same:
                # A change to one server can mend or break a look-up in another's contracts.
                _offer_anew(view, current)
        if clock.now() >= view.good_until:
            _offer_anew(view, current)
        return view


def _same_review(before: Record, after: Record) -> bool:
    return (before.origin, before.pinned, _tried(before)) == (after.origin, after.pinned, _tried(after))


def _tried(record: Record) -> Digests | None:
    return record.as_canary.pinned if record.as_canary else None


def _offer_anew(view: _View, names: Collection[str]) -> None:
    now = clock.now()
    offers = {
        name: _offer(record, view, view.offers.get(name), now)
        if name in names or now >= view.good_until
        else view.offers[name]
        for name, record in view.records.items()
    }
    if offers != view.offers:
        view.offers = offers
    view.canaries = {name: offer.canary for name, offer in offers.items() if offer.canary}
    ends = (one.expires_at for record in view.records.values() for one in (record, record.as_canary) if one)
    view.good_until = min((end for end in ends if end > now), default=float("inf"))


def _offer(record: Record, view: _View, before: Offer | None, now: int) -> Offer:
    server, expired = record.server, record.expires_at <= now
    trial = record.approval if record.approval and record.approval.state is State.CANARY else None
    readings = [seen for seen in (record.seen, view.readings.get(server.name)) if seen is not None]
    intact = {
        key: digest
        for key, digest in record.pinned.items()
        if not expired and all(seen.get(key) == digest for seen in readings) and record.allows(key)
    }
    faulty = faults.of_pins(record, view.records.get)
    listed: dict[str, dict[str, Pinned]] = {items.TOOL: {}, items.PROMPT: {}}
    for key, digest in intact.items():
        kind, name = items.kind_and_name(key)
        if kind in listed and not (kind == items.TOOL and name in faulty):
            contract = record.contracts.get(name) if kind == items.TOOL else None
            listed[kind][name] = Pinned(record.pins[key], digest, contract, trial)
    known = map(items.kind_and_name, set(record.pinned).union(*readings))
    offer = Offer(
        server,
        reviewed=record.approval is not None and not expired,
        tools=listed[items.TOOL],
        prompts=listed[items.PROMPT],
        instructions=record.pins[items.INSTRUCTIONS] if items.INSTRUCTIONS in intact else None,
        withheld=frozenset(name for kind, name in known if kind == items.TOOL and name not in listed[kind]),
        expired=expired,
        version=record.approval,
        canary=_offer(record.as_canary, view, before and before.canary, now) if record.as_canary else None,
    )
    return before if before and vars(before) == vars(offer) else offer
