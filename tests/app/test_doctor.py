import pytest

from tests.support import needs
from tests.support.commands import Commands


@pytest.fixture(autouse=True)
def _bubblewrap():
    needs.program("bwrap")


def statuses(gateway):
    return {name: check["status"] for name, check in gateway.doctor().items()}


def test_doctor_makes_nothing_and_says_why_there_is_no_sandbox(tmp_path):
    gateway = Commands(tmp_path)
    assert statuses(gateway)["sandbox"] == "ok"
    check = gateway.doctor(env={"PATH": str(tmp_path)})["sandbox"]
    assert (check["status"], "bubblewrap is not installed" in check["message"]) == ("fail", True)
    assert not gateway.home.exists()


def test_doctor_follows_an_installation(tmp_path):
    with Commands(tmp_path, {"tenants": {"acme": {}}}) as gateway:
        gateway.cli("key", "create", "acme", "--scope", "mcp")
        assert statuses(gateway)["checkpoint"] == "warn"
        for chain in ("acme", "_system"):
            gateway.cli("audit", "checkpoint", chain)
        not_ok = {name: status for name, status in statuses(gateway).items() if status != "ok"}
        assert not_ok == {"roles": "skip", "clock": "skip"}
        gateway.cli("key", "create", "acme", "--scope", "mcp", "--expires", "1h")
        (gateway.home / "secrets/root.key").chmod(0o644)
        gateway.write_config({"tenant": {}})
        assert statuses(gateway).items() >= {"keys": "warn", "home": "fail", "config": "fail"}.items()
        (gateway.home / "secrets/root.key").write_text("0" * 64)
        assert "other secrets" in gateway.doctor()["database"]["message"]
