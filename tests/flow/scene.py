"""Drives flow on a real store as the pipeline and the model call do, with a transaction for each step."""

import asyncio
import json
import uuid

from msgspec.structs import replace

from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import operator
from tallygate.flow import Flow
from tallygate.runs import Lifecycle, NewRun, records
from tests.support.mcp_server import text

SEND = {"targets": ["to"]}
DELETE = {"effect": "irreversible", "targets": ["to"]}
FETCH = {"effect": "read", "targets": ["to"]}
READ = {"effect": "read"}
VERIFIED = {"effect": "read", "returns": "verified"}


class Scene:
    def __init__(self, gateway, request=None, *, agent=None, **settings):
        """With no `request`, the run is one that the model door infers."""
        self.installation = installation = gateway.installation
        self.settings = TenantSettings(**settings)
        self.flow = Flow(installation.database, installation.secrets, installation.vault)
        self.lifecycle = Lifecycle(installation.secrets, installation.vault)
        self.tenant = gateway.tenant()
        self.caller = replace(operator(self.tenant), run="run_session", agent=agent)
        if request is not None:
            self.caller = self.start(operator(self.tenant), input=request, agent=agent)

    def transaction(self):
        return self.installation.database.transaction(self.tenant)

    def start(self, starter, **wanted):
        """The caller who holds the new run's token."""
        with self.transaction() as tx:
            run = records.find(
                tx.connection, self.tenant, self.lifecycle.start(tx, starter, NewRun(**wanted)).id
            )
        return replace(run.admit(starter), credential=run.id)

    def assess(self, contract, arguments, *, approved=None, tool="box/act"):
        """With `approved` true or false, the call also goes ahead."""
        targets = self.flow.targets(self.caller, self.settings, Contract(**contract), arguments, tool)
        with self.transaction() as tx:
            assessment = self.flow.assess(tx, self.caller, targets)
            if approved is not None:
                self.flow.dispatched(tx, self.caller, targets, approved)
        return assessment

    def signals(self, contract=None, **arguments):
        return self.assess(contract or {}, arguments).signals

    def vouches(self, to, contract=SEND, **more):
        signals = self.signals(contract, to=to, **more)
        assert signals.targets
        return not signals.unvouched

    def read(self, value, contract=READ, /, *, result=None, injection=False, **arguments):
        observed = self.flow.observe(
            self.caller,
            self.settings,
            Contract(**contract),
            "box/read",
            arguments,
            result or text(value),
            injection=injection,
        )
        with self.transaction() as tx:
            self.flow.absorb(tx, self.caller, observed)

    def listen(self, body, dialect="chat", headers=None):
        encoded = {name.encode(): value.encode() for name, value in (headers or {}).items()}
        return asyncio.run(self.flow.read_request(self.caller, self.settings, dialect, body, encoded))

    def hear(self, *messages, dialect="chat", headers=None, injection=False, **body):
        body["input" if dialect == "responses" else "messages"] = list(messages)
        heard = self.listen(body, dialect, headers)
        with self.transaction() as tx:
            self.flow.hear(tx, self.caller, heard, injection=injection)
        return heard


def user(content):
    return {"role": "user", "content": content}


def exchange(tool, output, dialect="chat", **arguments):
    """A tool call and its result."""
    id = uuid.uuid4().hex
    if dialect == "messages":
        call = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": output}]}
        return [{"role": "assistant", "content": [call]}, user([result])]
    call = {"name": tool, "arguments": json.dumps(arguments)}
    if dialect == "responses":
        result = {"type": "function_call_output", "call_id": id, "output": output}
        return [{"type": "function_call", "call_id": id, **call}, result]
    calls = [{"id": id, "type": "function", "function": call}]
    return [
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": id, "content": output},
    ]
