import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.gateway import Gateway


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    """An export, a checkpoint and the public key, as an auditor would be handed them."""
    with Gateway(tmp_path_factory.mktemp("evidence")) as gateway:
        tenant = gateway.tenant()
        gateway.key(tenant)
        checkpoint = gateway.run("audit", "checkpoint", tenant).stdout
        gateway.key(tenant)
        export = gateway.run("audit", "export", tenant).stdout
        return export, checkpoint, gateway.run("audit", "public-key").stdout.strip()


@pytest.fixture
def auditor(tmp_path, evidence):
    (tmp_path / "export").write_text(evidence[0])
    (tmp_path / "checkpoint").write_text(evidence[1])
    return Gateway(tmp_path)


FILES = ("audit", "verify", "--file", "export", "--checkpoint", "checkpoint")


def test_an_export_is_verified_with_no_installation(auditor, evidence):
    export, _, key = evidence
    assert [json.loads(line)["seq"] for line in export.splitlines()] == [1, 2, 3]
    (auditor.folder / "export").write_text(export, encoding="utf-8-sig", newline="\r\n")
    assert auditor.cli(*FILES, "--public-key", key)["chains"][0]["checkpoint"] == 2

    (auditor.folder / "export").write_text(export.replace("key.create", "key.revoke"))
    done = auditor.run(*FILES, "--public-key", key)
    assert done.returncode == 1 and "record 2 is bad" in done.stdout
    assert {path.name for path in auditor.folder.iterdir()} == {"export", "checkpoint"}


def test_a_checkpoint_is_never_trusted_on_its_own_key(auditor):
    unpinned = auditor.run(*FILES)
    assert unpinned.returncode == 1 and "--public-key" in unpinned.stderr
    assert not auditor.home.exists()

    with auditor:
        auditor.tenant()
        foreign = auditor.run(*FILES)
    assert foreign.returncode == 1 and "not signed by the pinned key" in foreign.stderr


def test_verify_checks_every_chain_and_remembers_one_that_was_erased(tmp_path):
    with Gateway(tmp_path) as gateway:
        erased, garbled = gateway.tenant(), gateway.tenant()
        gateway.cli("audit", "checkpoint", erased)
        assert {chain["tenant"] for chain in gateway.cli("audit", "verify")["chains"]} == {
            "_system",
            erased,
            garbled,
        }

        with closing(sqlite3.connect(gateway.home / "tallygate.db")) as database, database:
            database.execute("UPDATE audit_events SET hash = 'text' WHERE tenant = ?", [garbled])
            for table, column in [("audit_events", "tenant"), ("audit_heads", "tenant"), ("tenants", "name")]:
                database.execute(f"DELETE FROM {table} WHERE {column} = ?", [erased])
        done = gateway.run("audit", "verify", "--json")

    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["first_bad"]) == (1, False, 1)
    assert {chain["tenant"] for chain in report["chains"] if not chain["ok"]} == {erased, garbled}
