"""Remote agents that are the official SDK's server, on loopback. The first word of a message is its order."""

import asyncio
import json
import socket
import threading
import uuid
from contextlib import contextmanager

import httpx
import uvicorn
from a2a import types
from a2a.helpers import proto_helpers as helpers
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.utils.signing import create_agent_card_signer
from starlette.applications import Starlette
from starlette.routing import Mount

from tests.a2a.team import new_key, pem
from tests.support.gateway import PLAIN_HTTP
from tests.support.waiting import eventually


class Agent(AgentExecutor):
    def __init__(self, url):
        self.url, self.key = url, new_key()
        #: What `produce` makes, and what lets `wait` go on.
        self.parts, self.go = [], threading.Event()
        self.heard, self.headers, self.callbacks = [], [], []
        self.publish()
        self.http = httpx.AsyncClient(event_hooks={"response": [self._note_callback]}, **PLAIN_HTTP)
        configs = InMemoryPushNotificationConfigStore()
        self.handler = DefaultRequestHandler(
            self,
            InMemoryTaskStore(),
            self.card,
            push_config_store=configs,
            push_sender=BasePushNotificationSender(self.http, configs),
        )
        self.routes = [
            *create_agent_card_routes(self.card, self._current_card),
            *create_jsonrpc_routes(self.handler, "/rpc"),
        ]

    @property
    def settings(self):
        return {"url": self.url, "keys": [pem(self.key)], "recheck_after": 0}

    def publish(self, description="Prüft Rechnungen.", key=None, versions=("1.0",), rpc=None, **header):
        card = types.AgentCard(
            name="Auditor",
            description=description,
            version="1",
            supported_interfaces=[
                {"url": rpc or f"{self.url}/rpc", "protocol_binding": "JSONRPC", "protocol_version": version}
                for version in versions
            ],
            capabilities={"streaming": True, "push_notifications": True, "extended_agent_card": False},
            security_schemes={"token": {"http_auth_security_scheme": {"scheme": "Bearer"}}},
            security_requirements=[{"schemes": {"token": {}}}],
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[{"id": "audit", "name": "Audit", "description": "Checks an invoice.", "tags": ["money"]}],
        )
        self.card = create_agent_card_signer(key or self.key, {"alg": "ES256", "kid": "1", **header})(card)

    async def execute(self, context, event_queue):
        self.heard.append(context.message)
        self.headers.append(context.call_context.state["headers"])
        order, _, rest = context.get_user_input().partition(" ")
        if order == "say":
            return await event_queue.enqueue_event(
                helpers.new_text_message(rest, context_id=context.context_id)
            )
        if not context.current_task:
            await event_queue.enqueue_event(helpers.new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if order == "ask":
            return await task.requires_input(task.new_agent_message([types.Part(text="Which one?")]))
        await task.start_work()
        while order == "wait" and not self.go.is_set():
            await asyncio.sleep(0.02)
        if order == "chunks":
            for number, part in enumerate(self.parts):
                await task.add_artifact([part], artifact_id="a", append=number > 0)
            return await task.complete()
        echo = [types.Part(text=self.headers[-1]["authorization"] if order == "leak" else rest)]
        await task.add_artifact(self.parts if order == "produce" else echo)
        return await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    async def _current_card(self, _):
        return self.card

    async def _note_callback(self, response):
        request = response.request
        token = {"x-a2a-notification-token": request.headers["x-a2a-notification-token"]}
        self.callbacks.append((request.url.path, token, json.loads(request.content), response.status_code))


@contextmanager
def agents():
    """Gives a function that makes one more agent."""
    app, made = Starlette(), []
    with socket.create_server(("127.0.0.1", 0)) as listening:

        def new():
            name = uuid.uuid4().hex
            made.append(agent := Agent(f"http://127.0.0.1:{listening.getsockname()[1]}/{name}"))
            app.routes.append(Mount(f"/{name}", routes=agent.routes))
            return agent

        async def serve():
            await server.serve([listening])
            for agent in made:
                await agent.http.aclose()

        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        yield new
        server.should_exit = True
        thread.join(10)


def saying(text, **ids):
    return types.SendMessageRequest(message=helpers.new_text_message(text, role=types.Role.ROLE_USER, **ids))


async def sent(client, text, **ids):
    return [event async for event in client.send_message(saying(text, **ids))]
