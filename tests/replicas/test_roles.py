"""What each role can do, and what a query that forgets its tenant gets."""

import asyncio

import msgspec
import psycopg
import pytest
from sqlalchemy import JSON, Text, delete, insert, select, text, update

from tallygate.app import first_run
from tallygate.budget import Call
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import GATEWAY, SYSTEM
from tallygate.core.errors import Conflict, Unavailable
from tallygate.identity import tenants
from tallygate.identity.tables import keys
from tallygate.store import Writer, metadata, row_security, sight
from tallygate.store.schema import every_table
from tallygate.store.tables import sealed
from tests.replicas.cluster import database_command, with_roles
from tests.support.gateway import Gateway
from tests.support.postgres import execute

#: Why each of these needs no policy.
WITHOUT_A_TENANT = {
    "alembic_version": "the number of the schema",
    "revisions": "a counter for each kind of cached row, named in the code",
    "settings": "the deployment's own: its URL, config file, schema, and the state of the operator's export",
    "heartbeats": "a worker's random id and a time",
    "model_answers": "the models that the operator's providers answered as, and not for whom",
}
#: For a table that does not name its tenant as most do: the parent that it needs, and its column for it.
CHILDREN = {
    "hosted_events": ("hosted_runs", "run"),
    "knowledge_passages": ("knowledge_versions", "version"),
    "knowledge_snapshot_members": ("knowledge_snapshots", "snapshot"),
    "memory_terms": ("memory_notes", "id"),
    "operation_claims": ("operations", "operation"),
}
EVERY_KEY = select(keys.c.tenant)


@pytest.fixture(scope="module")
def gateway(postgres, tmp_path_factory):
    urls = with_roles(postgres, folder := tmp_path_factory.mktemp("roles"))
    with Gateway(folder, database_url=urls["app"]) as made:
        made.urls = urls
        yield made


@pytest.fixture
def two(gateway):
    names = sorted([gateway.tenant(), gateway.tenant()])
    for name in names:
        gateway.key(name)
    return names


def test_every_table_has_a_policy_or_is_known_to_need_none(gateway):
    tables = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'"
    unbound = f"{tables} AND NOT row_security_active(oid)"
    assert {name for (name,) in execute(gateway.urls["app"], unbound)} == set(WITHOUT_A_TENANT)
    assert not any("tenant" in table.c for table in every_table() if table.name in WITHOUT_A_TENANT)


def test_a_transaction_that_forgets_its_filter_keeps_to_its_tenant(gateway, two):
    (mine, theirs), database = two, gateway.installation.database
    with database.transaction(mine) as tx:
        assert tx.connection.scalars(EVERY_KEY).all() == [mine]
        assert tx.connection.execute(update(keys).values(revoked_at=1)).rowcount == 1
        assert tx.connection.execute(delete(keys)).rowcount == 1
    for other in (theirs, SYSTEM):
        with pytest.raises(Unavailable, match="row-level security"), database.transaction(mine) as tx:
            tx.connection.execute(insert(sealed).values(tenant=other, name="planted", value=b""))
    with database.connect() as connection:
        assert connection.scalars(select(keys.c.revoked_at).filter_by(tenant=theirs)).all() == [None]


def plant(tx, name, **values):
    table = metadata.tables[name]
    needed = [c for c in table.c if not c.nullable and c is not table.autoincrement_column]
    filler = {c.name: tx.tenant if isinstance(c.type, Text | JSON) else c.type.python_type() for c in needed}
    tx.connection.execute(insert(table).values(filler | values))


def plant_for(tx, name, tenant):
    if name in CHILDREN:
        plant(tx, name, **{CHILDREN[name][1]: tenant})
    elif name == "holds":
        where = dict.fromkeys(("api", "route", "provider", "model"), "any")
        call = Call(id="call_1", tenant=tenant, started=0, actor=GATEWAY, payers=[], **where)
        plant(tx, name, call=msgspec.json.encode(call).decode())
    else:
        plant(tx, name, tenant=tenant)


