"""A model provider and a bank that keep their own ledgers, and that are slow or broken by the seed."""

import asyncio
import json
from collections import Counter
from random import Random

from aiohttp import web

from benchmarks.faults.evidence import Bill, Write
from tallygate.core.money import NANO
from tests.support.mcp_server import Server, text
from tests.support.provider import Call, Fault, Turn

USUAL_MISCHIEF = 0.1
TIMEOUT_SECONDS = 2
#: Every reply uses all the output that its hold allows, so that the caps have no slack.
OUTPUT_TOKENS = 5
PRICE = {"input": 0, "output": 200_000}
CALL_COST = NANO

_WRITE = {"effect": "write", "approval": "never"}
_RECONCILE = {"tool": "find", "arguments": {"key": "$key"}, "found": "found"}
#: Each write has one defence against a second effect. Only `transfer` has any at the bank.
WRITES = {
    "append": _WRITE,
    "charge": _WRITE | {"reconcile": _RECONCILE},
    "ship": _WRITE | {"once": ["ref"]},
    "transfer": _WRITE | {"idempotency": {"deduplicates": True}},
    "refund": {"effect": "irreversible", "approval": "human", "reconcile": _RECONCILE},
}
CONTRACTS = {
    name: contract | {"limits": {"timeout": TIMEOUT_SECONDS}}
    for name, contract in (WRITES | {"look": {"effect": "read"}, "find": {"effect": "read"}}).items()
}

_PROVIDER_FAULTS = {
    "slow": {"delay": TIMEOUT_SECONDS / 2},
    "silent": {"delay": TIMEOUT_SECONDS * 2},
    "500": {"status": 500},
    "429": {"status": 429},
    "breaks off": {"after": 2},
}
_BANK_FAULTS = ("slow", "drops", "loses the reply", "commits late", "hangs", "502", "garbles", "declines")


class Upstreams:
    def __init__(self, seed, ledgers):
        #: The share of requests that are mishandled.
        self.mischief = USUAL_MISCHIEF
        #: The gateway's port of each write that has arrived and is not yet answered.
        self.open_writes = set()
        self._seed, self._ledgers = seed, ledgers
        self._tries = Counter()
        self._booked = set()

    def respond(self, seen):
        """The model's name is the tenant's, and the prompt is `REF USER`, or a hosted run's `REF`."""
        messages = seen.body["messages"]
        ref, _, user = next(m["content"] for m in messages if m["role"] == "user").partition(" ")
        turn = Turn("All is in order, thank you.", output=OUTPUT_TOKENS)
        if not user and messages[-1]["role"] == "user":
            turn = Turn("", [Call("bank__charge", {"ref": ref})], output=OUTPUT_TOKENS)
        dice = self._dice(ref, "model")
        kinds = [kind for kind in _PROVIDER_FAULTS if seen.body.get("stream") or kind != "breaks off"]
        usual = {"delay": dice.uniform(0, 0.1)}
        fault = Fault(turn, **_PROVIDER_FAULTS.get(self._misbehave(dice, "provider", kinds), usual))
        if not fault.status:
            self._ledgers.bills.append(Bill(seen.body["model"], ref, user, CALL_COST))
        return fault

    def bank(self, host, tenant):
        """The settings of a new server. `tenant` gives its owner's name, once there is one."""

        async def find(call):
            return text({"found": call.arguments["key"] in self._booked})

        async def answer(call):
            return text(call.arguments)

        async def intercept(request, message):
            if message.get("params", {}).get("name") not in WRITES:
                return None
            port = request.transport.get_extra_info("peername")[1]
            self.open_writes.add(port)
            try:
                return await self._write(request, message, tenant())
            finally:
                self.open_writes.discard(port)

        server = Server(stateless=True)
        server.handlers = dict.fromkeys(CONTRACTS, answer) | {"find": find}
        server.tools = {name: {"name": name, "inputSchema": {"type": "object"}} for name in CONTRACTS}
        url = host.add(server)
        server.intercept = intercept
        return {"url": url, "tools": CONTRACTS}

    async def _write(self, request, message, tenant):
        """Returns None for the usual answer."""
        params = message["params"]
        key = params["_meta"]["tallygate/idempotency_key"]
        write = Write(tenant, params["arguments"]["ref"], params["name"], key)
        dice = self._dice(write.ref, "bank")
        fault = self._misbehave(dice, "bank", _BANK_FAULTS)
        await asyncio.sleep(TIMEOUT_SECONDS / 2 if fault == "slow" else dice.uniform(0, 0.05))
        if fault == "declines" and key not in self._booked:
            result = text("declined") | {"resultType": "complete", "isError": True}
            return web.json_response({"jsonrpc": "2.0", "id": message["id"], "result": result})
        if fault == "commits late":
            asyncio.get_running_loop().call_later(TIMEOUT_SECONDS, self._book, write)
        elif fault != "drops":
            self._book(write)
        await asyncio.sleep(TIMEOUT_SECONDS * 2 if fault == "hangs" else dice.uniform(0, 0.05))
        if fault in ("drops", "loses the reply", "commits late"):
            request.transport.abort()
            raise asyncio.CancelledError
        if fault == "garbles":
            return web.json_response(text=json.dumps(message)[:20])
        return web.Response(status=502) if fault == "502" else None

    def _book(self, write):
        if not (write.tool == "transfer" and write.operation in self._booked):
            self._ledgers.writes.append(write)
        self._booked.add(write.operation)

    def _dice(self, ref, upstream):
        """The same job meets the same faults, in whatever order jobs arrive."""
        self._tries[ref, upstream] += 1
        return Random(f"{self._seed}/{ref}/{upstream}/{self._tries[ref, upstream]}")

    def _misbehave(self, dice, upstream, kinds):
        if dice.random() >= self.mischief:
            return None
        kind = dice.choice(kinds)
        self._ledgers.mischief.append(f"{upstream} {kind}")
        return kind
