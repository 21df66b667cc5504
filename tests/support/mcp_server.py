"""A scripted MCP server of either era. A tool is `async def tool(call)`, and is the same in both."""

import asyncio
import json
import uuid
from contextlib import suppress

STATELESS = "2026-07-28"
META = "io.modelcontextprotocol/"
NEEDS = {"elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots"}
CAPABILITIES = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"subscribe": True},
    "completions": {},
    "logging": {},
}


class Error(Exception):
    def __init__(self, code, message, data=None):
        self.body = {"code": code, "message": message} | ({"data": data} if data else {})


class _InputRequired(Exception):
    pass


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


class Peer:
    """A session, or in the stateless era one request."""

    def __init__(self):
        self.capabilities = {}
        self.state = {}
        self.subscribed = set()
        self.pending = {}
        self.running = {}
        #: Sends a message that belongs to no request.
        self.push = lambda message: None


class Call:
    def __init__(self, server, peer, params, send):
        self.server, self.peer, self.params, self._send = server, peer, params, send
        self.arguments = params.get("arguments", {})
        self.meta = params.get("_meta", {})
        self.capabilities = self.meta.get(META + "clientCapabilities", peer.capabilities)

    def progress(self, done, total):
        if "progressToken" in self.meta:
            self._notify("progress", progressToken=self.meta["progressToken"], progress=done, total=total)

    def log(self, data, level="info"):
        self._notify("message", level=level, data=data)

    async def ask(self, **questions):
        """Each question is (method, params). Returns the answers under the same keys."""
        for method, _ in questions.values():
            if NEEDS[method] not in self.capabilities:
                raise Error(-32021, "missing capability", {"requiredCapabilities": {NEEDS[method]: {}}})
        if not self.server.stateless:
            answers = await asyncio.gather(*(self._request(*question) for question in questions.values()))
            return dict(zip(questions, answers, strict=True))
        known = json.loads(self.params.get("requestState", "{}")) | self.params.get("inputResponses", {})
        if questions.keys() <= known.keys():
            return known
        asked = {key: {"method": method, "params": params} for key, (method, params) in questions.items()}
        raise _InputRequired(
            {"resultType": "input_required", "inputRequests": asked, "requestState": json.dumps(known)}
        )

    async def _request(self, method, params):
        id = uuid.uuid4().hex
        self.peer.pending[id] = asyncio.get_running_loop().create_future()
        self._send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        answer = await self.peer.pending[id]
        if "error" in answer:
            raise Error(answer["error"]["code"], answer["error"]["message"])
        return answer["result"]

    def _notify(self, name, **params):
        self._send({"jsonrpc": "2.0", "method": f"notifications/{name}", "params": params})


