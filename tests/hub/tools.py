"""Scripted tools that several test modules use."""

import asyncio

from tests.support.mcp_server import text


def question(message):
    schema = {"type": "object", "properties": {"value": {"type": "string"}}}
    return "elicitation/create", {"message": message, "requestedSchema": schema}


async def ask_once(call):
    return text((await call.ask(a=question("a")))["a"])


async def count(call):
    call.peer.state["calls"] = call.peer.state.get("calls", 0) + 1
    return text(call.peer.state["calls"])


async def wait(call):
    call.progress(0, 1)
    await asyncio.sleep(60)
