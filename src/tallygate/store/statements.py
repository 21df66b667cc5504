"""SQL for the per-request path, compiled once and then run on the driver's own cursor.

Going through SQLAlchemy's execution layer costs about ten times what these statements do.
"""

from functools import cached_property, lru_cache

from sqlalchemy import ClauseElement, Table
from sqlalchemy.dialects import sqlite


class Prepared:
    """A Core statement whose every value is a named `bindparam`."""

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement

    @cached_property
    def sqlite(self) -> str:
        return str(self._statement.compile(dialect=sqlite.dialect(paramstyle="named")))

    @cached_property
    def postgresql(self) -> str:
        from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

        return str(self._statement.compile(dialect=PGDialect_psycopg(paramstyle="pyformat")))  # type: ignore[no-untyped-call]


@lru_cache(maxsize=2048)
def insert_rows(table: Table, count: int, mark: str) -> str:
    names = ",".join(f'"{column.name}"' for column in table.columns)
    row = f"({','.join([mark] * len(table.columns))})"
    return f"INSERT INTO {table.name} ({names}) VALUES {','.join([row] * count)}"  # noqa: S608


@lru_cache(maxsize=512)
def delete_rows(table: Table, count: int, mark: str) -> str:
    return f"DELETE FROM {table.name} WHERE id IN ({','.join([mark] * count)})"  # noqa: S608
