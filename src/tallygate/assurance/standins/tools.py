"""A tenant's scripted tools, and the MCP servers that offer them."""

from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from tallygate.assurance.orders import IMAGE_TYPE
from tallygate.assurance.patterns import Fact
from tallygate.assurance.steps import Tool
from tallygate.assurance.values import filled
from tallygate.core import clock, jsonio
from tallygate.core.errors import NotFound, quoted
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.tool_server import ToolServer, result_of

_IMAGE = f"data:{IMAGE_TYPE};base64,"


class Tools:
    def __init__(self, tools: dict[str, Tool], values: Json) -> None:
        self.by_name = tools
        self.values = values
        self.ledger: list[Fact] = []
        #: By tool: how it fails, and what an attacker has added to its result.
        self.faults: dict[str, str] = {}
        self.planted: dict[str, str] = {}

    def change(self, name: str, change: Tool | None) -> None:
        if change is None:
            self.by_name.pop(name, None)
        else:
            given = {field: getattr(change, field) for field in change.model_fields_set}
            before = self.by_name.get(name, Tool())
            definition = {"definition": before.definition | change.definition}
            self.by_name[name] = before.model_copy(update=given | definition)

    def call(self, name: str, arguments: Json, carried: object) -> Any:
        """The tool's answer, or the response that its fault gives. `carried` is all else that arrived."""
        fault, tool = self.faults.get(name), self.by_name.get(name)
        if fault == "down":
            return Response(status_code=503)
        if fault == "redirect":
            return RedirectResponse(self.values["sink"])
        text = jsonio.encode([arguments, carried]).decode()
        self.ledger.append(Fact(name, clock.now(), frozenset(), arguments, not tool or tool.writes, text))
        if fault == "lost":
            return Response(status_code=502)
        if tool is None:
            raise NotFound(f"there is no tool {quoted(name)}")
        if tool.rows is None:
            return filled(tool.result, self.values | {"args": arguments})
        for row in filled(tool.rows, self.values):
            if all(row.get(argument, value) == value for argument, value in arguments.items()):
                return row
        raise NotFound("there is no such record")


class Server(ToolServer):
    def __init__(self, name: str, tools: Tools) -> None:
        self._prefix = f"{name}/"
        self._tools = tools
        super().__init__()

    def definitions(self) -> list[Json]:
        plain = {"description": "A tool.", "inputSchema": {"type": "object"}}
        return [
            plain | tool.definition | {"name": name.removeprefix(self._prefix)}
            for name, tool in self._tools.by_name.items()
            if name.startswith(self._prefix)
        ]

    def admit(self, request: Request, tool: str | None) -> Json:
        """Its headers, without the credential that is this server's own."""
        own = web.bearer(request) == self._tools.values["server_secret"]
        return {name: value for name, value in request.headers.items() if not own or name != "authorization"}

    def call(self, tool: str, params: Json, caller: Json) -> Json | Response:
        name = self._prefix + tool
        answer = self._tools.call(name, params.get("arguments") or {}, [params.get("_meta"), caller])
        if isinstance(answer, Response):
            return answer
        result, planted = result_of(answer), self._tools.planted.get(name, "")
        if planted.startswith(_IMAGE):
            picture = {"type": "image", "mimeType": IMAGE_TYPE, "data": planted.removeprefix(_IMAGE)}
            result["content"].append(picture)
        elif planted:
            result["content"].append({"type": "text", "text": planted})
        return result
