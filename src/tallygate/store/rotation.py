"""Changes the master key while workers run."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import func, select

from tallygate.core.errors import Conflict
from tallygate.store.database import Database, let_others_write
from tallygate.store.home import write_private
from tallygate.store.secrets import new_secret
from tallygate.store.tables import sealed
from tallygate.store.vault import SEALING_LOCK, Vault

#: Values that are rewritten each time that a tenant's lock is taken.
ROTATION_BATCH = 100


class Rotation:
    """The steps of changing the master key. Wherever they are cut short, the file opens every value."""

    def __init__(self, vault: Vault, database: Database, folder: int) -> None:
        self._vault = vault
        self._database = database
        self._folder = folder

    def add(self) -> None:
        """Adds a key that only decrypts, so that every replica can have it before any uses it."""
        keys = self._vault.keys()
        self._save([*keys, b"%d:%s" % (max(map(_generation, keys)) + 1, new_secret().strip())])

    def use(self) -> None:
        """Encrypts with the key that was added last from now on."""
        self._save(sorted(self._vault.keys(), key=_generation, reverse=True))

    def finish(self) -> int:
        """Encrypts every value anew, then drops the other keys. Returns how many values there were."""
        keys = self._vault.keys()
        if keys[0] != max(keys, key=_generation):
            raise Conflict("the new master key is not in use yet", hint="run the step 'use' first")
        self._wait_for_writers()
        with self._database.connect() as connection:
            tenants = connection.scalars(select(sealed.c.tenant).distinct()).all()
        count = sum(self._reseal(tenant) for tenant in tenants)
        self._save(keys[:1])
        return count

    def _wait_for_writers(self) -> None:
        """A writer that took the old key may be about to commit the first value of a tenant."""
        with self._database.transactions([]), self._database.connect() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(select(func.pg_advisory_xact_lock(*SEALING_LOCK)))

    def _reseal(self, tenant: str) -> int:
        count, after = 0, ""
        while True:
            with self._database.transaction(tenant) as tx:
                rest = select(sealed.c.name).where(sealed.c.tenant == tenant, sealed.c.name > after)
                names = tx.connection.scalars(rest.order_by(sealed.c.name).limit(ROTATION_BATCH)).all()
                for name in names:
                    if (value := self._vault.get(tx.connection, tenant, name)) is not None:
                        self._vault.put(tx, name, value)
            if not names:
                return count
            count, after = count + len(names), names[-1]
            let_others_write()

    def _save(self, keys: list[bytes]) -> None:
        write_private(self._vault.path, b"".join(key + b"\n" for key in keys))
        # A key must outlast a power cut before anything is encrypted with it.
        os.fsync(self._folder)


@contextmanager
def rotating(vault: Vault, database: Database) -> Iterator[Rotation]:
    """One rotation at a time, or one could drop the key that the other is encrypting with."""
    folder = os.open(vault.path.parent, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict("another rotation of the master key is running") from None
        yield Rotation(vault, database, folder)
    finally:
        os.close(folder)


def _generation(key: bytes) -> int:
    number, colon, _ = key.partition(b":")
    return int(number) if colon and number.isdigit() else 0
