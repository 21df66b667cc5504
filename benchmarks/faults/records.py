"""Reads what the gateway has on record, once it has had time to finish the work of the dead."""

import json
import time

from sqlalchemy import select

from benchmarks.faults.evidence import Records, Usage
from tallygate import audit
from tallygate.approvals.tables import approvals
from tallygate.budget.tables import holds, usage
from tallygate.core import jsonio
from tallygate.core.callers import SYSTEM
from tallygate.operations.tables import operations
from tallygate.runtime.tables import hosted

SETTLING_SECONDS = 60
_UNFINISHED = (
    select(holds.c.id),
    select(operations.c.id).where(operations.c.state == "dispatched"),
    select(hosted.c.id).where(hosted.c.status == "running"),
)


def wait_for_rest(gateway):
    deadline = time.monotonic() + SETTLING_SECONDS
    while time.monotonic() < deadline:
        with gateway.installation.database.connect() as connection:
            if not _unfinished(connection):
                return
        time.sleep(0.25)


def read(gateway, tenants, ledgers):
    installation = gateway.installation
    verdicts = json.loads(gateway.run("audit", "verify", "--json").stdout)["chains"]
    jobs = {(exchange.tenant, exchange.ref) for exchange in ledgers.exchanges}
    with installation.database.connect() as connection:

        def states(table, column):
            return dict(connection.execute(select(table.c.id, table.c[column])).all())

        return Records(
            chains={name: [line for _, line in audit.lines(connection, name)] for name in (SYSTEM, *tenants)},
            broken=[json.dumps(verdict) for verdict in verdicts if not verdict["ok"]],
            usage=[Usage(*row) for row in connection.execute(select(usage.c[Usage.__struct_fields__]))],
            operations=states(operations, "state"),
            approvals=states(approvals, "status"),
            runs=states(hosted, "status"),
            unfinished=_unfinished(connection),
            refs={
                installation.secrets.fingerprint(tenant, jsonio.canonical({"ref": ref})): ref
                for tenant, ref in jobs
            },
        )


def _unfinished(connection):
    return [name for query in _UNFINISHED for name in connection.scalars(query)]
