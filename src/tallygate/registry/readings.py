"""Reads a server for its review."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from tallygate.core.definitions import Definitions
from tallygate.registry import drafts, records, review
from tallygate.registry.candidates import Candidate, Stage, examine
from tallygate.registry.records import Server
from tallygate.store import Database, Vault
from tallygate.upstreams import Target

#: Connects, reads the definitions this many times, and disconnects.
Reader = Callable[[Target, int], Awaitable[list[Definitions]]]


@dataclass(frozen=True)
class Examiner:
    database: Database
    vault: Vault
    read: Reader
    #: They bring in the scanners, which a gateway that reviews nothing need not load.
    stages: Callable[[], Sequence[Stage]]

    async def reading(self, server: Server) -> Candidate:
        """What the server says now, with drafts of contracts. Any drift goes on record."""
        [found] = await self.read(server.under_review(), 1)
        content = await self.database.write(
            server.tenant, lambda tx: review.take_reading(tx, self.vault, server, found)
        )
        drafted = await asyncio.to_thread(drafts.with_drafts, content, server.spec)
        return Candidate(records.artifact_of(server.tenant, server.name), drafted)

    async def candidate(self, server: Server) -> Candidate:
        """A reading that has passed through every stage."""
        return await examine(await self.reading(server), self.stages())
