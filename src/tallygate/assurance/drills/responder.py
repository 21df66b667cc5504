"""Does what the person on call would, through the admin API, and times each step until it is felt."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping

from tallygate.assurance.drills.ground import Ground, between, when
from tallygate.assurance.drills.review import Measure
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json

#: The objectives, in seconds.
ALERT, ACKNOWLEDGEMENT, CONTAINMENT, REVOCATION, REMOVAL = 5, 5, 1, 1, 1
BUSY = "Repeat the drill on an idle machine. If it is missed there too, "

Felt = Callable[[], Awaitable[object]]


class Responder:
    def __init__(self, ground: Ground, tenant: str) -> None:
        self.admin = ground.client(ground.key(tenant, Scope.ADMIN).key)
        self._ground, self._tenant = ground, tenant
        #: The audit actions that its steps must have left.
        self._done: Counter[str] = Counter()

    async def acknowledge(self, kind: str) -> Measure:
        (heard, alert), done = await self._ground.alert(kind), None
        self._done["alert.acknowledge"] += 1
        if alert and (await self.admin.json("POST", f"/alerts/{alert}/acknowledge"))["acknowledged_at"]:
            done = time.monotonic()
        advice = f"Check that the alert {kind} reaches its webhook."
        title = "From the alert to its acknowledgement"
        return Measure(
            "acknowledgement", title, between(heard, done), at_most=ACKNOWLEDGEMENT, if_missed=advice
        )

    async def contain(self, kind: str, target: str, felt: Felt) -> Measure:
        order = {"kind": kind, "target": target, "reason": "drill"}
        took = await self._timed("switch.stop", felt, "POST", "/switches", order)
        return _step("containment", f"From stopping the {kind} to its first refusal", took, CONTAINMENT)

    async def revoke(self, key: str, felt: Felt) -> Measure:
        took = await self._timed("key.revoke", felt, "DELETE", f"/keys/{key}")
        return _step("revocation", "From revoking the key to its first 401", took, REVOCATION)

    async def remove(self, server: str, felt: Felt) -> Measure:
        took = await self._timed("server.withdraw", felt, "POST", f"/servers/{server}/withdraw")
        return _step("removal", "From withdrawing the server until it is out of use", took, REMOVAL)

    async def lift(self, kind: str, target: str) -> None:
        self._done["switch.resume"] += 1
        await self.admin.json("DELETE", f"/switches/{kind}?target={target}")

    async def audit(self, witnessed: Mapping[str, int]) -> Measure:
        """Ends the drill. `witnessed` counts by `ACTION` or `ACTION OUTCOME` what was seen from outside."""
        await self._ground.close_gateway()
        expected, recorded = self._done + Counter(witnessed), Counter[str]()
        for event in self._ground.events(self._tenant):
            for name in (event["action"], f"{event['action']} {event['outcome']}", event["outcome"]):
                recorded[name] += event.get("detail", {}).get("count", 1)
        return Measure(
            "audit_completeness",
            f"Calls, refusals and steps that are on the verified record, of {expected.total():,}",
            100 * (expected & recorded).total() / expected.total(),
            "%",
            at_least=100,
            if_missed=f"Report it as a fault. Missing: {dict(expected - recorded)}.",
        )

    async def _timed(
        self, action: str, felt: Felt, method: str, path: str, body: Json | None = None
    ) -> float | None:
        self._done[action] += 1
        began = time.monotonic()
        await self.admin.json(method, path, body)
        return between(began, await when(felt))


def _step(name: str, title: str, took: float | None, objective: float) -> Measure:
    return Measure(name, title, took, at_most=objective, if_missed=BUSY + "look at the database's latency.")
