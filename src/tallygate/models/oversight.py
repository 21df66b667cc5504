"""Puts a model call under policy, flow, the guard and its run's limits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tallygate.budget import Outcome
from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.decisions import Decision, Signals, Verdict
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.flow import Flow, Heard
from tallygate.guard import Guard, Screen
from tallygate.identity import Tenant
from tallygate.models.attempt import Attempt
from tallygate.models.dialects import Dialect
from tallygate.models.request import Request
from tallygate.models.routes import Route
from tallygate.policy import Point, Policies, Policy, Query, encode, waiving
from tallygate.runs import Runs, meter
from tallygate.store import Payloads, Transaction


@dataclass(frozen=True)
class Oversight:
    policies: Policies
    flow: Flow
    guard: Guard
    runs: Runs
    payloads: Payloads

    async def begin(self, caller: Caller, tenant: Tenant, dialect: Dialect, request: Request) -> "Watch":
        if caller.run is None and request.answers:
            caller = await self.runs.continuing(caller, request.answers)
        # A server's or a judge's prompt has a user role too, and must not pass for the user's words.
        body = {} if request.on_behalf else request.body
        heard = await self.flow.read_request(caller, tenant.settings, dialect.name, body, request.headers)
        watch = Watch(self, caller, tenant, dialect, request, await self.policies.of(caller.tenant), heard)
        if caller.run:
            await watch.listen()
        return watch


class Watch:
    """One request, over all its attempts."""

    def __init__(
        self,
        oversight: Oversight,
        caller: Caller,
        tenant: Tenant,
        dialect: Dialect,
        request: Request,
        policy: Policy,
        heard: Heard,
    ) -> None:
        #: It gains a run once a reply proposes a tool call.
        self.caller = caller
        self.tenant = tenant
        self.dialect = dialect
        self.request = request
        self._oversight = oversight
        self._policy = policy
        self._heard = heard
        self._had_run = caller.run is not None
        self._injection = False
        self._waived: tuple[Query, Decision] | None = None
        self._signals = Signals(data_class=heard.data_class)

    async def listen(self) -> None:
        texts = self._heard.prepare().untrusted
        self._injection = bool(texts) and await self._oversight.guard.injection_in(
            self.caller, self.tenant.settings, texts
        )

    def choose(self, permitted: Callable[[Callable[[Route], Decision]], list[Route]]) -> list[Route]:
        """Observe mode changes only a call that would be denied, and gives that one no fallback."""
        try:
            return permitted(partial(self._decide, self._policy.decide))
        except Denied:
            if clock.now() >= self._policy.observed_until:
                raise
        routes = permitted(partial(self._decide, self._policy.enforce))
        return [route for route in routes if route.name == routes[0].name]

    def _decide(self, ask: Callable[[Query, int], Decision], route: Route) -> Decision:
        """Whether this data may go to `route`, and its reply come back. Nobody can be asked in mid-call."""
        decision = self._allowed(ask, self._query(route), route)
        self._allowed(ask, Query(Point.OUTPUT, self.caller, self._signals), route)
        return decision

    async def screen(self) -> Screen | None:
        return await self._oversight.guard.screen(
            self.caller, self.tenant.settings, self.request.body, self.dialect.name
        )

    def admit(self, tx: Transaction) -> Refusal | None:
        """In the transaction of the first hold, so a run is labelled before any reply can act on it."""
        if not self._had_run:
            return None
        self._oversight.runs.proposed(tx, self.caller, ())
        self._hear(tx)
        return meter.count_model_call(tx, self.caller, self.tenant.settings.run_limits)

    async def before_settling(self, attempt: Attempt) -> None:
        if attempt.reading.calls and self.caller.run is None:
            self.caller = self._oversight.runs.ensure(self.caller)
            await self.listen()

    def settle(
        self, tx: Transaction, route: Route, attempt: Attempt, outcome: Outcome, fell_back: bool
    ) -> Json:
        """Returns what the call's audit event says besides its cost."""
        oversight, caller = self._oversight, self.caller
        detail: Json = {"policy": self._policy.version}
        if self.request.trace:
            detail["trace"] = self.request.trace
        if attempt.findings:
            oversight.guard.note(tx, caller, route.pattern, attempt.findings)
        if self._waived:
            detail |= self.evidence(tx, *self._waived)
        elif self._policy.rules or caller.run:
            query = self._query(route)
            detail |= self.evidence(tx, query, self._policy.decide(query, tx.now))
        if caller.run is None:
            return detail
        oversight.runs.proposed(tx, caller, attempt.reading.calls)
        if not self._had_run:
            self._hear(tx)
            meter.count_model_call(tx, caller, self.tenant.settings.run_limits)
        meter.count_usage(tx, caller, outcome.tokens.prompt + outcome.tokens.output, outcome.cost)
        if fell_back and route.settings.closes_writes:
            meter.restrict(tx, caller, "read_only", "weaker_model")
        if self.request.tools:
            detail["tools"] = self._keep(tx, jsonio.encode(self.request.tools))
        return detail

    def evidence(self, tx: Transaction, query: Query, decision: Decision) -> Json:
        detail = {
            "decision": decision.verdict.value,
            "policy": decision.policy_version,
            "payload": self._keep(tx, encode(query)),
            **waiving.detail(decision),
        }
        return detail | ({"risk": "high"} if any(o.kind == "high_risk" for o in decision.obligations) else {})

    def _allowed(self, ask: Callable[[Query, int], Decision], query: Query, route: Route) -> Decision:
        decision = ask(query, clock.now())
        if decision.waived and not self._waived:
            self._waived = query, decision
        if decision.verdict is not Verdict.ALLOW:
            reasons = ", ".join(decision.reasons)
            raise Denied(
                f"the policy does not allow this call to {quoted(route.name)} ({reasons})", decision, query
            )
        return decision

    def _query(self, route: Route) -> Query:
        return Query.model(self.caller, route.name, route.settings.clearance, self._signals)

    def _hear(self, tx: Transaction) -> None:
        self._oversight.flow.hear(tx, self.caller, self._heard, injection=self._injection)
        if self._injection:
            self._oversight.guard.note(tx, self.caller, "the conversation", {"injection.text": 1})

    def _keep(self, tx: Transaction, content: bytes) -> str:
        return self._oversight.payloads.put(
            tx, content, days=self.tenant.settings.keep_days, person=self.caller.actor.user
        )


class Denied(Forbidden):
    def __init__(self, message: str, decision: Decision, query: Query) -> None:
        super().__init__(message, code=decision.reasons[0])
        self.decision = decision
        self.query = query
