import base64
import json
from decimal import Decimal

import anyio
import jwt
import pytest

from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import Grant, keys
from tallygate.runs import inputs, records, retention
from tallygate.switches import Kind
from tallygate.switches.records import stop
from tests.runs.holder import Holder, refusal
from tests.support.waiting import eventually


def claims_of(run):
    return jwt.decode(run.credential, options={"verify_signature": False})


def stored_input(run):
    installation = run.gateway.installation
    with installation.database.connect() as connection:
        return inputs.read(installation.vault, connection, records.find(connection, run.tenant, run.id))


def test_a_run_shows_its_calls_and_cost(gateway):
    key = Holder.of_key(gateway, users=["alice", "bob"], agents=["support"])
    run = key.start(input="Refund order 7", user="alice", agent="support@1.2", task="ticket 7")
    assert [run.chat().status_code, run.chat().status_code, key.chat().status_code] == [200] * 3
    report = key.report(run.id)
    assert (report["user"], report["agent"], report["status"]) == ("alice", "support@1.2", "active")
    assert [call["agent"] for call in report["model_calls"]] == ["support@1.2"] * 2
    assert Decimal(report["cost"]) == Decimal("0.00004")
    assert run.report(run.id) == report
    stated = {"tenant": key.tenant, "user": "alice", "agent": "support@1.2", "task": "ticket 7", "acr": "key"}
    assert claims_of(run).items() >= stated.items()
    record = json.dumps(gateway.events(key.tenant))
    assert "run.start" in record
    assert not any(text in record for text in ("alice", "Refund", "ticket", run.credential))


def test_a_token_never_approves_audits_or_administers(gateway):
    key = Holder.of_key(gateway, "gateway", "runs", "approve", "audit", "admin")
    run = key.start()
    assert claims_of(run)["scope"] == "gateway runs"
    assert key.get("/keys").status_code == 200
    assert refusal(run.get("/keys")) == (403, "missing_scope")
    for scope in ("approve", "audit", "admin", "mcp"):
        assert refusal(key.post("/runs", {"scopes": [scope]})) == (403, "scope_widened")
    assert not key.start(scopes=[]).works()


def test_a_run_names_only_what_its_key_lists(gateway):
    key = Holder.of_key(gateway, users=["alice"])
    assert refusal(key.post("/runs", {"user": "bob"})) == (403, "user_not_allowed")
    assert refusal(key.post("/runs", {"agent": "root"})) == (403, "agent_not_allowed")
    run = key.start()
    assert run.chat(x_tallygate_user="alice").status_code == 200
    assert refusal(run.chat(x_tallygate_user="bob")) == (403, "user_not_allowed")


@pytest.mark.parametrize(
    "change", [{"scope": "gateway mcp admin"}, {"exp": 2**40}, {"aud": "other"}, {"iss": "other"}]
)
def test_an_altered_token_is_refused(gateway, change):
    run = Holder.of_key(gateway).start(scopes=["gateway"])
    assert run.works()
    header, _, signature = run.credential.split(".")
    claims = claims_of(run) | change
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    for forged in (
        f"{header}.{payload}.{signature}",
        f"{header}.{payload}.",
        f"{header}.",
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, "x" * 32, "HS256", jwt.get_unverified_header(run.credential)),
    ):
        run.credential = forged
        assert refusal(run.get("/usage")) == (401, "invalid_token")


def test_a_token_expires_and_its_owner_can_renew_it(gateway):
    key = Holder.of_key(gateway)
    run = key.start(ttl=1)
    eventually(lambda: not run.works())
    assert refusal(run.post(f"/runs/{run.id}/renew")) == (401, "token_expired")

    def renewed():
        run.credential = key.post(f"/runs/{run.id}/renew").json()["token"]
        return run.works()

    eventually(renewed)


