"""What one request leaves in the database for later: how long, and how much of it is found."""

import asyncio
from types import SimpleNamespace as Stub

from msgspec import Raw

from tallygate.actions.expected import Expected
from tallygate.actions.slips import Slips
from tallygate.core import clock
from tallygate.core.callers import operator
from tallygate.doors.llm.thoughts import Thoughts
from tallygate.doors.llm.withheld import Withheld
from tallygate.runs import records, retention
from tallygate.translation.thinking import Thinking
from tallygate.upstreams.mcp.notes import Sealer
from tests.isolation.cases.runs import a_run
from tests.isolation.world import unique
from tests.limits.hurry import hurried, timed
from tests.limits.probes import Past, names, transaction


def _store(party):
    """The database, a writer and the secrets."""
    installation = party.gateway.installation
    return installation.database, Stub(submit=installation.database.write), installation.secrets


async def handed_over(party, *, age=1, count=1):
    """Whether the first of `count` calls is recognised."""
    secrets = party.gateway.installation.secrets
    slips = Slips(Sealer(secrets), secrets, None)
    alike = {"caller": operator(party.name), "server": "local", "tool": unique("tool"), "opens_run": False}
    actions = [Stub(encoded=Raw(b'{"a":%d}' % number), **alike) for number in range(count)]
    unused = {"operation": None, "approval": None, "again": False}
    first, *later = (Stub(id=unique("call"), proposal=Stub(action=action), **unused) for action in actions)
    with transaction(party) as tx:
        slips.issue(tx, first)
    await asyncio.sleep(age)
    with transaction(party) as tx:
        for ticket in later:
            slips.issue(tx, ticket)
        return slips.take_up(tx, actions[0], ())


async def withheld(party, n):
    database, writer, secrets = _store(party)
    store, caller, name = Withheld(database, writer, Sealer(secrets)), operator(party.name), unique("resp")
    reply = Stub(response={"id": name}, items=lambda: [{"type": "function_call", "call_id": "c"}])
    await store.remember(caller, Stub(body={}), reply, "Withheld.")
    await asyncio.sleep(n)
    sequel = Stub(body={"previous_response_id": name}, changes={}, prompt_tokens=0)
    await store.answer_calls(caller, sequel)
    return sequel.changes


async def proposed(party, n):
    expected, caller, tool = (
        Expected(party.gateway.installation.secrets),
        operator(party.name),
        unique("tool"),
    )
    with transaction(party) as tx:
        expected.note(tx, caller, [(tool, "f")])
    await asyncio.sleep(n)
    with transaction(party) as tx:
        return expected.match(tx, Stub(action=Stub(caller=caller), name=tool, fingerprint="f"))


async def thought(party, *, age=0, count=1):
    """Whether the first of `count` turns gets its thinking back."""
    thoughts, caller, model = Thoughts(*_store(party)), operator(party.name), unique("model")
    turns = [{"content": [{"type": "tool_use", "id": name}]} for name in names(count)]
    await thoughts.keep(caller, model, "n0", Thinking([{"type": "thinking"}]))
    await asyncio.sleep(age)
    await thoughts.restore(caller, {"model": model, "messages": turns})
    return turns[0]["content"][0]["type"] == "thinking"


async def expired_run(party, n):
    run = a_run(party)
    with transaction(party) as tx:
        left = records.find(tx.connection, party.name, run).expires_at - clock.now()
    await asyncio.sleep(left / clock.SECOND + n)
    await retention.sweep(party.gateway.installation.database)
    with transaction(party) as tx:
        return records.find(tx.connection, party.name, run)


PROBES = {
    "local-tools: A handed-over call is recognised by the decorator for": timed(
        lambda party, n: handed_over(party, age=n)
    ),
    "local-tools: Handed-over calls of one caller and tool that are recognised": hurried(
        lambda party, n: handed_over(party, count=n)
    ),
    "local-tools: A withheld call of a stored response is remembered for": timed(withheld),
    "runs: A proposed call leads back to its run for": timed(proposed),
    "providers: Thinking is kept for": timed(lambda party, n: thought(party, age=n)),
    "providers: Turns of one conversation that get theirs back": hurried(
        lambda party, n: thought(party, count=n)
    ),
    "runs: A run's record is kept, after it expires, for": Past(hurried(expired_run), 0.002),
}
