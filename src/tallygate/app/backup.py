"""Backs up, restores and moves the database. A backup of either kind is one SQLite file."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from tallygate import audit
from tallygate.app.installation import Installation, other_secrets
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import Conflict, Forbidden, Refusal, Unavailable
from tallygate.knowledge.index import enter_copied
from tallygate.store import Database, Home, Secrets, Vault, copying, roles, settings, sight
from tallygate.store.migrate import latest_revision, migrate, revision_of


@dataclass(frozen=True)
class Copied:
    #: By table.
    rows: dict[str, int]
    chains: list[audit.Verdict]
    #: By tenant, how many events a checkpoint shows that there were after the backup.
    lost: dict[str, int] = field(default_factory=dict)


def back_up(installation: Installation, file: Path) -> Copied:
    """The file appears only when it is whole. A broken chain is evidence, so it is kept and reported."""
    taken = Conflict(f"{file} exists already", hint="name a new file: nothing is ever overwritten")
    if os.path.lexists(file):
        raise taken
    database, notary = installation.database, installation.notary
    with TemporaryDirectory(dir=file.parent, prefix=".backup") as folder:
        draft = Path(folder, "backup.db")
        with closing(Database(f"sqlite:///{draft}")) as target:
            # Before the snapshot, or a checkpoint signed meanwhile would make the copy look cut.
            with database.connect() as connection:
                signed = {name: notary.last(name) for name in notary.chains(connection)}
            migrate(target, Home(Path(folder)))
            with copying.snapshot(database) as source, _filled(target, source) as (connection, rows):
                chains = [
                    audit.verify_store(connection, name, signed.get(name, ()), notary.public_key)
                    for name in notary.chains(connection)
                    if name in signed or audit.length(connection, name)
                ]
        with closing(sqlite3.connect(draft)) as alone:
            alone.execute("PRAGMA journal_mode=DELETE")
        try:
            os.link(draft, file)
        except FileExistsError:
            raise taken from None
    _record(database, SYSTEM, "database.backup", rows=sum(rows.values()))
    return Copied(rows, chains)


def restore(home: Home, file: Path, url: str, *, accept_loss: bool) -> Copied:
    """Works on a copy, since a backup from an older release has to be migrated."""
    with TemporaryDirectory(dir=home.folder("."), prefix=".restore") as folder:
        shutil.copyfile(file, copy := Path(folder, "backup.db"))
        _check_file(copy, file)
        with closing(Database(f"sqlite:///{copy}")) as source:
            migrate(source, Home(Path(folder)))
            return _transfer(home, source, url, "database.restore", accept_loss=accept_loss)


def move(installation: Installation, url: str) -> Copied:
    source = installation.database
    if source.is_shared:
        raise Refusal("only a SQLite database is moved", hint="use `database backup` and `database restore`")
    source.engine.dispose()
    # The pool hands this one connection out again, and it keeps the lock until it is closed.
    try:
        with source.connect() as connection:
            connection.exec_driver_sql("PRAGMA locking_mode=EXCLUSIVE")
            connection.exec_driver_sql("BEGIN EXCLUSIVE")
    except Unavailable:
        hint = "stop the gateway first, or what it writes meanwhile would be left behind"
        raise Conflict("another process has the database open", code="in_use", hint=hint) from None
    copied = _transfer(installation.home, source, url, "database.move", accept_loss=False)
    installation.home.moved.touch(mode=0o600)
    return copied


def _transfer(home: Home, source: Database, url: str, action: str, *, accept_loss: bool) -> Copied:
    """Commits nothing unless the counts agree and every chain verifies."""
    secrets = Secrets(home)
    notary = audit.Notary(home, secrets)
    with copying.snapshot(source) as reading, closing(Database(url)) as target:
        if settings.get(reading, "public_key") != notary.public_key:
            raise other_secrets(secrets)
        try:
            Vault(home).check(reading)
        except Unavailable as error:
            raise Refusal(
                error.message, hint="add the master keys of that time to secrets/master.keys"
            ) from None
        migrate(target, home)
        with _filled(target, reading) as (connection, rows):
            chains, lost = _verified(connection, notary)
            if lost and not accept_loss:
                what = ", ".join(f"{count} of {name}" for name, count in lost.items())
                hint = "use a newer backup, or restore with --accept-loss"
                raise Conflict(f"checkpoints vouch for events that would be lost: {what}", hint=hint)
        for name in lost:
            notary.set_aside(name)
        for name in (verdict.tenant or SYSTEM for verdict in chains):
            if name == SYSTEM or name in lost:
                _record(target, name, action, lost=lost.get(name, 0))
    return Copied(rows, chains, lost)


@contextmanager
def _filled(target: Database, source: Connection) -> Iterator[tuple[Connection, dict[str, int]]]:
    if revision_of(source) != latest_revision():
        raise Refusal("the database has tables from a newer release", hint="use that release to copy it")
    with target.transaction(SYSTEM) as tx, sight.across_tenants(connection := tx.connection):
        if target.is_shared and not roles.may(connection, "audit_events", "TRUNCATE"):
            raise Forbidden("this database role does not own the tables", hint="use the owner role's URL")
        copying.be_patient(connection)
        copying.copy(source, connection)
        enter_copied(connection)
        if (rows := copying.counts(connection)) != copying.counts(source):
            raise Conflict("the copy does not have as many rows as its source")
        yield connection, rows


def _verified(connection: Connection, notary: audit.Notary) -> tuple[list[audit.Verdict], dict[str, int]]:
    chains, lost = [], {}
    for name in notary.chains(connection):
        length, signed = audit.length(connection, name), notary.last(name)
        if signed and signed[0].seq > length:
            lost[name], signed = signed[0].seq - length, []
            if not length:
                continue
        chains.append(verdict := audit.verify_store(connection, name, signed, notary.public_key))
        if not verdict.ok:
            message = f"record {verdict.first_bad} of {name} is bad: {verdict.problem}"
            raise Conflict(message, code="chain_broken", hint="nothing was copied")
    return chains, lost


def _check_file(copy: Path, name: Path) -> None:
    try:
        with closing(sqlite3.connect(copy)) as opened:
            opened.execute("SELECT version_num FROM alembic_version")
            [verdict] = opened.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise Refusal(f"{name} is not a whole backup: {verdict}")


def _record(database: Database, tenant: str, action: str, **detail: int) -> None:
    with database.transaction(tenant) as tx:
        audit.record(tx, COMMAND_LINE, action, detail=detail)
