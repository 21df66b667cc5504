"""PostgreSQL's policies on the tables that hold tenants' data. They bind every role but the owner."""

from sqlalchemy import Connection, text

from tallygate.core.callers import SYSTEM
from tallygate.store.schema import every_table
from tallygate.store.sight import EVERY_TENANT, SETTING

#: The operator's settings, switches and model routes apply to all tenants, so all may read them.
SHARED = frozenset({"sealed", "switches", "artifacts"})
#: Under a policy, PostgreSQL will not use a full-text index. Through this view it does, and the view filters.
PASSAGES_VIEW = "knowledge_index"

_WHOSE = f"(SELECT current_setting('{SETTING}', true))"


def _through(parent: str, column: str) -> str:
    """The parent must be there before such a row is added, and until it is deleted."""
    return f"{_WHOSE} = (SELECT parent.tenant FROM {parent} AS parent WHERE parent.id = {column})"  # noqa: S608


_OWN = f"{_WHOSE} = tenant"
#: A row that an older release wrote has no tenant, and soon expires.
_OWN_OR_OLD = f"{_OWN} OR (tenant IS NULL AND {_WHOSE} <> '')"
_OPERATOR = f"{_WHOSE} = '{SYSTEM}'"
#: What makes a row the session's, where that is not simply its `tenant`.
_RULES = {
    # A name that differs only by case is refused, so it must be seen.
    "tenants": f"lower({_WHOSE}) = lower(name) OR {_OPERATOR}",
    # A call's JSON begins {"id":"…","tenant":"…", and neither has a quote in it.
    "holds": f"""{_WHOSE} = split_part(call, '"', 8)""",
    "flow_evidence": _OWN_OR_OLD,
    "run_proposals": f"{_OWN_OR_OLD} OR {_OPERATOR}",
    "hosted_events": _through("hosted_runs", "hosted_events.run"),
    "knowledge_passages": _through("knowledge_versions", "knowledge_passages.version"),
    "knowledge_snapshot_members": _through("knowledge_snapshots", "knowledge_snapshot_members.snapshot"),
    "memory_terms": _through("memory_notes", "memory_terms.id"),
    "operation_claims": _through("operations", "operation_claims.operation"),
}
_GUARDED = text(
    "SELECT relname FROM pg_class c JOIN pg_policy p ON p.polrelid = c.oid"
    " WHERE relrowsecurity AND polname = 'tenant' AND pg_table_is_visible(c.oid)"
)


def unguarded(connection: Connection) -> list[str]:
    guarded = set(connection.scalars(_GUARDED))
    owned = [table.name for table in every_table() if "tenant" in table.c or table.name in _RULES]
    return [name for name in owned if name not in guarded]


def guard(connection: Connection, table: str) -> None:
    # The planner cannot see into `coalesce`. It would count the filter twice, and expect too few rows.
    in_sight = f"coalesce({_WHOSE} = '{EVERY_TENANT}' OR {_RULES.get(table, _OWN)}, false)"
    policies = {"tenant": f"USING ({in_sight})"}
    if table in SHARED:
        policies["shared"] = f"FOR SELECT USING (tenant = '{SYSTEM}' AND {_WHOSE} <> '')"
    connection.exec_driver_sql(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    for name, rule in policies.items():
        connection.exec_driver_sql(f"DROP POLICY IF EXISTS {name} ON {table}")
        connection.exec_driver_sql(f"CREATE POLICY {name} ON {table} {rule}")


def filter_passages(connection: Connection) -> None:
    """A search reads thousands. With EXISTS, the planner may look the tenant's versions up just once."""
    connection.exec_driver_sql(f"""
        CREATE OR REPLACE VIEW {PASSAGES_VIEW} AS
        SELECT id, tags, terms, agents, secrecy, effective_from, effective_until FROM knowledge_passages AS p
        WHERE coalesce({_WHOSE} = '{EVERY_TENANT}' OR EXISTS (
            SELECT FROM knowledge_versions AS v WHERE v.id = p.version AND v.tenant = {_WHOSE}
        ), false) WITH CHECK OPTION""")  # noqa: S608
