"""Passes notices to the other workers. They all share a session with a server, but one holds its stream."""

import asyncio
import secrets
from collections import defaultdict
from contextlib import suppress
from functools import partial

import msgspec
from sqlalchemy import Connection

from tallygate.actions.links import Links, Notice
from tallygate.core import clock, jsonio
from tallygate.core.errors import Unavailable
from tallygate.store import Changes, Transaction
from tallygate.upstreams.mcp.notes import Notes, Sealer

LIFETIME = 5 * clock.SECOND
#: Of one tenant's notices, between two writes. Further ones reach only this worker's listeners.
MAX_BATCH_BYTES = 2**20
TOPIC = "mcp.notices"

_decode = msgspec.json.Decoder(Notice).decode


class Bulletin:
    def __init__(self, changes: Changes, sealer: Sealer, links: Links) -> None:
        self._database = changes.database
        self._notes = Notes(sealer, "notices")
        self._links = links
        self._author = secrets.token_hex(8)
        #: By tenant, one notice a line.
        self._batches: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._read: set[tuple[str, str]] = set()
        self._posted, self._arrived = asyncio.Event(), asyncio.Event()
        changes.on(TOPIC, self._arrived.set)

    def post(self, tenant: str, notice: Notice) -> None:
        line = jsonio.encode(notice) + b"\n"
        if len(self._batches[tenant]) + len(line) <= MAX_BATCH_BYTES:
            self._batches[tenant] += line
            self._posted.set()

    async def publish(self) -> None:
        """Waits until something was posted here, and writes it down."""
        await self._posted.wait()
        self._posted.clear()
        batches, self._batches = self._batches, defaultdict(bytearray)
        for tenant, batch in batches.items():
            with suppress(Unavailable):
                await self._database.write(tenant, partial(self._write, bytes(batch)))

    async def collect(self) -> None:
        """Waits until any worker has published, and tells this one's listeners what is new to them."""
        await self._arrived.wait()
        self._arrived.clear()
        if tenants := [tenant for tenant, listeners in self._links.listeners.items() if listeners]:
            for tenant, batch in await self._database.read(partial(self._unread, tenants)):
                for line in batch.splitlines():
                    self._links.tell(tenant, _decode(line))

    def _write(self, batch: bytes, tx: Transaction) -> None:
        self._notes.put(tx, f"{clock.now_ns()}/{self._author}", batch, LIFETIME)
        tx.changed(TOPIC)

    def _unread(self, tenants: list[str], connection: Connection) -> list[tuple[str, bytes]]:
        names = self._notes.names(connection, tenants)
        batches = [
            (tenant, self._notes.get(connection, tenant, name) or b"")
            for tenant, name in names
            if (tenant, name) not in self._read and not name.endswith(self._author)
        ]
        self._read = set(names)
        return batches
