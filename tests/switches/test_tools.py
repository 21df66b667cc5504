from concurrent.futures import ThreadPoolExecutor

import pytest

from tallygate.registry import Artifact, Kind
from tests.actions.bank import REVIEWED, UNASKED, Bank, outcome
from tests.skills.support import Team as SkillTeam
from tests.skills.support import files_of
from tests.support.admin import refusal
from tests.support.mcp_server import Server
from tests.support.mcp_team import McpTeam, refused, said
from tests.support.waiting import eventually
from tests.switches.support import Board


@pytest.fixture
def bank(shared_gateway, host):
    def make(contract=UNASKED):
        made = Bank(shared_gateway, host, contract)
        return made, Board(shared_gateway, made.team.name)

    return make


@pytest.mark.long
def test_a_tool_and_the_read_only_mode_leave_the_reads(bank):
    bank, board = bank()
    hub = bank.team.wire("/mcp/bank")
    for kind, target, code in [("tool", "bank/refund", "tool_stopped"), ("read-only", "", "read_only")]:
        with hub.listen() as notices:
            board.stop(kind, target)
            assert next(notices)["method"] == "notifications/tools/list_changed"
        assert refused(bank.call()) == ("denied", code)
        assert sorted(hub.names()) == ["find_refund", "get_order"]
        assert said(bank.call(tool="get_order"))["owner"] == "ann"
        board.resume(kind, target)
    assert bank.ledger == []
    assert said(bank.call())["refund"] == 1


@pytest.mark.long
def test_a_version_is_stopped_by_number_or_digest_and_its_successor_is_not(bank):
    bank, board = bank()
    with bank.gateway.installation.database.connect() as connection:
        first = Artifact(bank.team.name, Kind.MCP_SERVER, "bank").approved(connection)
    assert board.stop("server", f"bank@{first.digest[:10]}") == f"bank@{first.digest}"
    assert refused(bank.call()) == ("denied", "server_stopped")
    assert bank.team.wire("/mcp").names() == []
    board.ok("DELETE", "/switches/server", params={"target": f"bank@{first.digest[:10]}"})

    board.stop("server", f"bank@{first.number}")
    assert refused(bank.call()) == ("denied", "server_stopped")
    bank.server.tools["refund"]["description"] = "Mended."
    bank.team.approve("bank")
    assert eventually(lambda: not bank.call(tool="get_order").get("isError"))


@pytest.mark.parametrize(
    ("kind", "target", "code"),
    [
        ("tool", "bank/refund", "tool_stopped"),
        ("queue", "approvals", "queue_stopped"),
        pytest.param("writes", "", "writes_stopped", marks=pytest.mark.long),
    ],
)
def test_an_approved_call_is_stopped_and_keeps_its_approval(bank, kind, target, code):
    bank, board = bank(REVIEWED)
    bank.approved()
    board.stop(kind, target)
    assert refused(bank.call()) == ("denied", code)
    assert bank.ledger == []
    board.resume(kind, target)
    assert said(bank.call())["refund"] == 1


def test_a_stopped_queue_takes_rejections_only(bank):
    bank, board = bank(REVIEWED)
    asked = bank.call()
    board.stop("queue", "approvals")
    assert refusal(bank.answer(asked)) == (403, "queue_stopped")
    assert bank.answer(asked, "reject").is_success
    assert said(bank.call(tool="get_order"))


@pytest.mark.parametrize("approval", ["never", pytest.param("confirm", marks=pytest.mark.long)])
def test_in_human_only_mode_every_write_needs_a_reviewer(bank, approval):
    bank, board = bank(UNASKED | {"approval": approval})
    board.stop("human-only")
    asked = bank.call()
    assert outcome(asked)["status"] == "needs_human"
    assert "human_only" in outcome(asked)["reason_codes"]
    assert said(bank.call(tool="get_order"))
    bank.answer(asked).raise_for_status()
    assert said(bank.call())["refund"] == 1


@pytest.mark.parametrize("kind", ["writes", pytest.param("tenant", marks=pytest.mark.long)])
def test_a_write_in_flight_is_cut_and_left_unknown(bank, kind):
    bank, board = bank()
    bank.faults.append("book and hang")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(bank.call, key="once")
        eventually(lambda: bank.ledger)
        board.stop(kind)
        result = call.result(10)
    assert refused(result) == ("outcome_unknown", f"{kind}_stopped")
    assert bank.team.events("tool.call")[-1]["detail"]["operation"] == outcome(result)["operation_id"]
    board.resume(kind)
    assert refused(bank.call(key="once"))[0] == "outcome_unknown"
    assert len(bank.ledger) == 1


@pytest.mark.long
def test_a_run_falls_with_its_children_and_an_agent_with_its_versions(bank):
    bank, board = bank()
    starter = Board(bank.gateway, bank.team.name)
    starter.key = bank.gateway.key(bank.team.name, "runs", "mcp", agents=["*"])
    first, second = (starter.ok("POST", "/runs", {"agent": f"helper@{n}"}) for n in (1, 2))
    starter.key = first["token"]
    child = starter.ok("POST", "/runs", {})

    def read(run):
        return bank.call(tool="get_order", credential=run["token"])

    board.stop("run", first["id"])
    assert refused(read(first)) == refused(read(child)) == ("denied", "run_stopped")
    assert said(read(second))
    board.stop("agent", "helper")
    assert refused(read(second)) == ("denied", "agent_stopped")


@pytest.mark.long
def test_a_prompt_leaves_the_list(shared_gateway, host):
    async def greet(call):
        return {"messages": []}

    team = McpTeam(shared_gateway, {"desk": {"url": host.add(Server(prompts=[greet]))}})
    hub = team.wire("/mcp/desk")
    assert hub.names("prompts") == ["greet"]
    Board(shared_gateway, team.name).stop("prompt", "desk/greet")
    assert hub.names("prompts") == []
    assert hub.error("prompts/get", {"name": "greet"})["message"].startswith("this prompt is stopped")


@pytest.mark.long
def test_one_version_of_a_skill_is_stopped(shared_gateway):
    team = SkillTeam(shared_gateway)
    team.publish(files_of())
    Board(shared_gateway, team.name).stop("skill", "notes@1")
    hub = team.wire("/mcp")
    assert refused(hub.call("skills__read", skill="notes")) == ("denied", "skill_stopped")
    assert said(hub.call("skills__list")) == {"skills": []}
    team.publish(files_of(more={"more.md": "Mended."}))
    assert eventually(lambda: said(hub.call("skills__list"))["skills"])


def test_a_target_that_names_nothing_is_refused(bank):
    bank, board = bank()
    wrong = {
        "queue": "run",
        "run": "run_1",
        "agent": "nobody@1",
        "prompt": "bank/none",
        "tool": "refund",
        "server": "bank@99",
        "skill": "notes",
        "remote": "auditor",
        "provider": "opnai",
        "model": "gpt-*",
    }
    for kind, target in wrong.items():
        assert board.refused("POST", "/switches", {"kind": kind, "target": target, "reason": "r"})[0] == 404
    assert board.refused("POST", "/switches", {"kind": "read-only", "target": "x", "reason": "r"})[0] == 400
    assert board.stopped() == []
