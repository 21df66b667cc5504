"""Brings a database to the schema of this release."""

import fcntl
import os
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from tallygate.core.errors import Refusal
from tallygate.store.database import Database
from tallygate.store.home import Home
from tallygate.store.transaction import begin

_FOLDER = Path(__file__).with_name("migrations")


def latest_revision() -> str:
    """A migration's file name starts with its revision, so an up-to-date start need not load Alembic."""
    return max(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def migrate(database: Database, home: Home) -> None:
    with database.connect() as connection:
        if _is_current(connection):
            return
        # SQLite does not wait for the lock that a change of journal mode needs.
        with os.fdopen(os.open(home.folder(".") / "migration.lock", os.O_CREAT, 0o600)) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.commit()
            with begin(connection, ["_schema"]):
                _upgrade(connection)


def _is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    revision: str = connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
    if revision > latest_revision():
        raise Refusal(f"the database has schema {revision}, from a newer release", hint="upgrade Tallygate")
    return revision == latest_revision()


def _upgrade(connection: Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(settings, "head")
