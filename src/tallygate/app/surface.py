"""The surface that the store knows: what was applied, what tenants added, and what was approved."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from tallygate import observing, registry
from tallygate.app.installation import Installation
from tallygate.config.contracts import Contract
from tallygate.delegation import remotes
from tallygate.identity import tenants
from tallygate.knowledge.tables import documents
from tallygate.registry import artifacts, items, records
from tallygate.registry.versions import LIVE
from tallygate.store import Vault
from tallygate.threats import surface
from tallygate.threats.surface import Item, Kind


def of_store(installation: Installation) -> Iterator[Item]:
    with installation.database.connect() as connection:
        yield from surface.of_deployment(installation.deployment(connection))
        for tenant in (one for one in tenants.every(connection) if one.active):
            yield from surface.of_tenant(tenant.name, tenant.settings)
            if observing.status(connection, tenant.name).observing:
                yield Item(Kind.PROMPT_TRUST, f"{tenant.name}/observe", {})
            yield from _servers(connection, installation.vault, tenant.name)
            yield from _skills(connection, tenant.name)
            yield from _document_sources(connection, tenant.name)
            for name, remote in remotes.every(connection, installation.vault, tenant.name).items():
                yield from surface.of_remote(f"{tenant.name}/{name}", remote.spec)


def _servers(connection: Connection, vault: Vault, tenant: str) -> Iterator[Item]:
    for name, record in records.every(connection, vault, tenant).items():
        yield from surface.of_server(f"{tenant}/{name}", record.server.spec)
        for version in filter(None, (record, record.as_canary)):
            tools = (tool for kind, tool in map(items.kind_and_name, version.pins) if kind == items.TOOL)
            contracts = {tool: version.contracts.get(tool) or Contract() for tool in tools}
            yield from surface.of_tools(f"{tenant}/{name}", contracts)


def _skills(connection: Connection, tenant: str) -> Iterator[Item]:
    """A canary comes last, so that it stands for its skill: it is what is new."""
    for state in reversed(LIVE):
        for name, version in artifacts.every(connection, tenant, registry.Kind.SKILL, state).items():
            yield Item(Kind.SKILL, f"{tenant}/{name}", {})
            yield from surface.of_permissions(f"{tenant}/skills/{name}", version.permissions)
            if scripts := version.content["scripts"]:
                yield Item(Kind.CODE_EXECUTION, f"{tenant}/skills/{name}", {"scripts": scripts})


def _document_sources(connection: Connection, tenant: str) -> Iterator[Item]:
    """By site or top folder, since one more document from there is nothing new. Users' own are left out."""
    shared = (documents.c.tenant == tenant, documents.c.owner == "", documents.c.published.is_not(None))
    for source in connection.scalars(select(documents.c.source).where(*shared)):
        place, slash, _ = source.rpartition("://")[2].lstrip("/").partition("/")
        if slash or "://" in source:
            yield Item(Kind.DATA_SOURCE, f"{tenant}/knowledge/{place.rpartition('@')[2]}", {})
