"""Reads what is stored about a server: its settings, its pins, and what it last said."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, and_, select, update

from tallygate.config import servers as settings
from tallygate.config.contracts import Contract
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.core import jsonio
from tallygate.core.errors import NotFound, quoted
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.egress import ANYWHERE, Reach
from tallygate.identity import tenants
from tallygate.registry import items
from tallygate.registry.artifacts import Artifact
from tallygate.registry.items import Digests, Items
from tallygate.registry.tables import servers
from tallygate.registry.versions import Kind, State, Version, start_of, with_manifest
from tallygate.store import Transaction, Vault
from tallygate.upstreams import Target

TOPIC = "servers"


@dataclass(frozen=True)
class Server:
    tenant: str
    name: str
    spec: settings.Server
    reach: Reach
    #: Those that were approved.
    permissions: Permissions | None = None
    #: It has drifted, and its tenant trusts such a server with reads alone.
    isolated: bool = False

    @cached_property
    def digest(self) -> str:
        """Changes with anything that an open connection depends on, a secret too, but not with contracts."""
        connection = self.spec.model_dump(mode="json", exclude={"tools", "manifest"})
        confinement = [repr(self.reach), repr(self.permissions), self.isolated]
        return sha256(jsonio.canonical([connection, confinement])).hexdigest()

    @cached_property
    def target(self) -> Target:
        spec, permissions = self.spec, self.permissions
        if self.isolated:
            spec, permissions = spec.model_copy(update={"sampling": None}), _read_only(permissions)
        return Target(self.tenant, self.name, spec, self.reach, permissions)

    def under_review(self, client: Json | None = None) -> Target:
        """A server that was approved in the sandbox does not leave it to be read."""
        asked = self.spec.manifest.permissions if self.spec.manifest else None
        asked = asked or self.permissions
        permissions = _read_only(asked) if self.isolated else asked
        return Target(self.tenant, self.name, self.spec, self.reach, permissions, client)


def _read_only(permissions: Permissions | None) -> Permissions | None:
    if permissions is None:
        return None
    paths = permissions.filesystem
    return permissions.model_copy(update={"filesystem": Filesystem(read=[*paths.read, *paths.write])})


@dataclass(frozen=True)
class Record:
    server: Server
    #: The config file declares it, so only the file can change it.
    in_config: bool
    origin: str
    revision: str
    approval: Version | None
    seen: Digests | None
    noted: list[str]
    canary: Version | None = None

    @cached_property
    def as_canary(self) -> "Record | None":
        """What the record is for those who get the canary."""
        return replace(self, approval=self.canary, canary=None) if self.canary else None

    @cached_property
    def expires_at(self) -> float:
        """An earlier day in the settings counts at once, and a later one when it is approved."""
        asked = self.server.spec.manifest
        pinned = self.approval.expires_at if self.approval else float("inf")
        return min(pinned, start_of(asked.expires if asked else None))

    @property
    def manifest_changed(self) -> bool:
        asked = with_manifest({}, self.server.spec.manifest).get("manifest")
        return self.approval is not None and self.approval.content.get("manifest") != asked

    @property
    def artifact(self) -> Artifact:
        return artifact_of(self.server.tenant, self.server.name)

    @property
    def pins(self) -> Items:
        return self.approval.content["items"] if self.approval else {}

    @cached_property
    def pinned(self) -> Digests:
        return items.digests_of(self.pins)

    @cached_property
    def contracts(self) -> dict[str, Contract]:
        """Those in force, by tool."""
        return self.contracts_for(self.pinned)

    def allows(self, key: str) -> bool:
        """Whether isolation leaves this item on offer."""
        kind, name = items.kind_and_name(key)
        contract = self.contracts.get(name) if kind == items.TOOL else None
        return not self.server.isolated or (contract is not None and contract.effect == "read")

    def contracts_for(self, digests: Digests) -> dict[str, Contract]:
        """Those that would be in force with these pins. The server's settings come first."""
        accepted = {name: Contract.model_validate(data) for name, data in self.accepted_for(digests).items()}
        return accepted | self.server.spec.tools

    def accepted_for(self, digests: Digests) -> Json:
        """A contract was accepted for one definition, and lapses with it."""
        accepted = self.approval.content.get("contracts", {}) if self.approval else {}
        return {
            name: contract
            for name, contract in accepted.items()
            if digests.get(key := items.key_of(items.TOOL, name)) == self.pinned[key]
        }

    @property
    def drift(self) -> dict[str, items.Change]:
        return items.differences(self.pinned, self.seen) if self.approval and self.seen is not None else {}


