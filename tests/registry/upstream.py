"""Session-based MCP servers on one loopback port, whose definitions a test can change."""

from dataclasses import dataclass, field

from aiohttp import web


def tool(name, description="Does a thing.", **more):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **more}


def taking(name, *arguments, **more):
    properties = {argument: {"type": "string"} for argument in arguments}
    return tool(name, inputSchema={"type": "object", "properties": properties}, **more)


@dataclass
class Script:
    url: str
    tools: list = field(default_factory=lambda: [tool("read"), tool("send")])
    prompts: list = field(default_factory=list)
    instructions: str | None = None
    authorization: str | None = None
    down: bool = False
    #: Gives the tools in place of `tools`, from the last client's name and the number of earlier lists.
    varying: object = None
    client: str | None = None
    lists: int = 0

    def listed(self):
        self.lists += 1
        return self.varying(self.client, self.lists - 1) if self.varying else self.tools


class Upstreams:
    def __init__(self):
        self.url = None
        self.app = web.Application()
        self.app.router.add_post("/{number}", self._answer)
        self._scripts = []

    def new(self, **script):
        self._scripts.append(Script(f"{self.url}/{len(self._scripts)}", **script))
        return self._scripts[-1]

    async def _answer(self, request):
        script, message = self._scripts[int(request.match_info["number"])], await request.json()
        script.authorization = request.headers.get("authorization")
        if script.down:
            return web.Response(status=503)
        if "id" not in message:
            return web.Response(status=202)
        if message["method"] == "initialize":
            script.client = message["params"]["clientInfo"]["name"]
        greeting = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}, "prompts": {}},
            "serverInfo": {"name": "scripted", "version": "1"},
            "instructions": script.instructions,
        }
        arguments = message.get("params", {}).get("arguments", {})
        result = {
            "initialize": greeting,
            "tools/list": {"tools": script.listed()} if message["method"] == "tools/list" else None,
            "prompts/list": {"prompts": script.prompts},
            "tools/call": {
                "content": [{"type": "text", "text": arguments.get("say", "done")}],
                "structuredContent": arguments,
                "isError": arguments.get("fail", False),
            },
        }.get(message["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown method"}}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **answer})
