"""A tenant's remote agents, for its admin: registering them, and reviewing and pinning their cards."""

from collections.abc import Callable
from functools import partial

from pydantic import BaseModel
from sqlalchemy import Connection

from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.a2a import RemoteAgent
from tallygate.config.fields import Name, Section
from tallygate.core.callers import Actor
from tallygate.delegation import remotes
from tallygate.delegation.remotes import Remote
from tallygate.delegation.review import Review, Summary, summary
from tallygate.registry import Artifact, State, lifecycle
from tallygate.store import Transaction

routes = Routes("/remotes", "remote agents", ADMIN)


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


class WaitingCard(BaseModel):
    digest: str | None


@routes("POST", status=201)
async def register_remote(call: Call, wanted: NewRemoteAgent) -> Summary:
    """Adds a remote agent. Nobody can reach it until its card is reviewed and approved."""
    return await _change(
        call, lambda tx: remotes.register(tx, call.site.vault, call.actor, wanted.name, wanted)
    )


@routes("GET")
async def list_remotes(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[Summary]:
    """In name order, with those that the operator declared."""

    def listing(connection: Connection) -> list[Summary]:
        found = remotes.every(connection, call.site.vault, call.tenant)
        later = [remote for name, remote in found.items() if name > (cursor or "")]
        return [summary(connection, remote) for remote in later[:limit]]

    return page_of(await call.read(listing), limit, lambda last: last.name)


@routes("GET", "/{name}")
async def read_remote(call: Call, name: str) -> Summary:
    """Where it stands. Its settings hold secrets, and cannot be read back."""
    return await call.read(lambda connection: summary(connection, _named(call, name, connection)))


@routes("PUT", "/{name}")
async def replace_remote(call: Call, name: str, wanted: RemoteAgent) -> Summary:
    """Replaces its settings. A new URL needs a new review; a new key or secret does not."""
    return await _change(call, lambda tx: remotes.replace(tx, call.site.vault, call.actor, name, wanted))


@routes("DELETE", "/{name}", status=204)
async def remove_remote(call: Call, name: str) -> None:
    """Removes a registered agent, with its secrets, its approval and its tasks."""
    await call.commit(lambda tx: remotes.unregister(tx, call.site.vault, call.actor, name))


@routes("POST", "/{name}/review")
async def review_remote(call: Call, name: str) -> Review:
    """Reads its card, checks the signature, scans it, and shows how it differs from the pin."""
    return await call.site.read_card(call.actor, await call.read(partial(_named, call, name)))


@routes("GET", "/{name}/review")
async def read_waiting_card(call: Call, name: str) -> WaitingCard:
    """The digest of the card in quarantine, if one was read from the agent's present address."""
    remote = await call.read(partial(_named, call, name))
    card = await call.read(lambda connection: remote.artifact.latest(connection, State.QUARANTINED))
    return WaitingCard(digest=card.digest if card and card.content["origin"] == remote.origin else None)


@routes("POST", "/{name}/approve")
async def approve_remote(call: Call, name: str, approval: CardApproval) -> Summary:
    """Pins the card that the review showed."""
    return await _decide(call, name, partial(lifecycle.approve, **approval.model_dump()))


@routes("POST", "/{name}/withdraw")
async def withdraw_remote(call: Call, name: str) -> Summary:
    """Unpins its card, so that nobody can reach it."""
    return await _decide(call, name, lifecycle.withdraw)


def _named(call: Call, name: str, connection: Connection) -> Remote:
    return remotes.get(connection, call.site.vault, call.tenant, name)


async def _change(call: Call, work: Callable[[Transaction], Remote]) -> Summary:
    return await call.commit(lambda tx: summary(tx.connection, work(tx)))


async def _decide(call: Call, name: str, step: Callable[[Transaction, Actor, Artifact], object]) -> Summary:
    def work(tx: Transaction) -> Remote:
        remote = _named(call, name, tx.connection)
        step(tx, call.actor, remote.artifact)
        return remote

    return await _change(call, work)