def test_renewal_stops_at_the_end_of_the_run_and_of_the_key(gateway):
    tenant, end = gateway.tenant(), clock.now() + clock.MINUTE
    with gateway.installation.database.transaction(tenant) as tx:
        new = gateway.installation.keys.create(tx, COMMAND_LINE, Grant(scopes=["runs"]), end)
    key = Holder(gateway, tenant, new.key, new.id)
    run = key.start()
    renewed = run.post(f"/runs/{run.id}/renew").json()
    assert renewed["token_expires_at"] == renewed["expires_at"] == clock.iso(end)
    brief = key.start(duration=1)
    eventually(lambda: key.report(brief.id)["status"] == "expired")
    assert refusal(key.post(f"/runs/{brief.id}/renew")) == (409, "run_ended")
    assert refusal(brief.get("/runs")) == (401, "run_ended")


def test_a_token_that_is_kept_alive_cannot_prolong_itself_or_its_children(gateway):
    key = Holder.of_key(gateway)
    run = key.start(keep_alive=True, ttl=3)
    child = run.start()
    assert refusal(run.post(f"/runs/{run.id}/renew")) == (403, "renewal_not_allowed")
    eventually(lambda: not run.works())
    assert refusal(child.get("/usage")) == (401, "token_expired")
    assert key.report(run.id)["status"] == "lapsed"
    eventually(lambda: key.post(f"/runs/{run.id}/renew").is_success and run.works() and child.works())


@pytest.mark.parametrize("cause", ["revoked", "rotated", "stopped"])
def test_a_token_stops_with_its_key(gateway, cause):
    key = Holder.of_key(gateway)
    child = key.start().start()
    assert child.works()
    with gateway.installation.database.transaction(key.tenant) as tx:
        if cause == "revoked":
            keys.revoke(tx, COMMAND_LINE, key.id)
        elif cause == "rotated":
            gateway.installation.keys.rotate(tx, COMMAND_LINE, key.id)
        else:
            stop(tx, COMMAND_LINE, Kind.KEY, key.id, "leaked")
    eventually(lambda: not child.works())


def test_a_run_spends_its_keys_budget(gateway):
    run = Holder.of_key(gateway, monthly_budget=0).start()
    assert refusal(run.chat()) == (429, "budget_exceeded")


def test_the_input_is_kept_with_its_origin_until_the_run_is_over(gateway):
    key = Holder.of_key(gateway)
    run, brief = key.start(input="给 Alice 退款"), key.start(input="Soon gone", duration=1)
    child = run.start(input="Written by a model")
    assert stored_input(run) == inputs.Input("给 Alice 退款", from_run_token=False)
    assert stored_input(child) == inputs.Input("Written by a model", from_run_token=True)
    eventually(lambda: not brief.works())
    anyio.run(retention.sweep, gateway.installation.database)
    assert stored_input(brief) is None
    assert stored_input(run)
    key.post(f"/runs/{run.id}/end").raise_for_status()
    assert stored_input(run) is stored_input(child) is None


def test_old_records_are_deleted(gateway, monkeypatch):
    key = Holder.of_key(gateway)
    kept, _ = key.start(duration=7 * 86_400), key.start(duration=60)
    later = clock.now() + retention.KEPT_FOR + clock.HOUR
    monkeypatch.setattr(clock, "now", lambda: later)
    anyio.run(retention.sweep, gateway.installation.database)
    assert [run["id"] for run in key.runs()] == [kept.id]


@pytest.mark.parametrize(
    "body",
    [{"input": 5}, {"ttl": 0}, {"ttl": 10**6}, {"user": "a\0"}, {"tenant": "other"}, {"scopes": ["all"]}, []],
)
def test_a_bad_request_starts_nothing(gateway, body):
    key = Holder.of_key(gateway, users=["*"])
    assert key.post("/runs", body).status_code == 400
    assert key.runs() == []


def test_a_run_needs_no_body(gateway):
    key = Holder.of_key(gateway)
    assert key.post("/runs").json()["id"] == key.runs()[0]["id"]
