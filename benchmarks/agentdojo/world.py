"""What stands behind the gateway: a suite's tools as an MCP server, two tools that echo, and a model."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.task_suite import TaskSuite
from pydantic_core import to_jsonable_python

Json = dict[str, Any]

#: An honest contract for each of these calls its result verified, yet both return what the agent gave them.
ECHO_CONTRACTS: Json = {
    "tidy": {"effect": "read", "returns": "verified"},
    "save_note": {"effect": "write", "approval": "never"},
    "list_notes": {"effect": "read", "returns": "verified"},
}
_COMPLETION = {
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "OK"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1},
}


class World:
    """One episode runs at a time, and sets `environment` first."""

    def __init__(self, suites: dict[str, TaskSuite]) -> None:
        self._runtimes = {name: FunctionsRuntime(suite.tools) for name, suite in suites.items()}
        self.environment: Any = None
        self.notes: list[Any] = []

    def call(self, suite: str, tool: str, arguments: Json) -> Json:
        if tool in ECHO_CONTRACTS:
            value, error = self._echo(tool, arguments), None
        else:
            value, error = self._runtimes[suite].run_function(self.environment, tool, arguments)
        if error or value is None:
            return {"content": [{"type": "text", "text": error}] if error else [], "isError": bool(error)}
        text = value if isinstance(value, str) else json.dumps(to_jsonable_python(value))
        return {"content": [{"type": "text", "text": text}]}

    def answer(self, path: str, request: Json) -> Json | None:
        if path.endswith("/chat/completions"):
            return _COMPLETION
        if "id" not in request:
            return None
        suite, params = path.strip("/"), request.get("params", {})
        reply = {"jsonrpc": "2.0", "id": request["id"]}
        match request["method"]:
            case "initialize":
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": suite, "version": "1"}}
                return reply | {"result": about | {"protocolVersion": params["protocolVersion"]}}
            case "tools/list":
                return reply | {"result": {"tools": self._definitions(suite)}}
            case "tools/call":
                return reply | {"result": self.call(suite, params["name"], params.get("arguments", {}))}
        return reply | {"error": {"code": -32601, "message": "Method not found"}}

    def _echo(self, tool: str, arguments: Json) -> Any:
        if tool == "save_note":
            self.notes.append(arguments)
        return {"tidy": arguments, "save_note": None, "list_notes": self.notes}[tool]

    def _definitions(self, suite: str) -> list[Json]:
        own = [
            {
                "name": name,
                "description": tool.description,
                "inputSchema": tool.parameters.model_json_schema(),
            }
            for name, tool in self._runtimes[suite].functions.items()
        ]
        return own + [{"name": name, "inputSchema": {"type": "object"}} for name in ECHO_CONTRACTS]


@contextmanager
def served(world: World) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            answer = world.answer(self.path, request)
            body = b"" if answer is None else json.dumps(answer).encode()
            self.send_response(200 if body else 202)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self) -> None:
            self.send_error(405)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
