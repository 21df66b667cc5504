import pytest

from tallygate.alerts.tables import bookmarks
from tallygate.audit import length
from tallygate.config.loader import checked
from tallygate.config.watches import Watches
from tallygate.core.errors import Refusal
from tests.actions.bank import ORDER, UNASKED, Bank
from tests.support.admin import Api
from tests.support.mcp_team import refused, said
from tests.support.provider import Turn
from tests.support.team import Team
from tests.support.waiting import eventually
from tests.switches.support import Board

REFUND = {"effect": "irreversible", "approval": "never", "amount": {"argument": "amount", "currency": "EUR"}}


@pytest.fixture
def bank(shared_gateway, host):
    def make(contract=UNASKED, **alerts):
        made = Bank(shared_gateway, host, contract, alerts=alerts)
        return made, Board(shared_gateway, made.team.name)

    return make


def all_read(gateway, tenant):
    def caught_up():
        with gateway.installation.database.connect() as connection:
            mark = connection.execute(bookmarks.select().filter_by(tenant=tenant)).first()
            return mark and mark.seq == length(connection, tenant)

    eventually(caught_up)


def test_denials_are_counted_once_across_workers_and_trip_a_switch(bank):
    bank, board = bank(denials={"count": 4}, trips=[{"alert": "denials", "stop": "key"}])
    bank.at_once(3, tool="missing")
    all_read(bank.gateway, bank.team.name)
    assert board.alerts("denials") == []

    bank.call(tool="missing")
    assert eventually(board.stopped) == [("key", bank.agent.id)]
    [alert] = board.alerts("denials")
    assert alert["message"] == f"{bank.agent.id}: refused requests reached 4 within 10 minutes"
    assert alert["id"] in board.ok("GET", "/switches")["items"][0]["reason"]
    board.resume("key", bank.agent.id)
    assert said(bank.call())


@pytest.mark.long
def test_refunds_are_summed_exactly_and_stop_their_tool(bank):
    limits = {"bank/refund": {"count": 2, "amount": "0.8"}}
    bank, board = bank(REFUND, irreversible=limits, trips=[{"alert": "irreversible.amount", "stop": "tool"}])
    for order, amount in [("7", 0.1), ("8", 0.7)]:
        said(bank.call(order, amount))
    assert eventually(board.stopped) == [("tool", "bank/refund")]
    assert "the sum in EUR reached 0.8" in board.alerts("irreversible.amount")[0]["message"]
    assert len(board.alerts("irreversible.count")) == 1


@pytest.mark.long
def test_odd_access_is_noticed_and_ordinary_use_is_not(bank):
    odd = {
        "learning_calls": 1,
        "new_tools": {"count": 2},
        "foreign_objects": {"count": 2},
        "objects": {"count": 2},
    }
    bank, board = bank(UNASKED | {"resource": ORDER}, **odd)
    bank.orders["9"] = bank.orders["7"]
    for amount in (1, 2):
        said(bank.call("7", amount))
    all_read(bank.gateway, bank.team.name)
    assert board.ok("GET", "/alerts")["items"] == []

    said(bank.call("9"))
    bank.call(tool="get_order")
    bank.team.wire("/mcp/bank", key=bank.agent.key).call("find_refund", key="k")
    assert refused(bank.call("8")) == refused(bank.call("404"))
    for kind in ("access.objects", "access.tools", "access.foreign"):
        assert eventually(lambda kind=kind: board.alerts(kind))[0]["about"]["key"] == bank.agent.id


@pytest.mark.long
def test_an_attempt_to_leak_stops_its_run(bank):
    sending = {"effect": "write", "approval": "never", "outbound": True, "targets": {"customer": "address"}}
    bank, board = bank(sending, trips=[{"alert": "exfiltration", "stop": "run"}])
    bank.spec["tools"]["get_order"] = {"effect": "read", "data_class": "restricted"}
    bank.change(**sending)
    run = Api(bank.gateway, bank.agent.key).ok("POST", "/runs", {"input": "Look at my order."})
    said(bank.call(tool="get_order", credential=run["token"]))
    assert "data_leak" in refused(bank.call(customer="eve@example.com", credential=run["token"]))
    assert eventually(board.stopped) == [("run", run["id"])]


def test_a_report_raises_an_alert_that_is_acknowledged_once(bank):
    bank, board = bank(trips=[{"alert": "run.*", "stop": "server"}])
    harness, stranger = (
        Api(bank.gateway, k) for k in (bank.agent.key, bank.gateway.key(bank.team.name, "runs"))
    )
    path = f"/runs/{harness.ok('POST', '/runs', {})['id']}/reports"
    assert stranger.refused("POST", path, {})[0] == 404
    assert harness.refused("POST", path, {"category": "odd"})[0] in (400, 422)
    harness.ok("POST", path, {"category": "unwanted_action", "comment": "It rang my mother."})

    [alert] = eventually(lambda: board.alerts("run.reported"))
    assert [report["comment"] for report in board.ok("GET", path)["items"]] == ["It rang my mother."]
    assert "mother" not in str([alert, bank.gateway.events(bank.team.name)])
    assert "not about one" in eventually(lambda: board.alerts("switch.not_tripped"))[0]["message"]

    first = board.ok("POST", f"/alerts/{alert['id']}/acknowledge")
    assert first["acknowledged_at"] >= alert["time"]
    assert bank.gateway.cli("alerts", "--acknowledge", alert["id"])["items"] == [first]
    assert [a["kind"] for a in board.ok("GET", "/alerts?open=true")["items"]] == ["switch.not_tripped"]
    assert len(bank.team.events("alert.acknowledge")) == 1


@pytest.mark.long
def test_a_spend_alert_trips_a_switch(shared_gateway, upstream):
    trips = [{"alert": "spend_guard.warning", "stop": "provider", "target": "openai"}]
    team = Team(shared_gateway, monthly_budget=1, hourly_fraction=0.001, alerts={"trips": trips})
    team.post("chat", upstream.script(Turn(output=450)), max_tokens=450).raise_for_status()
    assert eventually(Board(shared_gateway, team.name).stopped) == [("provider", "openai")]


@pytest.mark.parametrize("trip", [{"stop": "model"}, {"stop": "writes", "target": "x"}, {"stop": "all"}])
def test_a_trip_that_could_never_work_is_a_mistake(trip):
    with pytest.raises(Refusal, match=r"target|stop"):
        checked(Watches, {"trips": [{"alert": "denials", **trip}]})
