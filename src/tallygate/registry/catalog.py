"""A worker's view of what each tenant's servers may offer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection

from tallygate.config.contracts import Contract
from tallygate.core.definitions import Definitions
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.registry import artifacts, drift, faults, items, records
from tallygate.registry.items import Digests
from tallygate.registry.records import TOPIC, Record, Server
from tallygate.store import Cached, Changes, Vault


@dataclass(frozen=True)
class Pinned:
    definition: Json
    digest: str
    #: The one in force: from the server's settings, or else accepted at review.
    contract: Contract | None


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


@dataclass
class _View:
    records: dict[str, Record] = field(default_factory=dict)
    offers: dict[str, Offer] = field(default_factory=dict)
    #: What this worker read itself. Its own process of a stdio server may differ from another worker's.
    readings: dict[str, Digests] = field(default_factory=dict)


class Catalog:
    def __init__(self, changes: Changes, vault: Vault) -> None:
        self._changes = changes
        self._vault = vault
        self._views: dict[str, _View] = {}
        self._records = Cached(changes, self._load, TOPIC, artifacts.TOPIC, tenants.TOPIC)

    async def servers(self, tenant: str) -> Mapping[str, Offer]:
        """In name order, the unreviewed ones too."""
        return (await self._view(tenant)).offers

    async def observe(self, server: Server, definitions: Definitions) -> None:
        """Takes a fresh reading. When this returns, drift is on record and out of this worker's offers."""
        seen = items.digests_of(items.items_of(definitions))
        view = await self._view(server.tenant)
        record = view.records.get(server.name)
        if record is None or record.server.digest != server.digest:
            return
        if view.readings.get(server.name) != seen:
            view.readings[server.name] = seen
            view.offers = view.offers | {server.name: _offer(record, view)}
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
            # A change to one server can mend or break a look-up in another's contracts.
            offers = view.offers if same else {name: _offer(record, view) for name, record in current.items()}
            if offers != view.offers:
                view.offers = offers
        return view


def _same_review(before: Record, after: Record) -> bool:
    return (before.origin, before.pinned) == (after.origin, after.pinned)


def _offer(record: Record, view: _View) -> Offer:
    server = record.server
    readings = [seen for seen in (record.seen, view.readings.get(server.name)) if seen is not None]
    intact = {
        key: digest
        for key, digest in record.pinned.items()
        if all(seen.get(key) == digest for seen in readings)
    }
    faulty = faults.of_pins(record, view.records.get)
    listed: dict[str, dict[str, Pinned]] = {items.TOOL: {}, items.PROMPT: {}}
    for key, digest in intact.items():
        kind, name = items.kind_and_name(key)
        if kind in listed and not (kind == items.TOOL and name in faulty):
            contract = record.contracts.get(name) if kind == items.TOOL else None
            listed[kind][name] = Pinned(record.pins[key], digest, contract)
    instructions = record.pins[items.INSTRUCTIONS] if items.INSTRUCTIONS in intact else None
    known = map(items.kind_and_name, set(record.pinned).union(*readings))
    withheld = frozenset(name for kind, name in known if kind == items.TOOL and name not in listed[kind])
    reviewed = record.approval is not None
    offer = Offer(server, reviewed, listed[items.TOOL], listed[items.PROMPT], instructions, withheld)
    before = view.offers.get(server.name)
    return before if before and vars(before) == vars(offer) else offer
