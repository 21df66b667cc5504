"""Records that the audit record was read. If that cannot be recorded, nothing is shown."""

from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.store import Database


class Readers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._minute = 0
        self._recorded: set[tuple[str, str, str]] = set()

    async def record(self, caller: Caller, action: str) -> None:
        """Once a minute for each credential, or a reader that pages or polls would never catch up."""
        if (minute := clock.now() // clock.MINUTE) != self._minute:
            self._minute, self._recorded = minute, set()
        if (reading := (caller.tenant, caller.credential, action)) not in self._recorded:
            await self._database.write(caller.tenant, lambda tx: audit.record(tx, caller.actor, action))
            self._recorded.add(reading)
