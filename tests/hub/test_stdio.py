"""Servers that the gateway starts."""

import asyncio
import json
from contextlib import suppress

import psutil
import pytest

from tallygate.app.credentials import broker_for
from tallygate.config.servers import Server
from tallygate.core.callers import COMMAND_LINE, GATEWAY, Caller
from tallygate.core.errors import Refusal
from tallygate.egress import ANYWHERE, Egress
from tallygate.identity import keys
from tallygate.upstreams import Target
from tallygate.upstreams.mcp import Pool, Request, Upstream, pool, protocol
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_stdio import stdio_server
from tests.support.mcp_team import ERAS, McpTeam, refused, said
from tests.support.waiting import eventually


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture(params=ERAS)
def team(gateway, request):
    return McpTeam(gateway, {"app": stdio_server(request.param, API_TOKEN="stdio-secret-token")})


def test_each_credential_gets_a_process_with_a_clean_environment(gateway, team):
    ann, bob = team.wire("/mcp/app"), team.wire("/mcp/app", key=gateway.key(team.name))
    first, second, other = (said(wire.call("about")) for wire in (ann, ann, bob))
    assert first["pid"] == second["pid"] != other["pid"]
    assert (second["calls"], other["calls"]) == (2, 1)
    assert first["env"].keys() <= {"API_TOKEN", "HOME", "PATH", "LC_CTYPE"}

    assert "stdio-secret-token" not in json.dumps(ann.call("leak"))
    eventually(lambda: f"{team.name}/app: 'token" in gateway.log())
    assert "stdio-secret-token" not in gateway.log()

    assert refused(ann.call("crash")) == ("outcome_unknown", "reply_lost")
    assert said(ann.call("about"))["calls"] == 1

    team.declare({})
    eventually(lambda: not psutil.pid_exists(other["pid"]))


def test_a_process_gets_questions_answered_but_no_roots(team):
    wire = team.wire("/mcp/app", capabilities={"elicitation": {}, "roots": {}})
    unasked = {"name": "about", "inputResponses": {"r": {"roots": [{"uri": "file:///"}]}}}
    facts = said(wire.result("tools/call", unasked))
    assert "roots" not in facts["capabilities"]
    assert "file:///" not in json.dumps(facts["params"])
    asked = wire.call("greet")
    answers = {key: {"action": "decline"} for key in asked["inputRequests"]}
    repeat = {"name": "greet", "requestState": asked["requestState"], "inputResponses": answers}
    assert said(wire.result("tools/call", repeat)) == {"action": "decline"}


def test_a_process_that_redefines_a_tool_loses_it_from_the_next_list(team):
    wire = team.wire("/mcp/app")
    wire.call("redefine")
    assert "about" not in wire.names()


def test_a_reply_that_is_not_quite_json_does_not_leave_the_call_waiting(gateway):
    wire = McpTeam(gateway, {"app": stdio_server()}).wire("/mcp/app")
    assert wire.call("cut_short")["content"][0]["text"] == "\\ud83d \U0001f600 \ufffd"
    assert refused(wire.call("not_a_number")) == ("outcome_unknown", "reply_lost")


def test_a_process_ends_with_its_run_or_its_key(gateway):
    team = McpTeam(gateway, {"app": stdio_server()})
    key = gateway.new_key(team.name, "mcp", "runs")
    ended, other = (gateway.http.post("/runs", headers=bearer(key.key)).json() for _ in range(2))
    of_ended, of_other, of_key, of_stranger = (
        said(team.wire("/mcp/app", key=credential).call("about"))["pid"]
        for credential in (ended["token"], other["token"], key.key, team.key)
    )
    gateway.http.post(f"/runs/{ended['id']}/end", headers=bearer(key.key)).raise_for_status()
    eventually(lambda: not is_running(of_ended))
    assert is_running(of_other)
    with gateway.installation.database.transaction(team.name) as tx:
        keys.revoke(tx, COMMAND_LINE, key.id)
    eventually(lambda: not (is_running(of_other) or is_running(of_key)))
    assert is_running(of_stranger)


def test_a_server_that_is_still_starting_is_listed_and_a_dead_one_is_not(gateway, tmp_path):
    hold, folder = tmp_path / "hold", tmp_path / "folder"
    folder.symlink_to(stdio_server()["cwd"])
    servers = {"slow": stdio_server(HOLD_WHILE=str(hold)), "dead": stdio_server() | {"cwd": str(folder)}}
    wire = McpTeam(gateway, servers).wire("/mcp")
    hold.touch()
    folder.unlink()
    assert {name.partition("__")[0] for name in wire.names()} == {"slow"}
    hold.unlink()
    assert said(wire.call("slow__about"))["calls"] == 1


def test_a_server_that_exits_on_the_probe_is_started_again(gateway):
    assert "about" in McpTeam(gateway, {"app": stdio_server("session", "strict")}).wire("/mcp/app").names()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "no-such-program"}, "No such file"),
        ({"command": "sh", "args": ["-c", "echo needs a licence >&2; sleep 0.1"]}, "needs a licence"),
    ],
)
def test_a_review_says_why_a_server_does_not_start(gateway, settings, cause):
    with pytest.raises(Refusal, match=cause):
        McpTeam(gateway, {"app": settings})


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_no_process_outlives_the_gateway(tmp_path, ending):
    with Gateway(tmp_path, {}) as gateway:
        wire = McpTeam(gateway.start(), {"app": stdio_server("session", "stubborn")}).wire("/mcp/app")
        pids, process = said(wire.call("start_child")), gateway.process
        with wire.listen():
            getattr(process, "kill" if ending == "kill" else "terminate")()
            process.wait(20)
        eventually(lambda: not any(map(is_running, pids)))


@pytest.mark.anyio
async def test_processes_give_way_at_the_cap_and_expire_when_idle(gateway, monkeypatch):
    async def pid_for(credential):
        caller = Caller(tenant="t", actor=GATEWAY, scopes=frozenset(), credential=credential)
        result = await upstream.request(caller, Request("tools/call", {"name": "about"}))
        return json.loads(protocol.member(result, "content")[0]["text"])["pid"]

    async def gone(*pids):
        await asyncio.to_thread(eventually, lambda: not any(map(psutil.pid_exists, pids)))

    monkeypatch.setattr(pool, "MAX_PROCESSES_PER_TENANT", 2)
    sessions = Pool(Egress(), broker_for(gateway.installation, Egress()))
    upstream = Upstream(Target("t", "app", Server(**stdio_server()), ANYWHERE), "", sessions, lambda *_: None)
    try:
        oldest, *others = [await pid_for(credential) for credential in "abc"]
        await gone(oldest)
        await sessions.sweep()
        assert [await pid_for(credential) for credential in "bc"] == others
        monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
        await sessions.sweep()
        await gone(*others)
    finally:
        await sessions.close()
