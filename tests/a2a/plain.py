"""A remote agent with no SDK, for where its speed matters and its fidelity does not."""

import json
import uuid

from aiohttp import web


def plain_agent():
    """It echoes a message's parts. In a stream it does so as often as the message's metadata says."""

    async def card(request):
        interface = {
            "url": f"{request.url.origin()}/",
            "protocolBinding": "JSONRPC",
            "protocolVersion": "1.0",
        }
        capabilities = {"streaming": True, "pushNotifications": True}
        return web.json_response(
            {"name": "Echo", "supportedInterfaces": [interface], "capabilities": capabilities}
        )

    async def answer(request):
        asked = await request.json()
        params = asked["params"]
        task = {
            "id": params.get("id") or uuid.uuid4().hex,
            "contextId": "c",
            "status": {"state": "TASK_STATE_COMPLETED"},
        }
        if "message" not in params:
            return web.Response(body=_reply(task), content_type="application/json")
        artifact = {"artifactId": "a", "parts": params["message"]["parts"]}
        if asked["method"] == "SendMessage":
            return web.Response(
                body=_reply({"task": task | {"artifacts": [artifact]}}), content_type="application/json"
            )
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await stream.prepare(request)
        await stream.write(b"data: %b\n\n" % _reply({"task": task}))
        update = b"data: %b\n\n" % _reply({"artifactUpdate": {"taskId": task["id"], "artifact": artifact}})
        for _ in range(params["message"]["metadata"]["times"]):
            await stream.write(update)
        return stream

    app = web.Application(client_max_size=2**26)
    app.add_routes([web.get("/.well-known/agent-card.json", card), web.post("/", answer)])
    return app


def _reply(result):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}).encode()
