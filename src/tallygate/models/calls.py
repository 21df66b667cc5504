"""The model call: switches, route, ownership, rate and hold, relay, settlement."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate import budget
from tallygate.budget import Call, Ledger
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.errors import Conflict, Refusal, UpstreamFailed
from tallygate.core.ids import new_id
from tallygate.egress import Egress
from tallygate.identity import Tenants
from tallygate.models import ownership
from tallygate.models.attempt import Answer, Attempt, Client
from tallygate.models.dialects import Dialect
from tallygate.models.planning import Planner
from tallygate.models.quote import Quote, quote
from tallygate.models.request import Request
from tallygate.models.routes import Route, Routes
from tallygate.runs import Runs
from tallygate.store import Database, Secrets, Transaction
from tallygate.switches import Kind, Switchboard

#: Statuses that say nothing against the request itself, so another route may do better.
_WORTH_A_FALLBACK = frozenset({402, 403, 404, 408, 409, 429, *range(500, 600)})


@dataclass(frozen=True)
class ModelCalls:
    routes: Callable[[], Awaitable[Routes]]
    tenants: Tenants
    switches: Switchboard
    ledger: Ledger
    runs: Runs
    database: Database
    secrets: Secrets
    egress: Egress

    async def planner(self, caller: Caller) -> Planner:
        stopped = await self.switches.of(caller.tenant)
        stopped.check(Kind.TENANT)
        return Planner(await self.routes(), caller, await self.tenants.active(caller.tenant), stopped)

    async def call(
        self,
        caller: Caller,
        dialect: Dialect,
        request: Request,
        client: Client | None = None,
        feature: str | None = None,
    ) -> Answer:
        """Streams to `client` as the reply arrives, and returns the rest once it is on the record."""
        planner = await self.planner(caller)
        routes = await self.routes_for(caller, planner, dialect, request)
        if caller.run is None and request.answers:
            caller = await self.runs.continuing(caller, request.answers)
        payers = budget.payers(planner.tenant, caller)
        result: Answer | UpstreamFailed | None = None
        for route in routes:
            call = _call(caller, payers, dialect, route, feature)
            try:
                priced = quote(request, route)
            except Refusal:
                if result is None:
                    raise
                continue
            result, final = await self._attempt(
                caller, call, dialect, request, route, priced, client, result is None
            )
            if final:
                break
        if isinstance(result, Answer):
            return result
        raise result or UpstreamFailed("no route answered")

    async def routes_for(
        self, caller: Caller, planner: Planner, dialect: Dialect, request: Request
    ) -> list[Route]:
        """Checks what the request refers to, and keeps it with the provider that holds its state."""
        first = planner.route(request.model, dialect)
        dialect.inspect(request)
        if isinstance(cache_key := request.body.get("prompt_cache_key"), str):
            request.changes["prompt_cache_key"] = self.secrets.fingerprint(caller.tenant, cache_key.encode())
        routes = planner.with_fallbacks(first, dialect)
        sealed = [request.sealed] if request.sealed and len(routes) > 1 else []
        if not (request.references or request.labels or sealed):
            return routes
        owned = await self.database.read(
            partial(
                ownership.look_up,
                tenant=caller.tenant,
                references=request.references,
                labels=request.labels + sealed,
            )
        )
        request.prompt_tokens += sum(owned[name].tokens for name in request.references)
        if not (request.references or sealed):
            return routes
        state = owned.get((request.references or sealed)[0])
        provider = state.provider if state else first.endpoint.name
        if routes := [route for route in routes if route.endpoint.name == provider]:
            return routes
        raise Conflict("what this request continues from is kept by the provider of another model")

    async def _attempt(
        self,
        caller: Caller,
        call: Call,
        dialect: Dialect,
        request: Request,
        route: Route,
        priced: Quote,
        client: Client | None,
        first: bool,
    ) -> tuple[Answer | UpstreamFailed, bool]:
        """Returns the result, and whether it is too late or of no use to try another route."""
        hold = await self.ledger.hold(call, priced.ask, counts_as_request=first)
        attempt = Attempt(dialect, request, route, priced, hold)
        try:
            result = await attempt.run(self.egress, client)
            outcome, reading = attempt.outcome(), attempt.reading
            also: list[Callable[[Transaction], None]] = []
            # Sealed state that is not on record is taken to be the first route's.
            if kept := reading.stored + (reading.sealed if route.name != request.model else []):
                tokens = outcome.tokens.prompt + outcome.tokens.output
                also.append(partial(ownership.claim, ids=kept, route=route, tokens=tokens))
            if reading.calls:
                caller = self.runs.ensure(caller)
                hold = hold._replace(call=replace(call, run=caller.run))
                also.append(lambda tx: self.runs.proposed(tx, caller, reading.calls))
            await self.ledger.settle(hold, outcome, *also)
        except BaseException:
            self.ledger.settle_later(hold, attempt.outcome())
            raise
        if attempt.client_left or (client and client.started):
            return result, True
        return result, isinstance(
            result, Answer
        ) and not reading.failed and result.status not in _WORTH_A_FALLBACK


def _call(
    caller: Caller, payers: list[budget.Payer], dialect: Dialect, route: Route, feature: str | None
) -> Call:
    return Call(
        id=new_id("call"),
        tenant=caller.tenant,
        started=clock.now(),
        actor=caller.actor,
        payers=payers,
        key=caller.key,
        user=caller.user,
        run=caller.run,
        feature=feature,
        api=dialect.name,
        route=route.name,
        provider=route.endpoint.name,
        model=route.model,
    )
