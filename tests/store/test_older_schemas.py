"""tests/replicas/test_upgrade.py runs a real old release. This covers the tables that it did not have."""

from contextlib import closing

from alembic import command, config
from sqlalchemy import MetaData, insert, select

from tallygate.store import Database, Home, migrate
from tests.store.tables import is_on_both_databases

#: By a column's Python type, which for JSON is `object`.
SAMPLES = {str: "{}", int: 7, bool: True, bytes: b"kept", float: 0.5, object: []}
OF_THE_MIGRATION = ("alembic_version", "settings")


def fill(connection, revision):
    """Makes the schema of `revision` with a row in each table, and returns the tables."""
    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", "tallygate.store:migrations")
    command.upgrade(options, revision)
    (schema := MetaData()).reflect(connection, only=is_on_both_databases)
    tables = [table for table in schema.sorted_tables if table.name not in OF_THE_MIGRATION]
    for table in tables:
        required = [column for column in table.c if not column.nullable]
        connection.execute(insert(table), {one.name: SAMPLES[one.type.python_type] for one in required})
    connection.commit()
    return tables


def rows_of(database, tables):
    with database.connect() as connection:
        return {table.name: connection.execute(select(table)).all() for table in tables}


def test_every_row_of_an_older_schema_survives(request, database_kind, tmp_path):
    url = f"sqlite:///{tmp_path}/old.db"
    if database_kind == "postgresql":
        url = request.getfixturevalue("postgres").empty_database()
    with closing(Database(url)) as database:
        with database.connect() as connection:
            tables = fill(connection, "0025")
        before = rows_of(database, tables)
        assert all(before.values())

        migrate.migrate(database, Home(tmp_path))

        assert rows_of(database, tables) == before
        with database.connect() as connection:
            assert migrate.revision_of(connection) == migrate.latest_revision()
