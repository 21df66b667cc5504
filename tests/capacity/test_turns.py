import asyncio
import resource
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tallygate.core.errors import OverLimit
from tallygate.doors import crowding, seats, turns

pytestmark = pytest.mark.anyio

HEAVY = turns.MAX_WEIGHT * turns.UNIT_BYTES


class Lobby:
    def __init__(self):
        self.waiting_writes = 0
        self.turns = turns.Turns(lambda: self.waiting_writes)
        self.entered = []

    def send(self, tenant, count=1, size=0):
        async def enter():
            await self.turns.wait(tenant, size)
            self.entered.append(tenant)

        return [asyncio.create_task(enter()) for _ in range(count)]

    def call_api(self, tenant, scope, count=1):
        return [asyncio.create_task(self.turns.wait_apart(tenant, scope)) for _ in range(count)]

    async def count_ticks(self, monkeypatch, tasks):
        """Other tests' servers sleep in this process too, so only the module's own `asyncio` is replaced."""
        ticks = []
        hurried = vars(asyncio) | {"sleep": lambda seconds: ticks.append(seconds) or asyncio.sleep(0)}
        monkeypatch.setattr(turns, "_MIN_TURNS_PER_SECOND", 0)
        monkeypatch.setattr(turns, "asyncio", SimpleNamespace(**hurried))
        await asyncio.gather(*tasks)
        return len(ticks)


@pytest.fixture
def lobby():
    return Lobby()


@pytest.fixture
def jammed(lobby, monkeypatch):
    """Nobody leaves a line until the writes are let go."""
    monkeypatch.setattr(turns, "_MIN_TURNS_PER_SECOND", 0)
    lobby.waiting_writes = 10**6
    return lobby


async def test_a_steady_load_never_waits(jammed):
    for _ in range(5):
        async with asyncio.timeout(30):
            await asyncio.gather(*jammed.send("a", turns.AT_ONCE))
    assert len(jammed.entered) == 5 * turns.AT_ONCE


async def test_a_quiet_tenant_passes_a_flood_that_came_first(lobby):
    await asyncio.gather(*lobby.send("flood", 2000), *lobby.send("quiet"))
    assert lobby.entered.index("quiet") == turns.AT_ONCE + 1 and len(lobby.entered) == 2001


async def test_a_flood_enters_slowly_beside_a_quiet_tenant(lobby, monkeypatch):
    calls = lobby.send("quiet") + lobby.send("flood", crowding.CROWD + 100)
    assert await lobby.count_ticks(monkeypatch, calls) == 200


@pytest.mark.parametrize("others", [0, 100])
async def test_a_flood_is_not_slowed_for_itself_or_for_another(lobby, monkeypatch, others):
    await asyncio.gather(*lobby.call_api("flood", "admin"), *lobby.send("other", others))
    assert await lobby.count_ticks(monkeypatch, lobby.send("flood", turns.AT_ONCE + 160)) == 10


async def test_a_tenant_that_has_left_slows_nobody(lobby, monkeypatch):
    await lobby.send("quiet")[0]
    later = SimpleNamespace(monotonic=lambda: time.monotonic() + crowding.MEMORY_SECONDS)
    monkeypatch.setattr(crowding, "time", later)
    assert await lobby.count_ticks(monkeypatch, lobby.send("flood", turns.AT_ONCE + 160)) == 10


async def test_a_quiet_tenant_and_an_admin_pass_lines_that_do_not_move(jammed):
    floods = jammed.send("a", 100) + jammed.call_api("a", "runs", 100)
    await asyncio.sleep(0.01)
    async with asyncio.timeout(10):
        await asyncio.gather(*jammed.send("quiet"), *jammed.call_api("a", "admin"))
    assert sum(call.done() for call in floods) == turns.AT_ONCE + turns.AT_ONCE // turns.API_WEIGHT
    jammed.waiting_writes = 0
    await asyncio.gather(*floods)


async def test_tenants_share_by_weight_and_not_by_count(lobby):
    first = lobby.send("first", turns.AT_ONCE)
    await asyncio.gather(*first, *lobby.send("heavy", 20, HEAVY), *lobby.send("light", 5 * turns.MAX_WEIGHT))
    assert lobby.entered[: -lobby.entered[::-1].index("light")].count("heavy") == 5


async def test_a_line_that_overflows_is_shed_and_no_other_tenants_is(jammed, monkeypatch):
    monkeypatch.setattr(turns, "OVERLOAD_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(turns, "BURST_WAIT_SECONDS", 3600)
    flood, [quiet] = jammed.send("flood", 2 + 256 + 1, HEAVY), jammed.send("quiet", size=HEAVY)
    answers = await asyncio.gather(*flood, return_exceptions=True)
    assert [answer and answer.status for answer in answers] == [None] * 2 + [503] * 256 + [429]
    jammed.waiting_writes = 0
    await quiet
    assert jammed.entered == ["flood", "flood", "quiet"]


async def test_a_line_that_lasts_sheds_latecomers_and_keeps_the_burst(jammed, monkeypatch):
    burst = jammed.send("a", 100)
    await asyncio.sleep(0)
    later = SimpleNamespace(monotonic=lambda: time.monotonic() + turns.BURST_SECONDS)
    monkeypatch.setattr(turns, "time", later)
    monkeypatch.setattr(turns, "OVERLOAD_WAIT_SECONDS", 0.01)
    with pytest.raises(OverLimit) as refused:
        await jammed.send("a")[0]
    assert (refused.value.status, refused.value.retry_after) == (503, 1)
    jammed.waiting_writes = 0
    await asyncio.gather(*burst)
    await jammed.send("a")[0]
    assert len(jammed.entered) == 101


async def test_some_enter_however_far_behind_the_database_is(lobby):
    lobby.waiting_writes = 10**6
    await asyncio.gather(*lobby.send("a", turns.AT_ONCE + 3))
    assert len(lobby.entered) == turns.AT_ONCE + 3


async def test_those_who_gave_up_hold_nobody_back(lobby):
    *gone, last = lobby.send("a", 200)
    await asyncio.sleep(0)
    for task in gone:
        task.cancel()
    await last
    assert len(lobby.entered) == turns.AT_ONCE + 1


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**20, 2**20))
    return seats.Seats()


def fill(room, held, tenant, size=0):
    """How many requests get a seat."""
    for count in range(seats.MAX_OPEN + 1):
        try:
            held.enter_context(room.take(tenant, size))
        except OverLimit:
            return count
    return None


def test_the_last_seats_are_for_tenants_that_have_few(room):
    with ExitStack() as held:
        assert fill(room, held, "flood") == 9500
        assert [fill(room, held, f"quiet-{number}") for number in range(11)] == [seats.FEW] * 10 + [0]


def test_large_requests_fill_the_seats_by_their_size_and_give_them_back(room):
    for _ in range(2):
        with ExitStack() as held:
            assert fill(room, held, "flood", 64 * 2**20) == 15
            assert fill(room, held, "quiet") >= seats.FEW
