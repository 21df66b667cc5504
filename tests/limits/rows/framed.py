"""Sizes that include bytes of the gateway's own, which each probe measures first or writes itself."""

import sys
from dataclasses import make_dataclass
from subprocess import run
from types import SimpleNamespace as Stub
from unittest.mock import AsyncMock, Mock, patch

import httpx2

from tallygate.actions.links import Notice
from tallygate.config.agents import Agent as Declared
from tallygate.core import jsonio
from tallygate.core.callers import operator
from tallygate.core.decisions import Verdict
from tallygate.demo import web
from tallygate.demo.tickets import Tickets
from tallygate.doors.mcp.bulletin import Bulletin
from tallygate.runtime.events import Message
from tallygate.runtime.player import Player
from tallygate.upstreams.mcp.notes import Sealer
from tests.approvals.asking import Agent
from tests.limits.hurry import after, hurried
from tests.limits.probes import Near, configure, names, transaction
from tests.support.gateway import bearer

_RESERVING = """
import mmap, sys
from tallygate.knowledge.formats.__main__ import Job, _limit
_limit(Job("pdf", "utf-8", None, 60))
mmap.mmap(-1, int(sys.argv[1]))
"""


async def model_request(_, n):
    async def size_with(text):
        reply = Stub(status=200, body=b'{"choices": [{"message": {"content": "Hi"}}]}')
        models = Stub(planner=after(0, Mock()), call=AsyncMock(return_value=(reply, None)))
        progress, tools = (
            Stub(turns=0, conversation=[Message(text)]),
            Stub(offered=after(0, []), named=after(0)),
        )
        player = Player(Declared(instructions="Help.", model="m"), progress, {}, None, models, tools)
        await player._ask(None, Stub(instructions=""))
        return len(models.call.call_args.args[2].raw)

    return await size_with("a" * (n + 1 - await size_with("a"))) == n


async def dialog(party, n):
    configure(party, approvals={"confirm_in_client": True})
    agent = Agent(party.gateway, party.name)

    def question(size):
        asked = agent.ask(Verdict.CONFIRM, arguments={"note": "a" * size}, argument_hash=str(size))
        return agent.approvals.question(agent.caller(), asked.id)

    return len((await question(n + 1000 - len((await question(1000)).text))).text) == n


def page_goes_on(party, n):
    """After a request that is shown in `n` bytes."""
    agent = Agent(party.gateway, party.name)
    for tool in names(2):
        agent.ask(tool=tool)
    view = make_dataclass("View", ["id"])("a" * (n - len('{"id":""}')))
    with transaction(party) as tx, patch.object(agent.approvals.desk, "_view", return_value=view):
        return len(agent.approvals.desk.page(tx.connection, operator(party.name), None, None, 2)[0]) == 2


async def notices(party, n):
    installation = party.gateway.installation
    here, there = (
        Bulletin(Mock(database=installation.database), Sealer(installation.secrets), None) for _ in range(2)
    )
    here.post(party.name, small := Notice("a", None, "", {}))
    here.post(party.name, small._replace(method="a" * (n - 2 * len(jsonio.encode(small) + b"\n"))))
    await here.publish()
    with transaction(party) as tx:
        return n in [len(batch) for _, batch in there._unread([party.name], tx.connection)]


async def ticket(*, held=0, size=0):
    tickets = Tickets(None, None)
    tickets._tickets.update(dict.fromkeys(names(held)))
    transport, headers = (
        httpx2.ASGITransport(web.application(tickets.routes())),
        bearer(tickets.sign_in("ann")),
    )
    async with httpx2.AsyncClient(transport=transport, base_url="http://shop.test") as client:
        return await client.post("/tickets", content=b'{"text": "Hi"}'.ljust(size), headers=headers)


PROBES = {
    "agents: A run's request to its model": hurried(model_request),
    "approvals: A question in a client's dialog": hurried(dialog),
    "approvals: A page of the list": page_goes_on,
    "demo: Tickets, which are kept in memory": hurried(lambda _, n: ticket(held=n - 1)),
    "demo: A request to the shop": hurried(lambda _, n: ticket(size=n)),
    "knowledge: Memory for reading a file": Near(
        lambda _, n: run(
            [sys.executable, "-c", _RESERVING, str(n)], capture_output=True, text=True, check=False
        ),
        100 * 2**20,
    ),
    "tools: Notices of a tenant that pass between workers in a tenth of a second": hurried(notices),
}
