"""A tenant's remote agents, for its admin: registering them, and reviewing and pinning their cards."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Response
from sqlalchemy import Connection

from tallygate.api.access import require
from tallygate.api.changes import commit
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.a2a import RemoteAgent
from tallygate.config.fields import Name, Section
from tallygate.core.callers import Actor, Caller, Scope
from tallygate.delegation import remotes
from tallygate.delegation.remotes import Remote
from tallygate.delegation.review import Review, Summary, summary
from tallygate.doors.admission import Admission
from tallygate.registry import Artifact, lifecycle
from tallygate.store import Database, Transaction, Vault


class NewRemoteAgent(RemoteAgent):
    """A remote agent to register."""

    name: Name
    """Its name, as in `/a2a/{name}`."""


class CardApproval(Section):
    """What to pin."""

    digest: str
    """The `digest` of the review."""
    override: str | None = None
    """Why it is approved in spite of a finding that blocks."""


def router(
    admission: Admission, database: Database, vault: Vault, read: Callable[[Actor, Remote], Awaitable[Review]]
) -> APIRouter:
    routes = APIRouter(prefix="/remotes", tags=["remote agents"])
    admin = require(admission, Scope.ADMIN)

    async def change(caller: Caller, work: Callable[[Transaction], Remote]) -> Summary:
        return await commit(database, caller.tenant, lambda tx: summary(tx.connection, work(tx)))

    async def decide(
        caller: Caller, name: str, step: Callable[[Transaction, Actor, Artifact], object]
    ) -> Summary:
        return await change(caller, partial(_decide, vault, caller.actor, name, step))

    @routes.post("", status_code=201)
    async def register_remote(caller: Annotated[Caller, admin], wanted: NewRemoteAgent) -> Summary:
        """Adds a remote agent. Nobody can reach it until its card is reviewed and approved."""
        return await change(caller, lambda tx: remotes.register(tx, vault, caller.actor, wanted.name, wanted))

    @routes.get("")
    async def list_remotes(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[Summary]:
        """In name order, with those that the operator declared."""

        def listing(connection: Connection) -> list[Summary]:
            found = remotes.every(connection, vault, caller.tenant)
            later = [remote for name, remote in found.items() if name > (cursor or "")]
            return [summary(connection, remote) for remote in later[:limit]]

        return page_of(await database.read(listing), limit, lambda last: last.name)

    @routes.get("/{name}")
    async def read_remote(caller: Annotated[Caller, admin], name: str) -> Summary:
        """Where it stands. Its settings hold secrets, and cannot be read back."""
        return await database.read(lambda db: summary(db, remotes.get(db, vault, caller.tenant, name)))

    @routes.put("/{name}")
    async def replace_remote(caller: Annotated[Caller, admin], name: str, wanted: RemoteAgent) -> Summary:
        """Replaces its settings. A new URL needs a new review; a new key or secret does not."""
        return await change(caller, lambda tx: remotes.replace(tx, vault, caller.actor, name, wanted))

    @routes.delete("/{name}", status_code=204, response_class=Response)
    async def remove_remote(caller: Annotated[Caller, admin], name: str) -> None:
        """Removes a registered agent, with its secrets, its approval and its tasks."""
        await commit(database, caller.tenant, lambda tx: remotes.unregister(tx, vault, caller.actor, name))

    @routes.post("/{name}/review")
    async def review_remote(caller: Annotated[Caller, admin], name: str) -> Review:
        """Reads its card, checks the signature, scans it, and shows how it differs from the pin."""
        return await read(
            caller.actor, await database.read(lambda db: remotes.get(db, vault, caller.tenant, name))
        )

    @routes.post("/{name}/approve")
    async def approve_remote(caller: Annotated[Caller, admin], name: str, approval: CardApproval) -> Summary:
        """Pins the card that the review showed."""
        return await decide(caller, name, partial(lifecycle.approve, **approval.model_dump()))

    @routes.post("/{name}/withdraw")
    async def withdraw_remote(caller: Annotated[Caller, admin], name: str) -> Summary:
        """Unpins its card, so that nobody can reach it."""
        return await decide(caller, name, lifecycle.withdraw)

    return routes


def _decide(
    vault: Vault,
    actor: Actor,
    name: str,
    step: Callable[[Transaction, Actor, Artifact], object],
    tx: Transaction,
) -> Remote:
    remote = remotes.get(tx.connection, vault, tx.tenant, name)
    step(tx, actor, remote.artifact)
    return remote
