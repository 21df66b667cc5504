"""The commands that a database's owner runs. They need none of the gateway's secrets."""

import secrets
from typing import Annotated

import typer
from sqlalchemy import Connection, text

from tallygate.cli.output import AsJson, note, print_fields, print_json
from tallygate.core.errors import Refusal
from tallygate.store import Database, Home
from tallygate.store import migrate as migrations
from tallygate.store.roles import Roles


def migrate(as_json: AsJson = False) -> None:
    """Bring the schema up to date. Replicas of the release before go on serving."""
    database = Database(Home.find().database_url())
    with database.connect() as connection:
        before = migrations.revision_of(connection)
    migrations.migrate(database, Home.find(), mend=True)
    with database.connect() as connection:
        after = migrations.revision_of(connection)
    if as_json:
        print_json({"from": before, "to": after})
    else:
        typer.echo(f"The schema is {'already' if before == after else 'now'} {after}.")


def setup_roles(
    prefix: Annotated[
        str, typer.Option(help="The roles are PREFIX_owner, _app and _retention.")
    ] = "tallygate",
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the SQL, and connect to nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make PostgreSQL roles for migrations, the gateway and retention. Run it as an administrator."""
    roles = Roles(prefix)
    if only_print:
        statements = roles.statements("public")
        return print_json({"sql": statements}) if as_json else typer.echo(";\n".join(statements) + ";")
    database = Database(Home.find().database_url())
    if not database.is_shared:
        raise Refusal("SQLite has no roles", hint="set TALLYGATE_DATABASE_URL to an administrator's URL")
    migrations.migrate(database, Home.find(), mend=True)
    with database.connect() as connection:
        known = set(connection.scalars(text("SELECT rolname FROM pg_roles")))
        schema = connection.exec_driver_sql("SELECT quote_ident(current_schema())").scalar_one()
        # One at a time, since a transaction that gathered every table's lock would stall the replicas.
        connection.commit()
        for statement in roles.statements(schema):
            connection.exec_driver_sql(statement)
            connection.commit()
        passwords = {name: _new_password(connection, name) for name in set(roles.names.values()) - known}
        connection.commit()
    base = database.engine.url._replace(drivername="postgresql", password=None)
    urls = {
        duty: base.set(username=name, password=passwords.get(name)).render_as_string(hide_password=False)
        for duty, name in roles.names.items()
    }
    if as_json:
        return print_json(urls)
    print_fields(urls)
    return note("A new role's password is shown only this once. A role that existed keeps its own.")


def _new_password(connection: Connection, role: str) -> str:
    """Only its verifier is sent, so the server's log cannot hold it."""
    password = secrets.token_hex(24)
    verifier = connection.connection.pgconn.encrypt_password(password.encode(), role.encode())
    connection.exec_driver_sql(f"ALTER ROLE {role} PASSWORD '{verifier.decode()}'")
    return password
