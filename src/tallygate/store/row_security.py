"""PostgreSQL's policies on the tables that have a `tenant` column. They bind every role but the owner."""

from sqlalchemy import Connection, text

from tallygate.core.callers import SYSTEM
from tallygate.store.schema import every_table
from tallygate.store.sight import EVERY_TENANT, SETTING

#: The operator's settings, switches and model routes apply to all tenants, so all may read them.
SHARED = frozenset({"sealed", "switches", "artifacts"})

_WHOSE = f"(SELECT current_setting('{SETTING}', true))"
#: The planner cannot see into `coalesce`. It would count the tenant's filter twice, and expect too few rows.
_IN_SIGHT = f"coalesce({_WHOSE} = tenant OR {_WHOSE} = '{EVERY_TENANT}', false)"
_GUARDED = text(
    "SELECT relname FROM pg_class c JOIN pg_policy p ON p.polrelid = c.oid"
    " WHERE relrowsecurity AND polname = 'tenant' AND pg_table_is_visible(c.oid)"
)


def unguarded(connection: Connection) -> list[str]:
    guarded = set(connection.scalars(_GUARDED))
    return [table.name for table in every_table() if "tenant" in table.c and table.name not in guarded]


def guard(connection: Connection, table: str) -> None:
    policies = {"tenant": f"USING ({_IN_SIGHT})"}
    if table in SHARED:
        policies["shared"] = f"FOR SELECT USING (tenant = '{SYSTEM}' AND {_WHOSE} <> '')"
    connection.exec_driver_sql(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    for name, rule in policies.items():
        connection.exec_driver_sql(f"DROP POLICY IF EXISTS {name} ON {table}")
        connection.exec_driver_sql(f"CREATE POLICY {name} ON {table} {rule}")
