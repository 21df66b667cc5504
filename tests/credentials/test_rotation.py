import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tallygate.core.errors import Conflict
from tallygate.store import Vault
from tallygate.store.rotation import ROTATION_BATCH, rotating
from tests.support.gateway import Gateway

NAMES = [f"test/{number}" for number in range(ROTATION_BATCH + 10)]


@pytest.fixture
def store(tmp_path, new_database):
    with Gateway(tmp_path, database_url=new_database()) as store:
        with store.installation.database.transaction("acme") as tx:
            for name in NAMES:
                store.installation.vault.put(tx, name, name.encode())
        yield store


def read(store, tenant, names):
    with store.installation.database.connect() as connection:
        return [store.installation.vault.get(connection, tenant, name).decode() for name in names]


def test_the_command_replaces_the_key(store):
    [old] = store.installation.vault.keys()
    assert store.cli("secret", "rotate-master")["reencrypted"] == len(NAMES)
    [new] = store.installation.vault.keys()
    assert new != old and read(store, "acme", NAMES) == NAMES
    assert store.installation.vault.path.stat().st_mode & 0o077 == 0
    assert len(store.events("_system", "secret.rotate_master")) == 1
    assert store.cli("secret", "list")["items"][-1] == {"tenant": "acme", "kind": "test", "count": len(NAMES)}


def test_a_rotation_that_dies_midway_loses_nothing(store, monkeypatch):
    installation, put = store.installation, Vault.put

    def dying(vault, tx, name, value):
        if name == max(NAMES):
            raise SystemExit
        put(vault, tx, name, value)

    with rotating(installation.vault, installation.database) as rotation:
        rotation.add()
        with pytest.raises(Conflict, match="'use'"):
            rotation.finish()
        rotation.use()
        rotation.use()
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(Vault, "put", dying)
            rotation.finish()
    before = installation.vault.keys()
    assert read(store, "acme", NAMES) == NAMES
    store.cli("secret", "rotate-master")
    assert read(store, "acme", NAMES) == NAMES and not set(before) & set(installation.vault.keys())


def test_a_value_that_was_being_written_under_the_old_key_is_not_left_behind(store):
    installation, switched = store.installation, threading.Event()

    def rotate():
        with rotating(installation.vault, installation.database) as rotation:
            rotation.add()
            rotation.use()
            switched.set()
            rotation.finish()

    with ThreadPoolExecutor(1) as pool, installation.database.transaction("newcomer") as tx:
        installation.vault.put(tx, "first", b"first")
        rotated = pool.submit(rotate)
        assert switched.wait(15)
        with pytest.raises(TimeoutError):
            rotated.result(0.7)
    rotated.result()
    assert read(store, "newcomer", ["first"]) == ["first"]


def test_only_one_rotation_runs_at_a_time(store):
    both = (store.installation.vault, store.installation.database)
    with rotating(*both), pytest.raises(Conflict, match="another rotation"), rotating(*both):
        pass
