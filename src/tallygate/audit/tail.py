"""Follows chains as they grow. A chain's events commit in order, so a `seq` is a safe place to go on from."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from tallygate.audit.chain import export
from tallygate.audit.tables import heads
from tallygate.core.errors import Conflict, quoted

PAUSE_SECONDS = 0.5
EVENTS_AT_ONCE = 2000
#: A query costs as much as a hundred events, so with many chains behind they take turns at being read.
CHAINS_AT_ONCE = 5


class Tail:
    def __init__(self, tenant: str | None, after: Mapping[str, int], run: str | None = None) -> None:
        """A `tenant` of None is for the operator: every chain, also those that begin later."""
        self._tenant = tenant
        self._run = run
        #: By tenant, the `seq` up to which its chain has been read.
        self.after = dict(after)
        #: The last `read` left events unread.
        self.has_more = False
        self._last_read = ""

    def behind(self, connection: Connection) -> dict[str, int]:
        """The chains that have more, each with its length."""
        query = select(heads.c.tenant, heads.c.seq).order_by(heads.c.tenant)
        if self._tenant is not None:
            query = query.where(heads.c.tenant == self._tenant)
        lengths: dict[str, int] = {row.tenant: row.seq for row in connection.execute(query)}
        for tenant, seq in self.after.items():
            if seq > (length := lengths.get(tenant, 0)):
                raise Conflict(
                    f"the record of {quoted(tenant)} ends at {length}, before {seq}",
                    code="beyond_the_end",
                    hint="it has been cut or restored from a backup, or this is another installation",
                )
        return {tenant: length for tenant, length in lengths.items() if length > self.after.get(tenant, 0)}

    def read(self, connection: Connection) -> bytes:
        """The next JSON Lines, or none if there are none yet. Each chain gets its share."""
        behind, lines = self.behind(connection), list[str]()
        share = max(EVENTS_AT_ONCE // min(len(behind) or 1, CHAINS_AT_ONCE), 1)
        for tenant in sorted(behind, key=lambda name: (name <= self._last_read, name)):
            page = export(connection, tenant, after=self.after.get(tenant, 0), limit=share, run=self._run)
            lines += (f"{line}\n" for _, line in page)
            self.after[tenant] = page[-1][0] if page else behind[tenant]
            if len(lines) >= EVENTS_AT_ONCE:
                self._last_read = tenant
                break
        self.has_more = any(self.after.get(tenant, 0) < length for tenant, length in behind.items())
        return "".join(lines).encode()
