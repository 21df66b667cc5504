"""Three PostgreSQL roles, so that a gateway in an attacker's hands cannot rewrite its own record."""

import re
from dataclasses import dataclass

from sqlalchemy import Connection, text

from tallygate.core.errors import Refusal, quoted
from tallygate.store import row_security
from tallygate.store.schema import every_table

#: What the application may not do, of all that it may do to any other table.
WITHHELD = {
    "audit_events": "UPDATE, DELETE",
    "audit_heads": "DELETE",
    "usage": "DELETE",
    "alembic_version": "INSERT, UPDATE, DELETE",
}
OF_RETENTION = {
    "audit_events": "SELECT, INSERT, DELETE",
    "audit_heads": "SELECT, UPDATE",
    "usage": "SELECT, DELETE",
    **dict.fromkeys(("alembic_version", "settings", "tenants", "sealed"), "SELECT"),
}
_ROWS = "SELECT, INSERT, UPDATE, DELETE"


@dataclass(frozen=True)
class Roles:
    prefix: str

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9_]{0,49}", self.prefix) or f"{self.prefix}_".startswith("pg_"):
            hint = "use up to 50 small letters, digits and underscores, and do not begin with pg_"
            raise Refusal(f"{quoted(self.prefix)} cannot begin the name of a role", hint=hint)

    @property
    def names(self) -> dict[str, str]:
        return {duty: f"{self.prefix}_{duty}" for duty in ("owner", "app", "retention")}

    def statements(self, schema: str) -> list[str]:
        """For a database that is migrated. They can be run again, and set no password."""
        owner, app, retention = self.names.values()
        tables = ["alembic_version", row_security.PASSAGES_VIEW, *(table.name for table in every_table())]
        join = f"GRANT {owner} TO CURRENT_USER"
        later = f"ALTER DEFAULT PRIVILEGES FOR ROLE {owner} IN SCHEMA {schema}"
        return [
            *(
                f"DO $$ BEGIN CREATE ROLE {role} LOGIN; EXCEPTION WHEN duplicate_object THEN NULL; END $$"
                for role in self.names.values()
            ),
            # Only a member may hand a table over to a role, unless it is a superuser.
            f"DO $$ BEGIN IF NOT pg_has_role('{owner}', 'USAGE') THEN {join}; END IF; END $$",
            f"GRANT USAGE, CREATE ON SCHEMA {schema} TO {owner}",
            f"GRANT USAGE ON SCHEMA {schema} TO {app}, {retention}",
            *(f"GRANT {_ROWS} ON {table} TO {app}" for table in tables),
            *(f"REVOKE {rights} ON {table} FROM {app}" for table, rights in WITHHELD.items()),
            *(f"GRANT {rights} ON {table} TO {retention}" for table, rights in OF_RETENTION.items()),
            *(
                f"GRANT USAGE ON SEQUENCE {table.name}_{column.name}_seq TO {app}"
                for table in every_table()
                if (column := table.autoincrement_column) is not None
            ),
            *(f"ALTER TABLE {table} OWNER TO {owner}" for table in tables),
            f"{later} GRANT {_ROWS} ON TABLES TO {app}",
            f"{later} GRANT USAGE ON SEQUENCES TO {app}",
        ]


def may(connection: Connection, table: str, rights: str) -> bool:
    """Whether the connection's role has any of them."""
    query = text("SELECT has_table_privilege(:table, :rights)")
    return bool(connection.scalar(query, {"table": table, "rights": rights}))


def lacks(connection: Connection) -> list[str]:
    """What a gateway that connects as this role goes without."""
    found = []
    if may(connection, "audit_events", "UPDATE, DELETE, TRUNCATE"):
        found.append("it can change and delete audit events")
    if not connection.scalar(text("SELECT row_security_active('api_keys')")):
        found.append("row-level security does not bind it")
    if tables := row_security.unguarded(connection):
        found.append(f"these tables have no policy: {', '.join(tables)}")
    return found
