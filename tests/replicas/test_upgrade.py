"""Migrations beside a release that is still serving."""

import ast
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, select, text

from tallygate.store import Database, migrate, settings
from tests.replicas.cluster import under_load
from tests.runtime.shop import DONE, REVIEWED, refund
from tests.support.admin import Api
from tests.support.gateway import Gateway
from tests.support.mcp_server import Server
from tests.support.mcp_server import text as result
from tests.support.provider import Turn
from tests.support.team import request as chat
from tests.support.waiting import eventually

#: The last commit with the schema `migrate.OLDEST_SERVED`.
OLD_RELEASE = "d1eb7b8"
MIGRATIONS = sorted(Path(migrate.__file__).with_name("migrations").glob("versions/0*.py"))


def unsafe_steps(source):
    """An old replica must find every table and column that it knows, and its inserts must still fit."""
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    steps = [
        (ast.unparse(call.func)[3:], ast.unparse(call))
        for call in calls
        if ast.unparse(call).startswith("op.")
    ]
    new = [code.split("'")[1] for step, code in steps if step == "create_table"]
    rules = {
        "f": lambda code: True,
        "create_table": lambda code: True,
        "add_column": lambda code: "nullable=False" not in code or "server_default" in code,
        "create_index": lambda code: "unique=True" not in code or any(f"'{name}'" in code for name in new),
        "execute": lambda code: any(
            re.match(rf"op.execute\(.INSERT INTO {name} [^;]*$", code) for name in new
        ),
    }
    return [code for step, code in steps if step not in rules or not rules[step](code)]


def test_migrations_only_add():
    later = [path for path in MIGRATIONS if path.name[:4] > migrate.OLDEST_SERVED]
    assert later
    assert [step for path in later for step in unsafe_steps(path.read_text())] == []


@pytest.mark.parametrize(
    "step",
    [
        "op.drop_column('usage', 'cost')",
        "op.rename_table('usage', 'calls')",
        "op.batch_alter_table('usage')",
        "op.execute('DELETE FROM usage')",
        "op.add_column('usage', sa.Column('more', sa.Text(), nullable=False))",
        "op.create_index('one', 'usage', ['run'], unique=True)",
    ],
)
def test_a_destructive_step_is_found(step):
    assert unsafe_steps(step) == [step]


@pytest.mark.long
def test_replicas_that_start_together_migrate_once_and_accept_a_newer_schema(postgres, tmp_path):
    gateway = Gateway(tmp_path, {}, database_url=postgres.empty_database())
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: gateway.cli("database", "migrate"), range(3)))
    assert {report["to"] for report in reports} == {migrate.latest_revision()}
    with gateway:
        with gateway.installation.database.transaction("any") as tx:
            tx.connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
            settings.put(tx, "schema/9999", migrate.OLDEST_SERVED)
        assert gateway.start().http.get("/readyz").status_code == 200
        assert gateway.cli("database", "migrate")["to"] == "9999"
        assert "newer release" in gateway.run("database", "backup", "file").stderr


@pytest.fixture(scope="module")
def old_source(tmp_path_factory):
    folder, root = tmp_path_factory.mktemp("old"), Path(__file__).parents[2]
    archive = subprocess.run(
        ["git", "archive", OLD_RELEASE, "src"], cwd=root, capture_output=True, check=False
    )
    if archive.returncode:
        pytest.skip(f"this checkout does not have the commit {OLD_RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "src"


def rows_of(database, tables):
    with database.connect() as connection:
        return {table.name: sorted(map(repr, connection.execute(select(table)))) for table in tables}


@pytest.mark.long
def test_the_old_releases_data_opens_whole(request, database_kind, tmp_path, old_source, upstream, host):
    refunds = []

    async def pay(call):
        refunds.append(call.arguments)
        return result("done")

    pay.__name__, quick = "refund", f"openai/{upstream.script(Turn())}"
    acme = {
        "knowledge": {},
        "servers": {"bank": {"url": host.add(Server(pay, stateless=True)), "tools": {"refund": REVIEWED}}},
        "agents": {
            "support": {
                "instructions": "Help.",
                "model": f"openai/{upstream.script(refund(), DONE)}",
                "tools": ["bank"],
            }
        },
    }
    url = f"sqlite:///{tmp_path}/old.db"
    if database_kind == "postgresql":
        url = request.getfixturevalue("postgres").empty_database()
    old = Gateway(
        tmp_path,
        upstream.config() | {"tenants": {"acme": acme}},
        database_url=url,
        env={"PYTHONPATH": str(old_source)},
    )
    with old, Gateway(tmp_path, database_url=url) as new, closing(Database(url)) as database:
        old.start().cli("server", "approve", "acme/bank", "--yes")
        scopes = ("--scope", "gateway", "--scope", "mcp", "--scope", "runs")
        key = old.cli("key", "create", "acme", *scopes, "--agent", "support", "--user", "ann")["key"]
        reviewer = old.cli("key", "create", "acme", "--scope", "approve", "--user", "bob")["key"]
        (tmp_path / "returns.md").write_text("A kettle is refunded within five days.")
        old.cli("knowledge", "add", "acme", "returns.md", "--publish")
        run = Api(old, key).ok("POST", "/runs", {"agent": "support", "input": "Refund me."})["id"]
        waiting = eventually(lambda: Api(old, key).ok("GET", f"/runs/{run}")["hosted"]["waiting"])
        (tmp_path / "checkpoint").write_text(old.run("audit", "checkpoint", "acme").stdout)
        with database.connect() as connection:
            assert migrate.revision_of(connection) == migrate.OLDEST_SERVED
            (known := MetaData()).reflect(
                connection, only=lambda name, _: not name.startswith("knowledge_words")
            )
        # The others change with each call, or are the migration's own.
        busy = (
            "usage",
            "audit_",
            "accounts",
            "holds",
            "heartbeats",
            "revisions",
            "settings",
            "alembic",
            "run_pro",
        )
        still = [table for table in known.sorted_tables if not table.name.startswith(busy)]
        before = rows_of(database, still)

        def call(gateway):
            return gateway.http.post(
                "/v1/chat/completions", json=chat("chat", quick), headers={"x-api-key": key}
            )

        with under_load(lambda: call(old)) as statuses:
            assert new.cli("database", "migrate") == {
                "from": migrate.OLDEST_SERVED,
                "to": migrate.latest_revision(),
            }
        assert {*statuses, call(old).status_code} == {200}
        assert rows_of(database, still) == before
        old.stop()

        assert call(new.start()).status_code == 200
        Api(new, reviewer).ok("POST", f"/approvals/{waiting['approval_id']}/approve")
        # An approval is bound to the policy's version, so a release with new base rules asks again.
        [again] = eventually(lambda: Api(new, reviewer).ok("GET", "/approvals")["items"])
        assert not refunds
        Api(new, reviewer).ok("POST", f"/approvals/{again['id']}/approve")
        eventually(lambda: Api(new, key).ok("GET", f"/runs/{run}")["hosted"]["status"] == "completed")
        assert len(refunds) == 1
        assert len(new.events("acme", "model.call")) == len(statuses) + 4
        assert "kettle" in new.run("knowledge", "search", "acme", "kettle").stdout
        assert new.cli("audit", "verify", "--checkpoint", "checkpoint")["ok"]
        assert "Traceback" not in new.log()
