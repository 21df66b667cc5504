"""The remote agents that a caller may reach, and the check that each still has the card that was approved."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from sqlalchemy import Connection

from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.delegation import remotes
from tallygate.delegation.remotes import Remote
from tallygate.delegation.review import endpoint_of
from tallygate.egress import Egress
from tallygate.identity import tenants
from tallygate.registry import Kind, Releases, State, Version, digest_of, record_drift
from tallygate.store import Cached, Changes, Transaction, Vault
from tallygate.upstreams.a2a import cards, signatures
from tallygate.upstreams.a2a.client import fetch_card
from tallygate.upstreams.target import Target


@dataclass(eq=False)
class Peer:
    remote: Remote
    version: Version
    #: The last body that was found to be the approved card, and when that reading began.
    known: bytes | None = None
    read_at: float = float("-inf")
    reading: asyncio.Task[None] | None = None

    @cached_property
    def card(self) -> cards.Card:
        return cards.typed(self.version.content["card"])

    @cached_property
    def target(self) -> Target:
        return self.remote.target(endpoint_of(self.remote, self.card))


class _Team:
    def __init__(self, known: Mapping[str, Remote]) -> None:
        self.remotes = known
        self._peers: dict[tuple[str, str], Peer] = {}

    def peer(self, name: str, version: Version | None) -> Peer | None:
        remote = self.remotes.get(name)
        if not (remote and version and version.content["origin"] == remote.origin):
            return None
        peer = self._peers.get((name, version.state))
        if peer is None or peer.version.number != version.number:
            peer = self._peers[name, version.state] = Peer(remote, version)
        return peer


class Peers:
    def __init__(self, changes: Changes, vault: Vault, egress: Egress) -> None:
        def load(connection: Connection, tenant: str) -> _Team:
            return _Team(remotes.every(connection, vault, tenant))

        self.releases = Releases(changes, Kind.REMOTE_AGENT)
        self._teams = Cached(changes, load, remotes.TOPIC, tenants.TOPIC)
        self._database = changes.database
        self._egress = egress

    async def remote(self, tenant: str, name: str) -> Remote | None:
        return (await self._teams.get(tenant)).remotes.get(name)

    async def every(self, caller: Caller) -> tuple[Peer, ...]:
        team = await self._teams.get(caller.tenant)
        versions = await self.releases.every(caller) if team.remotes else {}
        return tuple(peer for name, version in versions.items() if (peer := team.peer(name, version)))

    async def get(self, caller: Caller, name: str) -> Peer:
        team = await self._teams.get(caller.tenant)
        if name not in team.remotes:
            raise remotes.missing(name)
        if peer := team.peer(name, await self.releases.get(caller, name)):
            return peer
        raise Forbidden(
            f"the card of {name!r} is new, has changed or has expired, so it needs a review",
            code="card_not_approved",
        )

    async def check(self, peer: Peer) -> None:
        """Raises unless a reading that is recent enough found the approved card."""
        oldest = time.monotonic() - peer.remote.spec.recheck_after
        while peer.read_at < oldest:
            if peer.reading is None or peer.reading.done():
                peer.reading = asyncio.create_task(self._read(peer))
            await asyncio.shield(peer.reading)

    async def _read(self, peer: Peer) -> None:
        began, remote = time.monotonic(), peer.remote
        body = await fetch_card(self._egress, remote.card_target)
        if body != peer.known:
            await self._compare(peer, body)
        peer.known, peer.read_at = body, began

    async def _compare(self, peer: Peer, body: bytes) -> None:
        remote = peer.remote
        try:
            card = await asyncio.to_thread(signatures.verified, body, remote.keys)
        except Forbidden:
            await self._database.write(remote.tenant, partial(_drifted, remote, None))
            raise
        except Refusal:
            # A maintenance page is an outage, and no reason for a new review.
            raise UpstreamFailed("the agent's card could not be read", code="card_invalid") from None
        if digest_of(card) != digest_of(peer.version.content["card"]):
            await self._database.write(remote.tenant, partial(_drifted, remote, card))
            raise Forbidden("the agent's card has changed since its review", code="card_changed")


def _drifted(remote: Remote, card: Json | None, tx: Transaction) -> None:
    """A card that was approved a moment ago, or as a canary, is no drift."""
    live = (remote.artifact.latest(tx.connection, state) for state in (State.APPROVED, State.CANARY))
    if card is None:
        record_drift(tx, remote.artifact, "its card is not signed by a pinned key", hold=True)
    elif all(version is None or version.content["card"] != card for version in live):
        record_drift(tx, remote.artifact, "its card changed", occasion=digest_of(card), hold=True)
