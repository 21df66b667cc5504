import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.replicas.cluster import database_command, under_load, with_roles
from tests.support.gateway import Gateway
from tests.support.provider import Turn
from tests.support.team import Team

pytestmark = pytest.mark.long


def add_document(gateway, tenant, word):
    (file := gateway.folder / f"{word}.md").write_text(f"A {word} is refunded within five days.")
    gateway.cli("knowledge", "add", tenant, file, "--publish")


def carries_on(gateway, team, model):
    """The old key works, the old document is found, and new rows fit in."""
    team.gateway = gateway.start()
    assert team.post("chat", model).status_code == 200
    add_document(gateway, team.name, "teapot")
    for word in ("kettle", "teapot"):
        assert word in gateway.run("knowledge", "search", team.name, word).stdout
    assert gateway.cli("audit", "verify")["ok"]


def test_a_backup_taken_under_load_is_restored(request, gateway, urls, upstream, database_kind, tmp_path):
    team, model, file = Team(gateway.start(), knowledge={}), upstream.script(Turn()), tmp_path / "backup"
    add_document(gateway, team.name, "kettle")
    with under_load(lambda: team.post("chat", model)) as statuses:
        made = gateway.cli("database", "backup", file)
    assert (set(statuses), made["ok"], file.stat().st_mode & 0o777) == ({200}, True, 0o600)
    assert 0 < made["rows"]["usage"] <= len(statuses)
    content = file.read_bytes()
    assert "exists already" in gateway.run("database", "backup", file).stderr
    assert database_command(gateway, urls["owner"], "restore", file)[1]["error"]["code"] == "not_empty"

    team.post("chat", model)
    gateway.cli("audit", "checkpoint", team.name)
    gateway.stop()
    new = dict.fromkeys(("owner", "app"), f"sqlite:///{tmp_path}/restored.db")
    if database_kind == "postgresql":
        new = with_roles(request.getfixturevalue("postgres"), tmp_path)
    assert "--accept-loss" in database_command(gateway, new["owner"], "restore", file)[1]["error"]["message"]
    status, restored = database_command(gateway, new["owner"], "restore", file, "--accept-loss")
    assert (status, restored["rows"], list(restored["lost"])) == (0, made["rows"], [team.name])
    assert file.read_bytes() == content
    with Gateway(tmp_path, database_url=new["app"]) as again:
        carries_on(again, team, model)
        assert again.events(team.name, "database.restore")[0]["detail"] == {
            "lost": restored["lost"][team.name]
        }


def test_a_bad_backup_restores_nothing(tmp_path):
    gateway, good, target = Gateway(tmp_path), tmp_path / "good", f"sqlite:///{tmp_path}/new.db"
    gateway.cli("tenant", "create", "acme")
    gateway.cli("database", "backup", good)
    with closing(sqlite3.connect(shutil.copy(good, tmp_path / "edited"))) as edited, edited:
        edited.execute("UPDATE audit_events SET body = replace(body, 'ok', 'no') WHERE tenant = 'acme'")
    (tmp_path / "cut").write_bytes(good.read_bytes()[:50_000])
    (tmp_path / "text").write_text("hello")
    (tmp_path / "empty").touch()
    problems = dict.fromkeys(("cut", "text", "empty"), "not a whole backup")
    for name, problem in (
        problems | {"edited": "record 1 of acme is bad", "missing": "No such file"}
    ).items():
        assert problem in database_command(gateway, target, "restore", name)[1]["error"]["message"]
    (other := tmp_path / "other").mkdir()
    (stranger := Gateway(other)).cli("tenant", "create", "acme")
    assert "other secrets" in database_command(stranger, target, "restore", good)[1]["error"]["message"]
    assert database_command(gateway, target, "restore", good)[0] == 0


def test_a_role_that_may_not_migrate_is_told_what_is_missing(tmp_path, postgres):
    gateway, urls = Gateway(tmp_path), with_roles(postgres, tmp_path)
    assert "has schema" in database_command(gateway, urls["app"], "migrate")[1]["error"]["message"]
    bare = f"{urls['owner'].rpartition('/')[0]}/{postgres.empty_database().rpartition('/')[2]}"
    assert "setup-roles" in database_command(gateway, bare, "migrate")[1]["error"]["message"]


def test_a_stopped_gateway_moves_to_postgresql(tmp_path, postgres, upstream):
    urls, model = with_roles(postgres, tmp_path), upstream.script(Turn())
    with Gateway(tmp_path, upstream.config()) as gateway:
        team = Team(gateway.start(), knowledge={})
        team.post("chat", model)
        add_document(gateway, team.name, "kettle")
        assert "stop the gateway" in gateway.run("database", "move", urls["owner"]).stderr
    assert gateway.doctor(env={"TALLYGATE_DATABASE_URL": urls["app"]})["roles"]["status"] == "ok"
    assert "the owner role's URL" in gateway.run("database", "move", urls["app"]).stderr
    moved = gateway.cli("database", "move", urls["owner"])
    assert (moved["ok"], moved["rows"]["usage"], moved["rows"]["knowledge_passages"]) == (True, 1, 1)
    forgot = gateway.run("stop", "writes", "--tenant", team.name, "--reason", "an incident")
    assert (forgot.returncode, "set TALLYGATE_DATABASE_URL" in forgot.stderr) == (1, True)
    assert gateway.run("doctor").stdout.count("was moved to PostgreSQL") == 1
    (gateway.home / "tallygate.db.moved").unlink()
    assert "in use already" in gateway.run("database", "move", urls["owner"]).stderr
    with Gateway(tmp_path, database_url=urls["app"]) as again:
        carries_on(again, team, model)
