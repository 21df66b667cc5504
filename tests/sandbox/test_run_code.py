import pytest
from aiohttp import web

from tests.memory.team import shop
from tests.support.admin import Api
from tests.support.gateway import Gateway
from tests.support.loopback import handling
from tests.support.mcp_team import McpTeam, refused, said


def call(team, key=None, **arguments):
    return team.wire("/mcp/sandbox", key=key).call("run_code", **arguments)


def in_run(team):
    key = team.gateway.key(team.name, "mcp", "runs")
    return Api(team.gateway, key).ok("POST", "/runs", {"input": "Work it out."})["token"]


def test_it_is_offered_only_where_it_is_turned_on(shared_gateway):
    assert McpTeam(shared_gateway, {}).wire("/mcp").names() == []
    assert McpTeam(shared_gateway, {}, run_code={}).wire("/mcp/sandbox").names() == ["run_code"]


def test_code_runs_again_and_again_and_is_recorded(shared_gateway):
    team = McpTeam(shared_gateway, {}, run_code={})
    code = """# See https://docs.example.org/sums, or ask bob@example.org
total = sum(map(int, open("/sandbox/inputs/numbers.txt")))
print(total, file=open("total.txt", "w"))
print("x" * 60000)
"""
    result = said(call(team, token := in_run(team), code=code, files={"numbers.txt": "1\n2\n"}))
    assert [(f["path"], f["text"], f["trust"]) for f in result["files"]] == [
        ("total.txt", "3\n", "untrusted")
    ]
    assert "[10,001 characters left out]" in result["stdout"]
    result = said(call(team, token, code="ls; sleep 60", language="shell", timeout=0.2))
    assert (result["stdout"], result["limit"]) == ("", "time")
    assert [(e["outcome"], e["detail"]["status"]) for e in team.events("sandbox.run")] == [
        ("ok", 0),
        ("stopped", 137),
    ]


@pytest.mark.parametrize(
    ("settings", "arguments", "code"),
    [
        ({"profile": "large"}, {}, "profile_not_allowed"),
        ({"profile": "other"}, {}, "unknown_profile"),
        ({}, {"files": {"../x": ""}}, "invalid_request"),
        ({}, {"files": {"main.py": ""}}, "invalid_arguments"),
        ({}, {"language": "cobol"}, "invalid_arguments"),
    ],
)
def test_a_bad_call_is_refused(shared_gateway, settings, arguments, code):
    team = McpTeam(shared_gateway, {}, run_code=settings)
    assert refused(call(team, code="", **arguments)) == ("denied", code)


@pytest.mark.long
def test_it_is_refused_where_there_is_no_sandbox(tmp_path):
    with Gateway(tmp_path, env={"PATH": str(tmp_path)}) as gateway:
        team = McpTeam(gateway.start(), {}, run_code={})
        assert refused(call(team, code=f"open('{tmp_path}/ran', 'w')")) == ("denied", "sandbox_unavailable")
    assert not (tmp_path / "ran").exists()


@pytest.mark.long
def test_its_network_is_audited_and_follows_the_runs_data(tmp_path, host):
    async def page(request):
        return web.Response(text="page")

    with handling(page) as url:
        rule = url.removeprefix("http://")
        online = {"network": [rule], "allow_networks": ["127.0.0.1/32"], "tenants": ["team-*"]}
        with Gateway(tmp_path, {"sandbox": {"profiles": {"online": online}}}) as gateway:
            team = McpTeam(gateway.start(), shop(host), run_code={"profile": "online", "approval": "never"})
            fetch, token = {"code": f"curl -s {url}/", "language": "shell"}, in_run(team)
            assert said(call(team, token, **fetch))["stdout"] == "page"
            team.wire("/mcp/shop", key=token).call("payroll")
            assert "may not go there" in said(call(team, token, **fetch))["stdout"]
            allowed, denied = team.events("sandbox.connect")
            assert (allowed["detail"]["rule"], denied["reasons"]) == (rule, ["data_leak"])

            careful = McpTeam(gateway, shop(host), run_code={"profile": "online"})
            careful.wire("/mcp/shop", key=(token := in_run(careful))).call("page")
            assert refused(call(careful, token, code=""))[1:] == ("tainted_write",)
    assert "Traceback" not in gateway.log()
