import threading

import pytest

from tests.runtime.shop import DONE, Shop, declare, refund
from tests.support.provider import Call, Fault, Turn
from tests.support.team import PATHS, Team, request, route
from tests.support.waiting import eventually
from tests.switches.support import Board


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.mark.parametrize(
    ("api", "kind"), [("chat", "model"), ("messages", "provider"), ("responses", "tenant")]
)
def test_an_open_stream_is_cut_with_an_error_event_and_charged(shared_gateway, upstream, api, kind):
    team, model = Team(shared_gateway), upstream.script(Fault(after=3, gate=threading.Event()))
    body, target = request(api, route(api, model), stream=True), {"model": model, "provider": "anthropic"}
    with shared_gateway.http.stream("POST", PATHS[api], json=body, headers=team.headers()) as stream:
        Board(shared_gateway, team.name).stop(kind, target.get(kind, ""))
        text = stream.read().decode()
    last = text.strip().split("\n\n")[-1]
    assert "error" in last and f"this {kind} is stopped" in last and "[DONE]" not in text
    [row] = eventually(team.rows)
    assert row["estimated"] and float(row["cost"]) > 0 and float(team.usage().held) == 0
    assert eventually(lambda: upstream.seen(model)[0].dropped)
    assert team.post(api, model).status_code == 403


@pytest.mark.long
def test_a_switch_on_something_else_leaves_a_stream_alone(shared_gateway, upstream):
    team, gate = Team(shared_gateway), threading.Event()
    body = request("chat", route("chat", upstream.script(Fault(after=2, gate=gate))), stream=True)
    with shared_gateway.http.stream("POST", PATHS["chat"], json=body, headers=team.headers()) as stream:
        Board(shared_gateway, team.name).stop("provider", "anthropic")
        Board(shared_gateway, Team(shared_gateway).name).stop("tenant")
        gate.set()
        assert stream.read().endswith(b"[DONE]\n\n")


@pytest.mark.parametrize(
    ("kind", "said"), [("writes", "writes are stopped"), ("human-only", "a reviewer's approval")]
)
def test_a_local_tool_with_no_contract_counts_as_a_write(shared_gateway, upstream, kind, said):
    team = Team(shared_gateway, approvals={"hold_seconds": 0}, local_tools={"peek": {"effect": "read"}})

    def message(tool):
        model = upstream.script(Turn("", [Call(tool, {"file_path": "a"})]))
        return team.post("chat", model).json()["choices"][0]["message"]

    assert message("wipe")["tool_calls"]
    Board(shared_gateway, team.name).stop(kind)
    stopped = message("wipe")
    assert not stopped.get("tool_calls") and said in stopped["content"]
    assert message("peek")["tool_calls"] and message("Read")["tool_calls"]


@pytest.mark.long
def test_a_reply_that_waits_for_a_person_is_let_go(shared_gateway, upstream):
    contract = {"effect": "irreversible", "approval": "human"}
    team = Team(shared_gateway, approvals={"hold_seconds": 50}, local_tools={"wipe": contract})
    board, model = Board(shared_gateway, team.name), upstream.script(Turn("", [Call("wipe", {})]))

    def stop():
        eventually(lambda: shared_gateway.events(team.name, "approval.request"))
        board.stop("tool", "local/wipe")

    (stopper := threading.Thread(target=stop)).start()
    reply = team.post("chat", model)
    stopper.join()
    assert "this tool is stopped" in reply.text and reply.elapsed.total_seconds() < 40


@pytest.mark.long
def test_the_queue_of_hosted_runs_waits_and_then_goes_on(shared_gateway, host, upstream):
    shop = Shop(shared_gateway, host, upstream, [refund(), DONE])
    board = Board(shared_gateway, shop.team.name)
    board.stop("queue", "runs")
    run = shop.start()
    board.stop("tool", "bank/find_refund")
    assert shop.view(run)["status"] == "running" and shop.requests == []
    board.resume("queue", "runs")
    assert shop.reaches(run, "completed")["reply"] == "Refunded." and len(shop.ledger) == 1


@pytest.mark.long
def test_a_prompt_is_stopped_in_flight_and_in_every_version_that_has_it(shared_gateway, host, upstream):
    shop = Shop(shared_gateway, host, upstream, [Fault(gate=threading.Event()), DONE])
    run = shop.start()
    eventually(lambda: shop.requests)
    Board(shared_gateway, shop.team.name).stop("prompt", "support@1")
    assert shop.reaches(run, "handed_off")["handoff"]["reason_code"] == "prompt_stopped"

    declare(shared_gateway, shop.team.name, support=shop.settings | {"max_turns": 3})
    assert shop.reaches(shop.start(), "handed_off")["handoff"]["reason_code"] == "prompt_stopped"
    declare(shared_gateway, shop.team.name, support=shop.settings | {"instructions": "Mended."})
    assert shop.reaches(shop.start(), "completed")
