"""What is still kept of a run's content. The gateway stores no model traffic, and no result of a read."""

import msgspec
from sqlalchemy import Connection

from tallygate.core.jsonio import Json
from tallygate.operations import records as operations
from tallygate.runs import Run, inputs
from tallygate.runtime import records as hosted
from tallygate.runtime.log import Erased, Log, Logged
from tallygate.store import Payloads, Vault


def request_of(connection: Connection, vault: Vault, run: Run) -> str | None:
    given = inputs.read(vault, connection, run)
    return given.text if given else None


def conversation(connection: Connection, payloads: Payloads, tenant: str, run: str) -> list[Logged]:
    """Empty unless the gateway hosted the run."""
    row = hosted.find(connection, tenant, run)
    try:
        return Log(payloads).read(connection, row) if row else []
    except Erased:
        return []


def kept_result(connection: Connection, payloads: Payloads, tenant: str, operation: str) -> Json | None:
    """That of a write which had an idempotency key or an approval."""
    name = operations.get(connection, tenant, operation).result
    stored = payloads.get(connection, tenant, name) if name else None
    return msgspec.json.decode(stored) if stored else None