class Server:
    def __init__(self, *tools, stateless=False, prompts=(), resources=None, templates=(), instructions=None):
        """`resources` maps a URI to its content, without the URI."""
        self.stateless = stateless
        self.handlers = {handler.__name__: handler for handler in (*tools, *prompts)}
        self.tools = {tool.__name__: _definition(tool, inputSchema={"type": "object"}) for tool in tools}
        self.prompts = {prompt.__name__: _definition(prompt) for prompt in prompts}
        self.resources, self.templates, self.instructions = resources or {}, templates, instructions
        #: Replaces the usual answer to a method: `async def answer(call)`.
        self.overrides = {}
        self.seen = []
        self.cancelled = []
        self.peers = {}
        self._listeners = {}

    def calls(self, method="tools/call"):
        return [message["params"] for message in self.seen if message.get("method") == method]

    def announce(self, name, **params):
        """`name` is like `tools/list_changed`."""
        message = {"jsonrpc": "2.0", "method": f"notifications/{name}", "params": params}
        for peer in list(self.peers.values()):
            if "uri" not in params or params["uri"] in peer.subscribed:
                peer.push(message)
        for id, (wanted, send) in list(self._listeners.items()):
            changes = "uri" not in params and wanted.get(name.partition("/")[0] + "ListChanged")
            if changes or params.get("uri") in wanted.get("resourceSubscriptions", ()):
                send(message | {"params": params | {"_meta": {META + "subscriptionId": id}}})

    def is_watched(self, uri):
        listened = [wanted.get("resourceSubscriptions", ()) for wanted, _ in list(self._listeners.values())]
        return any(uri in uris for uris in (*listened, *(peer.subscribed for peer in self.peers.values())))

    async def receive(self, message, peer, send):
        """Everything for the client goes to `send`, the response last."""
        self.seen.append(message)
        id, method = message.get("id"), message.get("method")
        if method is None:
            peer.pending.pop(id).set_result(message)
        elif method == "notifications/cancelled":
            with suppress(KeyError):
                peer.running[message["params"]["requestId"]].cancel()
        elif id is not None:
            peer.running[id] = asyncio.current_task()
            try:
                send({"jsonrpc": "2.0", "id": id, **await self._respond(message, peer, send)})
            except asyncio.CancelledError:
                self.cancelled.append(message["params"].get("name"))
                raise
            finally:
                self._listeners.pop(id, None)
                del peer.running[id]

    async def _respond(self, message, peer, send):
        method, call = message["method"], Call(self, peer, message.get("params", {}), send)
        if method == "subscriptions/listen" and self.stateless:
            self._listeners[message["id"]] = (call.params["notifications"], send)
            call._notify("subscriptions/acknowledged", notifications=call.params["notifications"])
            await asyncio.Event().wait()
        try:
            result = await (
                self.overrides[method](call) if method in self.overrides else self._usual(method, call)
            )
        except Error as error:
            return {"error": error.body}
        except _InputRequired as required:
            return {"result": required.args[0]}
        return {"result": {"resultType": "complete", **result} if self.stateless else result}

    async def _usual(self, method, call):
        params = call.params
        greeting = {"capabilities": CAPABILITIES} | (
            {"instructions": self.instructions} if self.instructions else {}
        )
        lists = {
            "tools/list": {"tools": list(self.tools.values())},
            "prompts/list": {"prompts": list(self.prompts.values())},
            "resources/list": {
                "resources": [{"uri": u, "name": u, "description": u} for u in self.resources]
            },
            "resources/templates/list": {
                "resourceTemplates": [{"uriTemplate": t, "name": t} for t in self.templates]
            },
            "completion/complete": {"completion": {"values": ["paris", "park"]}},
        }
        match method, self.stateless:
            case "server/discover", True:
                return greeting | {"supportedVersions": [STATELESS]}
            case "initialize", False:
                call.peer.capabilities = params["capabilities"]
                info = {"name": "scripted", "version": "1"}
                return greeting | {"protocolVersion": params["protocolVersion"], "serverInfo": info}
            case "resources/subscribe", False:
                call.peer.subscribed.add(params["uri"])
                return {}
            case "resources/unsubscribe", False:
                call.peer.subscribed.discard(params["uri"])
                return {}
            case "tools/call" | "prompts/get", _:
                return await self.handlers[params["name"]](call)
            case "resources/read", _:
                return {"contents": [{"uri": params["uri"], **self._content(params["uri"])}]}
            case _ if method in lists:
                return lists[method]
        raise Error(-32601, "method not found")

    def _content(self, uri):
        if uri in self.resources:
            return self.resources[uri]
        if any(uri.startswith(template.partition("{")[0]) for template in self.templates):
            return {"mimeType": "text/plain", "text": f"Data of {uri}"}
        raise Error(-32602 if self.stateless else -32002, "resource not found", {"uri": uri})


def _definition(handler, **defaults):
    return {"name": handler.__name__, "description": handler.__name__, **defaults, **vars(handler)}


def defined(**members):
    """Adds members to the definition of a tool or a prompt."""

    def decorate(handler):
        vars(handler).update(members)
        return handler

    return decorate
