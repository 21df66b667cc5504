"""Brings a database to the schema of this release, while replicas of the release before go on serving."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, exc, func, inspect, select, text

from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.store import row_security, settings
from tallygate.store.database import Database
from tallygate.store.home import Home
from tallygate.store.transaction import begin, lock_number

#: Migrations only add, so code that was written for this schema can use every later one.
OLDEST_SERVED = "0015"
#: Every query of a table queues behind a migration that waits for it. It gives way before they would notice.
LOCK_WAIT = "500ms"
LOCK_ATTEMPTS = 60

_FOLDER = Path(__file__).with_name("migrations")
_PAUSE_SECONDS = 0.2
_LOCK_NOT_AVAILABLE = "55P03"
_MAY_MIGRATE = text(
    "SELECT coalesce((SELECT pg_has_role(relowner, 'USAGE') FROM pg_class"
    " WHERE oid = to_regclass('alembic_version')), has_schema_privilege(current_schema(), 'CREATE'))"
)


def latest_revision() -> str:
    """A migration's file name starts with its revision, so an up-to-date start need not load Alembic."""
    return max(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def migrate(database: Database, home: Home, *, mend: bool = False) -> None:
    """With `mend`, a schema that is up to date gets back the policies that it has lost."""
    with database.connect() as connection:
        if _is_usable(connection) and not mend:
            return
        with _alone_on_postgresql(connection) if database.is_shared else _alone_on_sqlite(connection, home):
            if (revision_of(connection) or "") > latest_revision() and _is_usable(connection):
                return
            _patiently(connection, _upgrade)
            if database.is_shared:
                for table in row_security.unguarded(connection):
                    _patiently(connection, partial(row_security.guard, table=table))
                _patiently(connection, row_security.filter_passages)
            with database.transaction(SYSTEM) as tx:
                settings.put(tx, _finished(latest_revision()), OLDEST_SERVED)


def _finished(revision: str) -> str:
    """This setting is written last. It tells an older release whether it can use the schema."""
    return f"schema/{revision}"


def _is_usable(connection: Connection) -> bool:
    revision = revision_of(connection)
    if revision is None or revision < latest_revision():
        return False
    oldest = settings.get(connection, _finished(revision))
    if revision > latest_revision() and (oldest is None or oldest > latest_revision()):
        raise Refusal(f"the database has schema {revision}, from a newer release", hint="upgrade Tallygate")
    return oldest is not None


@contextmanager
def _alone_on_sqlite(connection: Connection, home: Home) -> Iterator[None]:
    # SQLite does not wait for the lock that a change of journal mode needs.
    with os.fdopen(os.open(home.folder(".") / "migration.lock", os.O_CREAT, 0o600)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        yield


@contextmanager
def _alone_on_postgresql(connection: Connection) -> Iterator[None]:
    if not connection.scalar(_MAY_MIGRATE):
        raise _not_the_owner(revision_of(connection))
    try:
        while not connection.scalar(select(func.pg_try_advisory_lock(lock_number("_schema")))):
            connection.rollback()
            time.sleep(_PAUSE_SECONDS)
        # Loading Alembic and the tables may take a busy machine longer than a request ever idles.
        connection.exec_driver_sql("SET idle_in_transaction_session_timeout = 0")
        connection.exec_driver_sql(f"SET lock_timeout = '{LOCK_WAIT}'")
        yield
    finally:
        # The lock and the settings go with the session.
        connection.invalidate()


def _not_the_owner(revision: str | None) -> Refusal:
    state = f"{'has' if revision == latest_revision() else 'needs'} schema {latest_revision()}"
    hint = "run `tallygate database migrate` with the owner's URL"
    if revision is None:
        state, hint = "has no tables", "run `tallygate database setup-roles` with an administrator's URL"
    return Refusal(
        f"the database {state}, and this role may not change it", code="migration_needed", hint=hint
    )


def _patiently(connection: Connection, change: Callable[[Connection], None]) -> None:
    connection.commit()
    for _ in range(LOCK_ATTEMPTS):
        try:
            with begin(connection):
                return change(connection)
        except exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                raise
            time.sleep(_PAUSE_SECONDS)
    raise Refusal(
        "another session keeps a table that must change", hint="try again when no backup is running"
    )


def _upgrade(connection: Connection) -> None:
    from alembic import command, config

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(options, "head")
