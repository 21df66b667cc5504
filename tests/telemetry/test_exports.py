import csv
import io
import json
import subprocess

import pytest

from tallygate import audit
from tallygate.audit.tail import EVENTS_AT_ONCE
from tallygate.budget import sheets
from tallygate.core import csvio
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tests.support.gateway import TALLYGATE, Gateway, bearer
from tests.support.provider import Turn
from tests.support.team import Team

FORMULAS = ["=1+1", "+SUM(A1)", "-2", "@A1", 'x",=1+1']


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def events_of(text):
    return [json.loads(line) for line in text.splitlines()]


def note(gateway, tenant, count=1):
    with gateway.installation.database.transaction(tenant) as tx:
        for _ in range(count):
            audit.record(tx, COMMAND_LINE, "test.note")


@pytest.fixture(scope="module")
def spender(shared_gateway, upstream):
    team, model = Team(shared_gateway), upstream.script(Turn())
    for feature in FORMULAS:
        team.post("chat", model, {"x-tallygate-feature": feature}).raise_for_status()
    return team


def test_usage_is_csv_with_no_formula(shared_gateway, spender):
    admin = bearer(shared_gateway.key(spender.name, "admin"))
    reply = shared_gateway.http.get("/usage/calls.csv", headers=admin)
    assert reply.headers["content-type"].startswith("text/csv")
    rows = rows_of(reply.text)
    assert [row["feature"] for row in reversed(rows)] == [
        *(f"'{text}" for text in FORMULAS[:-1]),
        FORMULAS[-1],
    ]
    assert {row["cost"] for row in rows} == {"0.00002"}
    assert rows_of(shared_gateway.run("usage", spender.name, "--csv").stdout) == rows
    shares = rows_of(shared_gateway.run("usage", spender.name, "--csv", "--by", "feature").stdout)
    assert {share["feature"] for share in shares} == {row["feature"] for row in rows}

    earlier = shared_gateway.http.get("/usage/calls.csv?since=2020-01-01&until=2020-02-01", headers=admin)
    assert earlier.text.splitlines() == reply.text.splitlines()[:1]
    assert rows_of(shared_gateway.run("usage", spender.name, "--csv", "--month", "2020-01").stdout) == []


def test_a_sheet_comes_in_pieces_and_loses_no_row(shared_gateway, spender, monkeypatch):
    monkeypatch.setattr(sheets, "ROWS_AT_ONCE", 2)
    sheet = sheets.Sheet(spender.name, 0)
    with shared_gateway.installation.database.connect() as connection:
        pieces = list(iter(lambda: sheet.read(connection), b""))
    assert len(pieces) == 3
    assert [row["id"] for row in rows_of(b"".join(pieces).decode())] == [
        row["id"] for row in spender.rows()[::-1]
    ]


def test_a_stream_resumes_follows_and_ends_with_its_key(shared_gateway):
    gateway, tenant = shared_gateway, shared_gateway.tenant()
    key = gateway.new_key(tenant, "audit")
    with gateway.http.stream("GET", "/audit/stream?after=1", headers=bearer(key.key)) as reply:
        events = map(json.loads, reply.iter_lines())
        assert [next(events)["action"] for _ in range(2)] == ["key.create", "audit.stream"]
        note(gateway, tenant)
        assert next(events) == gateway.events(tenant, "test.note")[0]
        gateway.http.delete(
            f"/keys/{key.id}", headers=bearer(gateway.key(tenant, "admin"))
        ).raise_for_status()
        assert {event["tenant"] for event in events} <= {tenant}


def test_a_long_backlog_is_sent_whole_and_verifies(shared_gateway):
    tenant = shared_gateway.tenant()
    auditor = bearer(shared_gateway.key(tenant, "audit"))
    note(shared_gateway, tenant, EVENTS_AT_ONCE + 1)
    reply = shared_gateway.http.get("/audit/stream?seconds=0", headers=auditor)
    verdict = audit.verify_export(reply.content.splitlines(keepends=True), [], tenant)
    assert (verdict.ok, verdict.events) == (True, len(shared_gateway.events(tenant)))
    beyond = shared_gateway.http.get("/audit/stream?after=999999", headers=auditor)
    assert (beyond.status_code, beyond.json()["error"]["code"]) == (409, "beyond_the_end")


@pytest.mark.long
def test_the_operator_follows_every_tenant_until_the_server_stops(tmp_path):
    with Gateway(tmp_path, {}) as gateway:
        first, operator = gateway.start().tenant(), bearer(gateway.key(SYSTEM, "audit"))
        note(gateway, first, 2)
        places = {"after": {first: 2}}
        with gateway.http.stream("POST", "/audit/stream/all", json=places, headers=operator) as reply:
            events = map(json.loads, reply.iter_lines())
            assert next(event["seq"] for event in events if event["tenant"] == first) == 3
            later = gateway.tenant()
            assert next(event["seq"] for event in events if event["tenant"] == later) == 1
            gateway.process.terminate()
            list(events)
            gateway.process.wait(20)
    assert "Traceback" not in gateway.log()


@pytest.mark.long
def test_the_command_follows_and_goes_on_from_its_cursor(tmp_path):
    with Gateway(tmp_path) as gateway:
        tenant, export = gateway.tenant(), ["audit", "export", "--all", "--cursor", "place"]
        assert {event["tenant"] for event in events_of(gateway.run(*export).stdout)} == {SYSTEM, tenant}
        assert gateway.run(*export).stdout == ""
        command = [TALLYGATE, *export, "--follow"]
        with subprocess.Popen(command, cwd=tmp_path, env=gateway.env, stdout=subprocess.PIPE) as follower:
            try:
                for seq in (2, 3):
                    note(gateway, tenant)
                    assert json.loads(follower.stdout.readline())["seq"] == seq
            finally:
                follower.terminate()
        (tmp_path / "place").write_text("[]")
        assert "is not a cursor file" in gateway.run(*export).stderr
        assert "name a tenant, or use --all" in gateway.run("audit", "export").stderr


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1", "＝1"])
def test_a_cell_is_never_a_formula(cell):
    assert next(csv.reader(io.StringIO(csvio.encode([[cell, "a", 1]]).decode(), newline=""))) == [
        f"'{cell}",
        "a",
        "1",
    ]
