"""Breaks the parts of a stage's own database that stand for a dependency."""

from sqlalchemy import insert

from tallygate.audit.tables import events
from tallygate.policy import versions
from tallygate.policy.tables import policies
from tallygate.store import Transaction

#: While the record cannot be written, the commits of other tenants fail with it.
AUDIT = "audit"
POLICY = "policy"

_TRIGGER = "audit_is_down"


def set_policy(tx: Transaction, *, broken: bool) -> None:
    """Stores a revision that does not parse, or again the one before it."""
    newest = versions.current(tx.connection, tx.tenant)
    text = "forbid (" if broken else versions.find(tx.connection, tx.tenant, str(newest.number - 1)).text
    row = newest.model_dump() | {"number": newest.number + 1, "text": text, "time": tx.now}
    tx.connection.execute(insert(policies).values(tenant=tx.tenant, **row))
    tx.changed(versions.TOPIC)


def set_audit(tx: Transaction, *, broken: bool) -> None:
    """The overflow is an error of the kind that a failing disk gives."""
    overflow = f"BEFORE INSERT ON {events.name} BEGIN SELECT abs(-9223372036854775807 - 1); END"
    tx.connection.exec_driver_sql(
        f"CREATE TRIGGER IF NOT EXISTS {_TRIGGER} {overflow}"
        if broken
        else f"DROP TRIGGER IF EXISTS {_TRIGGER}"
    )
