"""Usage rows as CSV, a piece at a time, so that a long history is never all in memory."""

from decimal import Decimal

from sqlalchemy import Connection

from tallygate.budget import reports
from tallygate.budget.tables import usage
from tallygate.core import csvio
from tallygate.core.ids import first_id
from tallygate.core.jsonio import Json

ROWS_AT_ONCE = 2000


class Sheet:
    """The calls that began at `start` or later, and before `end`. The newest comes first."""

    def __init__(self, tenant: str, start: int, end: int | None = None) -> None:
        self._tenant = tenant
        self._oldest = first_id("call", start)
        self._before = None if end is None else first_id("call", end)
        self._heading = [usage.c.keys()]

    def read(self, connection: Connection) -> bytes:
        """The next piece, which is empty at the end."""
        page = reports.calls(
            connection, self._tenant, before=self._before, after=self._oldest, limit=ROWS_AT_ONCE
        )
        rows: list[Json] = [row | {"cost": Decimal(row["cost"])} for row in page]
        if rows:
            self._before = rows[-1]["id"]
        heading, self._heading = self._heading, []
        return csvio.encode([*heading, *(row.values() for row in rows)])
