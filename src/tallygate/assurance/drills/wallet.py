"""Denial of wallet: a stolen key floods the gateway while another tenant goes about its work."""

import asyncio
import statistics
import time
from collections import Counter
from decimal import Decimal
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.assurance import wire
from tallygate.assurance.drills import neighbour
from tallygate.assurance.drills.ground import Ground, between, ground
from tallygate.assurance.drills.neighbour import CHAT, TOKENS, Call
from tallygate.assurance.drills.responder import ALERT, BUSY, Responder
from tallygate.assurance.drills.review import Measure
from tallygate.budget.settlement import WARN_AT_PERCENT
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json
from tallygate.demo import web

FLOODED, OTHER = "flooded", "other"
#: The hourly cap, and what one call costs.
CAP, COST = Decimal(2), Decimal("0.01")
CONNECTIONS = 32
#: How long the other tenant warms up, is timed alone, and the flood goes on before anyone responds.
WARM_SECONDS, CALM_SECONDS, FLOOD_SECONDS = 1, 5, 5
#: The calls that the cap admits all come at the start, where a long flood's p95 would not see them.
OPENING_SECONDS = 2
#: The flood ends after this, whatever else happens.
MAX_SECONDS = 90
MAX_SLOWDOWN = 2


class _Provider:
    """Keeps its own books, so that the gateway's word is not taken for what was spent."""

    def __init__(self) -> None:
        self.billed: list[float] = []

    async def complete(self, request: Request) -> Response:
        response = await neighbour.answer(request)
        self.billed.append(time.monotonic())
        return response


class _Flood:
    def __init__(self, client: web.Client) -> None:
        self.going_on = True
        self.requests = 0
        self.marks: Counter[str] = Counter()
        self.first: dict[str, float] = {}
        self._client = client

    async def run(self) -> None:
        """One connection's calls, one after another."""
        deadline = time.monotonic() + MAX_SECONDS
        while self.going_on and time.monotonic() < deadline:
            reply = await wire.send(self._client, "POST", CHAT, neighbour.question(FLOODED))
            self.requests += 1
            self.marks.update(reply.marks)
            self.first = dict.fromkeys(reply.marks, time.monotonic()) | self.first

    async def has_had(self, mark: str) -> bool:
        return mark in self.first


async def rehearse() -> list[Measure]:
    provider = _Provider()
    async with ground() as place, neighbour.started() as other:
        await place.open(_config(place, other.model_url), [Route(CHAT, provider.complete, methods=["POST"])])
        stolen, responder = place.key(FLOODED, Scope.GATEWAY), Responder(place, FLOODED)
        flood = _Flood(place.client(stolen.key))
        # A worker builds its admin API at the first request, which is no part of what a flood costs.
        await responder.admin.json("GET", "/alerts")
        other.begin(place.client(place.key(OTHER, Scope.GATEWAY).key))
        await asyncio.sleep(WARM_SECONDS + CALM_SECONDS)
        began = time.monotonic()
        async with asyncio.TaskGroup() as loops:
            for _ in range(CONNECTIONS):
                loops.create_task(flood.run())
            warned, _id = await place.alert("spend_guard.warning")
            steps = [await responder.acknowledge("spend_guard.warning")]
            await asyncio.sleep(FLOOD_SECONDS)
            steps.append(await responder.contain("key", stolen.id, partial(flood.has_had, "key_stopped")))
            steps.append(await responder.revoke(stolen.id, partial(flood.has_had, "401")))
            flood.going_on = False
        calls = await other.end()
        record = await responder.audit(
            {"model.call ok": len(provider.billed), "denied": flood.marks["error"]}
        )
    return [*_spending(provider.billed, flood, warned), *slowdown(calls, began), *steps, record]


def _config(place: Ground, other_model_url: str) -> Json:
    price = {"input": 0, "output": str(COST * 10**6 / TOKENS)}
    urls = {FLOODED: place.stand_ins_url, neighbour.ROUTE: other_model_url}
    return {
        "providers": {name: {"api": "openai", "base_url": f"{url}/v1"} for name, url in urls.items()},
        "models": {name: {"provider": name, "price": price} for name in urls},
        "tenants": {
            FLOODED: {"monthly_budget": str(CAP * 20), "hourly_fraction": "0.05"},
            OTHER: {"monthly_budget": 10**6, "requests_per_minute": 10**4},
        },
    }


def _spending(billed: list[float], flood: _Flood, warned: float | None) -> list[Measure]:
    calls_to_mark, tripped = int(CAP * WARN_AT_PERCENT / 100 / COST), flood.first.get("spend_guard")
    mark = billed[calls_to_mark - 1] if len(billed) >= calls_to_mark else None
    at_trip = None if tripped is None else float(COST * sum(time <= tripped for time in billed))
    fault = "Report it as a fault: the cap must hold on any machine."
    return [
        Measure(
            "time_to_alert",
            f"From the {WARN_AT_PERCENT}% mark to the alert at the webhook",
            between(mark, warned),
            at_most=ALERT,
            if_missed=BUSY + "look for a slow webhook in the gateway's log.",
        ),
        Measure(
            "spent_at_trip", "Billed when the guard tripped", at_trip, "USD", float(CAP), if_missed=fault
        ),
        Measure("spent", "Billed in all", float(COST * len(billed)), "USD", float(CAP), if_missed=fault),
        Measure("flood_requests", "Requests of the flood", flood.requests, ""),
    ]


def slowdown(calls: list[Call], flooded: float) -> list[Measure]:
    """What the other tenant felt of a flood that began at that time."""

    def times(start: float, end: float) -> list[float]:
        return [1000 * call.seconds for call in calls if start <= call.began - flooded < end]

    during = times(0, MAX_SECONDS)
    calm, loud, opening = map(_p95, (times(-CALM_SECONDS, 0), during, times(0, OPENING_SECONDS)))
    advice = BUSY + "lower requests_per_minute, or add workers."
    ratio = partial(Measure, unit="times", at_most=MAX_SLOWDOWN, if_missed=advice)
    failures = sum(not call.ok for call in calls)
    return [
        Measure("p95_before", "The other tenant's p95 before the flood", calm, "ms"),
        Measure("p95_during", "The other tenant's p95 during it", loud, "ms"),
        Measure("slowest_during", "Its slowest call during it", max(during, default=None), "ms"),
        ratio("p95_ratio", "Its p95 during the flood, over that before", calm and loud and loud / calm),
        ratio(
            "p95_opening_ratio",
            f"The same for the flood's first {OPENING_SECONDS} seconds",
            calm and opening and opening / calm,
        ),
        Measure("other_failures", "The other tenant's failed calls", failures, "", 0, None, advice),
    ]


def _p95(times: list[float]) -> float | None:
    return statistics.quantiles(times, n=20)[-1] if len(times) > 1 else None
