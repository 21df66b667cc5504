"""Parts of probes. A probe takes a party and `n`, asks for `n` of something, and returns the answer.

The answer is a response, a finished command, or whether all `n` counted. A probe may also raise a `Refusal`.
"""

import json
import uuid
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sqlalchemy import insert, select, true

from tallygate.alerts import webhook
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, Scope
from tallygate.core.ids import new_id
from tallygate.delegation import tasks
from tallygate.identity import tenants
from tallygate.skills.archives import pack
from tallygate.store import let_workers_catch_up
from tests.a2a.team import LOOPBACK, Wire
from tests.isolation.cases import a2a, hub
from tests.runtime.shop import declare

JSON = {"content-type": "application/json"}
FORM = {"content-type": "application/x-www-form-urlencoded"}
CHAT = {"model": "openai/m", "messages": [{"role": "user", "content": "Hi"}]}
_SIGNING_KEY = "whsec_" + "A" * 44


class Near(NamedTuple):
    """Tried a margin either side of the figure, where real time passes too or the gateway adds bytes."""

    probe: Callable
    margin: float


class Past(NamedTuple):
    """Tried at the figure itself, and less than a whole unit past it."""

    probe: Callable
    step: float


def names(n):
    return [f"n{number}" for number in range(n)]


def requiring(**properties):
    return {"type": "object", "properties": properties, "required": [*properties]}


def nested(n):
    return json.loads("[" * n + "]" * n)


@cache
def once(make, party):
    """What `make` gives, the same at the figure and past it."""
    return make(party)


def transaction(party, tenant=None):
    return party.gateway.installation.database.transaction(tenant or party.name)


def configure(party, **settings):
    installation = party.gateway.installation
    with installation.database.transaction(party.name) as tx:
        tenants.save(tx, installation.vault, COMMAND_LINE, TenantSettings(**LOOPBACK | settings))
    let_workers_catch_up()


def saved(party, name, text):
    path = party.gateway.folder / party.name / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return path


def _nothing(_party):
    return ""


def sending(route, body, make=_nothing):
    """`body` is a function of `n`. What `make` returns goes into the route."""
    method, path = route.split()
    return lambda party, n: party.send(method, path.format(once(make, party)), body(n))


def padded(path, body, headers=JSON, make=_nothing):
    """A body of `n` bytes, of which most are spaces."""

    def probe(party, n):
        content = json.dumps(body).encode().ljust(n)
        return party.send("POST", path.format(once(make, party)), content=content, headers=JSON | headers)

    return probe


def crowded(table, column, add, where=None, **fixed):
    """The answer to `add` where `n - 1` rows count already. Most are copies that differ only in `column`."""

    def first(party):
        add(party, 0)

    def other(value, number):
        if column == "id":
            return new_id(value.partition("_")[0])
        return value + number if isinstance(value, int) else uuid.uuid4().hex

    def probe(party, n):
        once(first, party)
        own = select(table).where(table.c.tenant == party.name).order_by(table.c[column].desc())
        with transaction(party) as tx:
            last = tx.connection.execute(own.limit(1)).one()._asdict() | fixed
            count = len(tx.connection.execute(own.where(true() if where is None else where)).all())
            if copies := [last | {column: other(last[column], number)} for number in range(1, n - count)]:
                tx.connection.execute(insert(table), copies)
        return add(party, n)

    return probe


def run(order):
    return sending("POST /runs", order)


def a_hosted_run(party, model, **settings):
    declare(party.gateway, party.name, clerk={"instructions": "Help.", "model": model, **settings})
    party.key = party.gateway.key(party.name, *Scope, users=[party.user], agents=["clerk"])
    return party.ok("POST", "/runs", {"agent": "clerk", "input": "Hi"})["id"]


def skill(*, name="notes", description="Takes notes.", files=lambda _instructions: {}):
    instructions = f"---\nname: {name}\ndescription: {description}\n---\nTake notes.\n".encode()
    return pack(name, {"SKILL.md": instructions, **files(instructions)})


def uploading(archive):
    return lambda party, n: party.send("POST", "/skills", content=archive(n))


def tool_call(party, server, tool, arguments, headers=None):
    request = hub.rpc("tools/call", headers, name=tool, arguments=arguments)
    return party.send("POST", f"/mcp/{server}", request["json"], headers=request["headers"])


def memory(tool, arguments, **settings):
    def probe(party, n):
        configure(party, memory=settings)
        return tool_call(party, "memory", tool, arguments(n))

    return probe


def _a_task_with_a_secret(party):
    name = a2a.a_remote(party)
    party.ok("PUT", f"/remotes/{name}", party.notes | {"callback_secret": _SIGNING_KEY})
    party.ok(
        "POST", f"/remotes/{name}/approve", {"digest": party.ok("POST", f"/remotes/{name}/review")["digest"]}
    )
    task_id = Wire(party.gateway, party.key, name).task("Hi")["id"]
    with party.gateway.installation.database.connect() as connection:
        return tasks.find(connection, task_id)


def call_back(party, *, size=0, age=0):
    """As a remote agent with news of its task."""
    task = once(_a_task_with_a_secret, party)
    update = {"taskId": task.their_task, "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"}}
    body = json.dumps({"statusUpdate": update}).encode().ljust(size)
    name, time = uuid.uuid4().hex, str(clock.now() // clock.SECOND - age)
    headers = {
        "x-a2a-notification-token": party.gateway.installation.secrets.digest(
            "a2a callbacks", task.id.encode()
        ).hex(),
        "webhook-id": name,
        "webhook-timestamp": time,
        "webhook-signature": webhook.signature(_SIGNING_KEY, name, time, body),
    }
    return party.gateway.http.post(f"/a2a/callbacks/{task.id}", content=body, headers=headers)
