"""Which worker has each owner's browser. Another worker must not act on a page of its own in its place."""

from functools import partial

from tallygate.browser.window import Window
from tallygate.browser.windows import owner
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.store import Database, Secrets
from tallygate.upstreams.mcp.notes import Notes, Sealer

_LIFETIME = clock.DAY


class Holders:
    def __init__(self, database: Database, secrets: Secrets) -> None:
        self._database = database
        self._secrets = secrets
        self._notes = Notes(Sealer(secrets), "browser")

    async def claim(self, caller: Caller, window: Window | None) -> None:
        """From now on the owner's browser is this one, or none."""
        value = window.id.encode() if window else b""
        await self._database.write(
            caller.tenant, lambda tx: self._notes.put(tx, self._name(caller), value, _LIFETIME)
        )

    async def is_latest(self, window: Window) -> bool:
        caller = window.caller
        latest = await self._database.read(
            partial(self._notes.get, tenant=caller.tenant, name=self._name(caller))
        )
        return latest == window.id.encode()

    def _name(self, caller: Caller) -> str:
        return self._secrets.fingerprint(caller.tenant, repr(owner(caller)).encode())
