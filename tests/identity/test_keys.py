import hashlib

import pytest

from tallygate import switches
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import Grant, keys
from tallygate.switches import Kind
from tests.support.commands import Commands
from tests.support.gateway import bearer
from tests.support.workers import client_for_each_worker, wait_out_the_caches


def codes(workers, key):
    replies = [worker.get("/usage", headers=bearer(key)).json() for worker in workers]
    return [reply["error"]["code"] if "error" in reply else "ok" for reply in replies]


def test_every_change_to_a_key_reaches_both_workers_within_a_second(shared_gateway):
    gateway, tenant = shared_gateway, shared_gateway.tenant()
    with client_for_each_worker(gateway, 2) as workers:
        issuer, database = gateway.installation.keys, gateway.installation.database
        revoked, rotated, graced, stopped = made = [gateway.new_key(tenant) for _ in range(4)]
        assert [codes(workers, key.key) for key in made] == [["ok", "ok"]] * 4

        with database.transaction(tenant) as tx:
            keys.revoke(tx, COMMAND_LINE, revoked.id)
            successor = issuer.rotate(tx, COMMAND_LINE, rotated.id)
            issuer.rotate(tx, COMMAND_LINE, graced.id, clock.HOUR)
            switches.stop(tx, COMMAND_LINE, Kind.KEY, stopped.id, "leaked")
            expiring = issuer.create(tx, COMMAND_LINE, Grant(scopes=["gateway"]), tx.now + 700)
        codes(workers, expiring.key)
        wait_out_the_caches()

        assert codes(workers, revoked.key) == ["key_revoked"] * 2
        assert codes(workers, rotated.key) == codes(workers, expiring.key) == ["key_expired"] * 2
        assert codes(workers, successor.key) == codes(workers, graced.key) == ["ok"] * 2
        assert codes(workers, stopped.key) == ["key_stopped"] * 2

        with database.transaction(tenant) as tx:
            switches.resume(tx, COMMAND_LINE, Kind.KEY, stopped.id)
        wait_out_the_caches()
        assert codes(workers, stopped.key) == ["ok"] * 2


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Commands(tmp_path_factory.mktemp("keys"), {"tenants": {"acme": {}}}) as gateway:
        yield gateway


def test_the_command_line_takes_a_key_through_its_life(gateway):
    new = gateway.cli(
        *("key", "create", "acme", "--scope", "gateway", "mcp", "--scope", "runs,audit", "--user", "ann"),
        *("--agent", "coder", "--tool", "files/read", "--hourly-budget", "1.5", "--expires", "2099-01-31"),
    )
    assert set(new) == {"id", "key"}
    rotated = gateway.cli("key", "rotate", new["id"], "--grace", "1h")
    assert rotated["id"] == new["id"] and rotated["key"] != new["key"]
    gateway.cli("key", "revoke", new["id"])

    [key] = gateway.cli("key", "list", "acme")["items"]
    assert sorted(key["scopes"]) == ["audit", "gateway", "mcp", "runs"]
    assert (key["users"], key["agents"], key["tools"]) == (["ann"], ["coder"], ["files/read"])
    assert (key["hourly_budget"], key["expires_at"]) == ("1.5", "2099-01-31T00:00:00.000Z")
    assert key["status"] == "revoked"


def test_nothing_in_the_home_holds_a_key_or_its_plain_hash(gateway):
    key = gateway.cli("key", "create", "--operator")["key"].encode()

    stored = b"".join(path.read_bytes() for path in gateway.home.rglob("*") if path.is_file())
    assert gateway.installation.keys.hash(key) in stored
    for form in (key[3:], bytes.fromhex(key[3:].decode()), hashlib.sha256(key).digest()):
        assert form not in stored


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["acmee", "--scope", "mcp"], "did you mean 'acme'?"),
        (["acme", "--scope", "root"], "'root' is not a choice"),
        (["acme"], "needs a scope"),
    ],
)
def test_a_mistake_in_the_command_is_named(gateway, arguments, cause):
    done = gateway.run("key", "create", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