@pytest.mark.parametrize("name", [*CHILDREN, "holds", "flow_evidence", "run_proposals"])
def test_a_row_with_no_tenant_in_its_key_is_its_tenants_alone(gateway, two, name):
    (mine, theirs), database = two, gateway.installation.database
    for tenant in two if name in CHILDREN else ():
        with database.transaction(tenant) as tx:
            plant(tx, CHILDREN[name][0])
    with database.transaction(theirs) as tx:
        plant_for(tx, name, theirs)
    with database.transaction(mine) as tx:
        assert tx.connection.scalar(text(f"SELECT count(*) FROM {row_security.PASSAGES_VIEW}")) == 0
        assert tx.connection.execute(delete(metadata.tables[name])).rowcount == 0
    with pytest.raises(Unavailable, match="row-level security"), database.transaction(mine) as tx:
        plant_for(tx, name, theirs)
    with database.transaction(theirs) as tx:
        assert tx.connection.execute(delete(metadata.tables[name])).rowcount == 1


def test_a_tenant_sees_only_its_own_settings_and_still_cannot_take_a_lookalike_name(gateway, two):
    installation = gateway.installation
    with installation.database.transaction(two[0]) as tx:
        assert [tenant.name for tenant in tenants.every(tx.connection)] == two[:1]
    with (
        pytest.raises(Conflict, match="only by case"),
        installation.database.transaction(two[0].upper()) as tx,
    ):
        tenants.save(tx, installation.vault, GATEWAY, TenantSettings())
    assert first_run.first_key(installation) is None


def test_a_connection_that_died_is_dropped_with_no_traceback(gateway, caplog):
    with pytest.raises(Unavailable), gateway.installation.database.connect() as connection:
        backend = connection.connection.driver_connection.info.backend_pid
        execute(gateway.urls["app"], f"SELECT pg_terminate_backend({backend}, 10000)")
        sight.show(connection, "any")
    assert [record for record in caplog.records if record.exc_info] == []


def test_tenants_that_share_a_commit_each_see_their_own(gateway, two):
    with gateway.installation.database.transactions(two) as transactions:
        assert [transactions[name].connection.scalars(EVERY_KEY).all() for name in two * 2] == [
            [n] for n in two * 2
        ]


@pytest.mark.anyio
async def test_a_batch_and_a_limited_read_keep_to_their_tenants(gateway, two):
    database = gateway.installation.database

    async def read_as(tenant):
        sight.limit_to(tenant)
        return await database.read(lambda connection: connection.scalars(EVERY_KEY).all())

    async with Writer(database) as writer:
        batch = [
            writer.submit(name, lambda tx: tx.connection.scalars(EVERY_KEY).all()) for name in two[::-1] * 2
        ]
        assert await asyncio.gather(*batch) == [[name] for name in two[::-1] * 2]
    assert await asyncio.gather(*map(read_as, [*two, "*", "\0"])) == [[two[0]], [two[1]], [], []]
    assert set(two) <= set(*await asyncio.gather(read_as(SYSTEM)))


def test_a_session_that_names_no_tenant_sees_nothing(gateway, two):
    assert execute(gateway.urls["app"], "SELECT * FROM api_keys") == []


@pytest.mark.parametrize(
    ("duty", "statement"),
    [
        ("app", "UPDATE audit_events SET body = ''"),
        ("app", "DELETE FROM audit_events"),
        ("app", "TRUNCATE audit_events"),
        ("app", "DELETE FROM audit_heads"),
        ("app", "DELETE FROM usage"),
        ("app", "ALTER TABLE audit_events DISABLE ROW LEVEL SECURITY"),
        ("retention", "UPDATE audit_events SET body = ''"),
        ("retention", "SELECT * FROM api_keys"),
    ],
)
def test_a_role_cannot_go_beyond_its_duty(gateway, duty, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        execute(gateway.urls[duty], statement)


@pytest.mark.long
def test_a_single_role_serves_and_doctor_says_what_it_lacks_until_the_printed_sql_is_run(postgres, tmp_path):
    def roles_check(url):
        return gateway.doctor(env={"TALLYGATE_DATABASE_URL": url})["roles"]

    with Gateway(tmp_path, {}, database_url=(url := postgres.empty_database())) as gateway:
        gateway.start()
        lacking = roles_check(url)
        assert (lacking["status"], len(lacking["message"].splitlines())) == ("warn", 3)
        script = gateway.run("database", "setup-roles", "--print", "--prefix", "printed").stdout
        execute(url, script, script)
        assert roles_check(app := url.replace("//tallygate@", "//printed_app@"))["status"] == "ok"
        execute(url, "DROP POLICY tenant ON usage")
        assert "no policy: usage" in roles_check(app)["message"]
        assert database_command(gateway, app, "migrate")[1]["error"]["code"] == "migration_needed"
        assert database_command(gateway, app.replace("_app@", "_owner@"), "migrate")[0] == 0
        assert roles_check(app)["status"] == "ok"
