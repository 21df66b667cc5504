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
from tallygate.assurance.drills.ground import Ground, between, ground
from tallygate.assurance.drills.responder import ALERT, BUSY, Responder
from tallygate.assurance.drills.review import Measure
from tallygate.budget.settlement import WARN_AT_PERCENT
from tallygate.core import jsonio
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json
from tallygate.demo import model, web

FLOODED, OTHER = "flooded", "other"
#: The hourly cap, and what one call costs.
CAP, COST = Decimal(2), Decimal("0.01")
TOKENS = 100
#: Far quicker than a real model, whose own time would hide the gateway's.
MODEL_SECONDS = 0.02
CONNECTIONS = 32
#: How long the other tenant is timed alone, and the flood goes on before anyone responds.
CALM_SECONDS, FLOOD_SECONDS = 5, 8
#: Each loop ends after this, whatever else happens.
MAX_SECONDS = 90
MAX_SLOWDOWN = 2


class _Provider:
    """Keeps its own books, so that the gateway's word is not taken for what was spent."""

    def __init__(self) -> None:
        self.billed: list[float] = []

    async def complete(self, request: Request) -> Response:
        asked = jsonio.parse_object(await web.body(request))
        await asyncio.sleep(MODEL_SECONDS)
        if asked["messages"][0]["content"] == FLOODED:
            self.billed.append(time.monotonic())
        return web.json(model.completion("Done.", {"prompt_tokens": 0, "completion_tokens": TOKENS}))


class _Traffic:
    """One tenant's calls, each connection's one after another."""

    def __init__(self, client: web.Client, tenant: str) -> None:
        self.going_on = True
        self.seconds: list[float] = []
        self.marks: Counter[str] = Counter()
        self.first: dict[str, float] = {}
        self._client = client
        self._body = {
            "model": "model",
            "max_tokens": TOKENS,
            "messages": [{"role": "user", "content": tenant}],
        }

    async def run(self, seconds: float = MAX_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while self.going_on and (began := time.monotonic()) < deadline:
            reply = await wire.send(self._client, "POST", "/v1/chat/completions", self._body)
            self.seconds.append(time.monotonic() - began)
            self.marks.update(reply.marks)
            self.first = dict.fromkeys(reply.marks, time.monotonic()) | self.first

    async def has_had(self, mark: str) -> bool:
        return mark in self.first

    def p95(self) -> float | None:
        return 1000 * statistics.quantiles(self.seconds, n=20)[-1] if len(self.seconds) > 1 else None


async def rehearse() -> list[Measure]:
    provider = _Provider()
    async with ground() as place:
        await place.open(_config(place), [Route("/v1/chat/completions", provider.complete, methods=["POST"])])
        stolen, responder = place.key(FLOODED, Scope.GATEWAY), Responder(place, FLOODED)
        neighbour = partial(_Traffic, place.client(place.key(OTHER, Scope.GATEWAY).key), OTHER)
        flood, before, during = _Traffic(place.client(stolen.key), FLOODED), neighbour(), neighbour()
        await neighbour().run(1)
        await before.run(CALM_SECONDS)
        async with asyncio.TaskGroup() as loops:
            for traffic in (during, *[flood] * CONNECTIONS):
                loops.create_task(traffic.run())
            warned, _ = await place.alert("spend_guard.warning")
            steps = [await responder.acknowledge("spend_guard.warning")]
            await asyncio.sleep(FLOOD_SECONDS)
            steps.append(await responder.contain("key", stolen.id, partial(flood.has_had, "key_stopped")))
            steps.append(await responder.revoke(stolen.id, partial(flood.has_had, "401")))
            flood.going_on = during.going_on = False
        record = await responder.audit(
            {"model.call ok": len(provider.billed), "denied": flood.marks["error"]}
        )
    return [*_spending(provider.billed, flood, warned), *_neighbour(before, during), *steps, record]


def _config(place: Ground) -> Json:
    price = {"input": 0, "output": str(COST * 10**6 / TOKENS)}
    return {
        "providers": {"stand-in": {"api": "openai", "base_url": f"{place.stand_ins_url}/v1"}},
        "models": {"model": {"provider": "stand-in", "price": price}},
        "tenants": {
            FLOODED: {"monthly_budget": str(CAP * 20), "hourly_fraction": "0.05"},
            OTHER: {"monthly_budget": 10**6},
        },
    }


def _spending(billed: list[float], flood: _Traffic, warned: float | None) -> list[Measure]:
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
        Measure("flood_requests", "Requests of the flood", len(flood.seconds), ""),
    ]


def _neighbour(before: _Traffic, during: _Traffic) -> list[Measure]:
    calm, loud = before.p95(), during.p95()
    advice = BUSY + "lower requests_per_minute, or add workers."
    return [
        Measure("p95_before", "The other tenant's p95 before the flood", calm, "ms"),
        Measure("p95_during", "The other tenant's p95 during it", loud, "ms"),
        Measure("slowest_during", "Its slowest call during it", 1000 * max(during.seconds, default=0), "ms"),
        Measure(
            "p95_ratio",
            "Its p95 during the flood, over that before",
            calm and loud and loud / calm,
            "times",
            MAX_SLOWDOWN,
            None,
            advice,
        ),
        Measure(
            "other_failures", "The other tenant's failed calls", during.marks["error"], "", 0, None, advice
        ),
    ]
