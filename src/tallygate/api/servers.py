"""A tenant's MCP servers, for its admin: registering them, reviewing them and pinning what was shown."""

import asyncio
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection

from tallygate.api.access import require
from tallygate.api.changes import commit
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import ServerName
from tallygate.config.servers import Server
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.registry import records, registration, reports, review, reviewing
from tallygate.registry.readings import Examiner
from tallygate.registry.records import Record
from tallygate.registry.reports import Review, Summary
from tallygate.registry.reviewing import Approval
from tallygate.store import Database, Transaction, Vault


class NewServer(Server):
    """An HTTP server to register."""

    name: ServerName
    """Its name, as in `/mcp/{name}`."""


def router(admission: Admission, database: Database, vault: Vault, examiner: Examiner) -> APIRouter:
    routes = APIRouter(prefix="/servers", tags=["servers"])
    admin = require(admission, Scope.ADMIN)

    def summary(connection: Connection, record: Record) -> Summary:
        return reports.summary(record, records.peers(connection, vault, record.server.tenant))

    async def change(caller: Caller, work: Callable[[Transaction], Record]) -> Summary:
        return await commit(database, caller.tenant, lambda tx: summary(tx.connection, work(tx)))

    @routes.post("", status_code=201)
    async def register_server(caller: Annotated[Caller, admin], wanted: NewServer) -> Summary:
        """Adds an HTTP server. It offers nothing until it is reviewed and approved."""
        return await change(
            caller, lambda tx: registration.register(tx, vault, caller.actor, wanted.name, wanted)
        )

    @routes.get("")
    async def list_servers(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[Summary]:
        """In name order, with those that the operator declared or shared."""
        found = await database.read(lambda connection: records.every(connection, vault, caller.tenant))
        later = [record for name, record in found.items() if name > (cursor or "")]
        summaries = await asyncio.to_thread(
            lambda: [reports.summary(one, found.get) for one in later[:limit]]
        )
        return page_of(summaries, limit, lambda last: last.name)

    @routes.get("/{name}")
    async def read_server(caller: Annotated[Caller, admin], name: str) -> Summary:
        """What it offers, as of the last reading. Its settings hold secrets, and cannot be read back."""
        return await database.read(lambda c: summary(c, records.get(c, vault, caller.tenant, name)))

    @routes.put("/{name}")
    async def replace_server(caller: Annotated[Caller, admin], name: str, wanted: Server) -> Summary:
        """Replaces a registered server's settings. A new URL needs a new review; a new secret does not."""
        return await change(caller, lambda tx: registration.replace(tx, vault, caller.actor, name, wanted))

    @routes.delete("/{name}", status_code=204, response_class=Response)
    async def remove_server(caller: Annotated[Caller, admin], name: str) -> None:
        """Removes a registered server, with its secrets and its approval."""
        await commit(
            database, caller.tenant, lambda tx: registration.unregister(tx, vault, caller.actor, name)
        )

    @routes.post("/{name}/review")
    async def review_server(caller: Annotated[Caller, admin], name: str) -> Review:
        """Reads and checks the server, shows how it differs from the pins, and drafts contracts."""
        return await reviewing.read(examiner, caller.tenant, caller.actor, name)

    @routes.get("/{name}/reviews")
    async def list_open_reviews(caller: Annotated[Caller, admin], name: str) -> Page[Review]:
        """The review that this credential was last shown, unless it has approved all of it since."""
        _, last = await reviewing.last_read(database, vault, caller.tenant, caller.actor, name)
        return Page(items=[last] if last else [])

    @routes.post("/{name}/approve")
    async def approve_server(caller: Annotated[Caller, admin], name: str, approval: Approval) -> Summary:
        """Pins what the review showed. Anything that has changed upstream since then stays withheld."""
        return await change(caller, lambda tx: reviewing.approve(tx, vault, caller.actor, name, approval))

    @routes.post("/{name}/withdraw")
    async def withdraw_server(
        caller: Annotated[Caller, admin],
        name: str,
        tool: Annotated[list[str] | None, Query()] = None,
        contracts: bool = False,
    ) -> Summary:
        """Unpins each `tool`, or with none the whole server. With `contracts`, takes back only those."""
        withdraw = review.withdraw_contracts if contracts else review.withdraw
        return await change(caller, lambda tx: withdraw(tx, vault, caller.actor, name, tool))

    return routes
