"""Connections to SQLite or PostgreSQL. An outage always surfaces as `Unavailable`."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, Engine, Executable, create_engine, event, exc, make_url

from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal, Unavailable, how_to_install
from tallygate.store import sight
from tallygate.store.threads import THREADS, Threads
from tallygate.store.transaction import Transaction, begin

T = TypeVar("T")
log = logging.getLogger("tallygate")

#: How long a request waits for the database before it is refused, in seconds.
PATIENCE = 4
_LOG_OUTAGE_EVERY = 10
_BATCH_PAUSE_SECONDS = 0.03
#: For each SQLite connection. Any other's commit empties it, and the kernel caches the file for all of them.
_PAGE_CACHE_KIB = 512
_NOT_PERMITTED = "42501"


def cause(error: Exception) -> str:
    """The first line, since the rest may quote a row."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def let_others_write() -> None:
    """Between a long job's batches. SQLite's lock has no queue: a worker gets it only if it finds it free."""
    time.sleep(_BATCH_PAUSE_SECONDS)


def outage() -> Unavailable:
    return Unavailable("the gateway's database is not available", code="store_unavailable")


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        driver = self.engine.dialect.loaded_dbapi
        self._outages = (
            *(exc.OperationalError, exc.InterfaceError, exc.TimeoutError),
            *(driver.OperationalError, driver.InterfaceError),
        )
        self.is_shared = self.engine.dialect.name == "postgresql"
        self._threads = Threads("database")
        # Apart, so that changes which wait for a lock keep no read waiting.
        self._changers = Threads("changes")
        self._quiet_until = 0.0

    @contextmanager
    def connect(self, whose: str | None = None) -> Iterator[Connection]:
        """`whose` rows it shows, if not those that the running task may see."""
        with self.reporting_outages(), self.engine.connect() as connection:
            sight.show(connection, sight.current() if whose is None else whose)
            yield connection

    @contextmanager
    def transaction(self, tenant: str) -> Iterator[Transaction]:
        with self.transactions([tenant]) as transactions:
            yield transactions[tenant]

    @contextmanager
    def transactions(self, tenants: Sequence[str]) -> Iterator[dict[str, Transaction]]:
        """One commit across several tenants."""
        with self.reporting_outages(), self.engine.connect() as connection, begin(connection) as commit:
            yield {tenant: commit.join(tenant) for tenant in sorted(set(tenants))}

    async def read(self, query: Callable[[Connection], T], whose: str | None = None) -> T:
        """`connect`, off the event loop."""
        whose = sight.current() if whose is None else whose

        def run() -> T:
            with self.connect(whose) as connection:
                return query(connection)

        try:
            async with asyncio.timeout(PATIENCE):
                return await self._threads.run(whose, run)
        except TimeoutError:
            raise outage() from None

    async def write(self, tenant: str, change: Callable[[Transaction], T]) -> T:
        """`transaction`, off the event loop. Work done for every request goes to the `Writer` instead.

        A change that cannot begin in time is refused and never made. One that has begun may take long.
        """
        first = threading.Lock()

        def run() -> T:
            with self.transaction(tenant) as tx:
                if not first.acquire(blocking=False):
                    raise outage()
                return change(tx)

        done = asyncio.create_task(self._changers.run(tenant, run))
        try:
            await asyncio.wait([done], timeout=PATIENCE)
            if not done.done() and first.acquire(blocking=False):
                raise outage()
            return await done
        finally:
            done.cancel()

    async def sweep(self, statement: Executable) -> None:
        """Runs a job's statement on every tenant's rows, and takes no tenant's lock."""

        def run(tx: Transaction) -> None:
            with sight.across_tenants(tx.connection):
                tx.connection.execute(statement)

        await self.write(SYSTEM, run)

    @contextmanager
    def reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except self._outages as error:
            self._log(error)
            raise outage() from error
        except exc.ProgrammingError as error:
            if getattr(error.orig, "sqlstate", None) != _NOT_PERMITTED:
                raise
            self._log(error)
            hint = "see the roles in docs/replicas.md"
            raise Unavailable(
                f"the database said: {cause(error)}", code="store_refused", hint=hint
            ) from error

    def _log(self, error: Exception) -> None:
        if time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + _LOG_OUTAGE_EVERY
            log.error("database: %s", cause(error))

    def close(self) -> None:
        for threads in (self._threads, self._changers):
            threads.close()
        self.engine.dispose()


def _engine(text: str) -> Engine:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() == "sqlite" and url.database:
        return _sqlite_engine(Path(url.database))
    if url.get_backend_name() in ("postgres", "postgresql"):
        return _postgres_engine(url)
    raise Refusal(
        "TALLYGATE_DATABASE_URL is not a database URL",
        hint="write postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE",
    )


def _sqlite_engine(path: Path) -> Engine:
    # SQLite gives its journal files the mode of the database.
    if not path.exists():
        path.touch(mode=0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": PATIENCE, "isolation_level": None, "cached_statements": 512},
        pool_size=THREADS + 2,
        # Each connection has a page cache of its own. Taken in turn, all of them would fill.
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute(f"PRAGMA cache_size=-{_PAGE_CACHE_KIB}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    # A worker that freezes inside a transaction must not keep its tenants locked.
    options = f"-c lock_timeout={PATIENCE}s -c idle_in_transaction_session_timeout=30s"
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": PATIENCE,
                "options": f"{options} {url.query.get('options', '')}",
            },
            isolation_level="READ COMMITTED",
            pool_size=THREADS + 2,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise Refusal("PostgreSQL needs its driver", hint=how_to_install("postgres")) from None
