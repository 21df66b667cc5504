"""`tallygate tool`. Both commands are clients of `/mcp`, so they pass every check that an agent does."""

import asyncio
import sys
from typing import Annotated

import typer

from tallygate.cli import address
from tallygate.cli.output import AsJson, note, print_json, print_table, print_text
from tallygate.cli.trial import hub_for
from tallygate.clients.hub import Hub
from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

group = typer.Typer()

Tenant = Annotated[
    str | None,
    typer.Option(
        help="As the operator or an admin, act for this tenant. Default: use the key in TALLYGATE_KEY."
    ),
]
_SUMMARY_LENGTH = 80


@group.command("list")
def list_tools(
    tenant: Tenant = None, server: address.OneServer = None, url: address.Url = None, as_json: AsJson = False
) -> None:
    """List the tools that an agent would be offered."""

    async def fetch() -> list[Json]:
        async with hub_for(tenant, server, url) as hub:
            return await _tools(hub)

    tools = asyncio.run(fetch())
    if as_json:
        return print_json({"items": tools})
    return print_table(
        ("tool", "description"),
        [
            (tool["name"], str(tool.get("description", "")).strip().split("\n")[0][:_SUMMARY_LENGTH])
            for tool in tools
        ],
        empty="No tool is on offer. See what waits for a review with `tallygate server list`.",
    )


@group.command()
def call(
    tool: Annotated[str, typer.Argument(help="Its name, as `tool list` shows it.")],
    arguments: Annotated[str, typer.Argument(help="A JSON object, or - to read one.")] = "{}",
    tenant: Tenant = None,
    server: address.OneServer = None,
    url: address.Url = None,
    as_json: AsJson = False,
) -> None:
    """Call a tool. It really runs, and the call is on the audit record."""
    text = sys.stdin.buffer.read() if arguments == "-" else arguments.encode(errors="surrogateescape")
    params = {"name": tool, "arguments": jsonio.parse_object(text, "the text of the arguments")}

    async def run() -> Json:
        async with hub_for(tenant, server, url) as hub:
            # The tool's schema says which arguments must be repeated in headers.
            await _tools(hub)
            return await hub.request("tools/call", params)

    result = asyncio.run(run())
    if result.get("resultType") == "input_required":
        raise Refusal("the tool asks for input, which this command cannot give", hint="use an MCP client")
    if as_json:
        print_json(result)
    else:
        _print_result(result)
    if result.get("isError"):
        note("error: the tool call failed")
        raise typer.Exit(1)


async def _tools(hub: Hub) -> list[Json]:
    page = await hub.request("tools/list", {})
    tools: list[Json] = page["tools"]
    while cursor := page.get("nextCursor"):
        page = await hub.request("tools/list", {"cursor": cursor})
        tools += page["tools"]
    return tools


def _print_result(result: Json) -> None:
    blocks = [block for block in result.get("content") or () if isinstance(block, dict)]
    texts = [str(block.get("text", f"[{block.get('type')}: see --json]")) for block in blocks]
    for text in texts or [jsonio.encode(result.get("structuredContent", {})).decode()]:
        print_text(text)
