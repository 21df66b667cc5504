"""How much work is under way at once, with stand-ins for the work."""

import asyncio
import resource
import sys
from contextlib import ExitStack
from functools import partial
from subprocess import check_output
from types import SimpleNamespace as Stub
from unittest.mock import AsyncMock, Mock, patch

from tallygate.actions.asides import Asides
from tallygate.actions.valves import Valves
from tallygate.api.queues import Queues
from tallygate.app import servers, trials
from tallygate.config.sandbox import Sandbox
from tallygate.doors.seats import Seats
from tallygate.doors.turns import Turns
from tallygate.operations import State, claims
from tallygate.runtime import records
from tallygate.runtime.scheduler import Scheduler
from tallygate.sandbox import run_code
from tallygate.skills import trial
from tallygate.skills.intake import Intake
from tallygate.upstreams.mcp.pool import Pool
from tests.limits.hurry import after, hurried
from tests.limits.probes import Near, names

#: Its own process, with small stacks: the usual ones alone would fill the address space.
_WAITING_CALLS = """
import asyncio, sys, threading
from unittest.mock import Mock
from tallygate.client import tools

async def main():
    answered = threading.Event()
    call = Mock(begin=lambda: not answered.wait())
    tool = tools._wrap_async(main, lambda: call, "raise")
    calls = asyncio.gather(*(tool() for _ in range(int(sys.argv[1]))))
    await asyncio.sleep(0)
    print(threading.active_count() - 1)
    answered.set()
    await calls

threading.stack_size(2**18)
asyncio.run(main())
"""


class Work:
    """Each piece takes a second."""

    def __init__(self, result=None):
        self._result, self._open, self.most = result, 0, 0

    async def __call__(self, *_):
        self._open += 1
        self.most = max(self.most, self._open)
        await asyncio.sleep(1)
        self._open -= 1
        return self._result


def together(module, name, result, make):
    """Whether `n` calls of what `make` gives are all in the module's function `name` at once."""

    async def probe(party, n):
        begin = make(party)
        with patch.object(module, name, work := Work(result)):
            await asyncio.gather(*(begin() for _ in range(n)))
        return work.most == n

    return hurried(probe)


def review(party):
    examiner = servers._examiner(party.gateway.installation, None, None, None, None)
    return partial(examiner.read, Stub(tenant=party.name), 1)


def skill_trial(party):
    intake = Intake(party.gateway.installation.database, None, lambda _: Sandbox(), None, ())
    return partial(intake._sandbox_tests, None, Mock(artifact=Stub(tenant=party.name)))


async def hosted_runs(party, due):
    changes = Mock(database=party.gateway.installation.database)
    scheduler = Scheduler(changes, Mock(), "worker", Stub(is_held_up=after(0, False)))
    scheduler._hold = work = Work()
    with patch.object(records, "due", return_value=due):
        await scheduler.dispatch()
    await asyncio.sleep(2)
    return work.most == sum(map(len, due.values()))


async def uploads(party, n):
    queues = Queues("files")

    async def upload():
        async with queues.of(party.name):
            return await asyncio.sleep(1, True)

    return all(await asyncio.gather(*(upload() for _ in range(n))))


def waiting_calls(_, n):
    return n == int(
        check_output([sys.executable, "-c", _WAITING_CALLS, str(n)], env={"MALLOC_ARENA_MAX": "1"})
    )


def tool_calls(party, n):
    valves = Valves()
    with ExitStack() as calls:
        for server in names(n):
            calls.enter_context(valves.bulkhead(Stub(caller=Stub(tenant=party.name), server=server)))
    return True


async def notifications(_, n):
    heard, commit = [], asyncio.Future()
    asides = Asides(Stub(notify=lambda *notice: heard.append(notice)), None, None, None)
    asides._commits.append(commit)
    for number in range(n):
        asides.notify("notifications/progress", {"progressToken": 1, "progress": number})
    commit.set_result(None)
    await asides.around(asyncio.sleep(0))
    return len(heard) == n


def scripts(_, n):
    wanted = claims.Claims("", "", [], "", [], "slot", run_code.contract(None).limits.concurrency)
    with patch.object(claims, "_holders", return_value=[(Stub(state=State.DISPATCHED), 0)] * (n - 1)):
        return wanted.in_the_way(None, "worker", 0) is None


class _BusySession:
    users, open = 1, AsyncMock()

    def __init__(self, tenant, http):
        self.target, self.http = Stub(tenant=tenant), http


def sessions(tenants, *, http):
    async def probe(_, n):
        pool = Pool(None, None)
        last, *others = (_BusySession(tenant, http) for tenant in tenants(n))
        pool.sessions.update(others)
        await pool.open(last, False, None)
        return len(pool.sessions) == n

    return hurried(probe)


async def line(party, n):
    turns = Turns(lambda: 0)
    return await asyncio.gather(*(turns._stand_in_line(party.name, 1) for _ in range(n)))


async def seated(count, size=0):
    """Each request is of a tenant of its own, since the last seats are for those that have few."""
    with patch.object(resource, "getrlimit", return_value=(2**20, 2**20)):
        seats = Seats()
    return [seats.take(name, size) for name in names(count)]


PROBES = {
    "agents: Runs in progress on one worker": hurried(
        lambda party, n: hosted_runs(party, {name: [name] for name in names(n)})
    ),
    "agents: Runs of one tenant in progress on one worker": hurried(
        lambda party, n: hosted_runs(party, {"a": names(n)})
    ),
    "knowledge: Files of a tenant that wait to be read, in one worker": hurried(uploads),
    "registry: A tenant's rechecks or skill uploads that wait in one worker": hurried(uploads),
    "local-tools: Async calls of one process that wait for the gateway at once": waiting_calls,
    "registry: Versions whose cases are played at once, in each worker": together(
        trials, "_output", b'{"findings": []}', lambda _: partial(trials._carry_out, {})
    ),
    "review: Reviews reading at once, for each tenant and worker": together(
        servers, "read_definitions", [], review
    ),
    "side-effects: Tool calls of a tenant in progress on one worker": tool_calls,
    "side-effects: Notifications of one call that are held while a run's label is committed": hurried(
        notifications
    ),
    "skills: Skills that are tried at once, for a tenant and worker": together(
        trial, "findings", [], skill_trial
    ),
    "skills: Scripts at once, for a tenant and tool": scripts,
    "tools: Processes in each worker": sessions(names, http=False),
    "tools: HTTP sessions of a tenant, in each worker": sessions(lambda n: ["a"] * n, http=True),
    "capacity: The weight of a tenant's line, in each worker": hurried(line),
    "capacity: Open requests on one worker": hurried(lambda _, n: seated(n)),
    "capacity: Their bodies together": Near(hurried(lambda _, n: seated(n // 2**24, 2**24)), 2**24),
    "tools: Processes of a tenant, in each worker": sessions(lambda n: ["a"] * n, http=False),
}
