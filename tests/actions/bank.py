"""A billing server with a ledger of its own, which is what these tests judge by."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.support.gateway import PLAIN_HTTP, bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam
from tests.support.policy import set_policy

READ = {"effect": "read"}
UNASKED = {"effect": "write", "approval": "never"}
REVIEWED = {"effect": "irreversible", "approval": "human"}
ORDER = {"tool": "get_order", "id": "order_id", "owner": "owner", "state": "state", "states": ["paid"]}
RECONCILE = {"tool": "find_refund", "arguments": {"key": "$key"}, "found": "refunds"}
SCHEMA = {
    "type": "object",
    "properties": {"order_id": {"type": ["string", "integer"]}, "amount": {"type": "number"}}
    | {name: {} for name in ("customer", "if_version", "request_id")},
    "required": ["order_id", "amount"],
}


class Bank:
    def __init__(self, gateway, host, refund, *, user="ann", deduplicates=False, **settings):
        self.ledger = []
        self.orders = {
            "7": {"owner": "ann", "state": "paid", "version": 1},
            "8": {"owner": "bo", "state": "paid"},
        }
        #: What happens to the next refunds: "lose" their reply, "drop" them, "fail", or wait on an event.
        self.faults = []
        self.lookups, self.lookups_work = 0, True
        self._deduplicates = deduplicates
        self.server = Server(self.get_order, self.find_refund, self.refund, stateless=True)
        self.server.tools["refund"]["inputSchema"] = SCHEMA
        self.spec = {
            "url": host.add(self.server),
            "tools": {"get_order": READ, "find_refund": READ, "refund": refund},
        }
        self.server.intercept = self._intercept
        self.gateway, self.team = gateway, McpTeam(gateway, {"bank": self.spec}, **settings)
        self.agent = gateway.new_key(self.team.name, "mcp", "runs", users=[user] if user else [])

    async def get_order(self, call):
        order = self.orders.get(str(call.arguments["order_id"]))
        return text(order) if order else text("no such order") | {"isError": True}

    async def find_refund(self, call):
        self.lookups += 1
        found = [entry for entry in self.ledger if entry["key"] == call.arguments["key"]]
        return text({"refunds": found if self.lookups_work else []})

    async def refund(self, call):
        await asyncio.sleep(0.05)
        return text({"refund": self._book(call.params), "card": "4000"})

    def _book(self, params):
        key = params["_meta"].get("tallygate/idempotency_key")
        if not (self._deduplicates and any(entry["key"] == key for entry in self.ledger)):
            self.ledger.append({**params["arguments"], "key": key})
        return len(self.ledger)

    async def _intercept(self, request, message):
        params = message.get("params", {})
        if params.get("name") != "refund" or not self.faults:
            return
        fault = self.faults.pop(0)
        if fault in ("lose", "book and hang"):
            self._book(params)
        if isinstance(fault, threading.Event):
            while not fault.is_set():
                await asyncio.sleep(0.02)
            return
        if fault.endswith("hang"):
            await asyncio.sleep(100)
        request.transport.abort()
        raise asyncio.CancelledError

    def call(self, order_id="7", amount=20, *, key=None, credential=None, tool="refund", **more):
        """On a connection of its own, so that calls spread over the workers."""
        meta = {"tallygate/idempotency_key": key} if key else {}
        params = {"name": tool, "arguments": {"order_id": order_id, "amount": amount, **more}, "_meta": meta}
        with httpx2.Client(base_url=self.gateway.url, timeout=60, **PLAIN_HTTP) as http:
            return self.team.wire("/mcp/bank", key=credential or self.agent.key, http=http).result(
                "tools/call", params
            )

    def at_once(self, count, **call):
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda _: self.call(**call), range(count)))

    def reviewer(self):
        return bearer(self.gateway.key(self.team.name, "approve"))

    def answer(self, result, choice="approve", headers=None):
        url = f"/approvals/{outcome(result)['approval_id']}/{choice}"
        return self.gateway.http.post(url, headers=headers or self.reviewer())

    def approved(self, **call):
        self.answer(self.call(**call)).raise_for_status()

    def unknown(self):
        return self.gateway.http.get("/operations", headers=self.reviewer()).json()["items"]

    def set_policy(self, text):
        set_policy(self.gateway, self.team.name, text)

    def change(self, **refund):
        self.spec["tools"]["refund"] = refund
        self.team.declare({"bank": self.spec})
        self.team.catch_up()


def outcome(result):
    return result["_meta"]["tallygate/outcome"]


def status(result):
    """`ok`, or the gateway's status and its first reason."""
    known = result.get("_meta", {}).get("tallygate/outcome")
    if known:
        return f"{known['status']}: {known['reason_codes'][0]}"
    return "error" if result.get("isError") else "ok"
