"""The model call: switches, route, policy and flow, rate and hold, relay, settlement."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate import audit, budget
from tallygate.budget import Call, Hold, Ledger, Outcome
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.errors import UpstreamFailed
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.egress import Egress
from tallygate.identity import Tenants
from tallygate.models import affinity, ownership, reporting, spreading
from tallygate.models.attempt import Answer, Attempt, Client
from tallygate.models.dialects import Dialect
from tallygate.models.drift import Drift
from tallygate.models.oversight import Denied, Oversight, Watch
from tallygate.models.planning import Planner, check_route
from tallygate.models.quote import Quote, quotes
from tallygate.models.request import Request
from tallygate.models.routes import Route, Routes
from tallygate.store import Database, Secrets, Transaction
from tallygate.switches import Stopped, Switchboard
from tallygate.telemetry import spans

#: Statuses that say nothing against the request itself, so another route may do better.
_WORTH_A_FALLBACK = frozenset({402, 403, 404, 408, 409, 424, 429, *range(500, 600)})


@dataclass(frozen=True)
class ModelCalls:
    routes: Callable[[], Awaitable[Routes]]
    tenants: Tenants
    switches: Switchboard
    oversight: Oversight
    ledger: Ledger
    refusals: audit.Refusals
    database: Database
    secrets: Secrets
    egress: Egress
    drift: Drift

    async def planner(self, caller: Caller) -> Planner:
        stopped = await self.switches.of(caller.tenant)
        stopped.check_caller(caller)
        routes = await self.routes()
        if routes.canaries:
            routes = routes.for_caller(caller)
        return Planner(routes, caller, await self.tenants.active(caller.tenant), stopped)

    async def plan(self, caller: Caller, dialect: Dialect, request: Request) -> tuple[Watch, list[Route]]:
        """The routes that this request and its data may take, in the config's order."""
        planner = await self.planner(caller)
        named = planner.deployments(request.model, dialect)
        dialect.inspect(request)
        watch = await self.oversight.begin(caller, planner.tenant, dialect, request)
        if watch.caller is not caller:
            (await self.switches.of(caller.tenant)).check_caller(watch.caller)
        try:
            routes = watch.choose(partial(planner.permitted, named, dialect))
        except Denied as denied:
            await self._record(watch, named[0], denied)
            raise
        return watch, await affinity.narrow(self.database, self.secrets, caller.tenant, request, routes)

    async def call(
        self, caller: Caller, dialect: Dialect, request: Request, client: Client | None = None
    ) -> tuple[Answer, Watch]:
        """Streams to `client` as the reply arrives, and returns the rest once it is on the record."""
        watch, routes = await self.plan(caller, dialect, request)
        offers = quotes(request, spreading.order(caller.tenant, request, routes), routes[0].name)
        result, final = await self._attempt(watch, *next(offers), client, first=True)
        while not final and (offer := next(offers, None)):
            result, final = await self._attempt(watch, *offer, client, first=False)
        if isinstance(result, UpstreamFailed):
            raise result
        return result, watch

    async def _attempt(
        self, watch: Watch, route: Route, priced: Quote, client: Client | None, *, first: bool
    ) -> tuple[Answer | UpstreamFailed, bool]:
        """Returns the result, and whether it is too late or of no use to try another route."""
        screen = await watch.screen()
        until_stopped = partial(self.switches.watch, watch.caller.tenant, partial(_check, watch, route))
        with until_stopped():
            hold = await self.ledger.hold(_call(watch, route), priced.ask, watch.admit if first else None)
        route.health.trying()
        attempt = Attempt(watch.dialect, watch.request, route, priced, hold, screen)
        with spans.start("chat", "client") as span:
            watch.request.trace = span.trace_id or watch.request.trace
            try:
                with until_stopped():
                    result = await attempt.run(self.egress, client)
                await self._settle(watch, route, hold, attempt, outcome := attempt.outcome())
            except BaseException:
                self.ledger.settle_later(hold, outcome := attempt.outcome())
                raise
            finally:
                reporting.report(watch, route, hold.call, outcome)
        for model in attempt.answered_as:
            await self.drift.notice(route, watch.dialect.name, model)
        if attempt.client_left:
            return result, True
        answer = result if isinstance(result, Answer) else None
        worked = answer is not None and answer.status not in _WORTH_A_FALLBACK and not attempt.reading.failed
        # A 404 for stored state says that the state is gone, not the deployment.
        failed = not (worked or (answer and answer.status == 404 and watch.request.references))
        if route.canary:
            await route.canary.count_use(failed=failed)
        if worked:
            route.health.worked()
            return result, True
        if route.spread and failed:
            route.health.failed(answer.headers if answer else ())
        return result, bool(client and client.started)

    async def _settle(
        self, watch: Watch, route: Route, hold: Hold, attempt: Attempt, outcome: Outcome
    ) -> None:
        reading = attempt.reading
        await watch.before_settling(attempt)
        if watch.caller.run != hold.call.run:
            hold = hold._replace(call=replace(hold.call, run=watch.caller.run))
        another = route.name != watch.request.model

        def also(tx: Transaction) -> Json:
            if kept := reading.stored + (reading.sealed if another or route.spread else []):
                size = outcome.tokens.prompt + outcome.tokens.output
                ownership.claim(tx, kept, route, size, watch.request.hands_on_search)
            return watch.settle(tx, route, attempt, outcome, another)

        await self.ledger.settle(hold, outcome, also)

    async def _record(self, watch: Watch, route: Route, denied: Denied) -> None:
        caller, reasons = watch.caller, denied.decision.reasons

        def write(tx: Transaction) -> None:
            detail = watch.evidence(tx, denied.query, denied.decision)
            audit.record(
                tx,
                caller.actor,
                "model.call",
                "denied",
                resource=route.name,
                run=caller.run,
                reasons=reasons,
                detail=detail,
            )

        await self.refusals.record_as(caller.tenant, caller.actor, "model.call", denied.code, write)


def _check(watch: Watch, route: Route, stopped: Stopped) -> None:
    stopped.check_caller(watch.caller)
    check_route(stopped, route)


def _call(watch: Watch, route: Route) -> Call:
    caller = watch.caller
    return Call(
        id=new_id("call"),
        tenant=caller.tenant,
        started=clock.now(),
        actor=caller.actor,
        payers=budget.payers(watch.tenant, caller),
        key=caller.key,
        user=caller.user,
        run=caller.run,
        feature=watch.request.feature,
        api=watch.dialect.name,
        route=route.name,
        provider=route.endpoint.name,
        model=route.model,
    )