#: Finds another server of the same tenant, where a contract's look-up may be.
Peers = Callable[[str], Record | None]


def peers(connection: Connection, vault: Vault, tenant: str) -> Peers:
    return cache(lambda name: find(connection, vault, tenant, name))


def artifact_of(tenant: str, name: str) -> Artifact:
    return Artifact(tenant, Kind.MCP_SERVER, name)


def vault_name(name: str) -> str:
    return f"server/{name}"


def named(tenant: str, name: str) -> ColumnElement[bool]:
    return and_(servers.c.tenant == tenant, servers.c.name == name)


def names(connection: Connection, tenant: str) -> set[str]:
    return set(connection.scalars(select(servers.c.name).where(servers.c.tenant == tenant)))


def origin_of(connection: Connection, artifact: Artifact) -> str | None:
    row = connection.execute(select(servers.c.origin).where(named(artifact.tenant, artifact.name))).first()
    return row.origin if row else None


def at(origin: str | None, version: Version | None) -> Version | None:
    """A version counts only for the origin that it was read from."""
    return version if version and version.content["origin"] == origin else None


def tenant_reach(connection: Connection, tenant: str) -> Reach:
    return Reach(networks=tuple(tenants.get(connection, tenant).settings.allow_networks))


def find(connection: Connection, vault: Vault, tenant: str, name: str) -> Record | None:
    row = connection.execute(select(servers).where(named(tenant, name))).first()
    return None if row is None else _record(connection, vault, row)


def get(connection: Connection, vault: Vault, tenant: str, name: str) -> Record:
    record = find(connection, vault, tenant, name)
    if record is None:
        raise NotFound(f"there is no server {quoted(name)}")
    return record


def every(
    connection: Connection, vault: Vault, tenant: str, known: dict[str, Record] | None = None
) -> dict[str, Record]:
    """In name order. A `known` record that is still current is given back as the same object."""
    rows = connection.execute(select(servers).where(servers.c.tenant == tenant)).all()
    found = {}
    for row in sorted(rows, key=lambda row: row.name):
        record = (known or {}).get(row.name)
        current = record and (record.revision, record.server.reach) == (row.revision, _reach(connection, row))
        if record := record if current else _record(connection, vault, row):
            found[row.name] = record
    return found


def change(tx: Transaction, name: str, **columns: object) -> None:
    """Stores values as JSON, and has every worker load the server again."""
    values = {column: jsonio.encode(value).decode() for column, value in columns.items()}
    tx.connection.execute(
        update(servers).where(named(tx.tenant, name)).values(revision=new_id("rev"), **values)
    )
    tx.changed(TOPIC)


def _reach(connection: Connection, row: Row[Any]) -> Reach:
    return ANYWHERE if row.in_config else tenant_reach(connection, row.tenant)


def _record(connection: Connection, vault: Vault, row: Row[Any]) -> Record | None:
    """Outside a transaction the server may change between these reads, so its parts name their origin."""
    sealed = vault.get(connection, row.tenant, vault_name(row.name))
    stored = jsonio.parse(sealed) if sealed else {}
    if (stored.get("origin"), stored.get("in_config")) != (row.origin, row.in_config):
        return None
    artifact, spec = artifact_of(row.tenant, row.name), settings.Server.model_validate(stored["spec"])
    canary, approval = (
        at(row.origin, artifact.latest(connection, s)) for s in (State.CANARY, State.APPROVED)
    )
    live = approval or canary
    permissions, isolated = (live.permissions, live.held) if live else (None, False)
    return Record(
        Server(row.tenant, row.name, spec, _reach(connection, row), permissions, isolated),
        row.in_config,
        row.origin,
        row.revision,
        approval,
        msgspec.json.decode(row.seen or "null"),
        msgspec.json.decode(row.noted),
        canary,
    )
