"""Text that a tool sends outside its result's content is labelled and withheld like the result."""

import json

import pytest

from tests.support.gateway import bearer
from tests.support.mcp_server import META, Error, Server
from tests.support.mcp_team import McpTeam

SECRET = "the merger is on Monday"


async def progress(call):
    call._notify("progress", progressToken=call.meta["progressToken"], progress=1, message=SECRET)
    return {"content": []}


async def log(call):
    call.log(SECRET)
    return {"content": []}


async def meta(call):
    return {"content": [], "_meta": {"note": SECRET}}


async def error(call):
    raise Error(-32000, SECRET, {"more": SECRET})


@pytest.mark.parametrize("tool", [progress, log, meta, error])
def test_it_labels_a_cleared_run_and_is_withheld_from_another(gateway, host, tool):
    contracts = {tool.__name__: {"effect": "read", "data_class": "restricted"}}
    server = {"url": host.add(Server(tool, stateless=True)), "tools": contracts}
    team = McpTeam(gateway, {"board": server}, flow={"agents": {"kiosk": {"clearance": "public"}}})
    key = bearer(gateway.new_key(team.name, "mcp", "runs", agents=["*"]).key)
    params = {"name": tool.__name__, "_meta": {"progressToken": 1, META + "logLevel": "info"}}
    for agent, cleared in (("clerk", True), ("kiosk", False)):
        run = gateway.http.post("/runs", json={"agent": agent}, headers=key).json()
        heard = team.wire("/mcp/board", key=run["token"]).messages("tools/call", params)
        labels = gateway.http.get(f"/runs/{run['id']}/labels", headers=key).json()["labels"]
        assert (SECRET in json.dumps(heard)) is cleared
        assert any(label["data_class"] == "restricted" for label in labels) is cleared
