"""Lets all workers use one HTTP session for one caller, so that the server sees one state."""

import msgspec

from tallygate.core import clock, jsonio
from tallygate.store import Database, Transaction
from tallygate.upstreams.mcp.notes import Notes, Sealer

Headers = dict[str, str]

_decode = msgspec.json.Decoder(Headers).decode


class SharedSessions:
    def __init__(self, database: Database, sealer: Sealer) -> None:
        self._database = database
        self._notes = Notes(sealer, "upstream")

    async def find(self, tenant: str, name: str) -> Headers | None:
        value = await self._database.read(lambda connection: self._notes.get(connection, tenant, name))
        return _decode(value) if value else None

    async def share(self, tenant: str, name: str, session: Headers, seconds: float) -> Headers:
        """Keeps `session` for `seconds` more, unless another got there first. Returns the one to use."""

        def keep(tx: Transaction) -> Headers:
            value = self._notes.get(tx.connection, tenant, name) or jsonio.encode(session)
            self._notes.put(tx, name, value, int(seconds * clock.SECOND))
            return _decode(value)

        return await self._database.write(tenant, keep)

    async def withdraw(self, tenant: str, name: str, session: Headers) -> None:
        def drop(tx: Transaction) -> None:
            if self._notes.get(tx.connection, tenant, name) == jsonio.encode(session):
                self._notes.delete(tx, name)

        await self._database.write(tenant, drop)
