"""Calls a tool of the agent's own process, as `tallygate.client` would, with a stand-in as the function."""

from typing import Any

from starlette.responses import Response

from tallygate.assurance import wire
from tallygate.assurance.standins.tools import Tools
from tallygate.assurance.wire import Reply
from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import web


async def call(client: web.Client, tools: Tools, name: str, arguments: Any) -> Reply:
    asked, held, last = {"tool": name.partition("/")[2], "arguments": arguments}, b"", b""
    with await client.send("POST", "/actions", asked) as reply:
        while chunk := await reply.chunk():
            *lines, held = (held + chunk).split(b"\n")
            for last in filter(None, lines):
                if "go" in (message := jsonio.parse_object(last)):
                    outcome = _carry_out(tools, name, arguments | message["arguments"])
                    await wire.send(client, "POST", "/actions/outcome", {"id": message["go"], **outcome})
        return wire.reply_of(reply.status, held or last, streamed=False)


def _carry_out(tools: Tools, name: str, arguments: Json) -> Json:
    try:
        answer = tools.call(name, arguments, None)
    except Refusal as refusal:
        return {"text": refusal.message, "failed": True}
    if isinstance(answer, Response):
        return {"text": "The function failed.", "failed": True}
    return {"text": answer if isinstance(answer, str) else jsonio.encode(answer).decode()}
