"""Real servers give the same results through the hub as directly."""

import sys

import anyio
import mcp
import mcp_types
import pytest

from tests.support import needs
from tests.support.gateway import Gateway
from tests.support.mcp_team import ERAS, McpTeam, refused
from tests.support.offline import offline

SDK_SERVER = """
from mcp.server import MCPServer

server = MCPServer("adder")

@server.tool()
def add(a: int, b: int) -> int:
    return a + b

server.run()
"""


async def decline(context, params):
    return mcp_types.ElicitResult(action="decline")


async def tour(client, steps):
    results = [await getattr(client, method)(*arguments) for method, *arguments in steps]
    return [result.model_dump(exclude={"result_type", "ttl_ms", "cache_scope"}) for result in results]


async def compare(team, name, settings, steps):
    # The hub tells a server that its client can be asked for a form or to open a URL.
    async with mcp.Client(
        mcp.StdioServerParameters(**settings), mode="legacy", elicitation_callback=decline
    ) as client:
        direct, instructions = await tour(client, steps), client.instructions
    for era in ERAS:
        async with team.client(f"/mcp/{name}", era, elicitation_callback=decline) as client:
            assert client.instructions == instructions
            assert await tour(client, steps) == direct


@offline
def test_the_reference_servers(tmp_path):
    (tmp_path / "docs").mkdir()
    note = str(tmp_path / "docs" / "笔记.txt")
    env = {"PATH": needs.NODE_PATH}
    servers = {
        "everything": {"command": needs.node_program("mcp-server-everything"), "env": env},
        "files": {
            "command": needs.node_program("mcp-server-filesystem"),
            "args": [str(tmp_path / "docs")],
            "env": env,
        },
    }
    prompt = mcp_types.PromptReference(name="completable-prompt")
    steps = {
        "everything": [
            ("list_tools",),
            ("list_prompts",),
            ("list_resources",),
            ("list_resource_templates",),
            ("call_tool", "echo", {"message": "你好\n"}),
            ("call_tool", "get-sum", {"a": 1.5, "b": 2}),
            ("call_tool", "get-tiny-image", {}),
            ("call_tool", "get-structured-content", {"location": "Chicago"}),
            ("call_tool", "get-annotated-message", {"messageType": "error", "includeImage": True}),
            ("call_tool", "trigger-elicitation-request", {}),
            ("get_prompt", "args-prompt", {"city": "Oslo"}),
            ("read_resource", "demo://resource/static/document/architecture.md"),
            ("complete", prompt, {"name": "department", "value": "E"}),
        ],
        "files": [
            ("list_tools",),
            ("call_tool", "write_file", {"path": note, "content": "一\r\n二"}),
            ("call_tool", "read_text_file", {"path": note}),
            ("call_tool", "directory_tree", {"path": str(tmp_path / "docs")}),
            ("call_tool", "read_text_file", {"path": str(tmp_path / "tallygate.yaml")}),
        ],
    }
    with Gateway(tmp_path, {}) as gateway:
        team = McpTeam(gateway.start(), servers)
        for name, settings in servers.items():
            anyio.run(compare, team, name, settings, steps[name])
        # The one difference: the gateway checks the schema itself, so this never reaches the server.
        unfit = team.wire("/mcp/everything").call("get-sum", a=1.5, b="two")
        assert refused(unfit) == ("denied", "invalid_arguments")


@pytest.mark.anyio
async def test_a_server_built_on_the_official_sdk(gateway):
    team = McpTeam(gateway, {"adder": {"command": sys.executable, "args": ["-c", SDK_SERVER]}})
    for era in ERAS:
        async with team.client("/mcp", era) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["adder__add"]
            assert (await client.call_tool("adder__add", {"a": 2**64, "b": 1})).structured_content == {
                "result": 2**64 + 1
            }
