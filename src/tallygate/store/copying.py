"""Copies every table from one database into an empty one, of either kind."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, Table, exc, func, insert, literal, select

from tallygate.core.errors import Conflict, Refusal
from tallygate.store import sight
from tallygate.store.database import Database, cause
from tallygate.store.schema import every_table
from tallygate.store.tables import settings

#: A row may hold a whole document, so few are in memory at once.
_ROWS_AT_ONCE = 500
#: Each database's own migration writes these.
_OF_THE_SCHEMA = settings.c.name.startswith("schema/")


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """Every table as it was at one moment. It holds up no writer."""
    with database.reporting_outages(), database.engine.connect() as connection:
        if database.is_shared:
            connection.execution_options(isolation_level="REPEATABLE READ")
            be_patient(connection)
            sight.show(connection, sight.EVERY_TENANT)
        else:
            connection.exec_driver_sql("BEGIN")
        yield connection


def be_patient(connection: Connection) -> None:
    """One end of a copy idles while the other works."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.execute(
            select(func.count()).select_from(table).where(*_data(table))
        ).scalar_one()
        for table in every_table()
    }


def copy(source: Connection, target: Connection) -> None:
    if any(target.scalar(select(literal(1)).select_from(t).where(*_data(t)).limit(1)) for t in every_table()):
        hint = "name a new database: nothing is ever overwritten"
        raise Conflict("the target database is in use already", code="not_empty", hint=hint)
    for table in every_table():
        query = select(table).where(*_data(table)).execution_options(yield_per=_ROWS_AT_ONCE)
        try:
            for rows in source.execute(query).mappings().partitions():
                target.execute(insert(table), [dict(row) for row in rows])
        except (exc.DataError, exc.IntegrityError) as error:
            raise Refusal(f"a row of {table.name} does not fit the target: {cause(error)}") from None
        if target.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
            counter = func.pg_get_serial_sequence(table.name, column.name)
            target.execute(select(func.setval(counter, func.max(column))))


def _data(table: Table) -> list[ColumnElement[bool]]:
    return [~_OF_THE_SCHEMA] if table is settings else []
